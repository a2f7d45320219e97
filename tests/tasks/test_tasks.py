"""What every task must do, on a toy language in which the vectors give the answers away."""

import pickle

import numpy as np
import pytest
from scipy.stats import spearmanr
from seqeval.metrics import f1_score

from curriculum import TaskSettings, Vectors
from curriculum.corpus.normalisation import Normalisation
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.workspace import Workspace
from curriculum.models.unit_rows import whitening
from curriculum.tasks.loading import load_task
from curriculum.tasks.parsing.task import Parsing
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.splitting.splits import Splits
from tests.models.test_parser import random_tree

WORDS = ["Ada", "Byron", "Rome", "sees", "likes", "the", "cat", "dog"]
VECTORS = Vectors(WORDS, np.random.default_rng(0).normal(size=(8, 8)))
NEURAL = ["ner", "pos", "parse"]


def toy_file(task, count, seed):
    rng, text = np.random.default_rng(seed), ""
    phrases = [
        [("Ada", "I-PER"), ("Byron", "I-PER")],
        [("Rome", "I-LOC")],
        [("the", "O"), ("cat", "O")],
        [("dog", "O")],
    ]
    part = {60: (0, 1, 2, 3), 30: (4,), 20: (5,)}[count]  # so that train, dev and test share no sentence
    choices = [(a, b, c) for a in range(4) for b in range(4) for c in range(2) if (a + 2 * b + 3 * c) % 6 in part]
    for a, b, c in rng.choice(choices, count):
        tokens, verb = [*phrases[a], (WORDS[3 + c], "O"), *phrases[b]], len(phrases[a]) + 1
        if task == "sentiment":
            text += f"{tokens[verb - 1][0].upper()}\t{' '.join(word for word, _ in tokens)}"
        for n, (word, tag) in enumerate(tokens if task != "sentiment" else [], 1):
            head = 0 if n == verb else verb if n in (verb - 1, len(tokens)) else n + 1
            columns = f"{n}\t{word}\t_\tX\t{word[0]}\t_\t{head}\t{'dep' if head else 'root'}\t_\t_"
            text += f"{word} {tag}\n" if task == "ner" else f"{columns}\n"
        text += "\n"
    return text


def load(**options):
    return load_task(TaskSettings(**options), Tokeniser(None), Workspace.at(None, None)).task


@pytest.fixture
def task_of(write):
    def task_of(name, dev=None, **options):
        files = {split: write(toy_file(name, size, size), split) for split, size in (("train", 60), ("test", 20))}
        options |= {"epochs": 1} if name in NEURAL else {}
        return load(name=name, dev=write(dev or toy_file(name, 30, 1), "dev"), **files, **options)

    return task_of


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", ["sentiment", *NEURAL])
def test_a_task_learns_from_the_vectors_alone(task_of, name, device):
    task, blank = pickle.loads(pickle.dumps(task_of(name))), Vectors(WORDS, np.ones((8, 8)))
    assert task.score(task.fit(VECTORS, 0, device), VECTORS, "test", device).value == 100
    assert task.score(task.fit(blank, 0, device), blank, "test", device).value < 95


@pytest.mark.parametrize("name", NEURAL)
def test_a_seed_fixes_the_fit_and_the_batch_size_does_not_change_the_answers(task_of, name):
    task = task_of(name)
    fits = [task.fit(VECTORS, seed, "cpu") for seed in (0, 0, 1)]
    same, other = ([np.array_equal(fits[0][key], fit[key]) for key in fit] for fit in fits[1:])
    assert all(same) and not all(other)
    noisy = Vectors(WORDS, VECTORS.matrix[::-1])
    assert task.answers(fits[0], noisy, "dev", "cpu", 1) == task.answers(fits[0], noisy, "dev", "cpu", 10**6)
    assert task.outputs(fits[0], VECTORS, "cpu").files["dev.txt"] == toy_file(name, 30, 1)


def test_vectors_stay_frozen_unless_fine_tuned(task_of):
    before = VECTORS.matrix.copy()
    assert ["table.weight" in task_of("pos", fine_tune=on).fit(VECTORS, 0, "cpu") for on in (False, True)] == [
        False,
        True,
    ]
    assert np.array_equal(VECTORS.matrix, before)


def test_f1_is_seqevals_on_the_written_predictions_and_a_new_label_is_an_error(task_of):
    dev = toy_file("ner", 30, 1).replace("Rome I-LOC", "Rome I-CITY", 3).replace("Byron I-PER", "Nemo B-PER", 2)
    task = task_of("ner", dev)
    fitted = task.fit(VECTORS, 0, "cpu")
    gold, predicted = (
        [[line.split()[1] for line in block.split("\n")] for block in text.strip().split("\n\n")]
        for text in (dev, task.outputs(fitted, VECTORS, "cpu").files["dev.txt"])
    )
    assert 50 < task.score(fitted, VECTORS, "dev", "cpu").value == pytest.approx(100 * f1_score(gold, predicted))
    assert f1_score(gold, predicted) < 1 and "Nemo (2)" in task.check_words(VECTORS)[0]


def test_a_relation_seen_only_in_dev_lowers_las_but_not_uas(task_of):
    task = task_of("parse", toy_file("parse", 30, 1).replace("root", "top"))
    scores = task.score(task.fit(VECTORS, 0, "cpu"), VECTORS, "dev", "cpu")
    assert scores.value == 100 and scores.details["las"] == pytest.approx(100 - 3000 / scores.items[0, :, 1].sum())


def test_similarity_is_spearman_of_cosines_without_dev_pairs_in_test(write):
    pairs = [("cat", "dog", 9), ("Ada", "Byron", 7), ("the", "Rome", 1), ("sees", "likes", 4), ("cat", "Rome", 2)]
    text = "".join(f"{a} {b} {rating}\n" for a, b, rating in pairs)
    task = load(dev=write("the sees 1\nAda dog 2\ndog Rome 3\n", "dev"), test=write(f"{text}dog Ada 5\nyeti cat 1\n"))
    cosines = [VECTORS[a] @ VECTORS[b] / np.linalg.norm(VECTORS[a]) / np.linalg.norm(VECTORS[b]) for a, b, _ in pairs]
    scores = task.score({}, VECTORS, "test", "cpu")
    assert scores.value == pytest.approx(100 * spearmanr(cosines, [pair[2] for pair in pairs]).statistic)
    assert scores.details == pytest.approx({"coverage": 1100 / 12, "pairs_covered": 500 / 6, "pairs_left_out": 1})
    fewer = Vectors(["cat", "dog", "the", "Rome"], np.eye(4, dtype=np.float32))
    assert task.relative_to(fewer).score({}, VECTORS, "test", "cpu").details["pairs_covered"] == 50  # those scored


def test_dims_is_the_mean_over_prefixes(task_of):
    def dev(task, vectors, dims=()):
        return Evaluator(task, dims).evaluate(vectors, ["dev"], 0).scores["dev"].value

    narrow, wide = (dev(task_of("sentiment"), VECTORS.cut(k)) for k in (1, 8))
    assert narrow < wide and dev(task_of("sentiment"), VECTORS, (1, 8)) == pytest.approx((narrow + wide) / 2)


def test_one_file_is_split_by_document_and_by_seed(data):
    path = data / "ner/wikigold/wikigold.conll.txt"
    first, again, other = (load(name="ner", train=path, split_seed=seed).data for seed in (0, 0, 1))
    documents = [{sentence.document for sentence in first[split]} for split in ("train", "dev", "test")]
    assert sum(map(len, documents)) == len(set.union(*documents)) == 145
    assert first.dev == again.dev != other.dev


def test_the_whole_penn_treebank_gets_collinss_split(write, tmp_path):
    for section in range(25):
        write(f"( (S (NN s{section})) )\n", f"wsj/{section:02d}/wsj_{section:02d}01.mrg")
    splits = load(name="pos", train=tmp_path / "wsj").data
    assert [sentence.words[0] for sentence in (*splits.dev, splits.test[0])] == ["s19", "s20", "s21", "s22"]
    assert len(splits.train) == 19


def test_weak_data_is_warned_of_with_the_setting_that_helps(write, caplog):
    held_out = write("yes\tit binds it well\nno\tit does not bind\n", "held_out.tsv")
    task = load(name="sentiment", train=write("yes\tone binds\nno\tnone binds\n"), dev=held_out, test=held_out)
    task.check_words(Vectors(["BINDS"], np.ones((1, 2)), Normalisation()))
    assert "test is very small" in caplog.text and "corpus.lowercase" in caplog.text
    assert task.dev_is_test


def test_sentiment_defaults_to_the_cased_trees(data):
    splits = load_task(TaskSettings(name="sentiment"), Tokeniser(None), Workspace.at(data, None)).task.data
    assert [len(splits[split]) for split in ("train", "dev", "test")] == [6920, 872, 1821]
    assert splits.train[0].words[:2] == ["The", "Rock"]


@pytest.mark.parametrize("name", ["sentiment", *NEURAL])
def test_the_training_text_holds_nothing_of_dev(task_of, name):
    task = task_of(name, toy_file(name, 30, 1).replace("Rome", "Paris"), dims=(4,))
    assert len(task.text().training) == 60 and any("Paris" in words for words in task.text().held_out)
    assert {word for sentence in task.text().target for word in sentence} == set(WORDS)


def test_whitened_rows_have_unit_covariance_under_the_roots_of_their_counts():
    rng = np.random.default_rng(0)
    rows, counts = rng.normal(size=(200, 3)) @ [[3, 2, 0], [0, 2, 1], [0, 0, 4]], rng.integers(1, 50, 200)
    white = rows @ whitening(rows, counts)
    covariance = np.average(white[:, None] * white[..., None], axis=0, weights=counts**0.5)
    np.testing.assert_allclose(covariance, np.eye(3), atol=0.01)
    assert np.abs(whitening(np.zeros((5, 3)), counts[:5])).max() == pytest.approx(10)


def test_a_parser_whose_only_derivation_was_cut_short_still_gives_a_tree():
    sentences = [Sentence(words=["a"] * 150, labels=["dep"] * 150, heads=random_tree(150, np.random.default_rng(0)))]
    task = Parsing(Splits(sentences, sentences, sentences), 1)
    assert len(task.derivations[0].compositions) < 149
    (arcs,) = task.answers(task.fit(VECTORS, 0, "cpu"), VECTORS, "dev", "cpu")
    assert [head for head, _ in arcs].count(-1) == 1
