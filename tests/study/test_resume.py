import errno
import itertools
import re
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
import torch

from curriculum.files.runs import read_result
from curriculum.learners.word2vec import learner as word2vec
from curriculum.study import kept

SLOW = ["search=tpe", "search.trials=8", "embedding.epochs=150"]


def untimed(result):
    return result | {"seconds": None}


@pytest.mark.parametrize(("stop", "workers"), [(signal.SIGKILL, 2), (signal.SIGINT, 1)])
def test_a_stopped_run_resumes_to_the_uninterrupted_result(job, toy_arguments, tmp_path, stop, workers):
    expected = job(*SLOW, out="whole")
    command = [sys.executable, "-m", "curriculum.run", *toy_arguments, *SLOW, f"workers={workers}", "out=run"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c) as process:
        first = next(line for line in process.stderr if line.startswith("trial"))
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(SystemExit, match="in use by another run"):
            job(*SLOW)
        children = psutil.Process(process.pid).children()
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
        rest = process.stderr.read()  # ends only when the workers have gone too
    assert process.returncode and "Traceback" not in rest and bool(children) == (workers > 1)
    assert not (tmp_path / "run/result.json").exists()
    assert untimed(job(*SLOW)) == untimed(expected)
    assert first not in job.printed.err
    assert (tmp_path / "run/vectors.txt").read_bytes() == (tmp_path / "whole/vectors.txt").read_bytes()


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit "ignore"


def test_a_full_disk_loses_only_the_unfinished_trial(job, monkeypatch):
    expected, save, room = job(out="whole"), kept.write_arrays, iter(range(5))

    def save_until_full(path, arrays):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(path, arrays)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"No space left.*same command"):
        patch.setattr(kept, "write_arrays", save_until_full)
        job()
    assert untimed(job()) == untimed(expected)
    assert re.findall(r"^trial (\d):", job.printed.err, re.M) == ["3", "4"]


@pytest.mark.parametrize(
    ("fault", "stopped"),
    [
        (lambda: torch.empty(2**60, dtype=torch.uint8), SystemExit),
        (lambda: exec("raise torch.OutOfMemoryError('CUDA out of memory')"), SystemExit),
        (lambda: exec("raise RuntimeError('CUDA error: unspecified launch failure')"), RuntimeError),
    ],
    ids=["cpu memory", "gpu memory", "gpu fault"],
)
def test_a_trial_that_meets_the_machines_fault_is_run_again(job, monkeypatch, fault, stopped):
    expected, train, calls = job(out="whole"), word2vec.Word2Vec.train, itertools.count()
    with monkeypatch.context() as patch, pytest.raises(stopped, match=r"out of memory|launch failure"):
        patch.setattr(word2vec.Word2Vec, "train", lambda *given: fault() if next(calls) == 2 else train(*given))
        job()
    assert untimed(job()) == untimed(expected)


def test_data_and_cache_may_move(job, toy, tmp_path):
    expected = job()
    moved = shutil.copytree(toy, tmp_path / "moved")
    again = job(f"corpus.path={moved}/corpus.txt", f"task.dev={moved}/dev.tsv", "cache_dir=elsewhere")
    assert untimed(again) == untimed(expected) and "trial" not in job.printed.err


def test_other_changes_are_refused_by_name_with_nothing_lost(job, toy, write, tmp_path, monkeypatch):
    job()
    before = {path: path.read_bytes() for path in (tmp_path / "run").glob("*.*")}
    changes = {
        "embedding.dim=8": "embedding.dim was 16 and is now 8",
        "embedding.backend=torch": "embedding.backend",
        "seed=1": "seed was 0",
        "search.batch=3": "search.batch",
        "search.trials=2": "search.trials",
        "job=train": "job was",
        "features.names=[types]": "features was",
        f"corpus.path={write((toy / 'corpus.txt').read_text() + 'more')}": r"corpus \(contents\) changed",
        f"task.dev={write((toy / 'dev.tsv').read_text() + 'a b 1'.replace(' ', chr(9)), 'dev.tsv')}": "task.dev",
    }
    for change, named in changes.items():
        with pytest.raises(SystemExit, match=named):
            job(change)
    monkeypatch.setattr(word2vec.Word2Vec, "version", -1)
    job()
    assert "nothing was trained" in job.printed.err
    assert before == {path: path.read_bytes() for path in (tmp_path / "run").glob("*.*")}
    assert read_result(tmp_path / "run")["job"] == "search"
