import os
import subprocess
import sys
from pathlib import Path

import pytest
from hydra import compose, initialize_config_module
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from curriculum.config.merging import given_in, merged
from curriculum.config.recipes import shipped
from curriculum.config.settings import RunSettings, learner_class
from curriculum.files.runs import by_key, read_result
from curriculum.learners.registry import LEARNERS
from curriculum.overrides import as_typed, given_values, register_keys
from curriculum.tasks.settings import TaskSettings

CONF = Path(__file__).parents[1] / "conf"


def settings_of(*overrides):
    register_keys({}, marked=True)
    with initialize_config_module("curriculum.conf", version_base="1.3"):
        values = given_values(compose("config", list(overrides)), overrides)
    return merged(given_in(values), {}, follows_recipe=False)[0]


def test_hydra_has_every_key_at_its_default():
    register_keys({}, marked=False)
    with initialize_config_module("curriculum.conf", version_base="1.3"):
        config = OmegaConf.to_container(compose("config"))
    assert settings_of() == RunSettings()
    own = [learner_class(name).settings_class for name in (*LEARNERS, "custom")] + [TaskSettings]
    assert by_key(config).keys() == RunSettings().by_key().keys() | {key for each in own for key in each.field_names()}
    assert config["search"]["trials"] == 10


def test_a_config_file_that_sets_a_key_to_its_default_has_set_it():
    assert settings_of("learner=distil").training.dim == 256
    assert settings_of("+experiment=first_run", "learner=distil").training.dim == 100


@pytest.mark.parametrize("path", sorted(CONF.glob("*/*.yaml")), ids=lambda path: f"{path.parent.name}={path.stem}")
def test_each_config_file_gives_valid_settings(path):
    group = path.parent.name
    if group == "experiment":
        assert settings_of(f"+experiment={path.stem}") != RunSettings()
    elif group == "rival":
        assert settings_of("+experiment=gensim", f"rival={path.stem}").task.name == path.stem
    elif group == "ladder":
        experiment = "ladders" if path.stem in shipped() else "distilled"
        ladder = settings_of(f"+experiment={experiment}", f"ladder={path.stem}")
        assert ladder.search.space != ("order",) and path.stem in (ladder.task.name, ladder.task.dataset)
    else:
        assert settings_of(f"{group}={path.stem}", "job=train").by_key()[f"{group}.name"] == path.stem


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("embeding.dim=3", "embeding"),
        ("+embedding.dims=3", "Did you mean embedding.dim"),
        ("+colour=red", "colour is not a setting"),
        ("embedding.dim=0", "embedding.dim=0: it should be greater"),
        ("embedding.lr=nan", "embedding.lr"),
        ("search.confirm_seeds=1", "give 2 or more"),
        ("task=[pos,ner]", "not a list"),
        ("task=tagging", "tagging"),
        ("corpus.path=absent.txt", "absent.txt does not exist"),
        ("features.names=[typos]", "no feature typos"),
        ("task.dims=[17]", "only 16 dimensions"),
        ("device=cuda:99", "CUDA"),
        ("job=evaluate", "needs vectors=FILE"),
        ("order=original", "job=search does not use it"),
        ("dimensions.beta=0.5", "has no beta"),
        ("executor.address=tcp://127.0.0.1:1", "needs executor=dask"),
    ],
)
def test_a_bad_setting_ends_in_a_message_before_any_work(job, tmp_path, override, message):
    with pytest.raises(SystemExit, match=message):
        job(override)
    assert not (tmp_path / "run").exists()


def test_a_search_refuses_identical_dev_and_test(job, toy):
    with pytest.raises(SystemExit, match="identical"):
        job(f"task.test={toy}/dev.tsv")


def test_awkward_paths_need_no_quotes(job, toy, write):
    path = write((toy / "corpus.txt").read_text(), "mes données (v=2), l'été/corpus.txt")
    assert job("job=train", f"corpus.path={path}", out="résultat")["dev"] > 40


def test_help_lists_the_jobs_and_groups(cli, capsys):
    with pytest.raises(SystemExit) as end:
        cli("--help")
    printed = capsys.readouterr().out
    assert not end.value.code and "job=truncate" in printed and "search: botorch, random, tpe" in printed


LAUNCHERS = {
    "basic": [],
    "joblib": ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"],
    "submitit": ["hydra/launcher=submitit_local"],
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_sweep_writes_a_folder_for_each_job_and_report_ranks_them(job, toy_arguments, tmp_path, launcher):
    command = [sys.executable, "-m", "curriculum.run", "-m", *toy_arguments, "job=train", "seed=0,1", "out=sweep"]
    subprocess.run(
        [*command, *LAUNCHERS[launcher]],
        check=True,
        env=os.environ | {"PYTHONHASHSEED": "7", "PYTHONIOENCODING": "ascii"},
    )
    job("job=train", "seed=1", out="alone")
    assert (tmp_path / "sweep/1/vectors.txt").read_bytes() == (tmp_path / "alone/vectors.txt").read_bytes()
    scores = [read_result(tmp_path / "sweep" / number)["dev"] for number in "01"]
    ranked = job("job=report", "runs=sweep")["runs"]
    assert [(run["dev"], run["seed"]) for run in ranked] == sorted(zip(scores, (0, 1), strict=True), reverse=True)


def test_the_flag_for_a_sweep_may_stand_between_overrides(cli, toy_arguments, tmp_path):
    cli(*toy_arguments, "job=train", "-m", "seed=3,4", "out=sweep")
    assert [read_result(tmp_path / "sweep" / number)["seed"] for number in "01"] == [3, 4]


def test_the_slurm_config_composes(cli):
    assert "SlurmLauncher" in cli("hydra/launcher=slurm", "hydra.launcher.partition=cpu", "--cfg", "hydra").out
    assert "gpus_per_node: 1" in cli("hydra/launcher=slurm_gpu", "--cfg", "hydra").out


def test_importing_loads_nothing_heavy_and_changes_nothing():
    script = """
import logging, os, sys
before = dict(os.environ)
import curriculum
assert not {"numpy", "torch", "hydra", "socket"} & set(sys.modules) and os.environ == before
import torch
threads = torch.get_num_threads()
for name in curriculum.__all__:
    getattr(curriculum, name)
assert not {"hydra", "ax", "spacy", "matplotlib", "distributed"} & set(sys.modules)
assert torch.get_num_threads() == threads and not logging.root.handlers and not logging.getLogger("curriculum").handlers
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""


@pytest.mark.parametrize(
    "name", ["2024.10", "007", "1e3", "true", "a[1].txt", "[a].txt", "café", "a,b", "{x}", "it's", "a\\"]
)
def test_a_name_is_kept_as_it_was_typed(name):
    settings = settings_of(*(as_typed(f"{key}={name}", sweeping=False) for key in ("out", "input", "task.dev")))
    assert settings.out == settings.input == settings.task.dev == name


def test_names_are_kept_in_lists_mappings_and_sweeps(job, toy, write, tmp_path):
    for name in ("café.txt", "2024.10"):
        write((toy / "corpus.txt").read_text(), name)
    arguments = "job=train", "corpus.add=[café.txt, 2024.10]", "plan.sources={café:0.5}", "weights={types:1}"
    assert job(*arguments, out="1.10")["settings"]["plan.sources"] == {"café": 0.5}
    assert as_typed("input=a.txt,é.txt", sweeping=True) == 'input=a.txt,"é.txt"'
    assert [as_typed(each, sweeping=False) for each in ("out=null", "task.text_column=2")] == [
        "out=null",
        "task.text_column=2",
    ]


@pytest.mark.parametrize(("typed", "meant"), [("embeding.dim", "embedding.dim"), ("min_count", "corpus.min_count")])
def test_a_mistyped_key_gets_the_nearest_real_one(cli, typed, meant):
    with pytest.raises(SystemExit, match=f"{typed} is not a setting. Did you mean {meant}"):
        cli(f"{typed}=5")


def test_an_error_does_not_open_with_hydras_list_of_overrides(cli, capsys):
    with pytest.raises(SystemExit, match=r"^Error: embedding\.dim=0"):
        cli("embedding.dim=0")
    assert "overrides" not in capsys.readouterr().err


def test_a_network_path_keeps_its_backslashes_and_a_sweep_finds_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for typed, meant in ((r"\\server\share\run", r"\\server\share\run"), ("~/sweep", f"{tmp_path}/sweep")):
        assert OverridesParser.create().parse_override(as_typed(f"out={typed}", sweeping=True)).value() == meant


def test_objects_in_cycles_are_freed_at_exit():
    """Triton, which PyTorch's optimisers import, prints a page of leaks otherwise."""
    script = """if True:
        import os, sys
        from curriculum import run

        class Cycle:
            def __del__(self, write=os.write):
                write(2, b"freed")

        held = Cycle()
        held.itself = held
        sys.argv[1:] = ["--help"]
        run.main()
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == "freed"
