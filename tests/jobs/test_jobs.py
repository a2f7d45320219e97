import csv
import itertools
import re
import sqlite3

import numpy as np
import pytest
from scipy.stats import spearmanr

from curriculum import load_vectors
from curriculum.features.settings import GROUPS
from curriculum.inputs import loading
from curriculum.search.comparison import CONTRASTS
from curriculum.stats.interval import paired_difference
from curriculum.study.store import read_scores
from curriculum.tasks.settings import TaskSettings


def rows(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_a_search_writes_the_designs_files_and_its_vectors_reproduce_its_score(job, tmp_path, adopting):
    result = job()
    assert (result["format"], result["job"]) == (2, "search")
    assert list(result["seconds"]) == ["prepare", "features", "train", "evaluate"]
    assert set(result["checksums"]) == {"corpus.txt", "dev.tsv", "test.tsv"} and "torch" in result["versions"]
    assert max(result["trials"], key=lambda trial: trial["dev"])["weights"] == result["weights"]
    assert tuple(result["weights"]) == GROUPS["diversity"]
    confirmation = result["confirmation"]
    assert confirmation["mean"] == pytest.approx(
        np.mean(confirmation["winner_test"]) - np.mean(confirmation["shuffled_test"])
    )
    assert len(result["test_looks"]) == 1 + 3 * 2
    assert job.printed.out.startswith("Verdict") and "95% interval" in job.printed.out
    again = job("job=evaluate", "vectors=run/vectors.txt", out="evaluated")
    retrained = job("job=train", "weights_from=run", out="retrained")
    assert (result["dev"], result["test"]) == (again["dev"], again["test"]) == (retrained["dev"], retrained["test"])
    assert (tmp_path / "run/vectors.txt").read_bytes() == (tmp_path / "retrained/vectors.txt").read_bytes()


def test_a_search_can_maximise_prefixes_of_a_task_from_one_file(job, toy):
    result = job("task=sentiment", f"task.train={toy}/labels.tsv", "task.dev=null", "task.test=null", "task.dims=[1,4]")
    details = result["details"]["dev"]
    assert result["dev"] == pytest.approx((details["first_1"] + details["first_4"]) / 2)
    assert "was split (task.split_seed=0)" in job.printed.err


def test_training_without_a_task_has_no_scores(job, tmp_path):
    result = job("job=train", "task=none", "order=short_first")
    assert (result["dev"], result["test"], load_vectors(tmp_path / "run/vectors.txt").dim) == (None, None, 16)


def test_features_are_written_raw(job, toy, tmp_path):
    job("job=features", "features.names=[types,type_token_ratio]")
    header, *values = rows(tmp_path / "run/features.csv")
    lines = [line.split() for line in (toy / "corpus.txt").read_text().splitlines()]
    assert header == ["types", "type_token_ratio"]
    assert np.array(values, float).tolist() == [[len(set(line)), len(set(line)) / len(line)] for line in lines]
    assert re.search(r"types +\d", job.printed.out)


def test_export_writes_the_users_own_lines_in_order_with_their_scores(job, write, tmp_path):
    lines = ["Two  words", "Cafe\u0301, three\xa0types!", "one"]
    job(
        "job=export",
        f"corpus.path={write(chr(10).join(lines))}",
        "corpus.min_count=1",
        "weights={types:-1}",
        "corpus.tokenizer=spacy",
    )
    assert (tmp_path / "run/corpus.txt").read_text().split("\n") == [lines[2], lines[0], lines[1], ""]
    paragraphs, scores = np.array(rows(tmp_path / "run/scores.csv")[1:], float).T
    assert paragraphs.tolist() == [3, 1, 2] and scores == pytest.approx(
        -(np.array([1, 2, 5]) - 8 / 3) / np.std([1, 2, 5])
    )


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ([], "vectors.txt"),
        (["export.format=binary"], "vectors.bin"),
        (["export.format=array", "export.dtype=int8"], "vectors.npz"),
    ],
)
def test_export_shrinks_vectors_and_scores_the_file_that_it_wrote(job, tmp_path, options, name):
    job("job=train", out="full")
    result = job("job=export", "vectors=full/vectors.txt", "export.dim=4", "export.max_words=40", *options)
    path = tmp_path / "run" / name
    assert f"{path.stat().st_size:,} bytes" in job.printed.out
    np.testing.assert_allclose(
        load_vectors(path).matrix, load_vectors(tmp_path / "full/vectors.txt").matrix[:40, :4], atol=0.01
    )
    cut = job("job=evaluate", f"vectors={path}", out="scored")  # which skips the pairs of the dropped words
    assert result["dev"] < cut["dev"] and cut["details"]["dev"]["pairs_covered"] < 80
    assert job("job=export", "export.dim=4", "export.max_words=40", *options, out="at once")["dev"] == result["dev"]


def test_truncation_curves_are_the_scores_of_separate_runs(job, tmp_path):
    result = job("job=truncate", "truncate.k=[2,16]", "truncate.methods=[alpha_decay,chi2_sweep]")
    curves = result["curves"]
    assert list(curves) == ["plain", "pca", "direct", "alpha_decay", "chi2_sweep"]
    assert result["best"]["2"] == max(curves, key=lambda method: curves[method]["2"])
    assert all((tmp_path / "run" / name).exists() for name in ("truncate.png", "truncate.csv", "sweeps.png"))
    for method in ("plain", "pca", "alpha_decay"):
        assert job("job=train", f"dimensions={method}", "task.dims=[2]", out=method)["dev"] == curves[method]["2"]
    assert job("job=train", "embedding.dim=2", out="direct")["dev"] == curves["direct"]["2"]
    own = job("job=truncate", "vectors=plain/vectors.txt", "truncate.k=[2,16]", out="own")["curves"]
    assert list(own) == ["plain", "pca", "prefix_cosine"] and own["pca"] == curves["pca"]


def test_each_of_several_dev_sets_gets_its_own_curves(job, toy):
    options, files = ["job=truncate", "truncate.k=[2,16]", "truncate.methods=[]"], [toy / "dev.tsv", toy / "test.tsv"]
    both = job(*options, f"task.dev=[{files[0]},{files[1]}]", "task.test=null")["curves_by_set"]
    for file in files:
        assert both[str(file)] == job(*options, f"task.dev={file}", "task.test=null", out=file.stem)["curves"]


def test_compare_makes_the_papers_tables_in_as_many_trainings_as_a_dry_run_says(
    job, cli, toy, toy_arguments, write, tmp_path
):
    script = write("def cats(tokens):\n    return sum(token.startswith('cat') for token in tokens)\n", "mine.py")
    options = [
        "job=compare",
        "compare.features=[diversity]",
        f"features.custom=['{script}:cats']",
        "compare.shuffles=3",
    ]
    options += ["compare.controls=[reversed,constant_rate]", "corpus.min_count=1"]
    said = cli(*toy_arguments, *options, "out=run", "dry_run=true").out
    assert "Estimated time" in said and not (tmp_path / "run").exists()
    found = job(*options)["tasks"]["similarity"]
    database = sqlite3.connect(tmp_path / "run/study.sqlite")
    (trainings,) = database.execute("SELECT count(*) FROM runs WHERE train_seconds > 0").fetchone()
    assert 0 <= int(re.search(r"(\d+) trainings", said)[1]) - trainings <= 3  # a lone feature has just two orders
    shuffles = sorted(
        dev for (dev,) in database.execute("SELECT value FROM scores WHERE label GLOB 'shuffle ?' AND split = 'dev'")
    )
    assert [found["orders"][f"shuffled, {row}"]["dev"] for row in ("median", "best")] == shuffles[1:]
    assert found["best_group"] == max(("diversity", "own"), key=lambda group: found["orders"][group]["dev"])
    assert set(found["differences"]) == set(CONTRASTS)
    for name, other in CONTRASTS.items():
        stored = read_scores(tmp_path / "run", "similarity", "test")
        expected = paired_difference(
            *([stored[f"{side}, fresh seed {n}"] for n in (1, 2)] for side in (name, other)), 0
        )
        assert [found["differences"][name][end] for end in ("low", "high")] == [expected.low, expected.high]
    for name in ("table2", "table3", "table4", "table5", "controls"):
        assert all((tmp_path / f"run/{name}.{suffix}").stat().st_size for suffix in ("md", "csv", "tex"))
    assert (tmp_path / "run/differences.png").read_bytes().startswith(b"\x89PNG")
    job("job=features", options[2], "corpus.min_count=1", out="features")
    values, lines = (
        np.array(rows(tmp_path / "features/features.csv")[1:], float),
        (toy / "corpus.txt").read_text().splitlines(),
    )
    z = ((values - values.mean(0)) / values.std(0))[sorted({lines.index(line) for line in lines})]
    scores = z[:, :5] @ list(found["weights"]["diversity"].values()), z[:, 5] * found["weights"]["own"]["cats"]
    assert found["correlations"]["diversity, own"] == pytest.approx(spearmanr(*scores).statistic, abs=1e-4)


def test_searches_side_by_side_share_trainings_and_find_what_each_finds_alone(
    job, toy, tmp_path, monkeypatch, adopting
):
    load = loading.load_task  # gives the same pairs a second name, with dev and test swapped
    swapped = TaskSettings(dev=str(toy / "test.tsv"), test=str(toy / "dev.tsv"))
    monkeypatch.setattr(loading, "load_task", lambda task, *rest: load(swapped if task.name == "pos" else task, *rest))
    options = ["search=tpe", "search.trials=8", "search.confirm_seeds=0", "corpus.min_count=1"]
    found = job("job=compare", "compare.tasks=[similarity,pos]", "compare.shuffles=1", *options)["tasks"]
    assert re.search(
        r"^diversity, trial 1: dev \S+ \((similarity|pos)\), \S+ \((similarity|pos)", job.printed.err, re.M
    )
    for task, files in (("similarity", []), ("pos", [f"task.dev={swapped.dev}", f"task.test={swapped.test}"])):
        alone = job(*options, *files, out=task)
        for ours, theirs in zip(found[task]["trials"]["diversity"], alone["trials"], strict=True):
            assert ours.items() <= theirs.items()
        assert found[task]["orders"]["diversity"] == {"dev": alone["dev"], "test": alone["test"]}
    query = "SELECT count(*), count(DISTINCT training) FROM runs WHERE train_seconds > 0 AND label LIKE '%trial%'"
    trainings, distinct = sqlite3.connect(tmp_path / "run/study.sqlite").execute(query).fetchone()
    assert trainings == distinct <= 12  # the four random starts are shared, and no winner is trained again


def test_the_other_contrasts_can_take_fewer_seeds_than_the_winner_and_get_the_rest_later(job, tmp_path):
    options = ["job=compare", "compare.shuffles=1", "corpus.min_count=1", "search.confirm_seeds=3"]
    full = job(*options, out="full")["tasks"]["similarity"]["differences"]
    fewer = job(*options, "compare.contrast_seeds=2")["tasks"]["similarity"]["differences"]
    assert fewer.pop("winner") == full["winner"] and len(fewer) == 5
    first_two = {name: d["differences"][:2] for name, d in full.items() if name != "winner"}
    assert {name: d["differences"] for name, d in fewer.items()} == first_two
    query = "SELECT avg(value) FROM scores WHERE split = 'test' AND label GLOB 'winner, fresh seed [12]'"
    (paired,) = sqlite3.connect(tmp_path / "run/study.sqlite").execute(query).fetchone()
    assert float(rows(tmp_path / "run/table3.csv")[1][4]) == pytest.approx(paired)
    with pytest.raises(SystemExit, match=r"compare\.contrast_seeds=4.*search\.confirm_seeds=3"):
        job(*options, "compare.contrast_seeds=4", out="more")
    for extended in (["compare.contrast_seeds=3"], []):
        assert job(*options, *extended)["tasks"]["similarity"]["differences"] == full
        assert set(re.findall(r"fresh seed (\d)", job.printed.err)) == ({"3"} if extended else set())
        with pytest.raises(SystemExit, match=r"compare\.contrast_seeds was (3|null) and is now 2"):
            job(*options, "compare.contrast_seeds=2")


def test_compared_conditions_are_scored_on_the_same_pairs(job, write, tmp_path):
    lines = "a b c d\n" * 60 + "w x y z a b c d\n" * 240  # the shortest tenth lacks half the words
    pairs = [f"{a}\t{b}\t{n}\n" for n, (a, b) in enumerate(itertools.combinations("abcdwxyzq", 2))]
    files = write(lines), write("".join(pairs[::2]), "dev.tsv"), write("".join(pairs[1::2]), "test.tsv")
    named = (f"{key}={file}" for key, file in zip(("corpus.path", "task.dev", "task.test"), files, strict=True))
    table = write("long\n" + "0\n" * 60 + "1\n" * 240, "table.csv")  # the one trial's weight is negative
    job("job=compare", *named, "compare.shuffles=1", "features.names=[]", f"features.table={table}", "search.trials=1")
    scores = read_scores(tmp_path / "run", "similarity", "test")
    whole, tenth = (scores[f"{name}, fresh seed 1"].items[0, :, 1] for name in ("winner", "winner, top 10%"))
    assert np.isnan(whole).tolist() == np.isnan(tenth).tolist() == ["q" in pair for pair in pairs[1::2]]
    assert (tenth == 0).tolist() == [bool(set(pair) & set("wxyz")) and "q" not in pair for pair in pairs[1::2]]


def test_a_diverged_run_writes_no_vectors_and_can_be_mended_in_place(job, tmp_path):
    with pytest.raises(SystemExit, match="diverged"):
        job("job=train", "embedding.lr=1000")
    assert not (tmp_path / "run/vectors.txt").exists()
    assert job("job=train")["dev"] > 40
