"""Merges sparse layers of values into a run's settings, once. From the lowest, the layers are:

the defaults of the task and the learner → a shipped recipe → what a stored study took by default → the user's own
recipe → the user's keys
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any, get_type_hints

from curriculum.config.needs import Needs, of_one_recipe
from curriculum.config.recipes import VOCABULARY, is_shipped, located, read_recipe
from curriculum.config.settings import CUSTOM, GIVEN, Given, RunSettings, Target, learner_class
from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import TASK, CorpusSettings, VocabularySettings
from curriculum.features.matrix import Features
from curriculum.learners.registry import LEARNERS
from curriculum.learners.settings import OWN_SCHEDULE, DimensionSettings, LearnerSettings
from curriculum.runtime.devices import gpus_in
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.own_code import IN_PYTHON
from curriculum.runtime.references import resolve
from curriculum.runtime.settings import Settings, keyed_values, refusal, refuse_others_keys, unknown_key
from curriculum.search.settings import SearchSettings
from curriculum.tasks.registry import NO_TASK, OWN_TASK, TASKS, TaskKind
from curriculum.tasks.settings import task_settings
from curriculum.vectors.vectors import Vectors

Layer = dict[str, Any]  # values by key

_LOADED: dict[str, Any] = {"corpus": Corpus, "features": Features, "vectors": Vectors}
_LOADED |= dict.fromkeys(("task", "test", "learner"), Callable)
_PLAIN_GROUPS = ("corpus", "features", "plan", "search", "dimensions", "compare", "truncate", "export", "executor")
_GROUPS = (*_PLAIN_GROUPS, "task", "learner", "embedding")
_WITHOUT_A_LEARNER = ("features", "report")
_ORDERS = ("order", "weights", "weights_from")


def given_in(values: Mapping[str, Any]) -> Given:
    """Parts a call's loaded inputs from its values."""
    loaded = {name: values[name] for name, kind in _LOADED.items() if isinstance(values.get(name), kind)}
    plain = {name: value for name, value in values.items() if value is not None and name not in loaded}
    layer: Layer = {}
    for name in sorted(plain, key=lambda name: name != "embedding"):  # its device and dimensions give way
        layer |= keyed_values(name, plain[name]) if name in _GROUPS else {name: plain[name]}
    if callable(layer.get("learner.custom")):
        loaded["learner"] = layer["learner.custom"]
    if "learner" in loaded:
        layer["learner.custom"] = f"{IN_PYTHON}:{getattr(loaded['learner'], '__name__', 'learn')}"
    if callable(layer.get("task.custom")):
        loaded["task"] = layer["task.custom"]
    if "test" in loaded and "task" not in loaded:
        raise CurriculumError("test= goes with a scoring function. For a named task, use TaskSettings(test=FILE).")
    if "task" in loaded:
        layer["task.custom"] = f"{IN_PYTHON}:{getattr(loaded['task'], '__name__', 'score')}"
    if layer.get("task.custom"):
        layer.setdefault("task.name", OWN_TASK)
    if layer.get("dimensions.custom"):
        layer.setdefault("dimensions.name", OWN_SCHEDULE)
    if "vectors" in loaded:
        layer["vectors"] = GIVEN
    keys = {key for key, value in layer.items() if value is not None}
    if "corpus" in loaded:  # it was loaded with the vocabulary that the user wanted
        keys |= {"corpus.lowercase", "corpus.min_count"}
    return Given(**loaded, values=layer, keys=frozenset(keys))


def job_of(given: Given) -> str:
    """A search, unless the task has another default and nothing is said of searching."""
    if job := given.values.get("job"):
        return str(job)
    asks_for_search = given.features or any(key.startswith(("search.", "features.")) for key in given.keys)
    default = _kind(given.values).defaults.get("job")
    if asks_for_search or not default:
        return RunSettings.job
    return "evaluate" if given.values.get("vectors") else str(default)


def merged(given: Given, stored: Mapping[str, Any], *, follows_recipe: bool) -> tuple[RunSettings, Given]:
    """The settings, and the call with the keys of the user's own recipe counted as given."""
    user = dict(given.values) | {"job": job_of(given)}
    shipped: Layer = {}
    own: Layer = {}
    if follows_recipe and user.get("recipe"):
        path = located(user["recipe"])
        recipe = read_recipe(path, on_sample=_reads_sample(given))
        shipped, own = (recipe, {}) if is_shipped(path) else ({}, recipe)
    values = defaults = _task_defaults(user, has_corpus=given.corpus is not None)
    for layer in (shipped, _usable(stored, _overlaid(_overlaid(values, shipped | own), user)), own, user):
        values = _overlaid(values, layer)
    keys = given.keys | {key for key, value in own.items() if value is not None}
    of_the_task = frozenset(key for key, value in defaults.items() if key not in keys and values.get(key) == value)
    return _built(_dependent_defaults(values) | values, of_the_task), replace(given, keys=keys)


def as_one_training(recipe: str, given: Given) -> tuple[RunSettings, Needs]:
    """The settings and needs of training a recipe file alone, under the keys of a search or a contrast."""
    others = ("recipes", "vectors", "search")
    values = {key: value for key, value in given.values.items() if key.partition(".")[0] not in others}
    settings, _ = merged(replace(given, values=values | {"recipe": recipe}), {}, follows_recipe=True)
    return settings, of_one_recipe(settings)


def _overlaid(lower: Layer, upper: Layer) -> Layer:
    """A new order or method brings its own options, and the corpus's own vocabulary overrules a recipe's."""
    replaced = {f"{VOCABULARY}.{name}" for name in ("lowercase", "min_count") if f"corpus.{name}" in upper}
    replaced = {key for key in replaced if upper[key.replace(VOCABULARY, "corpus")] is not None}
    if any(upper.get(key) for key in _ORDERS):
        replaced |= {*_ORDERS, "plan.order_weights"}
    for group in ("learner", "dimensions"):
        if upper.get(f"{group}.name") not in (None, lower.get(f"{group}.name")):
            replaced |= {key for key in lower if key.startswith(f"{group}.")}
    return {key: value for key, value in lower.items() if key not in replaced} | upper


def _kind(user: Mapping[str, Any]) -> TaskKind:
    return TASKS.get(str(user.get("task.name")), NO_TASK)


def _task_defaults(user: Mapping[str, Any], *, has_corpus: bool) -> Layer:
    """The task's defaults for other groups, as far as this job reads a corpus, trains and searches."""
    kind = _kind(user)
    defaults = dict(kind.defaults)
    job = user.get("job")
    is_trained = user.get("model") or (user.get("vectors") and job != "contrast")
    if is_trained or user.get("learner.custom") or job in _WITHOUT_A_LEARNER:
        defaults.pop("learner.name", None)
    if job != "search":
        defaults = {key: value for key, value in defaults.items() if not key.startswith("search.")}
    if user.get("search.minutes"):
        defaults.pop("search.trials", None)
    if is_trained or has_corpus:
        return defaults

    added = user.get("corpus.add") or ()
    adds_task = TASK in ([added] if isinstance(added, str) else added.values() if isinstance(added, dict) else added)
    names_text = adds_task or user.get("corpus.name") or user.get("corpus.path")
    if not names_text and any(user.get(f"task.{key}") is not None for key in kind.reads_own_text):
        defaults |= {"corpus.name": TASK, **kind.with_own_text}
    elif user.get("corpus.name") == TASK:
        defaults |= {key: value for key, value in kind.with_own_text.items() if key.startswith("corpus.")}
    if user.get("corpus.hyphens"):  # which only spaCy's rules have
        defaults.pop("corpus.tokenizer", None)
    return defaults


def _dependent_defaults(values: Layer) -> Layer:
    defaults: Layer = {}
    if values["job"] == "search":
        defaults["search.space"] = (learner_class(_learner_name(values)).settings_class.default_space,)
    if values.get("search.minutes"):
        defaults["search.trials"] = None
    elif values["job"] == "search" and values.get("device") == "cuda" and not values.get("executor.address"):
        defaults["search.batch"] = max(gpus_in("cuda"), SearchSettings.batch)  # so that a round has one for each GPU
    return defaults


def _usable(stored: Mapping[str, Any], values: Layer) -> Layer:
    """The values of a study that a run with this learner and task has keys for."""
    kinds: list[type[Settings]] = [
        RunSettings,
        resolve(TASKS.get(values.get("task.name", "similarity"), NO_TASK).settings),
        learner_class(_learner_name(dict(stored) | values)).settings_class,
    ]
    known = {key for kind in (*kinds, *_plain_groups().values()) for key in kind.field_names()}
    return {key: value for key, value in stored.items() if key in known or key.startswith(f"{VOCABULARY}.")}


def _built(values: Layer, of_the_task: frozenset[str]) -> RunSettings:
    groups: dict[str, Any] = {name: kind.from_keys(values) for name, kind in _plain_groups().items()}
    known = RunSettings.field_names().keys() | {key for group in groups.values() for key in group.field_names()}
    for key in values.keys() - known:
        if not key.startswith(("task.", "learner.", "embedding.", f"{VOCABULARY}.", Target.prefix)):
            raise unknown_key(key, known)
    name = _learner_name(values)
    return RunSettings.from_keys(
        values | {"learner.name": name},
        **groups,
        task=task_settings(_under(values, "task.")),
        training=_training(name, values, groups["dimensions"]),
        vocabulary=VocabularySettings.from_mapping(_by_name(values, VOCABULARY)),
        target=Target.from_keys(values),
        of_the_task=of_the_task,
    )


def _learner_name(values: Mapping[str, Any]) -> str:
    name = values.get("learner.name", RunSettings.learner)
    if not values.get("learner.custom"):
        return str(name)
    if name not in (RunSettings.learner, CUSTOM):
        reason = f"it takes the place of learner={name}, so give only one of them"
        raise refusal("learner.custom", values["learner.custom"], reason)
    return CUSTOM


def _training(name: str, values: Layer, dimensions: DimensionSettings) -> LearnerSettings:
    own = learner_class(name).settings_class
    keys = _under(values, "learner.", "embedding.")
    keys.pop("learner.name", None)
    if foreign := {key: value for key, value in keys.items() if key not in own.field_names()}:
        others = {other: learner_class(other).settings_class for other in (*LEARNERS, CUSTOM)}
        refuse_others_keys(foreign, own, others, "learner")
    # A recipe file has null for a key that its learner decides.
    keys = {key: value for key, value in keys.items() if value is not None}
    return own.from_keys(keys | {"device": values.get("device", "cpu")}, dimensions=dimensions)


def _plain_groups() -> dict[str, type[Settings]]:
    hints = get_type_hints(RunSettings)
    return {each.name: hints[each.name] for each in fields(RunSettings) if each.name in _PLAIN_GROUPS}


def _under(values: Layer, *prefixes: str) -> Layer:
    return {key: value for key, value in values.items() if key.startswith(prefixes)}


def _by_name(values: Layer, group: str) -> dict[str, Any]:
    return {key.partition(".")[2]: value for key, value in _under(values, f"{group}.").items()}


def _reads_sample(given: Given) -> bool:
    if given.corpus:
        return given.corpus.is_sample
    return CorpusSettings.from_keys(_task_defaults(given.values, has_corpus=False) | dict(given.values)).is_sample
