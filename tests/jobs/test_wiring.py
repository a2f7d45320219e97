"""The wiring that makes a verdict trustworthy, tested through `run_job`."""

import shutil

import numpy as np
import pytest

import curriculum
from curriculum.features.compute import FeatureRequest
from curriculum.features.matrix import Features
from curriculum.jobs.engine.running import run_job
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.runtime.errors import CurriculumError
from curriculum.search import optimisers
from curriculum.study.store import read_scores
from curriculum.tasks.classification.task import Classification
from curriculum.tasks.settings import TaskSettings

TOPICS = ("cat", "car", "sun", "law")


@pytest.fixture
def noisy(write):
    """Labelled sentences that are hard enough for every choice to matter. `scramble` spoils the labels of test."""

    def noisy(*, scramble=False):
        rng, files = np.random.default_rng(0), {}
        for split, count in (("train", 120), ("dev", 60), ("test", 60)):
            labels = rng.integers(4, size=count)
            texts = [
                " ".join(
                    TOPICS[label if rng.random() < 0.35 else rng.integers(4)] + rng.choice(list("abcdefghijkl"))
                    for _ in range(7)
                )
                for label in labels
            ]
            if scramble and split == "test":
                labels = (labels + rng.integers(1, 4, size=count)) % 4
            files[split] = write(
                "".join(f"t{a}\t{b}\n" for a, b in zip(labels, texts, strict=True)), f"{split}{scramble}.tsv"
            )
        return {"name": "sentiment", **files}

    return noisy


SEARCH = {"name": "tpe", "trials": 6, "confirm_seeds": 2}
CHOICES = {
    "order": ({"search": SEARCH}, lambda found: (found["trials"], found["confirmation"]["best_fixed_order"])),
    "ladder": (
        {"search": SEARCH | {"space": ["settings", "sampling", "order"]}, "features": "relevance"},
        lambda found: (
            found["rungs_dev"],
            found["dropped"],
            [(each["changes"], each["dev"]) for each in found["trials"]],
        ),
    ),
    "compare": (
        {
            "job": "compare",
            "search": SEARCH | {"trials": 2},
            "compare": {"shuffles": 4},
            "features": {"custom": ["builtins:len"]},
        },
        lambda found: {name: cell["dev"] for name, cell in found["tasks"]["sentiment"]["orders"].items()},
    ),
    "contrast": (
        {
            "job": "contrast",
            "recipes": ["shuffled", "original", "short_first", "long_first"],
            "search": {"confirm_seeds": 2},
        },
        lambda found: found["dev"],
    ),
    "truncate": (
        {"job": "truncate", "truncate": {"k": [1, 2, 4], "methods": ["alpha_decay"], "keep": 0.9}},
        lambda found: (
            found["best"],
            found["best_overall"],
            [found["smallest"][key] for key in ("method", "dim", "words")],
        ),
    ),
    "train": ({"job": "train"}, lambda found: [found["dev"], *(each["dev"] for each in found["baselines"].values())]),
}


@pytest.mark.parametrize("name", CHOICES)
def test_scrambling_the_test_labels_changes_no_choice(name, noisy, toy_corpus, tmp_path):
    values, choices = CHOICES[name]
    found = []
    for scramble in (False, True):
        out = tmp_path / str(scramble)
        embedding = {"dim": 8, "sample": 0, "epochs": 1}
        fields = run_job(
            **values, corpus=toy_corpus, task=noisy(scramble=scramble), embedding=embedding, workers=1, out=out
        ).fields
        chosen_files = [path.read_bytes() for path in (out / "recipe.yaml", out / "model/weights.npz") if path.exists()]
        found.append((fields["test"], choices(fields), chosen_files))
    assert found[0][0] != found[1][0]
    assert found[0][1:] == found[1][1:]


@pytest.mark.parametrize("model", ["mean", "ngrams"])
def test_a_classifier_chooses_its_penalty_on_dev(model, noisy, toy_corpus, tmp_path):
    vectors = curriculum.train(toy_corpus, embedding=EmbeddingSettings(dim=32, sample=0, epochs=1))
    honest, spoilt = noisy(), noisy(scramble=True)["test"]

    def weights(out, **files):
        run_job("evaluate", vectors=vectors, task=honest | files | {"model": model}, out=tmp_path / out)
        return (tmp_path / out / "model/weights.npz").read_bytes()

    assert weights("a") == weights("b", test=spoilt) != weights("c", dev=spoilt)


def first_words(paragraphs, seed):
    """A model that is the lengths of the first and the last paragraph read."""
    lengths = [len(tokens) for tokens in paragraphs]
    return lengths[0], lengths[-1]


def test_a_contrast_recommends_by_dev(toy_corpus):
    found = run_job(
        "contrast",
        corpus=toy_corpus,
        learner=first_words,
        task=lambda model: model[0],
        test=lambda model: model[1],
        recipes=["original", "short_first", "long_first"],
        search={"confirm_seeds": 2},
        workers=1,
    )
    assert "long_first" in found.page.advice and "short_first" not in found.page.advice
    assert (found.fields["dev"], found.fields["test"]) == (toy_corpus.lengths.max(), toy_corpus.lengths.min())


@pytest.mark.parametrize("space", [["order"], ["sampling", "order"]])
def test_the_optimiser_is_told_each_dev_score(toy_corpus, monkeypatch, space):
    told, tell = [], optimisers.Optimiser.tell
    monkeypatch.setattr(optimisers.Optimiser, "tell", lambda *given: told.append(given[2]) or tell(*given))
    search = {"name": "tpe", "trials": 6, "confirm_seeds": 0, "space": space}
    found = run_job(
        corpus=toy_corpus, learner=first_words, task=lambda model: model[0], search=search, workers=1
    ).fields
    assert told == [trial["dev"] for trial in found["trials"]] and found["dev"] == max(told) > min(told)


def test_the_relevance_that_folds_score_never_saw_a_scored_sentence(toy, toy_corpus, monkeypatch):
    """Each computation of relevance is marked, and each plan shows which one it followed."""
    seen, plans, scored = [], [], set()
    original = FeatureRequest.compute, Classification.score, Word2Vec.train

    def compute(request, **options):
        seen.append({tuple(words) for words in request._resources.task_text})
        marks = np.zeros(len(toy_corpus))
        marks[len(seen)] = 1
        return Features({"task_relevance": marks})

    def score(task, fitted, vectors, split, device):
        if task.data.folds:
            scored.update(tuple(sentence.words) for sentence in task.data[split])
        return original[1](task, fitted, vectors, split, device)

    def train(learner, plan, *rest):
        plans.append({plan.order(0)[0], plan.order(0)[-1]} & {1, 2})
        return original[2](learner, plan, *rest)

    monkeypatch.setattr(FeatureRequest, "compute", compute)
    monkeypatch.setattr(Classification, "score", score)
    monkeypatch.setattr(Word2Vec, "train", train)
    run_job(
        corpus=toy_corpus,
        task={"name": "sentiment", "train": toy / "labels.tsv", "folds": 3},
        features={"names": ["task_relevance"]},
        search={"name": "random", "trials": 1, "confirm_seeds": 2},
        workers=1,
    )
    whole, reserved = ({words for words in text if len(words) > 5} for text in seen)  # short ones recur by chance
    assert plans[0] == {2} and {1} in plans[1:]  # the trial, and then its fresh seeds
    assert reserved and not reserved & scored and whole - reserved <= scored


@pytest.mark.parametrize("split", ["dev", "test"])
@pytest.mark.parametrize("job", ["search", "contrast"])
def test_no_training_reads_a_held_out_sentence(job, split, toy, write, monkeypatch):
    sentence = "cata catb catc catd cate catf catg cath cati"
    corpus = {"path": write(f"so {sentence} the\n" + (toy / "corpus.txt").read_text()), "tokenizer": "whitespace"}
    times, train = [], Word2Vec.train
    monkeypatch.setattr(Word2Vec, "train", lambda *given: times.append(given[1].times[:2].tolist()) or train(*given))
    values = {"search": {"name": "random", "trials": 1, "confirm_seeds": 2}, "features": {"names": ["types"]}}
    if job == "contrast":
        values = {"recipes": ["shuffled", "original"], "search": {"confirm_seeds": 2}}
    task = {"name": "sentiment", "train": toy / "labels.tsv", split: write(f"topic0\t{sentence}\n", "held.tsv")}
    run_job(job, corpus=corpus, task=task, **values, embedding={"dim": 4, "epochs": 1}, workers=1)
    assert len(times) >= 4 and all(each == [0, 1] for each in times)


def test_a_rival_that_lacks_words_is_scored_on_the_same_pairs(toy, toy_corpus, tmp_path):
    whole = curriculum.train(toy_corpus, embedding=EmbeddingSettings(dim=8, sample=0, epochs=5))
    task = {"dev": toy / "dev.tsv", "test": toy / "test.tsv"}
    given = {"corpus": toy_corpus, "task": task, "search": {"confirm_seeds": 2}, "workers": 1, "out": tmp_path}
    run_job("contrast", recipes=["shuffled"], vectors=whole.cut(max_words=25), **given)
    ours, theirs = (
        scores.items[0, :, 1]
        for label, scores in read_scores(tmp_path, "similarity", "test").items()
        if label.endswith("1")
    )
    assert not np.isnan(ours).any() and not np.isnan(theirs).any() and np.mean(theirs == 0) > 0.5


def test_another_runs_model_is_never_taken_for_this_runs(toy, toy_corpus, tmp_path):
    task = TaskSettings(name="sentiment", train=toy / "labels.tsv")
    run_job("train", corpus=toy_corpus, task=task, out=tmp_path / "first")
    for name in ("job", "python"):
        shutil.copytree(tmp_path / "first/model", tmp_path / name / "model")
    with pytest.raises(CurriculumError, match=r"already holds model/model\.json"):
        run_job("train", corpus=toy_corpus, task=task, seed=1, out=tmp_path / "job")
    run_job("train", corpus=toy_corpus, task=task, seed=1, out=tmp_path / "python", skip_taken=True)
    with pytest.raises(CurriculumError, match="not the model of the run"):
        curriculum.load_model(tmp_path / "python")
    assert curriculum.load_model(tmp_path / "python/model").labels == curriculum.load_model(tmp_path / "first").labels


def test_truncating_continues_each_width_from_the_first_dimensions_of_init(job, tmp_path):
    job("job=train", "embedding.epochs=20", out="start")
    options = "job=truncate", "truncate.k=[2,16]", "truncate.methods=[]"
    curves = job(*options, "embedding.init=start/vectors.txt", "embedding.lr=1e-9")["curves"]
    start = job(*options, "vectors=start/vectors.txt", out="cut")["curves"]
    assert curves["direct"] == pytest.approx(start["plain"], abs=0.05)
