"""Shared fixtures. No test may reach beyond this machine, or read the user's cache and data."""

import gc
import ipaddress
import logging
import math
import numbers
import os
import re
import socket
import string
import sys
import types
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, settings

import curriculum
from curriculum import run
from curriculum.files.models import MODELS
from curriculum.files.reading import InputFile
from curriculum.files.runs import read_result
from curriculum.files.workspace import Workspace
from curriculum.jobs.engine.job import JOBS
from curriculum.learners.registry import LEARNERS
from curriculum.plans.plan import Plan
from curriculum.report.plots import Plot
from curriculum.search.ladder import Ladder
from curriculum.stats.interval import Lead
from curriculum.tasks.registry import TASKS, TaskKind

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
torch.set_num_threads(1)
gc.set_threshold(run._OBJECTS_BETWEEN_COLLECTIONS)  # as on the command line
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # before Triton is imported
DATA = Path(__file__).parents[2] / "shared" / "data"


# The examples of docs/architecture.md, as a module of the package.
MANUAL = sys.modules["curriculum.manual"] = types.ModuleType("curriculum.manual")
_PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text()
exec("\n".join(re.findall(r"```python\n(.*?)```", _PAGE, re.S)), vars(MANUAL))


@pytest.fixture
def manual(monkeypatch):
    """Registers the manual's examples, as the manual says."""
    monkeypatch.setitem(LEARNERS, "random_indexing", "manual:RandomIndexing")
    monkeypatch.setitem(MODELS, "hashed", "manual:Hashed")
    monkeypatch.setitem(TASKS, "odd_one_out", TaskKind(load="manual:load"))
    monkeypatch.setitem(JOBS, "count", "manual:Count")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")


@pytest.fixture(scope="session", autouse=True)
def isolation(tmp_path_factory):
    resolve = socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        assert host in (None, "localhost") or ipaddress.ip_address(host).is_loopback, f"a test asked for {host}"
        return resolve(host, *rest, **options)

    root = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", loopback_only)
        patch.setattr(os, "fsync", lambda descriptor: None)  # only a power cut could tell
        patch.setenv("no_proxy", "*")
        patch.delenv("CURRICULUM_DATA", raising=False)
        # A worker sees no patch, and would race this process. So a test has workers only if it asks for them.
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        # pytest-xdist's workers share one cache, as concurrent runs may.
        patch.setenv("CURRICULUM_CACHE", str((root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "cache"))
        yield


@pytest.fixture(scope="session", autouse=True)
def like_plots_are_rendered_once():
    """Rendering is most of the time of a toy job.

    So a plot that differs from an earlier one only in finite numbers is built and tabulated, but borrows its images.
    """
    render = Plot.files.func
    images = {}
    known = {}

    def is_ordinary(value):
        return isinstance(value, numbers.Real) and math.isfinite(value)

    def made(plot):
        words = frozenset(repr(value) for row in plot.rows for value in row if not is_ordinary(value))
        kind = (plot.name, plot.title, tuple(plot.header), min(len(plot.rows), 2), words)
        if kind not in images:
            images[kind] = render(plot)
            return images[kind]
        with mock.patch("matplotlib.figure.Figure.savefig"):
            return images[kind] | {"csv": render(plot)["csv"]}

    def files(plot):
        if (key := repr((plot.name, plot.title, plot.header, plot.rows))) not in known:
            known[key] = made(plot)
        return known[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Plot, "files", property(files))
        yield


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the real data is not in ../shared/data")
    return DATA


@pytest.fixture
def workspace():
    return Workspace.at(None, None)


@pytest.fixture
def write(tmp_path):
    def write(content, name="file.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def input_file(write):
    return lambda content, name="file.txt": InputFile(write(content, name))


@pytest.fixture
def corpus_of(write):
    def corpus_of(content, name="corpus.txt", **options):
        return curriculum.load_corpus(write(content, name), **{"min_count": 1, "workers": 1} | options)

    return corpus_of


@pytest.fixture(scope="session")
def toy(tmp_path_factory, isolation):
    """A language of four topics whose words occur together: a corpus, rated pairs, and labelled sentences."""
    folder, rng = tmp_path_factory.mktemp("toy"), np.random.default_rng(0)
    topics = [[topic + letter for letter in "abcdefghijkl"] for topic in ("cat", "car", "sun", "law")]

    def line(topic):
        return " ".join(rng.choice([*topics[topic], "the", "of"], rng.integers(2, 25)))

    (folder / "corpus.txt").write_text("".join(line(n % 4) + "\n" for n in range(600)))
    (folder / "labels.tsv").write_text("".join(f"topic{n % 4}\t{line(n % 4)}\n" for n in range(400)))
    words = [word for topic in topics for word in topic]
    pairs = [f"{a}\t{b}\t{5 * (a[:3] == b[:3]) + rng.random():.3f}\n" for a in words for b in words if a < b]
    (folder / "dev.tsv").write_text("".join(pairs[0::4]))
    (folder / "test.tsv").write_text("".join(pairs[1::4]))
    return folder


@pytest.fixture(scope="session")
def toy_corpus(toy):
    return curriculum.load_corpus(toy / "corpus.txt", tokenizer="whitespace", workers=1)


@pytest.fixture(scope="session")
def teacher(tmp_path_factory, isolation):
    """The folder of a tiny untrained transformer. A toy word is two of its pieces, the first of which is the topic."""
    return build_teacher(tmp_path_factory.mktemp("teacher"))


def build_teacher(folder, seed=0, **options):
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    marks, letters = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[unused0]"], string.ascii_lowercase
    pieces = [*marks, "cat", "car", "sun", "law", "the", "of", *".,!'", *letters, *(f"##{end}" for end in letters)]
    (folder / "bert").mkdir(parents=True)
    (folder / "bert/vocab.txt").write_text("\n".join(pieces))
    BertTokenizer.from_pretrained(folder / "bert").save_pretrained(folder / "bert")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=32, **sizes))
    network.save_pretrained(folder / "bert")
    SentenceTransformer(str(folder / "bert"), **options).save(str(folder / "teacher"), create_model_card=False)
    return folder / "teacher"


@pytest.fixture(scope="session")
def toy_arguments(toy):
    """Overrides for a search that takes a second."""
    files = [f"corpus.path={toy}/corpus.txt", f"task.dev={toy}/dev.tsv", f"task.test={toy}/test.tsv"]
    small = "corpus.tokenizer=whitespace embedding.dim=16 embedding.sample=0 search=random search.trials=4 workers=1"
    return [*files, *small.split(), "search.confirm_seeds=2"]


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command line in this process, in an empty folder. A refusal raises SystemExit with its message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "")

    def cli(*arguments):
        monkeypatch.setattr(sys, "argv", ["curriculum", *map(str, arguments)])
        capsys.readouterr()
        handlers = list(logging.root.handlers)
        try:
            run.main()
        finally:
            logging.root.handlers = handlers
        return capsys.readouterr()

    return cli


@pytest.fixture
def job(cli, toy_arguments, tmp_path):
    """Runs a job on the toy language, and returns its result.json."""

    def job(*arguments, out="run"):
        job.printed = cli(*toy_arguments, f"out={out}", *arguments)
        return read_result(tmp_path / out)

    return job


@pytest.fixture
def adopting(monkeypatch):
    """Any lead on dev is adopted, though the toy language's are all noise."""
    monkeypatch.setattr(Ladder, "_lead", lambda *arguments: Lead(1.0, 0.0))


def plan_of(corpus, order, weights):
    order = np.array(order)
    return Plan(corpus, np.bincount(order, minlength=len(corpus)), weights, lambda number: order)
