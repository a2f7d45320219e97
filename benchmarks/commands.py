"""Whole commands and the kernel, beside gensim, scikit-learn and the last release, from this checkout's history."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.bench import WHOLE, Bench
from benchmarks.measuring import Measured, timed
from benchmarks.peers import train_gensim
from curriculum.corpus.sources import corpus_files
from curriculum.files.opening import open_bytes
from curriculum.files.runs import read_result
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.report.tables import Table, Value

_RELEASE = "d662ee6a16602b0f924d6892ad127f64835f7efe"
_ROOT = Path(__file__).parents[1]
_KERNELS: dict[str, dict[str, Any]] = {
    "width 100": {"epochs": 1},
    "width 300 at a rate of 0.1": {"epochs": 1, "dim": 300, "lr": 0.1},
}
_SCIKIT_LEARN = """
import sys, pandas
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
table = pandas.read_csv(sys.argv[1])
runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
features = make_union(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), runs)
make_pipeline(features, LinearSVC()).fit(table.iloc[:, 0], table.iloc[:, 1])
"""


@dataclass(frozen=True)
class Version:
    code: Path
    scratch: Path
    data: str

    def run(self, *overrides: str, cache: str = "cache") -> Measured[Path]:
        """One command, which gives its folder."""
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        places = [f"out={out}", f"cache_dir={self.scratch / cache}", f"data_dir={self.data}"]
        command = [sys.executable, "-m", "curriculum.run", *overrides, *places]
        environment = os.environ | {"PYTHONPATH": str(self.code)}
        run = timed(lambda: subprocess.run(command, cwd=self.code, env=environment, check=True, capture_output=True))
        return Measured(out, run.seconds, run.wall_seconds)


@contextmanager
def _versions(bench: Bench) -> Iterator[tuple[list[Version], str]]:
    """The last release and today's code, with the override for the corpus's first quarter as plain text."""
    with tempfile.TemporaryDirectory() as name:
        earlier, *scratches = (Path(name, each) for each in ("release", "a", "b"))
        for folder in (earlier, *scratches):
            folder.mkdir()
        archive = subprocess.run(["git", "archive", _RELEASE], cwd=_ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x"], cwd=earlier, input=archive, check=True)
        with (
            open_bytes(corpus_files(WHOLE, bench.workspace).files[0]) as source,
            Path(name, "text.txt").open("wb") as text,
        ):
            shutil.copyfileobj(source, text)
        data = str(bench.workspace.data.given)
        yield (
            [Version(*each, data) for each in zip((earlier, _ROOT), scratches, strict=True)],
            f"corpus.path={name}/text.txt",
        )


def _classifier(versions: list[Version], labels: str) -> Table:
    """The median of three runs, each from an empty cache."""
    rows: list[list[Value]] = []
    for workers in (1, 2):
        seconds = []
        for repeat in range(3):
            overrides = "task=classification", f"task.train={labels}", f"workers={workers}"
            earlier = versions[0].run(*overrides, cache=f"{workers}-{repeat}")
            started = time.time()
            today = versions[1].run(*overrides, cache=f"{workers}-{repeat}")
            saved = (today.result / "model/model.json").stat().st_mtime - started
            peer = timed(lambda: subprocess.run([sys.executable, "-c", _SCIKIT_LEARN, labels], check=True))
            seconds.append([earlier.wall_seconds, today.wall_seconds, saved, peer.wall_seconds])
        rows.append([workers, *map(median, zip(*seconds, strict=True))])
    header = ["workers", "last release", "today", "to the saved model", "scikit-learn"]
    return Table("A classifier, in seconds", header, rows)


def speed(bench: Bench) -> Iterator[Table]:
    labels = f"{bench.workspace.data.given}/sentiment/banking77/train.csv"
    with _versions(bench) as (versions, text):
        head = versions[0].scratch / "head.csv"
        head.write_text("".join(Path(labels).read_text().splitlines(keepends=True)[:400]))
        for version in versions:  # it compiles each kernel
            version.run("task=classification", f"task.train={head}", "embedding.lr=0.1", "workers=1", cache="compiling")
            version.run("job=train", "task=none", "embedding.epochs=1", "workers=1", cache="compiling")
        yield _classifier(versions, labels)
        rows: list[list[Value]] = []
        for name, options in _KERNELS.items():
            overrides = [
                "job=train",
                "task=none",
                text,
                "corpus.digits=fold",
                *(f"embedding.{key}={value}" for key, value in options.items()),
            ]
            before, now = (read_result(each.run(*overrides).result)["seconds"] for each in versions)
            if not rows:
                rows.append(["preparing", before["prepare"], now["prepare"], None])
            gensim = train_gensim(bench.quarter(digits="fold"), EmbeddingSettings(**options)).wall_seconds
            rows.append([name, before["train"], now["train"], gensim])
        yield Table("Preparing and one pass, in seconds", ["", "last release", "today", "gensim"], rows)
