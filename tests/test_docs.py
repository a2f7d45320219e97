"""The manual's examples run, its links lead somewhere, and it describes every key and feature."""

import io
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import curriculum
from curriculum import TaskSettings
from curriculum.config.settings import RunSettings
from curriculum.features import compute
from curriculum.features.settings import BUILT_IN
from curriculum.files.runs import read_result
from curriculum.learners.custom import CustomSettings
from curriculum.learners.registry import LEARNERS
from curriculum.plans import pacing
from curriculum.runtime.references import resolve
from tests.conftest import MANUAL
from tests.test_run import settings_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
QUICK = ["search.trials=2", "search.confirm_seeds=2"]
PRODUCED = {  # by the Python examples of a page
    "README.md": lambda names: names["answers"][0]["label"].startswith("topic"),
    "api.md": lambda names: (
        names["result"].verdict != "unconfirmed" and names["answers"][0]["label"].startswith("topic")
    ),
    "guide-labels.md": lambda names: served(names["application"], ["a text"]) == names["model"].predict(["a text"]),
    "guide-search.md": lambda names: names["hits"][0]["id"] == "faq-17" and names["vectors"].shape == (2, 256),
    "guide-language.md": lambda names: len(names["positions"]) == len(Path("text/corpus.txt").read_text().splitlines()),
    "guide-device.md": lambda names: names["matrix"].shape == (len(names["words"]), 20) and len(names["found"][0]) == 5,
}


def served(application, texts):
    body = json.dumps(texts).encode()
    return json.loads(application({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": len(body)}, lambda *_: None)[0])


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def commands(page):
    lines = (shlex.split(line, comments=True) for block in examples(page, "sh") for line in block.splitlines())
    return [words[1:] for words in lines if words[:1] == ["curriculum"]]


@pytest.fixture
def files(toy, tmp_path, monkeypatch):
    """The files that the examples name, in the toy language."""
    shutil.copytree(toy, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    lines = (toy / "corpus.txt").read_text().splitlines()
    Path("other.txt").write_text("\n".join(lines[::2]))
    Path("labels.csv").write_text("label,text\n" + (toy / "labels.tsv").read_text().replace("\t", ","))
    Path("new_labels.csv").write_text(
        "label,text\n" + "".join(f"topic{n % 4},{line}\n" for n, line in enumerate(lines[:80]))
    )
    tags = (f"topic{n % 4};{'odd' * (n % 2)},{line}\n" for n, line in enumerate(lines[:200]))
    Path("tags.csv").write_text("labels,text\n" + "".join(tags))
    Path("documents.csv").write_text("id,text\n" + "".join(f"d{n},{line}\n" for n, line in enumerate(lines[:40])))
    Path("queries.csv").write_text("query,id\n" + "".join(f"{line[:30]},d{n}\n" for n, line in enumerate(lines[:40])))
    row = "{0}\t{1}\t_\t{1:.2}\t_\t_\t_\t_\t_\t_\n"
    sentences = ("".join(row.format(*word) for word in enumerate(line.split(), 1)) for line in lines[:20])
    Path("train.conllu").write_text("\n".join(sentences))


WORKED = [page for page in PAGES if (commands(page) or examples(page, "python")) and page.name != "architecture.md"]


@pytest.mark.parametrize("page", WORKED, ids=lambda page: page.name)
def test_examples_run_on_small_files_and_the_rest_are_valid(page, files, cli):
    unmade = set()  # the folders of the commands that are only checked
    for number, arguments in enumerate(commands(page)):
        values = dict(argument.partition("=")[::2] for argument in arguments)
        own_files = {values[key].split("/")[0] for key in values.keys() & {"corpus.path", "vectors", "runs", "model"}}
        trains_once = values.get("task") in ("classification", "multilabel", "retrieval")
        if trains_once and values.get("learner") != "distil" and "search.minutes" not in values:
            own_files.add("its own text")
        if "+experiment" in values or not own_files or own_files & unmade:  # named data, a GPU or a cluster
            unmade.add(values.get("out"))
            first = [re.sub(r"^([^\[]*?),.*", r"\1", argument) for argument in arguments if argument != "-m"]
            found = settings_of(*first).by_key()
            own_keys = [argument for argument in first if not argument.startswith(("+", "hydra", "ladder=", "rival="))]
            for key, value in (argument.split("=") for argument in own_keys):
                shown = str(found.get(key, found.get(f"{key}.name")))
                assert re.findall(r"[\w.]+", shown.lower()) == re.findall(r"[\w.]+", value.lower())
            continue
        out = values.get("out", f"example{number}")
        job = values.get("job", "train" if trains_once else "search")
        quick = {"predict": [], "train": [], "evaluate": [], "export": [], "contrast": QUICK[1:]}.get(job, QUICK)
        if values.get("task") == "language_model":
            quick = [*quick, "search.proxy_trials=12", "embedding.dim=32"]
        printed = cli(*arguments, f"out={out}", "workers=1", *quick).out
        if "dry_run" in values:
            assert "Estimated time" in printed
        else:
            found = read_result(Path(out, "0" if "-m" in values else ""))
            assert found["job"] == job
            if job == "predict":
                assert found["predictions"]["items"] == len(Path(values["input"]).read_text().splitlines())
            elif found.get("metric") and found["higher_is_better"] and found["test"] is not None:
                assert found["test"] > 35, arguments  # chance is 25 or less on each toy task
    names = {}
    for block in examples(page, "python"):
        exec(block.replace('"all"}', '"all", "trials": 2, "confirm_seeds": 0}, workers=1'), names)
    assert not names or PRODUCED[page.name](names)


def test_the_example_pacing_and_feature_work_once_they_are_registered(job, monkeypatch):
    monkeypatch.setitem(pacing.POOLS, "square", MANUAL.square)
    order = pacing.paced("square", -np.arange(1000.0), np.ones(1000, np.int32), 0, 0)
    assert sorted(order) == list(range(1000)) and 250 < order[:500].max() < 500 and order[:100].max() < 210
    monkeypatch.setattr(compute, "FAMILIES", (*compute.FAMILIES, MANUAL.length))
    monkeypatch.setattr(compute, "BUILT_IN", (*compute.BUILT_IN, "tokens"))
    assert abs(job("features.names=[tokens]")["length_correlation"]) == pytest.approx(1)


def test_the_example_job_works_once_it_is_registered(manual, toy_corpus):
    assert curriculum.run_job("count", corpus=toy_corpus).fields["tokens"] == len(toy_corpus.tokens)
    with pytest.raises(curriculum.CurriculumError, match="job=count does not use it"):
        curriculum.run_job("count", corpus=toy_corpus, order="original")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_table_of_keys_has_the_settings_and_their_defaults():
    kinds = [resolve(name).settings_class for name in LEARNERS.values()] + [CustomSettings, TaskSettings]
    defaults = RunSettings().by_key()
    keys = {*defaults, *(key for kind in kinds for key in kind.field_names())}
    tables = (ROOT / "docs/configuration.md").read_text().split("| Key | Default | Meaning |")[1:]
    rows = [row.split("|")[1:3] for table in tables for row in table.split("\n\n")[0].splitlines()[2:]]
    shown = {}
    for names, values in rows:
        names, values = re.findall("`(.*?)`", names), values.replace("`", "").strip().split(", ")
        shown |= dict(zip(names, values, strict=True)) if len(names) == len(values) else dict.fromkeys(names, "")
    assert {key.removesuffix(".name") for key in keys} == shown.keys()
    numbers = {key: float(value) for key, value in shown.items() if re.fullmatch(r"[\d.e-]+", value)}
    of_any = {key: kind.default_of(key) for kind in kinds for key in kind.field_names()} | defaults
    assert len(numbers) > 20 and numbers == {key: of_any[key] for key in numbers}


def test_every_feature_is_described():
    method = (ROOT / "docs/method.md").read_text()
    assert [name for name in BUILT_IN if f"`{name}`" not in method] == []


def test_the_notebook_runs_and_shows_a_report_and_predictions(tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [out["data"]["text/html"] for cell in notebook.cells for out in cell.get("outputs", []) if "data" in out]
    assert "<img" in shown[1] and "TF-IDF" in shown[2] and "probabilities" in shown[3]
