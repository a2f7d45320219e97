"""`recipe.yaml`: a search's winner as the command line's own keys, to read, edit and apply to another corpus."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from curriculum.config.settings import RunSettings
from curriculum.corpus.settings import VocabularySettings
from curriculum.features.settings import FeatureSettings
from curriculum.files.reading import InputFile
from curriculum.files.runs import STUDY_FILE, read_config
from curriculum.files.text import read_lines
from curriculum.releases.conventions import shipped_recipe_of
from curriculum.runtime.atomic import write_text
from curriculum.runtime.errors import CurriculumError, newer_format
from curriculum.runtime.progress import log
from curriculum.runtime.settings import Settings
from curriculum.study.recipe import Recipe

FORMAT = 2  # in format 1, unset passes were the corpus's preset, and did not follow its size
FILE = "recipe.yaml"
GROUPS = ("learner", "embedding", "dimensions", "plan", "features")
_ORDERS = ("order", "weights", "weights_from")
_HEADING = "# Apply it with: curriculum job=train recipe=THIS_FILE corpus.path=TEXT. Keys given there overrule these.\n"


def write_recipe(
    folder: Path, recipe: Recipe, settings: RunSettings, features: FeatureSettings, *, tuned_epochs: bool
) -> None:
    """What the corpus and the machine decided is left as `settings` have it, and so are the passes unless tuned."""
    given = settings.embedding
    custom = settings.learner.custom
    if tuned_epochs:
        given = replace(given, epochs=recipe.learner.settings.epochs)
    curriculum = recipe.curriculum
    groups: dict[str, dict[str, Any]] = {
        group: {} for group in ("plan", "learner", "dimensions", "embedding", "features")
    }
    for key, value in recipe.values().items():
        group, _, name = key.partition(".")
        if name and group in ("plan", "dimensions", "embedding"):
            groups[group][name] = value
    del groups["embedding"]["device"]
    groups["embedding"] |= {name: getattr(given, name) for name in ("epochs", "backend", "batch_size", "init")}
    groups["plan"]["tokens"] = settings.plan.tokens
    groups["learner"] = {"name": recipe.learner.name}
    for setting in recipe.settings():
        if setting.key in ("learner.teacher", "learner.ridge"):
            groups["learner"][setting.key.removeprefix("learner.")] = setting.value
    if custom:
        groups |= {"learner": {"custom": custom}, "embedding": {"epochs": given.epochs}, "dimensions": {}}
    if options := recipe.values().get("learner.options"):
        groups["learner"]["options"] = dict(options)
    if vocabulary := recipe.vocabulary.changed():
        groups["corpus"] = vocabulary
    if not curriculum.sampling:
        del groups["plan"]["max_repeats"]
    if isinstance(curriculum.order, str):
        scoring: dict[str, Any] = {"order": curriculum.order}
    else:
        scoring = {"weights": dict(curriculum.order)}
        groups["features"] = {key: value for key, value in features.changed().items() if key not in ("name", "names")}
    values = {"format": FORMAT if settings.sized_epochs else 1, **scoring, **groups}
    write_text(folder / FILE, _HEADING + yaml.safe_dump(values, sort_keys=False, allow_unicode=True))


def with_recipe(values: Mapping[str, Any]) -> RunSettings:
    """A run's values over those of its `recipe`."""
    path = _located(values["recipe"])
    if path in shipped().values() and values.get("out") and not values.get("dry_run"):
        path = shipped_recipe_of(Path(values["out"]).expanduser(), path)
    recipe = _read(path)
    version = recipe.pop("format")
    vocabulary = VocabularySettings.from_mapping(recipe.pop("corpus", {}))
    if isinstance(corpus := values.get("corpus"), Mapping):
        vocabulary = replace(vocabulary, **{key: None for key in vocabulary.changed() if corpus.get(key) is not None})
    if any(values.get(key) for key in _ORDERS):
        recipe = {key: value for key, value in recipe.items() if key not in _ORDERS}
    merged = recipe | {key: value for key, value in values.items() if value is not None}
    for group in GROUPS:
        own = values.get(group) or {}
        if isinstance(own, Settings):
            own = own.changed()
        if isinstance(own, str):
            own = {"name": own}
        if not isinstance(own, Mapping):
            continue  # it is refused with the other settings
        own = {key: value for key, value in own.items() if not isinstance(value, Settings) and key != "device"}
        theirs = recipe.get(group, {})
        if group != "features" and "name" in own and own["name"] != theirs.get("name"):
            theirs = {}  # another method has other options
        merged[group] = theirs | own
    return replace(RunSettings.from_mapping(merged), vocabulary=vocabulary, sized_epochs=version > 1)


def shipped() -> dict[str, Path]:
    """The recipes that come with the package, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parents[1].glob("recipes/*.yaml"))}


def names_recipe(entry: str) -> bool:
    """Whether an entry of `recipes=` is a recipe, and not an order or a file of scores."""
    path = Path(entry).expanduser()
    return (
        path.is_dir() or entry.lower().endswith((".yaml", ".yml")) or (entry.lower() in shipped() and not path.exists())
    )


def _located(name: str | Path) -> Path:
    """A file or a search of that name comes before a shipped recipe, even if the search has not finished."""
    given = Path(name).expanduser()
    path = given / FILE if given.is_dir() else given
    packaged = shipped().get(str(name).lower())
    if path.is_file():
        if packaged:
            log.warning(
                f"recipe={name} is your own {path}, and not the recipe of that name that comes with the package."
            )
        return path
    if packaged and not ((given / STUDY_FILE).exists() and read_config(given).get("job") == "search"):
        return packaged
    older = " For a search that has none, use weights_from=." if given.is_dir() else ""
    raise CurriculumError(
        f"recipe={given}: there is no {path}. Name a recipe's file, a finished search's folder, or one of "
        f"{', '.join(shipped())}.{older}"
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        recipe = yaml.safe_load("\n".join(line for _, line in read_lines(InputFile(path))))
    except (yaml.YAMLError, RecursionError) as error:
        raise CurriculumError(f"{path} is not valid YAML: {' '.join(str(error).split())}. Mend it.") from None
    if not isinstance(recipe, dict) or not recipe:
        raise CurriculumError(f"{path} is not a recipe. Name the recipe.yaml of a search.")
    if recipe.setdefault("format", 1) not in (1, FORMAT):
        raise newer_format(path, recipe["format"], FORMAT)
    groups = (*GROUPS, "corpus")
    if unknown := [key for key in recipe if key not in (*groups, "format", "order", "weights")]:
        raise CurriculumError(
            f"{path}: {unknown[0]} is not part of a recipe. It may hold order, weights, {', '.join(groups)}."
        )
    if odd := [group for group in groups if not isinstance(recipe.get(group) or {}, dict)]:
        raise CurriculumError(f"{path}: {odd[0]} is a group of settings. Indent its keys below it.")
    return {key: value for key, value in recipe.items() if value is not None}
