"""What a job is, and the jobs that there are."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from curriculum.config.needs import Needs
from curriculum.config.settings import Given, RunSettings
from curriculum.inputs import identity
from curriculum.inputs.inputs import Inputs
from curriculum.report.results import Result
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.runtime.references import resolve
from curriculum.runtime.settings import Settings
from curriculum.study.estimate import Workload
from curriculum.study.store import Identity, Store
from curriculum.vectors.model import Model

JOBS = {
    "search": "jobs.search:Search",
    "train": "jobs.train:Train",
    "evaluate": "jobs.evaluate:Evaluate",
    "predict": "jobs.predict:Predict",
    "contrast": "jobs.contrast:Contrast",
    "features": "jobs.features:ComputeFeatures",
    "compare": "jobs.compare:Compare",
    "truncate": "jobs.truncate:Truncate",
    "export": "jobs.export:Export",
    "report": "jobs.report:Report",
}
RECIPE_KEYS = frozenset({"order", "weights", "weights_from", "recipe", "plan"})  # those that describe one recipe


@dataclass(frozen=True)
class Job(ABC):
    """One kind of work, for one run's settings. The engine calls its methods in the order in which they stand."""

    # The keys and groups that it takes, of those that only some jobs do. The others are refused.
    keys: ClassVar[frozenset[str]] = frozenset()
    required: ClassVar[Mapping[str, str]] = {}  # keys that must be set, each with an example of its value
    follows_recipe: ClassVar[bool] = True  # whether `recipe=`, if it takes that, gives the run its settings
    replays_for_python: ClassVar[bool] = False  # whether a finished study is read from its store, given a loaded corpus

    settings: RunSettings

    @abstractmethod
    def needs(self, given: Given) -> Needs:
        """What must be loaded. It refuses the settings that this job cannot follow."""

    def identity(self, inputs: Inputs) -> Identity:
        """What its results depend on, beside the corpus, the recipe and the vectors."""
        described: Identity = {}
        for loaded in inputs.tasks.values():
            described |= identity.prefixed("task.", loaded.identity)
        return described

    @abstractmethod
    def workload(self, inputs: Inputs) -> Workload:
        """What it will train, fit and write. It makes the job's last checks, and is all that a dry run does."""

    @abstractmethod
    def run(self, inputs: Inputs, store: Store) -> Result: ...

    def scored_dim(self, inputs: Inputs, result: Result) -> int:
        """The width of the vectors whose score the result reports. The baseline of random vectors gets the same."""
        return result.vectors.dim if isinstance(result.vectors, Model) else inputs.dim

    def scored_prefixes(self, inputs: Inputs) -> Sequence[int]:
        """The widths that this job cuts vectors to, if it reports a mean over them. The baselines are cut alike."""
        return ()


def job_class(name: str) -> type[Job]:
    if name not in JOBS:
        raise CurriculumError(f"job={name}: the jobs are {', '.join(JOBS)}.")
    found: type[Job] = resolve(JOBS[name])
    return found


def check_keys(job: Job) -> None:
    """Refuses a key that only other jobs take, and the lack of one that this job needs."""
    settings = job.settings
    for group, name in _changed_keys(settings):
        key = group.prefix + name
        if _takes(type(job), key):
            continue
        takers = [other for other in JOBS if _takes(job_class(other), key)]
        if takers and group is settings.export and name != "rotation":  # releases have let these pass
            log.warning(f"{key} has no effect on job={settings.job}. It is for job={' or '.join(takers)}.")
        elif takers:
            raise group.refusal(name, f"job={settings.job} does not use it. Set job= to {' or '.join(takers)}")
    for key, example in job.required.items():
        if not getattr(settings, key):
            raise CurriculumError(f"job={settings.job} needs {key}={example}.")


def _takes(job: type[Job], key: str) -> bool:
    return key in job.keys or key.partition(".")[0] in job.keys


def _changed_keys(settings: Settings) -> Iterator[tuple[Settings, str]]:
    for name, value in settings.changed().items():
        if isinstance(value, Settings):
            yield from _changed_keys(value)
        elif value or isinstance(value, bool):
            yield settings, name
