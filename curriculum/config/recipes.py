"""`recipe.yaml`: a search's winner as the command line's own keys, to read, edit and apply to another corpus."""

from pathlib import Path
from typing import Any

import yaml

from curriculum.config.settings import RunSettings, Target, nested
from curriculum.features.settings import OF_THE_TASK, FeatureSettings
from curriculum.files.reading import InputFile
from curriculum.files.runs import STUDY_FILE, read_config
from curriculum.files.text import stream_lines
from curriculum.releases.recipes import upgraded_recipe
from curriculum.runtime.atomic import write_text
from curriculum.runtime.errors import CurriculumError, newer_format
from curriculum.runtime.progress import log
from curriculum.runtime.settings import keyed_values
from curriculum.study.recipe import Recipe

FORMAT = 4
RECIPE_FILE = "recipe.yaml"
VOCABULARY = "vocabulary"  # the group, among a run's keys, of a recipe's `corpus.lowercase` and `corpus.min_count`
_GROUPS = ("learner", "embedding", "dimensions", "plan", "features", "corpus", "target")
_READING = ("corpus.tokenizer", "corpus.unit")  # which decide what `plan.tokens` counts
# A target is thousands of texts, for which the C library is worth having.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_HEADING = "# Apply it with: curriculum job=train recipe=THIS_FILE corpus.path=TEXT. Keys given there overrule these.\n"


def write_recipe(
    path: Path, recipe: Recipe, given: Recipe, settings: RunSettings, features: FeatureSettings, target: Target
) -> None:
    """`given` is the recipe that the settings describe. Where the two agree, the file has the settings' own value, so
    that whatever the corpus or the machine decided is decided again."""
    as_given = settings.training.by_key() | settings.plan.by_key()
    ours, theirs = (each.learner.settings.by_key() | each.curriculum.values() for each in (recipe, given))
    values = {key: value if ours[key] == theirs[key] else ours[key] for key, value in as_given.items()}
    del values["device"]
    if "embedding.dim" in values:  # a narrow teacher may have lowered the default
        values["embedding.dim"] = ours["embedding.dim"]
    values.pop("embedding.checkpoints", None)
    if not recipe.curriculum.sampling:
        del values["plan.max_repeats"]
    if settings.task.kind.budget(1) is not None:  # the budget was the task's, and the recipe may be applied without it
        values["plan.tokens"] = recipe.curriculum.tokens
    if settings.task.kind.takes_plain_text or settings.target:
        values |= {key: value for key, value in settings.corpus.by_key().items() if key in _READING}
    if not settings.has_own_learner:
        values["learner.name"] = recipe.learner.name
    values |= {f"corpus.{name}": value for name, value in recipe.vocabulary.changed().items()}
    order = recipe.curriculum.order
    if isinstance(order, str):
        scoring: dict[str, Any] = {"order": order}
    else:
        scoring = {"weights": dict(order)}
    if recipe.curriculum.features:
        values |= {f"features.{name}": value for name, value in features.changed().items() if "name" not in name}
    if target.held_out or set(recipe.curriculum.features) & set(OF_THE_TASK):
        values |= target.by_key()
    content = {"format": FORMAT, **scoring, **nested(values)}
    write_text(path, _HEADING + yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=2**20))


def read_recipe(path: Path, *, on_sample: bool) -> dict[str, Any]:
    """A recipe's values by key. `on_sample` says whether it is to be applied to the built-in sample."""
    recipe = upgraded_recipe(_read(path), on_sample=on_sample)
    values: dict[str, Any] = {key: recipe[key] for key in ("order", "weights") if key in recipe}
    for group in _GROUPS:
        values |= keyed_values(group, recipe.get(group, {}))
    # The features keep the corpus's own words, as they did in the search.
    renamed = {f"corpus.{name}": f"{VOCABULARY}.{name}" for name in ("lowercase", "min_count")}
    for key in values.keys() - {*renamed, "corpus.digits", *_READING}:
        if key.startswith("corpus."):
            raise CurriculumError(f"{path}: {key} is not part of a recipe. Give it on the command line.")
    return {renamed.get(key, key): value for key, value in values.items()}


def is_shipped(path: Path) -> bool:
    return path in shipped().values()


def shipped() -> dict[str, Path]:
    """The recipes that come with the package, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parents[1].glob("recipes/*.yaml"))}


def names_recipe(entry: str) -> bool:
    """Whether an entry of `recipes=` is a recipe, and not an order or a file of scores."""
    path = Path(entry).expanduser()
    return (
        path.is_dir() or entry.lower().endswith((".yaml", ".yml")) or (entry.lower() in shipped() and not path.exists())
    )


def located(name: str | Path) -> Path:
    """A file or a search of that name comes before a shipped recipe, even if the search has not finished."""
    given = Path(name).expanduser()
    path = given / RECIPE_FILE if given.is_dir() else given
    packaged = shipped().get(str(name).lower())
    if path.is_file():
        if packaged:
            log.warning(
                f"recipe={name} is your own {path}, and not the recipe of that name that comes with the package."
            )
        return path
    if packaged and not ((given / STUDY_FILE).exists() and read_config(given).get("job") == "search"):
        return packaged
    older = " For a run that has none, use weights_from=." if given.is_dir() else ""
    raise CurriculumError(
        f"recipe={given}: there is no {path}. Name a recipe's file, a finished run's folder, or one of "
        f"{', '.join(shipped())}.{older}"
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        recipe = yaml.load("\n".join(line for _, line in stream_lines(InputFile(path))), _LOADER)
    except (yaml.YAMLError, RecursionError) as error:
        raise CurriculumError(f"{path} is not valid YAML: {' '.join(str(error).split())}. Mend it.") from None
    if not isinstance(recipe, dict) or not recipe:
        raise CurriculumError(f"{path} is not a recipe. Name the recipe.yaml of a search.")
    if recipe.setdefault("format", 1) not in range(1, FORMAT + 1):
        raise newer_format(path, recipe["format"], FORMAT)
    if unknown := [key for key in recipe if key not in (*_GROUPS, "format", "order", "weights")]:
        raise CurriculumError(
            f"{path}: {unknown[0]} is not part of a recipe. It may hold order, weights, {', '.join(_GROUPS)}."
        )
    if odd := [group for group in _GROUPS if not isinstance(recipe.get(group) or {}, dict)]:
        raise CurriculumError(f"{path}: {odd[0]} is a group of settings. Indent its keys below it.")
    return {key: value for key, value in recipe.items() if value is not None}
