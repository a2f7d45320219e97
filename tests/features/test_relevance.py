import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

import curriculum
from curriculum.corpus.leaks import paragraphs_holding
from curriculum.features.family import Resources
from curriculum.tasks.loading import load_task


@pytest.fixture
def task(write):
    def task(dev="cara carb the"):
        train = write("a\tcata catb cata the\nb\tcatc of catb unseen\n", "train.tsv")
        held = write(f"a\t{dev}\nb\tlawa lawb\n", f"{len(dev)}.tsv")
        return curriculum.TaskSettings(name="sentiment", train=train, dev=held, test=held)

    return task


def test_relevance_matches_its_formulas(toy_corpus, task):
    found = curriculum.compute_features(toy_corpus, "relevance", task=task(), workers=1).values
    paragraphs = [toy_corpus.paragraph(p) for p in range(len(toy_corpus))]
    sentences = [["cata", "catb", "cata", "the"], ["catc", "of", "catb"]]
    for name, units in (("task_relevance", list), ("task_pair_relevance", lambda words: itertools.pairwise(words))):
        ours, whole = (Counter(unit for words in text for unit in units(words)) for text in (sentences, paragraphs))
        ratio = {unit: 0.8 * ours[unit] / ours.total() / (n / whole.total()) + 0.2 for unit, n in whole.items()}
        expected = [sum(math.log(ratio[unit]) for unit in units(words)) / (len(words) + 20) for words in paragraphs]
        np.testing.assert_allclose(found[name], expected, atol=1e-9)
    words, ours = toy_corpus.vocabulary.words, Counter(itertools.chain(*sentences))
    divergences = [jensenshannon([p.count(w) for w in words], [ours[w] for w in words]) ** 2 for p in paragraphs]
    np.testing.assert_allclose(found["task_divergence"], divergences, atol=1e-9)


def test_closeness_and_rare_words_find_the_tasks_topic(corpus_of, toy, task, monkeypatch):
    corpus = corpus_of((toy / "corpus.txt").read_text() * 20 + "unseen lawa\n", tokenizer="whitespace")
    topics = np.unique([word[:3] for word in corpus.vocabulary.words], return_inverse=True)[1]
    monkeypatch.setattr(Resources, "unit_vectors", np.eye(9)[topics])
    found = curriculum.compute_features(corpus, "relevance", task=task(), workers=1).values
    assert np.flatnonzero(found["task_rare_words"]).tolist() == [12000] and found["task_rare_words"][-1] == 1 / 22
    cats, *others = (found["task_closeness"][topic::4].mean() for topic in range(4))
    assert cats > 0.1 > max(others)


def test_relevance_ignores_dev_and_test(toy_corpus, task):
    first, second = (
        curriculum.compute_features(toy_corpus, "relevance", task=task(dev), workers=1) for dev in ("suna", "lawc" * 3)
    )
    assert all(np.array_equal(first.values[name], second.values[name]) for name in first.names)


def test_folds_score_each_item_once_and_never_what_relevance_sees(toy, toy_corpus):
    settings = curriculum.TaskSettings(name="sentiment", train=toy / "labels.tsv")
    task = load_task(settings, toy_corpus.tokeniser, toy_corpus.workspace).task
    folds, reserved = task.cross_validated(4, reserve_text=True)
    seen, scored = [id(words) for words in reserved], []
    for parts in folds.data.training_parts():
        train, test = ([id(sentence.words) for sentence in part] for part in parts)
        assert test and not set(test) & set(train)
        scored += test
    assert sorted(seen + scored) == sorted(id(sentence.words) for sentence in (*task.data.train, *task.data.dev))
    assert 140 < len(seen) < 210 and not set(seen) & {id(sentence.words) for sentence in task.data.dev}


def test_a_leak_is_found_however_it_was_tokenised(corpus_of):
    lines = [
        "Nothing here.",
        "He said: It isn't a well-made (or long) film at all, sadly. So there.",
        "It isn't a well-made (or long) film at",
        "all, sadly.",
        "It isn't a well-made (or long) film at all, sadlyy",
        "This one has only seven tokens .",
    ]
    sentences = [
        [
            "it",
            "is",
            "n't",
            "a",
            "well",
            "-",
            "made",
            "-LRB-",
            "or",
            "long",
            "-RRB-",
            "film",
            "at",
            "all",
            ",",
            "sadly",
        ],
        lines[-1].split(),
    ]
    for tokenizer in ("spacy", "whitespace"):
        assert paragraphs_holding(corpus_of("\n".join(lines), tokenizer=tokenizer), list(map(" ".join, sentences))) == [
            1,
            5,
        ]
