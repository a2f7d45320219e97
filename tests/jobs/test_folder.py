"""No file that we did not write is ever replaced, and a folder never claims more than it holds."""

import shutil
import sqlite3

import pytest

from curriculum.jobs.engine import running as engine
from curriculum.results.result import Result
from curriculum.study.folder import refuse_taken
from curriculum.study.study import Study

JOBS = {
    "search": "task=sentiment task.train={toy}/labels.tsv task.dev=null task.test=null task.dims=[4] search.trials=1",
    "compare": "job=compare compare.shuffles=1 compare.controls=[reversed] corpus.min_count=1 search.trials=1",
    "truncate": "job=truncate truncate.k=[2] truncate.methods=[chi2_sweep]",
    "export": "job=export export.format=array",
    "features": "job=features",
}


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", JOBS)
def test_every_output_of_a_job_is_guarded_before_any_work(job, toy, write, tmp_path, monkeypatch, name):
    arguments, guarded = JOBS[name].format(toy=toy).split(), set()
    monkeypatch.setattr(engine, "refuse_taken", lambda out, names: guarded.update(names) or refuse_taken(out, names))
    job(*arguments, out="whole")
    outputs = [
        file for file in files(tmp_path / "whole") if not file.startswith(("trials/", ".lock", "study.", "run.log"))
    ]
    figures = [file for file in outputs if file.startswith("figures/")]  # any figure in the folder is in the way
    assert len(outputs) > 3 and guarded >= set(outputs) - set(figures)
    for output in (outputs[0], outputs[-1], *figures[:1]):
        shutil.rmtree(tmp_path / "run", ignore_errors=True)
        mine = write("precious", f"run/{output}")
        with pytest.raises(SystemExit, match=f"already holds {output}"):
            job(*arguments)
        assert mine.read_text() == "precious" and files(tmp_path / "run") == [output]


def test_the_guard_stays_on_in_a_study_and_spares_the_runs_own_input(job, toy, write, tmp_path):
    job("job=export")
    mine = write((toy / "corpus.txt").read_text(), "run/corpus.txt")
    with pytest.raises(SystemExit, match=r"already holds corpus\.txt"):
        job("job=export", f"corpus.path={mine}")
    assert mine.read_text() == (toy / "corpus.txt").read_text()
    job("job=train", "corpus.path=run/corpus.txt", out=".")  # other files may stand beside ours
    assert (tmp_path / "vectors.txt").exists()


def test_a_file_that_appears_during_the_run_is_left(job, write, tmp_path, monkeypatch):
    save = Result.save_outputs
    monkeypatch.setattr(
        Result, "save_outputs", lambda *arguments: (write("precious", "run/vectors.txt"), save(*arguments))
    )
    job("job=train")
    assert (tmp_path / "run/vectors.txt").read_text() == "precious" and "left as it is" in job.printed.err


def test_another_programs_database_is_not_touched(job, tmp_path):
    (tmp_path / "run").mkdir()
    sqlite3.connect(tmp_path / "run/study.sqlite").execute("CREATE TABLE studies (id)")
    before = (tmp_path / "run/study.sqlite").read_bytes()
    with pytest.raises(SystemExit, match="another program's database"):
        job()
    assert (tmp_path / "run/study.sqlite").read_bytes() == before


def test_a_killed_extension_is_not_marked_finished_and_its_leftovers_go(job, write, tmp_path, monkeypatch):
    job()
    first = (tmp_path / "run/result.json").read_bytes()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Study, "run_as_supplied", lambda *arguments: exec("raise KeyboardInterrupt"))
        job("search.trials=6")
    assert not (tmp_path / "run/result.json").exists() and (tmp_path / "run/result.earlier1.json").read_bytes() == first
    for name in ("trials/.key.vectors.npz.0123abcd.partial", ".outputs.partial/vectors.txt", "mine.partial"):
        write("half", f"run/{name}")
    assert len(job("search.trials=6")["trials"]) == 6
    assert [name for name in files(tmp_path / "run") if "partial" in name] == ["mine.partial"]


def test_a_damaged_kept_model_is_remade(job, tmp_path):
    job()
    before = (tmp_path / "run/vectors.txt").read_bytes()
    for file in (tmp_path / "run/trials").glob("*.vectors.npz"):
        file.write_bytes(file.read_bytes()[:100])
    job()
    assert (tmp_path / "run/vectors.txt").read_bytes() == before and "winner" in job.printed.err
