import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import curriculum
from curriculum import CurriculumError
from curriculum.files.runs import read_result
from curriculum.plans.own_order import read_order
from curriculum.study.curves import Curve


@pytest.fixture
def run(toy, toy_corpus, tmp_path):
    def run(job, out="run", seeds=2, **values):
        given = {"task": {"dev": toy / "dev.tsv", "test": toy / "test.tsv"}, "embedding": {"dim": 8, "sample": 0}}
        given |= {"search": {"confirm_seeds": seeds}} if job == "contrast" else {}
        return curriculum.run_job(job, **given | values, corpus=toy_corpus, workers=1, out=tmp_path / out)

    return run


def test_any_kind_of_recipe_is_tested_against_the_first(run, write, toy, toy_corpus, tmp_path):
    order = write("order\n" + "\n".join(map(str, range(1, 601))), "order.txt")
    fast = write("weights: {types: 1}\nembedding: {lr: 0.1, epochs: 10}\n", "fast.yaml")
    rival = curriculum.train(toy_corpus, embedding=curriculum.EmbeddingSettings(dim=4, sample=0, epochs=20))
    result = run("contrast", recipes=["original", order, fast], vectors=rival, seeds=4)
    first, same, better, outside = result.fields["contrasts"].values()
    assert same["differences"] == [0] * 4 and same["verdict"] == "no_detectable_difference"
    assert better["mean"] == pytest.approx(better["test"] - first["test"]) and better["mean"]
    task = {"dev": toy / "dev.tsv", "test": toy / "test.tsv"}
    assert outside["test"] == pytest.approx(curriculum.run_job("evaluate", vectors=rival, task=task).fields["test"])
    with pytest.raises(curriculum.CurriculumError, match="reads no corpus here"):
        run("evaluate", "rival", vectors=rival)
    least = min(better, outside, key=lambda each: each["p_value"])
    assert least["p_value"] < least["holm_p_value"] == pytest.approx(min(1, 3 * least["p_value"]))
    alone = run("train", "alone", recipe=fast, seed=result.fields["seeds"][0]).fields["test"]
    base = run("train", "base", order="original", seed=result.fields["seeds"][0]).fields["test"]
    assert better["differences"][0] == pytest.approx(alone - base)
    assert "tokens, so a gain may come from that" in (tmp_path / "run/report.html").read_text()
    assert list(result.to_frame()["recipe"])[:2] == ["original", str(order)]


def test_more_seeds_are_allowed_and_labelled(run):
    recipes = ["shuffled", "short_first"]
    assert run("contrast", recipes=recipes).fields["calibrated"]
    for _ in range(2):
        longer = run("contrast", recipes=recipes, seeds=3)
        assert not longer.fields["calibrated"] and "not calibrated" in " ".join(longer.summary.split())
    assert longer.fields["contrasts"] == run("contrast", "whole", recipes=recipes, seeds=3).fields["contrasts"]


@pytest.mark.parametrize(
    "text", ["2\n0\n1", "Paragraph\n3\n1\n2", "score\n1\n0\n2", "0.5\n0.1\n7.0", "score;paragraph\n1;2\n9;3\n5;1"]
)
def test_an_order_or_scores_in_any_form(input_file, text):
    assert np.argsort(-read_order(input_file(text), 3)).tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1\n2", "has 2 rows"), ("order\n1\n1\n2", "once"), ("1 2\n3 4\n5 6", "one column"), ("1\nx\n3", "line 2")],
)
def test_a_doubtful_order_is_refused(input_file, text, cause):
    with pytest.raises(CurriculumError, match=cause):
        read_order(input_file(text), 3)


def test_a_sweeps_runs_are_grouped_by_all_but_the_seed(run, tmp_path):
    devs = {
        order: [run("train", f"sweep/{order}{seed}", order=order, seed=seed).fields["dev"] for seed in range(3)]
        for order in ("original", "long_first")
    }
    groups = curriculum.run_job("report", runs=tmp_path / "sweep").fields["groups"]
    assert [group["order"] for group in groups] == sorted(devs, key=lambda order: -np.mean(devs[order]))
    for group in groups:
        expected = stats.ttest_1samp(devs[group["order"]], 0).confidence_interval()
        assert (group["dev_low"], group["dev_high"]) == pytest.approx(tuple(expected))


def test_checkpoints_leave_the_vectors_alone_and_give_curves(run, tmp_path):
    embedding = {"dim": 8, "sample": 0, "epochs": 8, "lr_schedule": "constant"}
    result = run("train", order="long_first", embedding=embedding | {"checkpoints": 4})
    assert np.array_equal(
        result.vectors.matrix, run("train", "a", order="long_first", embedding=embedding).vectors.matrix
    )
    curve = result.fields["learning_curves"]["this run"]
    half = run("train", "b", order="long_first", embedding=embedding | {"epochs": 4}).fields
    assert (curve["tokens"][1], curve["dev"][1]) == (4 * half["plan"]["tokens"], half["dev"])
    assert pd.read_csv(tmp_path / "run/figures/learning_curves.csv")["dev"].tolist()[:4] == pytest.approx(curve["dev"])
    assert (tmp_path / "run/figures/learning_curves.pdf").read_bytes().startswith(b"%PDF")
    assert [Curve([10, 20, 30], [1, 3, 2]).tokens_to(score) for score in (0, 2, 4)] == [10, 15, None]


def test_baselines_and_scores_by_label_agree_with_scikit_learn(run, toy, tmp_path):
    result = run("train", task={"name": "sentiment", "train": toy / "labels.tsv"}, embedding={"dim": 1})
    fields, found = read_result(tmp_path / "run"), pd.read_csv(tmp_path / "run/predictions/test.tsv", sep="\t")
    by_label, truth = fields["by_label"]["test"], (found["label"], found["predicted"])
    assert (
        by_label["macro_f1"] == pytest.approx(100 * metrics.f1_score(*truth, average="macro"))
        and by_label["macro_f1"] < 99
    )
    assert by_label["confusion"]["topic1"] == found[found["label"] == "topic1"]["predicted"].value_counts().to_dict()
    recalls = [by_label["labels"][f"topic{n}"]["recall"] for n in range(4)]
    assert recalls == pytest.approx(100 * metrics.recall_score(*truth, average=None))
    majority, random, tfidf = (fields["baselines"][name]["test"] for name in ("majority", "random_vectors", "tfidf"))
    assert majority in 100 * found["label"].value_counts(normalize=True).to_numpy() and majority < random < tfidf
    assert f"{tfidf:.2f} on test for TF-IDF" in " ".join(result.summary.split())
    assert "<table" in result._repr_html_()


def test_random_vectors_have_the_width_of_the_best_recipe(run, write):
    wide = write("embedding: {dim: 24, epochs: 10}\n", "wide.yaml")
    narrow = write("embedding: {dim: 1, epochs: 1}\n", "narrow.yaml")
    contrasted = run("contrast", recipes=[narrow, wide], embedding={"sample": 0}).fields
    assert contrasted["dev"] == contrasted["contrasts"][str(wide)]["dev"]
    alone = run("train", "alone", embedding={"dim": 24}).fields
    assert contrasted["baselines"]["random_vectors"] == alone["baselines"]["random_vectors"]


def test_a_truncation_cuts_its_random_vectors_too(run, toy):
    truncated = run("truncate", truncate={"k": [2, 4], "methods": []}).fields["baselines"]
    cut = run("train", "cut", task={"dev": toy / "dev.tsv", "test": toy / "test.tsv", "dims": [2, 4]})
    assert truncated == cut.fields["baselines"] != run("train", "whole").fields["baselines"]
