import numpy as np
import pytest
from gensim.models import KeyedVectors

import curriculum
from curriculum import CurriculumError, Vectors
from curriculum.files.runs import read_result
from curriculum.vectors.nearest import NeighbourSearch


def made(words, dim, decay=0.93):
    """With a common direction and falling variances, as trained vectors have, in a random basis."""
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(words, dim)) * decay ** np.arange(dim) + 0.3) @ np.linalg.qr(
        rng.normal(size=(dim, dim))
    )[0]
    return Vectors([f"w{n}" for n in range(words)], matrix * rng.uniform(0.5, 2, (words, 1)))


def in_gensim(vectors):
    keyed = KeyedVectors(vectors.dim)
    keyed.add_vectors(vectors.words, np.asarray(vectors.matrix))
    return keyed


def recall(found, truths):
    return np.mean(
        [len(dict(ours).keys() & dict(theirs).keys()) / 10 for ours, theirs in zip(found, truths, strict=True)]
    )


def test_exact_search_is_gensims():
    vectors = made(9000, 12)
    for ours, word in zip(vectors.nearest(vectors.words[:40], 7, recall=1), vectors.words, strict=False):
        theirs = in_gensim(vectors).most_similar(word, topn=7)
        assert list(dict(ours)) == list(dict(theirs)) and dict(ours) == pytest.approx(dict(theirs), abs=1e-5)


def test_a_mapped_int8_file_is_searched_to_the_wanted_recall(tmp_path):
    curriculum.save_vectors(made(30_000, 128), tmp_path / "v.npz", dtype="int8")
    mapped, loaded = (curriculum.load_vectors(tmp_path / "v.npz", mmap=mmap) for mmap in (True, False))
    assert not mapped.matrix.values.flags.owndata and np.array_equal(mapped["w7"], loaded["w7"])
    keyed, words = in_gensim(loaded), loaded.words[::150]
    truths = [keyed.most_similar(word) for word in words]
    loose, tight = (recall([mapped.nearest(word, recall=wanted) for word in words], truths) for wanted in (0.5, 0.99))
    assert 0.5 <= loose < tight and tight >= 0.985
    assert NeighbourSearch(mapped.matrix).plan(10, 0.99).prefix < 64


def test_odd_queries_have_defined_answers():
    vectors = Vectors(["a", "zero", "b", "c"], [[1, 0], [0, 0], [0, 2], [-1, 0]])
    assert vectors.nearest(["a", "zero"], 99) == [[("b", 0), ("c", -1)], []] and vectors.nearest([]) == []
    for call, cause in ((lambda: vectors.nearest("d"), "'d' has no vector"), (lambda: vectors.nearest("a", 0), "k=0")):
        with pytest.raises(CurriculumError, match=cause):
            call()


@pytest.fixture
def exported(cli, tmp_path):
    curriculum.save_vectors(made(300, 16, 0.7), tmp_path / "v.bin")

    def exported(*arguments, out="run"):
        cli("job=export", "vectors=v.bin", "task=neighbours", *arguments, f"out={out}")
        return read_result(tmp_path / out)

    return exported


def test_the_task_is_recall_against_the_full_unrotated_vectors(exported):
    result = exported("dimensions=pca", "export.dim=4")
    full, cut = (in_gensim(curriculum.load_vectors(path)) for path in ("v.bin", "run/vectors.txt"))
    expected = recall(*([keyed.most_similar(word) for word in full.index_to_key] for keyed in (cut, full)))
    assert (result["dev"] + result["test"]) / 2 == pytest.approx(100 * expected) and result["dev"] != result["test"]
    assert exported("dimensions=pca", out="a")["dev"] < 99 < exported("dimensions=prefix_neighbours", out="b")["dev"]


def test_a_saved_rotation_keeps_cosines_and_applies_to_new_vectors(exported, cli):
    exported("dimensions=prefix_neighbours")
    before, after = (curriculum.load_vectors(path) for path in ("v.bin", "run/vectors.txt"))
    np.testing.assert_allclose(after.matrix @ after.matrix.T, before.matrix @ before.matrix.T, atol=1e-4)
    before.cut(max_words=9).save("new.txt")
    cli("job=export", "vectors=new.txt", "task=none", "export.rotation=run", "export.dim=3", "out=new")
    np.testing.assert_allclose(curriculum.load_vectors("new/vectors.txt").matrix, after.matrix[:9, :3], atol=1e-5)
    with pytest.raises(SystemExit, match="rotates 16 dimensions"):
        cli("job=export", "vectors=new/vectors.txt", "task=none", "export.rotation=run")


def test_the_smallest_file_keeps_its_share_and_a_narrower_one_does_not(exported, tmp_path):
    found = exported("job=truncate", "truncate.keep=0.8")["smallest"]
    assert found["bytes"] == (tmp_path / "run/vectors.npz").stat().st_size and found["dtype"] == "int8"
    options = f"dimensions={found['method']}", "export.dtype=int8", "export.format=array"
    same, narrower = (
        exported(*options, f"export.dim={found['dim'] - less}", out=f"less{less}")["dev"] for less in (0, 1)
    )
    assert narrower < 80 <= found["dev"] <= same


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("dimensions=alpha_decay", "acts during training"),
        ("job=truncate export.dim=4", "job=truncate does not use it"),
        ("truncate.keep=0.9", "Set job= to truncate"),
        ("job=evaluate", "themselves"),
        ("task.dev=a.txt", "applies only to"),
    ],
)
def test_settings_without_effect_are_refused(exported, arguments, cause):
    with pytest.raises(SystemExit, match=cause):
        exported(*arguments.split())
