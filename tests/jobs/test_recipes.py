"""The recipes that come with the package."""

import pytest
import yaml

from curriculum.config.recipes import shipped
from tests.test_run import CONF


@pytest.fixture
def run(job, toy):
    labelled = ["task=sentiment", f"task.train={toy}/labels.tsv", "task.dev=null", "task.test=null"]
    return lambda *arguments, out="run": job("job=train", *labelled, *arguments, out=out)


def test_each_ladder_ships_its_winner():
    sweep = yaml.safe_load((CONF / "experiment/ladders.yaml").read_text())["hydra"]["sweeper"]["params"]["ladder"]
    assert list(shipped()) == sorted(sweep.split(","))


@pytest.mark.parametrize("name", shipped())
def test_a_name_trains_what_its_file_says_on_any_corpus(run, tmp_path, name):
    recipe, result = yaml.safe_load(shipped()[name].read_text()), run(f"recipe={name.upper()}")
    typed = {f"{group}.{key}": value for group in ("embedding", "plan") for key, value in recipe[group].items()}
    del typed["plan.pacing"]
    typed = {
        key: value for key, value in typed.items() if key not in ("embedding.sample", "embedding.dim")
    }  # the toy's
    assert typed and typed.items() <= result["settings"].items() and result.get("weights") == recipe.get("weights")
    run(f"recipe={shipped()[name]}", out="by file")
    assert (tmp_path / "run/vectors.txt").read_bytes() == (tmp_path / "by file/vectors.txt").read_bytes()


def test_a_name_holds_beside_a_folder_of_data_or_a_training_that_has_it(run, write):
    write("text", "sentiment/train.txt")
    first, again = (run("recipe=sentiment", out="sentiment") for _ in range(2))
    assert first["settings"] == again["settings"] and first["settings"]["embedding.lr"] == 0.1


def test_your_own_search_of_that_name_comes_first_and_must_have_finished(job, run, tmp_path, adopting):
    weights = job("search.confirm_seeds=0", out="sentiment")["weights"]
    assert run("recipe=sentiment")["weights"] == weights and "is your own" in job.printed.err
    (tmp_path / "sentiment/recipe.yaml").unlink()
    with pytest.raises(SystemExit, match=r"there is no sentiment/recipe\.yaml"):
        run("recipe=sentiment", out="other")


def test_a_contrast_takes_names_and_a_wrong_one_lists_them(job, toy):
    labelled = ["task=sentiment", f"task.train={toy}/labels.tsv", "task.dev=null", "task.test=null"]
    options = ["job=contrast", "search=botorch", "search.trials=10", *labelled]
    assert list(job(*options, "recipes=[shuffled,sentiment]")["contrasts"]) == ["shuffled", "sentiment"]
    for wrong in ([*options, "recipes=[shuffled,sentimental]"], ["job=train", "recipe=sentimental"]):
        with pytest.raises(SystemExit, match=", ".join(shipped())):
            job(*wrong, out="wrong")
