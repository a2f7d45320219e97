"""Runs trials side by side, and never runs a finished one again.

Each experiment is a deterministic script over `Study.run`, so resuming one is just running it again.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features
from curriculum.plans.plan import Plan
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log, progress_bar, timed
from curriculum.runtime.workers import Parcel, Pool
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.together import trained_ahead
from curriculum.study.trial import Outcome, Trial, Work, load_arrays
from curriculum.tasks.scores import Scores
from curriculum.tasks.task import Fitted, Task
from curriculum.vectors.model import Model

_FLAGS = ("test", "keep", "curve")


@dataclass(frozen=True)
class Study:
    corpus: Corpus
    features: Features
    tasks: Mapping[str, Task]
    store: Store
    pool: Pool
    device: str = "cpu"  # where the workers fit tasks
    _unstorable: dict[str, Model] = field(default_factory=dict)  # a user's own models, by key

    @cached_property
    def _parcels(self) -> dict[str, Parcel[Task]]:
        return {name: Parcel(task) for name, task in self.tasks.items()}

    @property
    def _kept(self) -> Path:
        return self.store.folder.absolute() / "trials"

    def plan(self, recipe: Recipe, seed: int) -> Plan:
        return recipe.curriculum.plan(self.corpus, self.features, seed)

    def control(self, recipe: Recipe) -> Recipe:
        """A study that began in format 1 keeps its control: one shuffle for all passes, with random loss weights."""
        return recipe.reading(order="shuffled") if self.store.began == 1 else recipe.control()

    def run(self, trials: Sequence[Trial], *, may_fail: bool = False) -> list[Outcome]:
        """Each trial's outcome. Each is stored the moment it finishes."""
        pending: dict[str, Trial] = {}
        for trial in trials:
            if tasks := self._unscored(trial):
                twin = pending.get(trial.key, replace(trial, tasks=()))  # tasks share a training
                tasks = tuple(dict.fromkeys(tasks + twin.tasks))
                pending[trial.key] = replace(
                    twin, tasks=tasks, **{flag: getattr(twin, flag) or getattr(trial, flag) for flag in _FLAGS}
                )
        self._execute(list(pending.values()))
        outcomes = [self.store.outcome(trial.key) for trial in trials]
        for trial, outcome in zip(trials, outcomes, strict=True):
            if outcome.error and not may_fail:
                raise CurriculumError(f"{trial.label} failed: {outcome.error}")
            for warning in outcome.warnings:
                log.warning(warning)
        return outcomes

    def fitted(self, trial: Trial, task: str | None) -> tuple[Model, Fitted]:
        """A trial's model and its fit to a task. They are made again if they were not kept whole."""
        while True:
            arrays = load_arrays(trial.file(self._kept))
            fitted = load_arrays(trial.file(self._kept, task)) if task else {}
            if arrays is not None and fitted is not None:
                model = trial.recipe.learner.load(self.corpus, arrays)
                if model is None and trial.key not in self._unstorable:
                    plan = self.plan(trial.recipe, trial.seed)
                    self._unstorable[trial.key] = trial.recipe.learner.train(self.corpus, plan, trial.seed)
                return self._unstorable[trial.key] if model is None else model, fitted
            self._execute([replace(trial, tasks=(task,) if task else (), test=False, keep=True, curve=False)])
            self.run([replace(trial, tasks=())])  # raises its error, or gives its warnings
            if not trial.file(self._kept).exists():
                raise CurriculumError(f"out={self.store.folder} is not shared with the workers. Name a folder that is.")

    def is_kept(self, trial: Trial) -> bool:
        return trial.file(self._kept).exists()

    def test(self, trial: Trial, task: str) -> Scores | None:
        """The test score of a trial that was chosen on dev, if the task has test data. The look is logged."""
        if "test" in self.tasks[task].splits and (task, "test") not in self.store.outcome(trial.key).scores:
            (model, fitted), outcome = self.fitted(trial, task), Outcome()
            with timed(outcome.seconds, "evaluate"):
                _, scores = self.tasks[task].evaluate(model, ["test"], trial.seed, fitted=fitted)
            self.store.add(trial.key, trial.label, replace(outcome, scores={(task, "test"): scores["test"]}))
        return self.store.outcome(trial.key).scores.get((task, "test"))

    def discard(self, trials: Iterable[Trial]) -> None:
        """Frees the disk that these trials' models take."""
        for trial in trials:
            for file in self._kept.glob(f"{trial.key}.*.npz"):
                file.unlink(missing_ok=True)

    def _unscored(self, trial: Trial) -> tuple[str, ...]:
        stored = self.store.outcome(trial.key)
        last = {name: self.tasks[name].splits[-1] if trial.test else "dev" for name in trial.tasks}
        needed = {name: {(name, last[name]), *((point, "dev") for point in trial.points(name))} for name in last}
        return () if stored.error else tuple(name for name, keys in needed.items() if keys - stored.scores.keys())

    def _execute(self, trials: Sequence[Trial]) -> None:
        if trials and self.store.frozen:
            raise CurriculumError(self.store.frozen)
        with progress_bar("Trials", len(trials), "trial") as bar:
            for position, outcome in self.pool.run(Work.run, trained_ahead(self._work(trials), self.pool)):
                trial = trials[position]
                self.store.add(trial.key, trial.label, outcome)
                bar.update()
                dev = ", ".join(
                    f"{task} {s.value:.2f}" for task in trial.tasks if (s := outcome.scores.get((task, "dev")))
                )
                news = f"failed: {outcome.error}" if outcome.error else f"dev {dev}" if dev else "trained"
                log.info(f"{trial.label}: {news}")

    def _work(self, trials: Sequence[Trial]) -> Iterator[Work]:
        for trial in trials:
            tasks = {name: self._parcels[name] for name in trial.tasks}
            yield Work(trial, self.plan(trial.recipe, trial.seed), tasks, self._kept, self.device)
