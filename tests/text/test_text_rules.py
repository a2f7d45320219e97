"""Words, sentences, copies and near copies."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curriculum.text.copies import Learned, copy_key
from curriculum.text.near_copies import near_copy_groups
from curriculum.text.sentences import sentences_of
from curriculum.text.terms import Analyser
from curriculum.text.words import WORDS, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C, C++ and C#", ["c", "c++", "and", "c#"]),
        ("Version 1.1, not 11.", ["version", "1.1", "not", "11"]),
        ("İSTANBUL Stra\u00adße", ["istanbul", "strasse"]),
        ("हिन्दी में।", ["हिन्दी", "में"]),
        ("银行卡 👩‍💻", ["银", "行", "卡", "👩‍💻"]),
    ],
)
def test_words_in_any_script(text, words):
    assert words_of(text) == words


@given(st.text(max_size=30))
def test_a_text_may_be_split_at_its_spaces_first(text):
    assert WORDS.tokens(text) == [token for chunk in text.split(" ") for token in WORDS.tokens(chunk)]


def test_sentences_end_by_unicodes_marks():
    assert [each.strip() for each in sentences_of("It is 3.5 m long. Is it? यह है। 好。再见")] == [
        "It is 3.5 m long.",
        "Is it?",
        "यह है।",
        "好。",
        "再见",
    ]


@pytest.mark.parametrize(
    "texts", [("great 😀", "great 😡"), ("कि", "की"), ("กิน", "กัน"), ("C", "C++", "C#"), ("1.1", "11"), ("-5", "5")]
)
def test_different_texts_are_not_copies(texts):
    assert len(set(map(copy_key, texts))) == len(texts)


def test_case_spacing_and_punctuation_make_no_other_text():
    learned = Learned.from_json(Learned().with_texts(["It isn't (very) good."]).as_json())
    assert learned.has(["it is n't -LRB- very -RRB- GOOD", "It is very good."]) == [True, False]


def test_templates_are_grouped_and_a_shared_greeting_joins_nothing():
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (5000, 6))]
    bodies = [" ".join(rng.choice(words, 7)) for _ in range(300)]
    texts = [
        f"Dear team, thank you for your help. {rng.choice(words)}: {body} #{rng.integers(10**6)}" for body in bodies * 3
    ]
    groups = near_copy_groups(texts).reshape(3, 300)
    assert len(set(groups[0])) == 300 and (groups == groups[0]).mean() > 0.98


def test_norwegian_is_stemmed_and_accents_do_not_count():
    assert Analyser.of("nb").terms("bilene") == Analyser.of("nb").terms("bilen")
    assert Analyser.of("fr").terms("Résiliée") == Analyser.of("fr").terms("resiliee")


def test_a_verb_joins_its_particle_and_a_noun_does_not_join_a_preposition():
    terms = Analyser.of("en").full_terms
    assert terms("Signing in, then backing up") == ["sign", "back", "signin", "backup"]
    assert terms("pressure on wings in flight") == ["pressur", "wing", "flight"]
