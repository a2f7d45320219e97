"""What a job is, and the jobs that there are."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from curriculum.config.needs import Needs
from curriculum.config.recipes import RECIPE_FILE, write_recipe
from curriculum.config.settings import Given, RunSettings, Target
from curriculum.inputs import identity
from curriculum.inputs.inputs import Inputs
from curriculum.results.result import Result
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.references import resolve
from curriculum.runtime.settings import refusal
from curriculum.study.estimate import Workload
from curriculum.study.identity import Identity
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.trial import Trial
from curriculum.tasks.task import TaskText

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

    settings: RunSettings

    @classmethod
    def for_call(cls, given: Given) -> type["Job"]:
        """The class that does the work, where one job's name stands for two kinds."""
        return cls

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

    def add_recipe(self, result: Result, recipe: Recipe, inputs: Inputs, name: str = RECIPE_FILE) -> None:
        given = inputs.text.recipe
        features = inputs.features.settings
        target = _target(inputs.text.task_texts, holds_out=self.settings.task.kind.takes_plain_text)
        result.writers.append(
            lambda folder: write_recipe(folder / name, recipe, given, self.settings, features, target)
        )

    def known_trials(self, inputs: Inputs) -> list[list[Trial]]:
        """For each recipe that it is sure to train, trials of it that the store may hold, the most telling first."""
        return []

    def scored_dim(self, inputs: Inputs, result: Result) -> int:
        """The width of the vectors whose score the result reports. The baseline of random vectors gets the same."""
        return (result.data.vectors and result.data.vectors.dim) or inputs.dim

    def scored_prefixes(self, inputs: Inputs) -> Sequence[int]:
        """The widths that this job cuts vectors to, if it reports a mean over them. The baselines are cut alike."""
        return ()


def _target(texts: Sequence[TaskText], *, holds_out: bool) -> Target:
    """A recipe for plain text also keeps dev and test out of any larger pool that it is applied to."""
    return Target(
        texts=tuple(" ".join(tokens) for text in texts for tokens in text.target),
        held_out=tuple(each for text in texts for each in text.held_out) if holds_out else (),
    )


def job_class(name: str) -> type[Job]:
    if name not in JOBS:
        raise CurriculumError(f"job={name}: the jobs are {', '.join(JOBS)}.")
    found: type[Job] = resolve(JOBS[name])
    return found


def check_keys(job: Job) -> None:
    """Refuses a key that only other jobs take, and the lack of one that this job needs."""
    settings = job.settings
    for key, value in settings.changed_keys().items():
        if (value or isinstance(value, bool)) and not is_taken_by(type(job), key):
            takers = [other for other in JOBS if _claims(job_class(other), key)]
            raise refusal(key, value, f"job={settings.job} does not use it. Set job= to {' or '.join(takers)}")
    for key, example in job.required.items():
        if not getattr(settings, key):
            raise CurriculumError(f"job={settings.job} needs {key}={example}.")


def is_taken_by(job: type[Job], key: str) -> bool:
    """Every job takes a key that none claims."""
    return _claims(job, key) or not any(_claims(job_class(other), key) for other in JOBS)


def _claims(job: type[Job], key: str) -> bool:
    return key in job.keys or key.partition(".")[0] in job.keys
