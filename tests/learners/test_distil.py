"""`learner=distil`, with a tiny teacher that is built here, and once with the real default."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax

import curriculum
from curriculum.features.matrix import Features
from curriculum.files.arrays import json_value
from curriculum.jobs.engine.running import run_job
from curriculum.learners.distil import fitting
from curriculum.learners.distil import teacher as teachers
from curriculum.learners.distil.learner import Distil
from curriculum.learners.distil.reading import reading_of, within_limit
from curriculum.learners.distil.teacher import Teacher
from curriculum.learners.distil.vector_cache import VectorCache
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.plan import Plan
from curriculum.runtime.errors import CurriculumError
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.pieces import PieceTokeniser
from tests.conftest import build_teacher

TEXTS = ["cata lawb, the sunc!", "Carb of  CARD", "qqq cata", "cata é 猫", "the " * 600 + "lawa"]


@pytest.fixture
def distil(toy, teacher, tmp_path):
    def distil(job="train", **values):
        usual = {
            "corpus": {"path": toy / "corpus.txt", "tokenizer": "whitespace"},
            "learner": {"name": "distil", "teacher": teacher},
            "task": {"name": "sentiment", "train": toy / "labels.tsv"},
            "workers": 1,
        }
        return run_job(job, **usual | values)

    return distil


@pytest.fixture
def texts_read(monkeypatch):
    """Every text that the network reads from now on."""
    read, read_shard = [], Teacher._read_shard

    def recording(self, shard):
        read.extend(text for text, _ in shard)
        read_shard(self, shard)

    monkeypatch.setattr(Teacher, "_read_shard", recording)
    return read


def cosines(rows):
    rows = unit_rows(np.asarray(rows, np.float64))
    return rows @ rows.T


def test_conjugate_gradients_reach_the_closed_form():
    rng = np.random.default_rng(0)
    design, targets, prior = rng.poisson(0.5, (30, 8)).astype(float), rng.normal(size=(30, 3)), rng.normal(size=(8, 3))
    exact = np.linalg.solve(design.T @ design + 0.7 * np.eye(8), design.T @ targets + 0.7 * prior)
    found = fitting.ridge_steps(sparse.csr_array(design), targets, prior, 0.7, prior, 12)
    np.testing.assert_allclose(found, exact, atol=1e-8)


def test_the_token_table_is_centred_and_weighted_by_frequency():
    alone = np.array([[0, 0], [3, 1], [1, 1], [2, 4]], np.float32)  # the first is a mark
    table = fitting.token_table(alone, sparse.csr_array(np.array([[0, 999, 1, 0]], np.float32)), 2)
    np.testing.assert_allclose(table, [[0, 0], [-0.001, 0.001], [-0.5, -0.5], [2, 0]], atol=1e-6)  # y varies most


def test_the_fit_follows_the_teacher_on_new_text_better_than_the_token_table(distil, teacher, toy, toy_corpus):
    from sentence_transformers import SentenceTransformer

    texts = [" ".join(line.split()[1:9]) for line in (toy / "labels.tsv").read_text().splitlines()[:60]]
    theirs = SentenceTransformer(str(teacher)).encode(texts, normalize_embeddings=True)

    def unexplained(ridge):
        learner = {"name": "distil", "teacher": teacher, "ridge": ridge}
        ours = distil(learner=learner, task="none", embedding={"dim": 8}).vectors.encode(texts)
        return np.linalg.lstsq(np.c_[ours, np.ones(len(ours))], theirs)[1].sum()

    assert unexplained(0.2) < unexplained(1e6)


def test_the_teachers_vectors_are_the_librarys_with_its_prompt(workspace, tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = build_teacher(tmp_path, prompts={"query": "the law of "}, default_prompt_name="query")
    found = Teacher.find(str(folder), workspace)
    expected = SentenceTransformer(str(folder)).encode(TEXTS[:4], normalize_embeddings=True)
    np.testing.assert_allclose(found.vectors(TEXTS[:4]), expected, atol=1e-3)
    assert found.longest == 32 - 2 - 3


@pytest.mark.parametrize("text", [TEXTS[-1], "cata" * 200 + " b", "a," * 300, "cata. " * 100])
def test_a_long_paragraph_is_split_and_nothing_is_lost(teacher, workspace, corpus_of, text):
    found = Teacher.find(str(teacher), workspace)
    (parts,) = within_limit([text.strip()], found.pieces, found.longest)
    assert "".join("".join(parts).split()) == "".join(text.split())
    plan = Curriculum().plan(corpus_of(f"{text}\nlawa\n"), Features({}), 0)
    reading = reading_of(plan, found.pieces, found.longest)
    assert np.diff(found.pieces.split(reading.texts).offsets).max() <= found.longest
    assert reading.weights @ [len("".join(part.split())) for part in reading.texts] == len("".join(text.split())) + 4


def test_repeats_and_loss_weights_weigh_a_text_and_its_order_does_not(teacher, workspace, corpus_of):
    found, corpus = Teacher.find(str(teacher), workspace), corpus_of("cata\nlawb\nsunc\ncata\n")
    plan = Plan(corpus, np.array([2, 1, 0, 1]), np.array([0.5, 3, 1, 1], np.float32), None)
    texts, weights = reading_of(plan, found.pieces, 30)
    assert (texts, weights.tolist()) == (["cata", "lawb"], [2, 3])


def test_sampling_and_the_weighted_loss_reach_the_fit(distil):
    choices = [{}, {"plan": {"sampling": 1}}, {"embedding": {"weighted_loss": True}}]
    found = [distil(task="none", order="long_first" if choice else None, **choice).vectors for choice in choices]
    assert len({vectors.matrix.tobytes() for vectors in found}) == 3


def test_each_sentence_is_read_once_even_if_a_shard_is_damaged(distil, texts_read, tmp_path):
    run = partial(distil, task="none", cache_dir=tmp_path)
    first = run(plan={"tokens": 3000}).vectors
    run(plan={"tokens": 5000})
    assert len(texts_read) == len(set(texts_read)) > 300
    texts_read.clear()
    VectorCache.at.cache_clear()
    shard = min((tmp_path / "teacher").rglob("*.npz"), key=lambda path: path.stat().st_mtime_ns)
    shard.write_bytes(shard.read_bytes()[:-100])
    np.testing.assert_array_equal(run(plan={"tokens": 3000}).vectors.matrix, first.matrix)
    assert 0 < len(texts_read) < 500


def test_dask_workers_share_the_reading_and_change_nothing(distil, monkeypatch, tmp_path):
    monkeypatch.setattr(teachers, "_SHARD_TOKENS", 4000)
    alone = distil(task="none", cache_dir=tmp_path / "a").vectors
    monkeypatch.setattr(teachers, "_network", partial(only_for_facts, teachers._network, []))
    shared = distil(task="none", cache_dir=tmp_path / "b", workers=2, executor="dask").vectors
    np.testing.assert_array_equal(alone.matrix, shared.matrix)


def only_for_facts(load, calls, *arguments):
    calls.append(arguments)
    assert len(calls) == 1, "this process read text itself"
    return load(*arguments)


def test_another_teacher_is_another_study_and_a_moved_one_is_not(distil, teacher, texts_read, tmp_path):
    run = partial(distil, task="none", out=tmp_path / "run")
    run()
    texts_read.clear()
    run(learner={"name": "distil", "teacher": shutil.copytree(teacher, tmp_path / "moved")})
    assert not texts_read
    with pytest.raises(CurriculumError, match=r"learner\.revision"):
        run(learner={"name": "distil", "teacher": build_teacher(tmp_path / "other", seed=1)})


def test_a_run_has_both_baselines_and_its_files_answer_as_it_did(distil, tmp_path):
    result = distil(out=tmp_path)
    baselines = result.fields["baselines"]
    assert min(baselines["teacher"]["test"], baselines["token_table"]["test"], result.fields["test"]) > 85
    assert result.vectors.dim == 32  # the teacher's, which is less than the default
    loaded = curriculum.load_vectors(tmp_path)
    np.testing.assert_array_equal(loaded.encode(TEXTS), result.vectors.encode(TEXTS))
    np.testing.assert_allclose(np.linalg.norm(loaded.encode(TEXTS), axis=1), 1, 1e-5)
    rows = [line.split("\t") for line in (tmp_path / "predictions/test.tsv").read_text().splitlines()[1:]]
    answers = curriculum.load_model(tmp_path).predict([text for *_, text in rows])
    assert [answer["label"] for answer in answers] == [predicted for predicted, *_ in rows]
    (tmp_path / "vectors.tokenizer.json").unlink()
    with pytest.raises(CurriculumError, match=r"vectors\.tokenizer\.json is missing"):
        curriculum.load_vectors(tmp_path)


def test_a_classifier_sees_the_vector_of_the_raw_text(distil, tmp_path):
    vectors = distil(out=tmp_path).vectors
    with np.load(tmp_path / "model/weights.npz") as fitted:
        logits = vectors.encode(["cata don't lawb"])[0] @ fitted["coef"].T + fitted["intercept"]
        expected = softmax(logits / json_value(fitted["classifier"])["temperature"])
    (answer,) = curriculum.load_model(tmp_path).predict(["cata don't lawb"])
    np.testing.assert_allclose(list(answer["probabilities"].values()), expected, 1e-5)


def test_a_tagger_works_on_it(distil, toy, write):
    lines = (toy / "corpus.txt").read_text().splitlines()[:200]
    tagged = write("".join("".join(f"{word}\t{word[:3].upper()}\n" for word in line.split()) + "\n" for line in lines))
    found = distil(task={"name": "pos", "train": tagged, "epochs": 4}).fields
    assert found["test"] > 90 and found["details"]["test"]["coverage"] == 100


def test_its_ladder_has_no_order_and_its_recipe_names_the_teacher(distil, tmp_path):
    search = {"name": "random", "trials": 2, "confirm_seeds": 2}
    found = distil("search", search=search, plan={"tokens": 3000}, out=tmp_path)
    assert list(found.fields["gains"]) == ["settings", "text", "total"]
    again = distil(learner=None, recipe=tmp_path)
    np.testing.assert_array_equal(again.vectors.matrix, found.vectors.matrix)


@pytest.mark.parametrize(
    ("job", "values", "said"),
    [
        ("train", {"order": "long_first"}, "there is no order"),
        ("train", {"order": "long_first", "plan": {"pacing": "last", "sampling": 1}}, "plan.pacing=last"),
        ("search", {"search": {"space": ["order"]}}, "no order to search for"),
        ("search", {"search": {"space": ["learner"]}}, "leave learner out"),
        ("contrast", {"recipes": ["shuffled", "long_first"]}, "there is no order"),
        ("compare", {}, "it has no order"),
        ("train", {"embedding": {"epochs": 2}}, "only to learner=cbow"),
        ("train", {"embedding": {"dim": 100}}, "only 32 dimensions"),
        ("train", {"corpus": {"min_count": 2}}, "has its own words"),
        ("train", {"dimensions": "nested_dropout"}, "takes only pca"),
        ("train", {"learner": {"teacher": "a/b"}}, "only to learner=distil"),
        ("export", {"export": {"format": "model2vec", "dtype": "int8"}}, "use float16"),
        ("export", {"export": {"format": "model2vec"}, "learner": "cbow"}, "cannot express"),
    ],
)
def test_what_it_cannot_follow_is_refused(distil, texts_read, job, values, said):
    with pytest.raises(CurriculumError, match=said):
        distil(job, **values)
    assert not texts_read


def test_a_missing_library_or_model_gives_the_fix(distil, monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(CurriculumError, match=r"someone/nothing is no folder.*give that folder"):
        distil(learner={"name": "distil", "teacher": "someone/nothing"})
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(CurriculumError, match="pip install"):
        distil()


def test_a_dry_run_counts_only_the_tokens_of_the_plan_and_keeps_nothing(distil, texts_read, monkeypatch):
    monkeypatch.setattr(Teacher, "seconds_a_piece", lambda teacher, sample: 1.0)
    found = [distil(task="none", plan={"tokens": tokens}, dry_run=True).fields for tokens in (1000, 4000)]
    assert 3 < found[1]["estimated_seconds"] / found[0]["estimated_seconds"] < 5 and not texts_read


def test_a_name_may_pin_its_revision(workspace, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda name, file, revision: f"{name}/{revision}/{file}")
    assert Teacher.find("someone/model@abc", workspace).revision == "abc"


def test_under_a_budget_the_teacher_reads_before_a_trial_is_handed_out(distil, texts_read, monkeypatch, tmp_path):
    train, unread = Distil.train, []

    def counting(self, *arguments):
        before = len(texts_read)
        trained = train(self, *arguments)
        unread.append(len(texts_read) - before)
        return trained

    monkeypatch.setattr(Distil, "train", counting)
    search = {"name": "random", "space": ["settings"], "minutes": 30, "trials": 2, "confirm_seeds": 0}
    distil("search", search=search, cache_dir=tmp_path)
    assert texts_read and len(unread) >= 2 and not any(unread)


def test_a_teachers_own_code_is_never_run(distil, teacher, tmp_path):
    folder = shutil.copytree(teacher, tmp_path / "teacher")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | own))
    with pytest.raises(CurriculumError, match="no code of its own"):
        distil(learner={"name": "distil", "teacher": folder})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("dtype", "dimensions"), [("float32", "plain"), ("float16", "prefix_task")])
def test_both_libraries_open_the_exported_folder_with_our_cosines(distil, toy, tmp_path, dtype, dimensions):
    from model2vec import StaticModel
    from sentence_transformers import SentenceTransformer

    distil(out=tmp_path / "run")
    export = {"format": "model2vec", "dim": 12, "dtype": dtype}
    task = {"name": "sentiment", "train": toy / "labels.tsv"}
    ours = run_job("export", vectors=tmp_path / "run", task=task, dimensions=dimensions, export=export, out=tmp_path)
    for library in (StaticModel.from_pretrained, SentenceTransformer):
        theirs = library(str(tmp_path / "model2vec")).encode(TEXTS)
        assert theirs.shape == (len(TEXTS), 12)
        np.testing.assert_allclose(cosines(theirs), cosines(ours.vectors.encode(TEXTS)), atol=3e-3)


def test_the_default_teacher_is_downloaded_and_knows_english(write, tmp_path):
    """In its own process, since this is the one test that may reach the model hub."""
    corpus = write("The cat sleeps on the sofa.\nShares fell sharply on Monday.\n")
    values = [f"corpus.path={corpus}", "job=train", "learner=distil", "task=none", f"out={tmp_path / 'run'}"]
    environment = {name: value for name, value in os.environ.items() if name != "no_proxy"}
    subprocess.run([sys.executable, "-m", "curriculum.run", *values], env=environment, check=True, timeout=600)
    vectors = curriculum.load_vectors(tmp_path / "run")
    similar = cosines(
        vectors.encode(["A doctor treats a patient.", "The physician cured him.", "It snowed all night."])
    )
    assert vectors.dim == 256 and similar[0, 1] > similar[0, 2] + 0.2


@given(st.lists(st.text([*"catsun, .'É中\t\u00a0\u0301\x00", "[", "]"]), max_size=3))
def test_remembered_words_give_the_tokenisers_own_pieces(teacher, texts):
    pieces = PieceTokeniser(PieceTokeniser.plain((teacher / "tokenizer.json").read_text()))
    ids, offsets = pieces.split(texts)
    expected = [pieces.tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
    assert pieces._splits_at_spaces and [ids[a:b].tolist() for a, b in itertools.pairwise(offsets)] == expected


def test_a_dry_run_charges_a_search_for_the_teachers_reading_once(distil, monkeypatch, tmp_path):
    monkeypatch.setattr(Teacher, "seconds_a_piece", lambda teacher, sample: 1.0)
    searched, trained = (distil(job, dry_run=True, cache_dir=tmp_path).page.headline for job in ("search", "train"))
    assert searched.partition("Estimated")[2] == trained.partition("Estimated")[2] and "hours" in searched
