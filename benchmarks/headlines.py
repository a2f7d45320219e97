"""The README's table of results, from the very commands that it shows."""

import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, stdev

from benchmarks.bench import Bench
from curriculum.files.runs import read_result
from curriculum.report.tables import Table, Value

README = Path(__file__).parents[1] / "README.md"
_SEEDS = range(3)
_FOLDERS = ("retrieval/scifact", "sentiment/nlupp-banking")  # that the commands name


def commands() -> list[list[str]]:
    return [shlex.split(command) for command in re.findall(r"^\|.*`curriculum ([^`]+)`", README.read_text(), re.M)]


def scores(bench: Bench) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as name:
        for folder in _FOLDERS:
            Path(name, Path(folder).name).symlink_to(Path(f"{bench.workspace.data.given}/{folder}").absolute())
        places = [f"{key}={Path(place).absolute()}" for key, place in bench.places.items()]
        for number, command in enumerate(commands()):
            by_seed: dict[str, list[float]] = {}
            for seed in _SEEDS:
                out = Path(name, f"{number}-{seed}")
                arguments = [sys.executable, "-m", "curriculum.run", *command, *places, f"seed={seed}", f"out={out}"]
                subprocess.run(arguments, cwd=name, check=True, capture_output=True)
                found = read_result(out)
                for label, each in ({"ours": found} | found["baselines"]).items():
                    by_seed.setdefault(label, []).append(each["test"])
            rows: list[list[Value]] = [[label, fmean(each), stdev(each)] for label, each in by_seed.items()]
            yield Table(" ".join(command), ["", "test", "standard deviation"], rows)
