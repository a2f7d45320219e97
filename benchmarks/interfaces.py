"""Every kind of job, from the command line and from Python, on a small and a large input."""

import itertools
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from benchmarks.measuring import command_measured
from curriculum.files.opening import open_bytes
from curriculum.report.tables import Table, Value

Settings = dict[str, Any]
_RUN_JOB = "import json, sys, curriculum; curriculum.run_job(**json.loads(sys.argv[1]))"
_SIZES: dict[str, dict[str, Any]] = {  # the data is under data_dir
    "small": {
        "lines": 1000,
        "labels": "sentiment/hint3-curekart/train.csv",
        "tags": "sentiment/nlupp-banking",
        "documents": "retrieval/cranfield",
        "entities": "ner/wikigold/wikigold.conll.txt",
        "trees": "treebanks/fr-partut-r2.16/fr_partut-ud-train.conllu.gz",
    },
    "large": {
        "lines": 30_000,
        "labels": "sentiment/sst2/stsa.binary.train",
        "tags": "sentiment/goemotions",
        "documents": "retrieval/obliqa",
        "entities": "ner/conll2003/eng.train.gz",
        "trees": "treebanks/en-ewt-r2.16/en_ewt-ud-train.conllu.gz",
    },
}
_TEXT = "corpora/enwiki-2015/part-4.txt.xz"
_TARGET = "corpora/formats/wikitext-2-valid.txt.gz"


def _jobs(data: Path, size: dict[str, Any], text: str, runs: Path) -> dict[str, Settings]:
    """By the name of its folder in `runs`, where a later job may find it."""

    def task(name: str, kind: str, **options: Any) -> Settings:
        return {"name": name, "train": str(data / size[kind]), **options}

    corpus = {"corpus": {"path": text}}
    one_pass = corpus | {"embedding": {"epochs": 1}}
    vectors = {"vectors": str(runs / "word2vec")}
    language = corpus | {"task": {"name": "language_model", "train": str(data / _TARGET)}}
    models: dict[str, Settings] = {
        "classifier": {"task": task("classification", "labels")},
        "multilabel": {"task": task("multilabel", "tags")},
        "retrieval": {"task": {"name": "retrieval", "documents": str(data / size["documents"])}},
        "ner": {"job": "train", "task": task("ner", "entities", epochs=2)},
        "pos": {"job": "train", "task": task("pos", "trees", epochs=2)},
        "parse": {"job": "train", "task": task("parse", "trees", epochs=2)},
    }
    return {
        "word2vec": corpus | {"job": "train", "task": "none"},
        "evaluate": vectors | {"job": "evaluate"},
        "truncate": vectors | {"job": "truncate", "task": "neighbours"},
        "export": vectors
        | {"job": "export", "task": "none", "export": {"dim": 32, "dtype": "int8", "format": "array"}},
        **{
            group: corpus | {"job": "features", "features": group}
            for group in ("diversity", "prototypicality", "simplicity")
        },
        "search": one_pass,
        "contrast": one_pass | {"job": "contrast", "recipes": ["shuffled", "short_first"]},
        "compare": one_pass | {"job": "compare"},
        "report": {"job": "report", "runs": str(runs / "search")},
        "choosing": language | {"learner": "ngram"},
        "transformer": language | {"job": "train"},
        "distil": {"task": task("classification", "labels"), "learner": "distil"},
        **models,
        **{f"predict-{name}": {"job": "predict", "model": str(runs / name), "input": text} for name in models},
    }


def _overrides(settings: Settings, group: str = "") -> Iterator[str]:
    for key, value in settings.items():
        name = f"{group}.{key}".removeprefix(".").removesuffix(".name")
        if isinstance(value, dict):
            yield from _overrides(value, name)
        else:
            yield f"{name}=[{','.join(value)}]" if isinstance(value, list) else f"{name}={value}"


def _row(settings: Settings, out: Path) -> list[Value]:
    """Each is a new process with an empty cache."""

    def placed(folder: Path) -> Settings:
        return settings | {"out": str(folder), "cache_dir": "none"}

    typed = command_measured([sys.executable, "-m", "curriculum.run", *_overrides(placed(out))])
    called = command_measured([sys.executable, "-c", _RUN_JOB, json.dumps(placed(out.with_suffix(".python")))])
    return [typed.wall_seconds, called.wall_seconds, typed.gigabytes]


def speed(bench: Bench) -> Iterator[Table]:
    data = Path(str(bench.workspace.data.given))
    rows: dict[str, list[Value]] = {}
    for size in _SIZES.values():
        with tempfile.TemporaryDirectory() as folder, open_bytes(data / _TEXT) as lines:
            text = Path(folder, "text.txt")
            text.write_bytes(b"".join(itertools.islice(lines, size["lines"])))
            for name, settings in _jobs(data, size, str(text), Path(folder)).items():
                rows.setdefault(name, [name]).extend(_row(settings | {"data_dir": str(data)}, Path(folder, name)))
    header = [f"{size}: {column}" for size in _SIZES for column in ("command", "Python", "GB")]
    yield Table("Whole jobs, in seconds", ["", *header], list(rows.values()))
