"""Whole commands and the kernel, beside release 2 and gensim. Release 2 is taken from this checkout's history."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from benchmarks.bench import WHOLE, Bench
from benchmarks.measuring import Measured, timed
from benchmarks.peers import train_gensim
from curriculum.corpus.sources import corpus_files
from curriculum.files.opening import open_bytes
from curriculum.files.runs import read_result
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.report.tables import Table, Value
from curriculum.vectors.loading import load_vectors

_RELEASE_2 = "6b9de110aa4b7369443d8ed317a36161ac6e0f49"
_ROOT = Path(__file__).parents[1]
_KERNELS: dict[str, dict[str, Any]] = {"width 100": {}, "width 300": {"dim": 300}, "n-grams": {"subwords": "ngrams"}}
_SEEDS = 5


@dataclass(frozen=True)
class Version:
    code: Path
    scratch: Path
    data: str

    def run(self, *overrides: str, cache: str = "cache") -> Measured[Path]:
        """One command on one worker, which gives its folder."""
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        places = [f"out={out}", f"cache_dir={self.scratch / cache}", f"data_dir={self.data}"]
        command = [sys.executable, "-m", "curriculum.run", *overrides, *places, "workers=1"]
        environment = os.environ | {"PYTHONPATH": str(self.code)}
        run = timed(lambda: subprocess.run(command, cwd=self.code, env=environment, check=True, capture_output=True))
        return Measured(out, run.seconds, run.wall_seconds)


@contextmanager
def _versions(bench: Bench) -> Iterator[tuple[list[Version], str]]:
    """Release 2 and today's code, with the override for the corpus's first quarter as plain text."""
    with tempfile.TemporaryDirectory() as name:
        earlier, *scratches = (Path(name, each) for each in ("release 2", "a", "b"))
        for folder in (earlier, *scratches):
            folder.mkdir()
        archive = subprocess.run(["git", "archive", _RELEASE_2], cwd=_ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x"], cwd=earlier, input=archive, check=True)
        with (
            open_bytes(corpus_files(WHOLE, bench.workspace.data)[0]) as source,
            Path(name, "text.txt").open("wb") as text,
        ):
            shutil.copyfileobj(source, text)
        data = str(bench.workspace.data.given)
        yield (
            [Version(*each, data) for each in zip((earlier, _ROOT), scratches, strict=True)],
            f"corpus.path={name}/text.txt",
        )


def against_release_2(bench: Bench) -> Iterator[Table]:
    one_pass = "job=train", "embedding.epochs=1"
    labels = f"task.train={bench.workspace.data.given}/sentiment/banking77/train.csv"
    with _versions(bench) as (versions, text):
        for version in versions:
            version.run(*one_pass, "corpus.max_tokens=20000", cache="compiling")
        commands = {
            "job=train, empty cache": [version.run(*one_pass, text) for version in versions],
            "job=train, text cached": [version.run(*one_pass, text) for version in versions],
            "dry_run=true on Banking77, empty cache": [
                version.run("task=sentiment", labels, "dry_run=true", cache="empty") for version in versions
            ],
        }
        rows: list[list[Value]] = [
            [name, earlier.seconds, today.seconds, earlier.seconds / today.seconds]
            for name, (earlier, today) in commands.items()
        ]
        yield Table("Whole commands, in CPU seconds", ["", "release 2", "today", "× release 2"], rows)
        rows = []
        for name, options in _KERNELS.items():
            overrides = [f"embedding.{key}={value}" for key, value in options.items()]
            versions[0].run(*one_pass, "corpus.max_tokens=20000", *overrides, cache="compiling")  # one for each width
            earlier, today = (
                read_result(each.run(*one_pass, text, *overrides).result)["seconds"]["train"] for each in versions
            )
            gensim = train_gensim(bench.quarter(), EmbeddingSettings(**options)).wall_seconds
            rows.append([name, gensim, earlier, today, earlier / today, gensim / today])
        yield Table("One pass, in seconds", ["", "gensim", "release 2", "today", "× release 2", "× gensim"], rows)


def scores(bench: Bench) -> Iterator[Table]:
    rows: list[list[Value]] = []
    with _versions(bench) as (versions, text):
        for name, version in zip(("release 2", "today"), versions, strict=True):
            runs = [
                version.run("job=train", text, "embedding.epochs=5", "task=ner", f"seed={seed}").result
                for seed in range(_SEEDS)
            ]
            men, ner = [bench.men(load_vectors(run)) for run in runs], [read_result(run)["dev"] for run in runs]
            rows.append([name, fmean(men), stdev(men), fmean(ner), stdev(ner)])
    yield Table(f"Five passes over the first quarter, on {_SEEDS} seeds", ["", "MEN", "sd", "NER dev", "sd"], rows)
