"""What is refused or warned of as the inputs are loaded, each as early as it can be told."""

from collections.abc import Mapping

from curriculum.config.needs import Needs
from curriculum.config.settings import Given, RunSettings
from curriculum.features.compute import check_names
from curriculum.features.relevance import NEEDS_TEXT
from curriculum.features.settings import FeatureSettings
from curriculum.files.workspace import Workspace
from curriculum.inputs.recipes import applicable_plan, recipe_of
from curriculum.runtime.errors import CurriculumError
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.scoring.axes import PREFIX_TASK
from curriculum.tasks.settings import ScoringSettings

_UNKNOWN_SIZE = 2**62


def check_before_reading(settings: RunSettings, needs: Needs, given: Given, workspace: Workspace) -> None:
    if needs.features and not given.features:
        _check_features(needs.features, settings, needs)
    if not given.corpus:
        check_sources(settings, dict.fromkeys(settings.corpus.source_names, _UNKNOWN_SIZE))
        _check_corpus(settings, needs, given)
    recipe_of(settings, given, None, workspace, trains=needs.trains)


def check_sources(settings: RunSettings, sizes: dict[str, int]) -> None:
    applicable_plan(settings, sizes).check(sizes)
    if "sources" in settings.search.space and len(sizes) == 1 and "search.space" not in settings.of_the_task:
        raise settings.search.refusal("space", "there is only one source. Give more with corpus.add")


def check_task_text(settings: RunSettings, needs: Needs, tasks: Mapping[str, LoadedTask]) -> None:
    recipes = [settings, *(recipe for recipe, _ in needs.recipe_files.values())]
    methods = {*(recipe.dimensions.name for recipe in recipes), *(settings.truncate.methods or ())}
    has_text = tasks and all(loaded.text.training for loaded in tasks.values())
    if PREFIX_TASK in methods and not has_text:
        raise CurriculumError(
            f"dimensions={PREFIX_TASK} orders them for a task's training text, and there is none. Give a task that "
            "has task.train, or use dimensions=pca."
        )


def _check_features(features: FeatureSettings, settings: RunSettings, needs: Needs) -> None:
    check_names(features)
    if not features.needs_task:
        return
    if len(needs.tasks) > 1:
        raise CurriculumError("features=relevance describes one task. Run each alone.")
    if not (settings.target or any(map(_may_have_training_text, needs.tasks))):
        raise CurriculumError(NEEDS_TEXT)


def _check_corpus(settings: RunSettings, needs: Needs, given: Given) -> None:
    corpus = settings.corpus
    if settings.learner_class.makes.reads_raw_text and not (needs.features or needs.recipe_files):
        for key in ("lowercase", "min_count"):
            if given.values.get(f"corpus.{key}") is not None:
                raise corpus.refusal(key, f"learner={settings.learner} has its own words, so leave it out")
    if corpus.reads_task and len(needs.tasks) > 1:
        raise CurriculumError("The source task is the training text of one task. Run each alone.")


def _may_have_training_text(task: ScoringSettings) -> bool:
    """Pairs of sentences have some if train stands beside dev."""
    return bool(
        task.kind.training_text
        or task.get("dataset")
        or (task.get("train") and (task.get("dev") or task.get("custom")))
    )
