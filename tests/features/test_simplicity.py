import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import spacy
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

from curriculum import CurriculumError, compute_features, load_corpus
from curriculum.features import syntax
from curriculum.features.annotating import annotated, load_pipeline
from curriculum.features.kneser_ney import KneserNey
from curriculum.features.tag_rules import TagRules


def naive_kneser_ney(sequences, order):
    """The textbook recursion over counted tuples, with "<" and ">" around each sequence."""
    padded = [("<", *sequence, ">") for sequence in sequences]
    raw = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    del raw["<",]
    left = Counter(gram[1:] for gram in raw)
    counts = {gram: raw[gram] if len(gram) == order or gram[0] == "<" else left[gram] for gram in raw}

    def probability(context, symbol):
        lower = probability(context[1:], symbol) if context else 1 / sum(len(gram) == 1 for gram in counts)
        followers = [count for gram, count in counts.items() if gram[:-1] == context]
        if not followers:
            return lower
        sizes = Counter(count for gram, count in counts.items() if len(gram) == len(context) + 1)
        discount = sizes[1] / (sizes[1] + 2 * sizes[2]) if sizes[1] and sizes[2] else 0.75
        seen = max(counts.get((*context, symbol), 0) - discount, 0)
        return (seen + discount * len(followers) * lower) / sum(followers)

    return [
        sum(math.log(probability(s[max(i - order + 1, 0) : i], s[i])) for i in range(1, len(s))) / (len(s) - 1)
        for s in padded
    ]


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=12), min_size=1, max_size=6), st.integers(1, 5))
def test_kneser_ney_is_the_naive_one_and_has_the_same_bits_in_any_memory(sequences, order):
    blocks = [
        (np.concatenate(run, dtype=np.int32), np.cumsum([0, *map(len, run)]))
        for run in (sequences[:3], sequences[3:])
        if run
    ]
    whole, *in_parts = (KneserNey(lambda: blocks, 4, order, size).mean_log_probabilities() for size in (1e9, 1500, 0))
    assert whole == pytest.approx(naive_kneser_ney(sequences, order))
    assert [each.tolist() for each in in_parts] == [whole.tolist()] * 2


def test_language_models_and_sentence_length_read_the_right_tokens(corpus_of):
    corpus = corpus_of("Go now. Go 12 miles.\nGo 34 miles\n", digits="fold")
    values = compute_features(corpus, ["word_lm", "char_lm", "sentence_length"], word_lm_order=2).values
    words = [["Go", "now", ".", "Go", "DGDG", "miles", "."], ["Go", "DGDG", "miles"]]
    assert values["word_lm"] == pytest.approx(naive_kneser_ney(words, 2))
    assert values["char_lm"] == pytest.approx(naive_kneser_ney(["Go now . Go 12 miles . ", "Go 34 miles "], 5))
    assert values["sentence_length"].tolist() == [3.5, 3]


def test_syntax_features_match_a_worked_example():
    doc = Doc(
        spacy.blank("en").vocab,
        words=["The", "house", "cat", "has", "slept", "on", "it", "Run"],
        pos=["DET", "NOUN", "NOUN", "AUX", "VERB", "ADP", "PRON", "VERB"],
        heads=[2, 2, 4, 4, 4, 4, 5, 7],
        deps=["det", "compound", "nsubj", "aux", "ROOT", "prep", "pobj", "ROOT"],
    )
    assert syntax.syntax_of(doc) == (3 / 8, 2 / 8, (3 + 1) / 2, 2, 2, 1)


def tags(docs):
    return [[(token.pos_, token.dep_, token.head.i) for token in doc] for doc in docs]


def test_annotation_gives_the_tags_and_trees_of_spacys_whole_pipeline():
    pipeline = load_pipeline("en_core_web_sm")
    assert TagRules.of(pipeline.get_pipe("attribute_ruler"))
    paragraphs = [line.split() for line in Path(datapath("lee_background.cor")).read_text().splitlines()[:25]]
    plain = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])
    expected = tags(plain.pipe(Doc(plain.vocab, words=words) for words in paragraphs))
    assert tags(annotated(pipeline, paragraphs)) == expected


@pytest.mark.parametrize(
    ("pattern", "index", "on_arrays"),
    [
        ([{"LOWER": "b"}, {"LOWER": "a"}], 1, True),  # would match across paragraphs
        ([{"LOWER": "b"}, {"LOWER": "a"}], 0, True),
        ([{"IS_SPACE": False}, {"LOWER": {"NOT_IN": ["a"]}}], -1, True),
        ([{"POS": "NOUN"}], 0, True),  # rules see the tags from before any rule
        ([{"LOWER": {"REGEX": "[bc]"}}], 0, False),
        ([{"LOWER": "a", "OP": "+"}, {"LOWER": "b"}], -1, False),
        ([{}, {"LOWER": "a"}], 1, False),
        ([{"ORTH": "A"}], 0, False),
    ],
)
def test_any_tag_rule_acts_as_it_does_in_spacy(pattern, index, on_arrays):
    pipeline = spacy.blank("en")
    ruler = pipeline.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": "a"}], [{"LOWER": "c"}]], {"POS": "NOUN"})
    ruler.add([pattern], {"POS": "VERB", "DEP": "aux"}, index)
    paragraphs = [["A", "b"], ["a", "b", "a", "c"], ["a"], ["b"]]
    assert bool(TagRules.of(ruler)) == on_arrays
    expected = [ruler(Doc(pipeline.vocab, words=words)) for words in paragraphs]
    assert tags(annotated(pipeline, paragraphs)) == tags(expected)


def test_annotation_resumes_from_its_shards_and_is_the_same_on_two_workers(write, tmp_path, monkeypatch):
    monkeypatch.setattr(syntax, "SHARD_TOKENS", 7)
    path = write("The cat sat on the mat.\nShe reads books in the park.\nDogs bark and birds sing loudly.\n")
    first, second = (load_corpus(path, min_count=1, cache_dir=tmp_path / name) for name in "ab")
    expected = compute_features(first, syntax.SYNTAX, workers=2).values
    assert [column[0] for column in expected.values()] == pytest.approx([1 / 7, 2 / 7, 4, 2, 1, 1])
    annotate, calls = syntax.syntax_of, []

    def interrupted_once(doc):
        calls.append(doc[0].text)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return annotate(doc)

    monkeypatch.setattr(syntax, "syntax_of", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        compute_features(second, syntax.SYNTAX, workers=1)
    np.testing.assert_equal(compute_features(second, syntax.SYNTAX, workers=1).values, expected)
    assert calls == ["The", "She", "She", "Dogs"]


def test_a_missing_pipeline_gives_its_install_command(toy_corpus):
    with pytest.raises(CurriculumError, match="python -m spacy download xx_absent_sm"):
        compute_features(toy_corpus, "simplicity", pipeline="xx_absent_sm")
