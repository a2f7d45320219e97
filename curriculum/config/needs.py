"""What a job needs for a run's settings. Everything that is checked and loaded follows from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import loky

from curriculum.config.settings import RunSettings
from curriculum.features.settings import FeatureSettings
from curriculum.runtime.devices import gpus_in, own_device
from curriculum.runtime.errors import CurriculumError
from curriculum.tasks.settings import ScoringSettings

_WORKERS_A_GPU = 2


@dataclass(frozen=True, kw_only=True)
class Needs:
    corpus: bool = False  # with one, `vectors=` is a rival; without, it is what the job works on
    trains: bool = False
    tasks: tuple[ScoringSettings, ...] = ()
    features: FeatureSettings | None = None
    folds: int = 0  # that score its trials in the task's place
    fits_once: bool = False  # if so, a small table may be scored by folds, and a task without judgements by nothing
    chooses_on_dev: bool = False  # whether test must therefore differ from dev
    runs_a_model: bool = False  # a saved one, which may use a GPU
    recipe_files: Mapping[str, tuple[RunSettings, "Needs"]] = field(default_factory=dict)  # `recipes=`, or a start


def of_given_vectors(settings: RunSettings) -> Needs:
    """The needs of a job that works on `vectors=`."""
    return Needs(tasks=chosen_task(settings))


def of_one_recipe(settings: RunSettings, *, trains: bool = True) -> Needs:
    """The needs of a job that follows the one recipe which the settings describe."""
    names = tuple(dict.fromkeys([*(settings.weights or ()), *(settings.plan.order_weights or ())]))
    features = replace(settings.features, names=names) if names else None
    has_own_task = settings.task != type(settings.task)()
    needs_a_target = features is not None and features.needs_task and (has_own_task or not settings.target)
    uses_task = trains or settings.corpus.reads_task or needs_a_target
    return Needs(
        corpus=True,
        trains=trains,
        tasks=chosen_task(settings) if uses_task else (),
        features=features,
    )


def chosen_task(settings: RunSettings) -> tuple[ScoringSettings, ...]:
    return () if settings.task.name == "none" else (settings.task,)


def require_task(settings: RunSettings) -> None:
    if settings.task.name == "none":
        raise CurriculumError(f"task=none: job={settings.job} needs a task to score with. Name one, or use job=train.")


class Devices(NamedTuple):
    tasks: str
    local: str  # that of the tasks in this process, since a cluster's client needs no GPU
    learner: str

    @classmethod
    def of(cls, settings: RunSettings, needs: Needs) -> "Devices":
        """A tagger leaves the GPU to any teacher. The parser's steps are too small to gain from one."""
        learner = settings.training.resolved(1).device if needs.trains else "cpu"
        has_teacher = learner != "cpu" and settings.training.has_teacher
        tasks = "cpu"
        if needs.runs_a_model or any(task.kind.on_gpu for task in needs.tasks):
            may_gain = needs.runs_a_model or any(task.kind.gains_from_gpu for task in needs.tasks)
            tasks = settings.task.get("device") or (settings.device if may_gain and not has_teacher else "cpu")
        return cls(tasks, "cpu" if settings.executor.address else tasks, learner)

    def placed(self) -> "Devices":
        """With this process's own GPU, so that the jobs of a sweep do not all take the first."""
        return self._replace(local=own_device(self.local))

    @property
    def uses_gpu(self) -> bool:
        return self.tasks != "cpu" or self.learner != "cpu"


def workers_for(settings: RunSettings) -> int | None:
    """Work on the CPU keeps every core. Where the user has put the task on a GPU, more workers would only queue."""
    device = settings.task.get("device") or "cpu"
    if settings.workers or settings.executor.address or device == "cpu":
        return settings.workers
    return min(_WORKERS_A_GPU * gpus_in(device, settings.device), loky.cpu_count())
