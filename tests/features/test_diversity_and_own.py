import math

import numpy as np
import pytest

import curriculum
from curriculum import CurriculumError, Features, compute_features
from tests.files.saving import tables

TEXT = "a a b\nb c a a\nc\n"  # p(a) = 1/2, p(b) = p(c) = 1/4


def test_diversity_matches_a_worked_example(corpus_of):
    values = compute_features(corpus_of(TEXT, tokenizer="whitespace")).values
    assert values["types"].tolist() == [2, 3, 1]
    assert values["type_token_ratio"] == pytest.approx([2 / 3, 3 / 4, 1])
    assert values["entropy"] == pytest.approx(np.array([1, 1.5, 0.5]) * math.log(2))
    assert values["simpson"] == pytest.approx([5 / 16, 6 / 16, 1 / 16])


def test_quadratic_entropy_is_the_double_sum_over_cosines(toy_corpus):
    vectors = curriculum.train(toy_corpus, embedding=curriculum.EmbeddingSettings(epochs=1))
    p = dict(zip(vectors.words, toy_corpus.vocabulary.counts / len(toy_corpus.tokens), strict=True))
    unit = {word: vectors[word] / np.linalg.norm(vectors[word]) for word in p}
    types = [set(toy_corpus.paragraph(number)) for number in range(20)]
    expected = [sum(p[a] * p[b] * (unit[a] @ unit[b]) for a in words for b in words) for words in types]
    assert compute_features(toy_corpus).values["quadratic_entropy"][:20] == pytest.approx(expected, rel=1e-5)


def test_scores_weigh_z_normalised_features_and_a_constant_is_zero(caplog):
    features = Features({"x": np.array([1.0, 3]), "y": np.array([50.0, 10]), "same": np.array([0.1, 0.1])})
    assert features.scores({"x": 0.5, "y": -1, "same": 1}).tolist() == [-1.5, 1.5]
    features.warn()
    assert "same is constant" in caplog.text and "x and y are near-duplicates" in caplog.text
    for weights, message in (({"z": 1}, "no feature z"), ({"x": 0}, "not all zero")):
        with pytest.raises(CurriculumError, match=message):
            features.scores(weights)


def test_own_functions_come_as_objects_or_from_files(corpus_of, write):
    script = write("def bs(tokens):\n    return tokens.count('b')\n", "mine.py")
    features = compute_features(corpus_of(TEXT), ["types"], functions={"size": len}, custom=[f"{script}:bs"])
    assert {name: list(column) for name, column in features.values.items()} == {
        "types": [2, 3, 1],
        "bs": [1, 1, 0],
        "size": [3, 4, 1],
    }
    with pytest.raises(CurriculumError, match=r"second failed on paragraph 3, 'c'.*IndexError"):
        compute_features(corpus_of(TEXT), [], functions={"second": lambda tokens: len(tokens[1])})


TABLES = tables(["côté", "b"], [[1.5, 2], [-3, 4.25], [5, 6]])


@pytest.mark.parametrize("name", TABLES)
def test_an_own_table_reads_alike_however_saved(corpus_of, write, name):
    values = compute_features(corpus_of(TEXT), [], table=write(TABLES[name], name)).values
    assert {key.lower(): list(column) for key, column in values.items()} == {"côté": [1.5, -3, 5], "b": [2, 4.25, 6]}


def test_a_table_of_the_wrong_length_is_refused(corpus_of, write):
    with pytest.raises(CurriculumError, match="2 rows, but the corpus has 3"):
        compute_features(corpus_of(TEXT), [], table=write("x\n1\n2\n", "table.csv"))


def test_a_bad_first_cell_of_a_table_is_refused_at_its_line(corpus_of, write):
    with pytest.raises(CurriculumError, match="line 2: expected 2 finite"):
        compute_features(corpus_of("a\nb\n"), [], table=write("x,y\nNaN,1\n2,3\n", "table.csv"))
