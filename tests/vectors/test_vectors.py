import gzip
import json

import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors

from curriculum import CurriculumError, Vectors, load_vectors, save_vectors
from curriculum.corpus.normalisation import Normalisation
from curriculum.files.download import gensim_file
from tests.files.saving import SAVINGS

WORDS = ["café", "DGDGDGDG", "null", "#", "a\xa0b", "UNK"]
MATRIX = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)
VECTORS = Vectors(WORDS, MATRIX, Normalisation(lowercase=True), "UNK")


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.npz"])
def test_saved_vectors_come_back_exactly_with_their_lookup(tmp_path, name):
    save_vectors(VECTORS, tmp_path / name)
    loaded = load_vectors(tmp_path / name)
    assert loaded.words == WORDS and np.array_equal(loaded.matrix, MATRIX)
    assert loaded.rows(["1984", "CAFE\u0301", "missing", "UNK"]).tolist() == [1, 0, -1, 5]


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_gensim_reads_ours_and_we_read_gensims(tmp_path, name):
    save_vectors(VECTORS, tmp_path / name)
    peer = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name == "v.bin")
    assert peer.index_to_key == WORDS and np.array_equal(peer.vectors, MATRIX)
    peer.save_word2vec_format(str(tmp_path / "theirs"), binary=name == "v.bin")
    theirs = load_vectors(tmp_path / "theirs")
    assert theirs.words == WORDS and np.array_equal(theirs.matrix, MATRIX)
    assert theirs.rows(["Null", "1984"]).tolist() == [2, -1]  # without vectors.json: as written, then lowercased


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(
    "text", ["2 2\nété-présenté 1.5 -2\nréférence 3 4\n", "été-présenté\t1,5\t-2\n\nréférence\t3\t4e0 \n"]
)
def test_any_saving_of_word2vec_or_glove_text_reads_alike(write, saving, text):
    loaded = load_vectors(write(SAVINGS[saving](text)))
    assert (loaded.words, loaded.matrix.tolist()) == (["été-présenté", "référence"], [[1.5, -2], [3, 4]])


@pytest.mark.parametrize(("dtype", "error"), [("float16", 2e-3), ("int8", 1e-2)])
def test_smaller_types_round_a_little(tmp_path, dtype, error):
    save_vectors(VECTORS, tmp_path / "v.npz", dtype=dtype)
    assert np.load(tmp_path / "v.npz")["matrix"].dtype == dtype
    assert 0 < np.abs(load_vectors(tmp_path / "v.npz").matrix - MATRIX).max() < error


def test_conversions_keep_the_rows():
    assert torch.equal(VECTORS.to_embedding()(torch.tensor(VECTORS.row("1984"))), torch.tensor(MATRIX[1]))
    for vectors in (VECTORS, VECTORS.cut(1)):
        assert vectors.to_torchtext()["null"].tolist() == vectors["null"].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a 1 2\nb 1\n", "line 2: expected a word and 2 numbers"),
        ("a 1 2\nb 1 x\n", "line 2: 'x' is not a number"),
        ("a 1 nan\n", "'a' is not finite"),
        ("3 2\na 1 2\n", "claims 3 words but 1 follow"),
    ],
)
def test_a_bad_file_is_named(write, content, message):
    with pytest.raises(CurriculumError, match=message):
        load_vectors(write(content))


def test_a_newer_format_is_refused(write):
    write(json.dumps({"format": 99}), "v.json")
    with pytest.raises(CurriculumError, match="Upgrade"):
        load_vectors(write("a 1 2\n", "v.txt"))


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.savez(tmp_path / "v.npz", format=1, words=np.array([Trap()]), matrix=MATRIX, scales=1)
    with pytest.raises(CurriculumError):
        load_vectors(tmp_path / "v.npz")
    assert not (tmp_path / "sprung").exists()


def test_vectors_that_are_not_finite_are_never_written(tmp_path):
    with pytest.raises(CurriculumError, match="not finite"):
        save_vectors(Vectors(["a"], np.array([[np.nan]])), tmp_path / "v.txt")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("compress", [gzip.compress, bytes])
def test_a_fasttext_model_loads_alike_when_compressed_and_is_refused_unless_finite(write, compress):
    from gensim.models.fasttext import load_facebook_vectors

    source, name = gensim_file("crime-and-punishment.bin"), "model.bin" if compress is bytes else "model.bin.gz"
    peer, content = load_facebook_vectors(str(source)), source.read_bytes()
    loaded = load_vectors(write(compress(content), name))
    np.testing.assert_allclose(loaded.embed(["the", "landlord"]), peer[["the", "landlord"]], atol=1e-6)
    damaged = content.replace(peer.vectors_vocab[0].tobytes(), np.full(peer.vector_size, np.nan, np.float32).tobytes())
    with pytest.raises(CurriculumError, match="not finite"):
        load_vectors(write(compress(damaged), name))
