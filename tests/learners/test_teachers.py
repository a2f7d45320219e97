"""Teachers of other kinds are read as their makers meant, and distilled vectors shrink without losing words."""

import json
import shutil

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import GPT2Config, GPT2Model, PreTrainedTokenizerFast

import curriculum
from curriculum import CurriculumError
from curriculum.learners.distil.learner import Distil, DistilSettings

TEXTS = ["cata catb the lawa", "suna of sunb"]


@pytest.fixture
def distil(toy_corpus):
    def distil(teacher, job="train", **values):
        learner = {"name": "distil", "teacher": teacher}
        return curriculum.run_job(
            job, **{"corpus": toy_corpus, "task": "none", "learner": learner, "workers": 1} | values
        )

    return distil


@pytest.fixture
def as_read(workspace):
    def as_read(teacher, **settings):
        return (
            Distil.build("distil", DistilSettings(teacher=str(teacher), **settings), workspace)
            .teacher.model()
            .encode(TEXTS)
        )

    return as_read


def librarys(teacher, **options):
    return SentenceTransformer(str(teacher)).encode(TEXTS, normalize_embeddings=True, **options)


def test_a_tokeniser_that_pads_to_the_limit_still_reads_whole_sentences(teacher, as_read, tmp_path):
    padded = shutil.copytree(teacher, tmp_path / "padded")
    tokenizer = Tokenizer.from_file(str(padded / "tokenizer.json"))
    tokenizer.enable_padding(length=32)
    tokenizer.save(str(padded / "tokenizer.json"))
    np.testing.assert_allclose(as_read(padded), librarys(teacher), atol=1e-3)


def test_a_prompt_is_read_before_each_text_and_has_its_own_cache(teacher, as_read):
    plain, prompted = as_read(teacher), as_read(teacher, prompt="law of ")
    np.testing.assert_allclose(prompted, librarys(teacher, prompt="law of "), atol=1e-3)
    assert np.abs(plain - prompted).max() > 0.01


def test_a_byte_level_teacher_without_a_pad_token_gives_a_word_its_row_within_a_text(toy, distil, tmp_path):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer.train([str(toy / "corpus.txt")], trainers.BpeTrainer(special_tokens=["<end>"], show_progress=False))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(tmp_path / "gpt")
    GPT2Model(GPT2Config(tokenizer.get_vocab_size(), 64, 16, 1, 2, bos_token_id=0, eos_token_id=0)).save_pretrained(
        tmp_path / "gpt"
    )
    vectors = distil(tmp_path / "gpt").vectors
    row = vectors.matrix[vectors.words.index("Ġlawa")]
    np.testing.assert_allclose(vectors.embed(["lawa"])[0], row / np.linalg.norm(row), atol=1e-6)


def test_our_export_in_half_precision_has_no_nan_and_can_be_a_teacher(teacher, distil, as_read, tmp_path):
    distil(teacher, "export", export={"format": "model2vec", "dtype": "float16"}, out=tmp_path / "run")
    static = tmp_path / "run/model2vec"
    assert not SentenceTransformer(str(static)).encode([""]).any()
    np.testing.assert_allclose(as_read(static), librarys(static), atol=2e-3)
    assert distil(static).vectors.dim == 32


def test_a_failure_to_load_gives_its_own_cause(teacher, distil, tmp_path):
    broken = shutil.copytree(teacher, tmp_path / "broken")
    (broken / "config.json").write_text(json.dumps({"model_type": "no_such_architecture"}))
    with pytest.raises(CurriculumError, match="no_such_architecture") as refusal:
        distil(broken)
    assert "code of its own" not in str(refusal.value)


def test_a_teacher_that_cannot_read_the_text_is_refused(teacher, distil, corpus_of):
    with pytest.raises(CurriculumError, match=r"cannot read 100%.*multilingual"):
        distil(teacher, corpus=corpus_of("สวัสดี ครับ ผม\n" * 20))


def test_fewer_pieces_keep_those_in_use_and_the_saved_model_shrinks_too(teacher, distil, toy, tmp_path):
    full = distil(teacher).vectors
    small = full.cut(max_words=len(full) - 12)
    assert "[unused0]" not in small.words and len(small) <= len(full) - 12
    np.testing.assert_allclose(small.encode(TEXTS), full.encode(TEXTS), atol=1e-6)
    task = {"name": "sentiment", "train": toy / "labels.tsv"}
    for dtype in ("float32", "int8"):
        found = curriculum.run_job(
            "export", vectors=full, task=task, export={"dtype": dtype, "format": "array"}, out=tmp_path / dtype
        )
        with np.load(tmp_path / dtype / "model/vectors.npz") as stored:
            assert stored["matrix"].dtype == dtype
        np.testing.assert_array_equal(curriculum.load_model(tmp_path / dtype).vectors.matrix, found.vectors.matrix)
