"""From a sweep to its tables and figures, and what a run shows of its training."""

import numpy as np
import pandas as pd
import pytest

import curriculum
from curriculum import CurriculumError, EmbeddingSettings, Schedule
from curriculum.learners import loss
from curriculum.learners.word2vec import learner as word2vec
from curriculum.stats.interval import holm, paired_difference
from curriculum.study.store import read_scores


def test_a_sweep_ends_with_rows_by_its_keys_each_against_the_first(cli, toy_arguments, tmp_path):
    swept = "embedding.epochs=8,1,2", "seed=0,1,2,3", "embedding.checkpoints=2"
    printed = cli("-m", *toy_arguments, "job=train", *swept, "out=sweep").out
    result = curriculum.load_result(tmp_path / "sweep")
    table = pd.read_csv(tmp_path / "sweep/groups.csv")
    assert list(table)[:2] == ["embedding.epochs", "seeds"] and list(table["embedding.epochs"]) == [8, 1, 2]
    scores = [read_scores(tmp_path / f"sweep/{number}", "similarity", "test")["training"] for number in range(12)]
    gains = [paired_difference(scores[first : first + 4], scores[:4], 0) for first in (4, 8)]
    for epochs, gain, p in zip((1, 2), gains, holm([gain.p_value for gain in gains]), strict=True):
        found = result.fields["contrasts"][f"embedding.epochs={epochs}"]
        assert [found[name] for name in ("mean", "low", "holm_p_value")] == pytest.approx([gain.mean, gain.low, p])
    band = pd.read_csv(tmp_path / "sweep/figures/sweep_1.csv").set_index("embedding.epochs").loc[1]
    dev = [curriculum.load_result(tmp_path / f"sweep/{number}").fields["dev"] for number in range(4, 8)]
    assert list(band[["mean", "lowest", "highest"]]) == pytest.approx([np.mean(dev), min(dev), max(dev)])
    assert "Joined 12 run(s)" in printed and (tmp_path / "sweep/figures/learning_curves.pdf").exists()

    (tmp_path / "sweep/11/result.json").unlink()  # as if it were still running
    assert "has not finished" in cli("job=report", "runs=sweep", "out=partial").err
    assert len(curriculum.load_result("partial").fields["contrasts"]["embedding.epochs=2"]["differences"]) == 3


def test_a_grown_sweep_runs_only_what_is_new_and_survives_a_damaged_study(cli, toy_arguments, tmp_path, monkeypatch):
    def train(learner, plan, seed, *rest, **options):
        trained.append((learner.settings.epochs, seed))
        return real(learner, plan, seed, *rest, **options)

    trained, real = [], word2vec.Word2Vec.train
    monkeypatch.setattr(word2vec.Word2Vec, "train", train)
    for seeds in ("seed=0", "seed=0,1"):
        cli("-m", *toy_arguments, "job=train", "embedding.epochs=1,2", seeds, "hydra.sweep.dir=sweep")
    assert len(trained) == len(set(trained)) == 4
    assert [group["seeds"] for group in curriculum.load_result("sweep").fields["groups"]] == [2, 2]

    (tmp_path / "sweep/3/study.sqlite").write_bytes(b"damaged")
    assert "study.sqlite" in cli("job=report", "runs=sweep", "out=report").err
    assert len(curriculum.load_result("report").fields["groups"]) == 2


def test_a_sweep_of_truncations_keeps_its_curves_and_each_run_has_a_recipe(cli, job, toy_arguments, tmp_path):
    cli("-m", *toy_arguments, "job=truncate", "truncate.k=[2,16]", "truncate.methods=[pca]", "seed=0,1", "out=sweep")
    curves = [curriculum.load_result(f"sweep/{number}").fields["curves"]["pca"]["2"] for number in "01"]
    table = pd.read_csv("sweep/truncate.csv").set_index("method")
    assert (
        table.loc["pca", "2"] == pytest.approx(np.mean(curves)) and (tmp_path / "sweep/figures/truncate_1.png").exists()
    )
    first = curriculum.load_result("sweep/0").fields
    assert job("job=train", "recipe=sweep/0", "task.dims=[2,16]")["dev"] == pytest.approx(first["dev"], abs=0.01)


def test_runs_on_other_text_under_one_name_are_not_taken_for_seeds(job, cli, toy, write):
    lines = (toy / "corpus.txt").read_text().splitlines(keepends=True)
    for seed in (0, 1):
        job("job=train", f"corpus.path={write(''.join(lines[seed::2]))}", f"seed={seed}", out=f"runs/{seed}")
    cli("job=report", "runs=runs", "out=report")
    assert [group["seeds"] for group in curriculum.load_result("report").fields["groups"]] == [1, 1]


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ("cbow", {}),
        ("skipgram", {}),
        ("cbow", {"subwords": "affixes", "positions": True}),
        ("cbow", {"backend": "torch"}),
    ],
)
def test_the_loss_starts_at_chance_and_falls_and_changes_no_vector(toy_corpus, monkeypatch, learner, options):
    def run():
        embedding = {"dim": 8, "sample": 0, "epochs": 60} | options
        return curriculum.run_job(
            "train", corpus=toy_corpus, task="none", learner=learner, embedding=embedding, workers=1
        )

    shown = run()
    tokens, values = shown.fields["loss"].values()
    assert len(tokens) == loss._POINTS + 1 and tokens[-1] == 60 * len(toy_corpus.tokens)
    assert values[0] == pytest.approx(11 * np.log(2), rel=0.05) and values[-1] < 0.7 * values[0]
    monkeypatch.setattr(word2vec, "loss_sample", lambda *arguments: None)
    np.testing.assert_array_equal(run().vectors.matrix, shown.vectors.matrix)


def test_the_log_file_has_what_was_read_each_trial_and_the_summary(job, tmp_path):
    job()
    text = (tmp_path / "run/run.log").read_text()
    assert text.index("corpus.txt") < text.index("trial 4: dev") < text.index("Verdict")


def test_tensorboard_gets_the_trials_the_loss_and_the_vectors_in_one_record(job, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    job("logger=tensorboard", "search.trials=2", "search.confirm_seeds=0")
    fields = job("logger=tensorboard", "search.confirm_seeds=0")
    events = EventAccumulator(str(tmp_path / "run/tensorboard"), purge_orphaned_data=False).Reload()
    trials = events.Scalars("trials/dev")
    assert len({event.step for event in trials}) == len(trials)
    assert {round(trial["dev"], 3) for trial in fields["trials"]} <= {round(event.value, 3) for event in trials}
    assert events.Scalars("loss")[-1].value == pytest.approx(fields["loss"]["value"][-1])
    assert events.Scalars("final/test")[-1].value == pytest.approx(fields["test"])
    assert b"embedding.dim | 16" in events.Tensors("settings/text_summary")[0].tensor_proto.string_val[0]
    (words,) = tmp_path.glob("run/tensorboard/*/vectors/metadata.tsv")
    assert words.read_text().split() == curriculum.load_vectors(tmp_path / "run").words


def test_mlflow_gets_each_trial_as_a_child_of_one_run(job, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    from mlflow import MlflowClient

    job("logger=mlflow", "search.trials=2", "search.confirm_seeds=0")
    fields = job("logger=mlflow", "search.confirm_seeds=0")
    client = MlflowClient(f"sqlite:///{tmp_path}/run/mlflow/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("curriculum").experiment_id])
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    children = {run.info.run_name: run.data.metrics["dev"] for run in runs if run is not parent}
    assert [children[f"trial {number}"] for number in range(1, 5)] == [trial["dev"] for trial in fields["trials"]]
    assert parent.info.status == "FINISHED" and parent.data.params["embedding.dim"] == "16"
    assert parent.data.metrics["test"] == fields["test"] and parent.data.tags["search.trials"] == "4"
    assert fields["loss"]["value"][-1] in [each.value for each in client.get_metric_history(parent.info.run_id, "loss")]
    assert "logger" not in " ".join(fields["warnings"])


def test_a_tracker_that_fails_costs_nothing(job, write):
    write("not a folder", "run/tensorboard")
    fields = job("job=train", "logger=tensorboard")
    assert (
        fields["test"] == job("job=train", out="plain")["test"]
        and "logger=tensorboard failed" in fields["warnings"][-1]
    )


SCHEDULES = """
import numpy as np

def halving(dim):
    return 0.5 ** np.arange(dim)

def narrow(dim):
    return np.ones(dim - 1)
"""


@pytest.mark.parametrize(
    "values", [["embedding.backend=fused"], ["embedding.backend=torch"], ["embedding.threads=1", "learner=skipgram"]]
)
def test_a_users_schedule_trains_as_the_built_in_one_of_the_same_rates(job, write, values):
    own = job("job=train", f"dimensions.custom={write(SCHEDULES, 'mine.py')}:halving", *values)
    assert own["dev"] == job("job=train", "dimensions=alpha_decay", "dimensions.beta=0.5", *values, out="ours")["dev"]
    assert (
        own["dev"]
        == job("job=train", "recipe=run", out="again")["dev"]
        != job("job=train", *values, out="plain")["dev"]
    )


def test_a_users_schedule_joins_a_truncation_and_is_checked(job, write, toy_corpus):
    file = write(SCHEDULES, "mine.py")
    listed = job("job=truncate", f"truncate.methods=[{file}:halving]", "truncate.k=[2]")["curves"]
    keyed = job(
        "job=truncate", f"dimensions.custom={file}:halving", "truncate.methods=[custom]", "truncate.k=[2]", out="b"
    )["curves"]
    assert listed["halving"] == keyed["custom"] != listed["plain"]
    with pytest.raises(SystemExit, match=r"shape \[1, 15\]. They need the shape \[1, 16\]"):
        job("job=train", f"dimensions.custom={file}:narrow", out="c")
    file.write_text(SCHEDULES.replace("0.5", "0.6"))
    with pytest.raises(SystemExit, match="other inputs or settings"):
        job("job=truncate", f"dimensions.custom={file}:halving", "truncate.methods=[custom]", "truncate.k=[2]", out="b")


def test_a_schedule_can_be_given_in_python(toy_corpus):
    def trained(**dimensions):
        embedding = EmbeddingSettings(dim=4, sample=0, dimensions=curriculum.DimensionSettings(**dimensions))
        return curriculum.train(toy_corpus, embedding=embedding).matrix

    own = trained(custom=lambda dim: Schedule(np.tri(dim), odds=0.5 ** np.arange(dim)))
    np.testing.assert_array_equal(own, trained(name="nested_dropout", beta=0.5))
    with pytest.raises(CurriculumError, match="only one of them"):
        trained(name="pca", custom=np.ones)


def test_an_undertraining_schedule_is_called_so_and_advice_names_no_setting_in_force(job, write):
    fields = job("job=train", "dimensions=linear_sweep", "embedding.dim=100")
    assert "may score far below plain ones" in " ".join(fields["warnings"])
    pairs = write(
        "".join(f"cata zz{letter} 1\n" for letter in "abcdefghi") + "cata catb 3\ncata lawa 1\nsuna sunb 4\n",
        "pairs.txt",
    )
    for lowercase in (True, False):
        warnings = job("job=train", f"task.dev={pairs}", f"corpus.lowercase={lowercase}", out=str(lowercase))[
            "warnings"
        ]
        (advice,) = (warning for warning in warnings if "Low coverage" in warning)
        assert ("lowercase" in advice) != lowercase
