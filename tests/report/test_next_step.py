"""A run ends with the command that is most likely wanted next, and that command works."""

import shlex
import shutil

from curriculum.files.runs import read_result

SAMPLE = ["corpus.max_tokens=60000", "embedding.epochs=2", "workers=1"]


def suggested(printed):
    return [word for word in shlex.split(printed.out.splitlines()[-1]) if "=" in word]


def test_the_first_run_starts_from_a_plain_training_and_leads_to_predictions(cli, toy, tmp_path):
    cli("job=train", *SAMPLE, "out=plain")
    first = cli("+experiment=first_run", *SAMPLE, "search.trials=2", "search.confirm_seeds=2", "out=first")
    assert read_result(tmp_path / "first")["trials"][0]["dev"] == read_result(tmp_path / "plain")["dev"]

    (tmp_path / "labels.csv").write_text("label,text\n" + (toy / "labels.tsv").read_text().replace("\t", ","))
    classifier = cli(*suggested(first), "workers=1")
    shutil.copy(toy / "corpus.txt", tmp_path / "new.txt")
    cli(*suggested(classifier), "out=labelled")
    assert (tmp_path / "labelled/predictions.tsv").exists()


def test_a_run_on_your_own_text_that_saves_no_model_suggests_nothing(job):
    job("job=train")
    assert job.printed.out.splitlines()[-1].startswith("Report:")
