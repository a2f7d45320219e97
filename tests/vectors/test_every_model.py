"""What every kind of vectors must do. A new kind needs an example in `MAKERS`."""

from functools import partial

import numpy as np
import pytest

import curriculum
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.arrays import write_arrays
from curriculum.files.models import MODELS, model_class, packed, unpacked
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.study.kept import load_arrays
from curriculum.tasks.loading import load_task
from curriculum.tasks.settings import TaskSettings
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.model import Model
from tests.conftest import MANUAL

WORDS = ["cata", "lawb", "the"]


def trained(corpus, **options):
    return curriculum.train(corpus, embedding=EmbeddingSettings(dim=16, sample=0, epochs=5, **options))


def distilled(corpus, teacher):
    return curriculum.run_job(
        "train", corpus=corpus, learner={"name": "distil", "teacher": teacher}, task="none"
    ).vectors


def contrastive(corpus):
    return curriculum.run_job("train", corpus=corpus, learner="contrastive", task="none").vectors


MAKERS = {
    "terms": contrastive,
    "pieces": distilled,
    "words": trained,
    "words with subwords": partial(trained, subwords="ngrams"),
    "hashed": lambda corpus: MANUAL.Hashed(np.random.default_rng(0).standard_normal((1000, 16), np.float32)),
}


@pytest.fixture(params=MAKERS)
def model(request, manual, toy_corpus):
    teacher = [request.getfixturevalue("teacher")] if request.param == "pieces" else []
    return MAKERS[request.param](toy_corpus, *teacher)


def test_every_kind_has_an_example():
    assert {kind for kind in MODELS if model_class(kind).family == "vectors"} <= set(MAKERS)


def test_it_embeds_words_and_encodes_raw_text(model):
    assert isinstance(model, Model) and all(word in model for word in WORDS)
    words, texts = model.embed(WORDS), model.encode(["cata", "", "  lawb\tthe "])
    assert words.shape == texts.shape == (3, model.dim) and words.dtype == texts.dtype == np.float32
    np.testing.assert_allclose(texts[0], words[0], atol=1e-6)
    assert not texts[1].any() and texts[2].any()
    assert model.embed(["qqq"]).any() <= model.composes == ("qqq" in model)


def test_cutting_keeps_the_first_dimensions(model):
    first = model.embed(WORDS)[:, :3]
    np.testing.assert_allclose(
        model.cut(3).embed(WORDS), unit_rows(first) if model.kind in ("pieces", "terms") else first, 1e-5
    )


def test_it_saves_and_loads_itself_without_pickling(model, tmp_path):
    write_arrays(tmp_path / "model.npz", packed(model))
    loaded = unpacked(load_arrays(tmp_path / "model.npz"))
    assert type(loaded) is type(model) and loaded.tokeniser == model.tokeniser
    np.testing.assert_array_equal(loaded.encode(["cata, qqq lawb"]), model.encode(["cata, qqq lawb"]))


def test_a_built_in_task_fits_on_it_and_saves_a_model_that_answers(model, toy, workspace, tmp_path):
    evaluator = load_task(
        TaskSettings(name="sentiment", train=toy / "labels.tsv"), Tokeniser(None), workspace
    ).evaluator
    fitted, scores = evaluator.evaluate(model, ["dev"], 0)
    assert scores["dev"].value > 60  # chance is 25
    evaluator.saved_model(fitted, model).save(tmp_path)
    assert curriculum.load_model(tmp_path).predict(["lawa lawb lawc lawd lawe lawf"])[0]["label"] == "topic3"
