"""Runs trials side by side, and never runs a finished one again.

Each experiment is a deterministic script over `Study.run`, so resuming one is just running it again.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.counting import recounted
from curriculum.corpus.settings import VocabularySettings
from curriculum.features.matrix import Features
from curriculum.files.models import unpacked
from curriculum.plans.plan import Pair, Plan
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log, progress_bar, timed
from curriculum.runtime.workers import Parcel, Pool
from curriculum.stats.scores import Scores
from curriculum.study.kept import KEPT_FOLDER, KeptFiles, load_arrays
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.together import trained_ahead
from curriculum.study.trial import Outcome, Trial, Work
from curriculum.tasks.scoring.evaluator import Evaluated, Evaluator
from curriculum.tasks.task import NO_ORIGIN, Fitted, Origin
from curriculum.vectors.vectors import Vectors


@dataclass(frozen=True)
class Folds:
    """The cross-validation that scores a search's trials in the task's place."""

    evaluator: Evaluator
    # A trial that folds score takes these in the place of the study's features of the same names. They saw only a
    # part of train that no fold scores, so choosing text by them cannot leak.
    features: Features = field(default_factory=lambda: Features({}))


@dataclass(frozen=True)
class Study:
    corpus: Corpus
    features: Features
    tasks: Mapping[str, Evaluator]
    store: Store
    pool: Pool
    device: str = "cpu"  # where the workers fit tasks
    folds: Folds | None = None
    watch: Callable[[Trial, Outcome], None] | None = None  # if set, it shows the progress, and is told of each trial
    on_trial: Callable[[Trial, Outcome], None] | None = None  # it is told of each trial once that is stored
    pairs: Sequence[Pair] = ()  # the tasks' training pairs
    for_teacher: Sequence[str] = ()  # the texts that the tasks will ask any teacher about
    seconds: dict[str, float] = field(default_factory=dict)  # by stage, of work that belongs to no one trial
    _corpora: dict[VocabularySettings, Corpus] = field(default_factory=dict)
    _unstorable: dict[str, Any] = field(default_factory=dict)  # a user's own models, by key

    @cached_property
    def evaluators(self) -> dict[str, Evaluator]:
        """The tasks and any folds, by the names that trials use."""
        return dict(self.tasks) | ({self.folds.evaluator.name: self.folds.evaluator} if self.folds else {})

    def key(self, trial: Trial) -> str:
        return training_key(
            trial.recipe,
            trial.seed,
            withheld=self._withheld,
            fold_features=self.folds.features.names if self.folds and self._is_scored_by_folds(trial) else (),
        )

    def plan(self, trial: Trial) -> Plan:
        features = self._features_for_folds if self._is_scored_by_folds(trial) else self.features
        plan = trial.recipe.curriculum.plan(self.corpus_of(trial.recipe), features, trial.seed)
        return replace(plan, pairs=self.pairs)

    def corpus_of(self, recipe: Recipe) -> Corpus:
        """The corpus with the words that a recipe trains."""
        if recipe.vocabulary not in self._corpora:
            self._corpora[recipe.vocabulary] = recounted(self.corpus, recipe.vocabulary)
        return self._corpora[recipe.vocabulary]

    def run(self, trials: Sequence[Trial], *, may_fail: bool = False) -> list[Outcome]:
        """Each trial's outcome. Each is stored the moment it finishes."""
        self._execute(self._unfinished(trials))
        outcomes = [self.outcome(trial) for trial in trials]
        for trial, outcome in zip(trials, outcomes, strict=True):
            if outcome.error and not may_fail:
                raise CurriculumError(f"{trial.label} failed: {outcome.error}")
            for warning in outcome.warnings:
                log.warning(warning)
        return outcomes

    def run_as_supplied(self, supply: Callable[[], Sequence[Trial]]) -> None:
        """Asks for more trials whenever a worker is free, until there are none and none is running."""
        waiting: Iterator[Work] = iter(())

        def next_work() -> tuple[Trial, Work] | None:
            nonlocal waiting
            while (work := next(waiting, None)) is None:
                trials = supply()
                if not trials:
                    return None
                waiting = self._works(self._unfinished(trials))
            return work.trial, work

        for trial, outcome in self.pool.serve(Work.run, next_work):
            self._finish(trial, outcome)

    def is_finished(self, trial: Trial) -> bool:
        return not self._unscored_tasks(trial)

    def repeats_exactly(self, trial: Trial) -> bool | None:
        """Whether running a stored trial again gives the stored scores and model. Nothing is stored.

        None if two new runs do not agree with each other either, so that nothing can be told.
        """
        stored = self.outcome(trial)
        kept_model = load_arrays(self._kept(trial).model_file) or {}
        before = {name: scores.items for name, scores in stored.scores.items()} | dict(kept_model)

        def run_again() -> dict[Any, Any]:
            with tempfile.TemporaryDirectory() as folder:
                kept = KeptFiles(Path(folder), "again")
                work = replace(self._work(replace(trial, keep=True, curve=False)), kept=kept, reuses_model=False)
                found: dict[Any, Any] = {name: scores.items for name, scores in work.run().scores.items()}
                return found | (load_arrays(kept.model_file) or {})

        first = run_again()
        if first and _agree(first, before):
            return True
        return False if _agree(first, run_again()) else None

    def outcome(self, trial: Trial) -> Outcome:
        """What is stored about a trial's training so far."""
        return self.store.outcome(self.key(trial))

    def fitted(self, trial: Trial, task: str | None) -> tuple[Any, Fitted]:
        """A trial's model and its fit to a task. They are made again if they were not kept whole."""
        trial = replace(trial, tasks=(task,) if task else (), test=False, keep=True, curve=False)
        found = self._load(trial, task)
        if found is None:
            self._execute([trial])
            self.run([replace(trial, tasks=())])  # raises its error, or gives its warnings
            found = self._load(trial, task)
        if found is None:
            raise CurriculumError(f"out={self.store.folder} is not shared with the workers. Name a folder that is.")
        return found

    def is_kept(self, trial: Trial) -> bool:
        return self._kept(trial).model_file.exists()

    def test(self, trial: Trial, task: str) -> Scores | None:
        """The test score of a trial that was chosen on dev, if the task has test data. The look is logged."""
        if "test" in self.tasks[task].splits and (task, "test") not in self.outcome(trial).scores:
            model, fitted = self.fitted(trial, task)
            outcome = Outcome()
            with timed(outcome.seconds, "evaluate"):
                evaluated = self.tasks[task].evaluate(model, ["test"], trial.seed, fitted=fitted)
            outcome.scores[task, "test"] = evaluated.scores["test"]
            self.store.add(self.key(trial), trial.label, outcome)
        return self.outcome(trial).scores.get((task, "test"))

    def discard(self, trials: Iterable[Trial]) -> None:
        """Frees the disk that these trials' models take."""
        for trial in trials:
            self._kept(trial).discard()
            self._unstorable.pop(self._kept(trial).key, None)

    def _is_scored_by_folds(self, trial: Trial) -> bool:
        return self.folds is not None and self.folds.evaluator.name in trial.tasks

    @cached_property
    def _features_for_folds(self) -> Features:
        assert self.folds
        return Features({**self.features.values, **self.folds.features.values})

    @cached_property
    def _withheld(self) -> str:
        return fingerprint(self.corpus.withheld)

    @cached_property
    def _parcels(self) -> dict[str, Parcel[Evaluator]]:
        return {name: Parcel(evaluator) for name, evaluator in self.evaluators.items()}

    def _kept(self, trial: Trial) -> KeptFiles:
        return KeptFiles(self.store.folder.absolute() / KEPT_FOLDER, self.store.in_generation(self.key(trial)))

    def _load(self, trial: Trial, task: str | None) -> tuple[Any, Fitted] | None:
        kept = self._kept(trial)
        arrays = load_arrays(kept.model_file)
        fitted = load_arrays(kept.fit_file(task)) if task else {}
        if arrays is None or fitted is None:
            return None
        if arrays:
            return unpacked(arrays), fitted
        if kept.key not in self._unstorable:
            self._unstorable[kept.key] = trial.recipe.learner.train(self.plan(trial), trial.seed).model
        return self._unstorable[kept.key], fitted

    def _unscored_tasks(self, trial: Trial) -> tuple[str, ...]:
        stored = self.outcome(trial)
        if stored.error:
            return ()

        def is_scored(task: str) -> bool:
            if not self.evaluators[task].splits:
                return self._kept(trial).fit_file(task).exists()
            split = self.evaluators[task].splits[-1] if trial.test else "dev"
            return (task, split) in stored.scores and (task in stored.checkpoints or not trial.checkpoints)

        return tuple(task for task in trial.tasks if not is_scored(task))

    def _unfinished(self, trials: Sequence[Trial]) -> list[Trial]:
        """What is left of the trials' work, with one trial for each training."""
        pending: dict[str, Trial] = {}
        for trial in trials:
            key = self.key(trial)
            if unscored := self._unscored_tasks(trial):
                rest = replace(trial, tasks=unscored)
                pending[key] = pending[key].joined(rest) if key in pending else rest
        return list(pending.values())

    def _execute(self, trials: Sequence[Trial]) -> None:
        with progress_bar("Trials", len(trials), "trial", hidden=self.watch is not None) as bar:
            for position, outcome in self.pool.run(Work.run, self._works(trials)):
                self._finish(trials[position], outcome)
                bar.update()

    def _works(self, trials: Sequence[Trial]) -> Iterator[Work]:
        """First has all the workers do what the learners will then find in the cache."""
        for trial in trials:
            with timed(self.seconds, "train"), suppress(CurriculumError):  # the trial will raise it again, as its own
                if teacher := trial.recipe.learner.teacher:
                    teacher.read(self.plan(trial), self.pool, self.for_teacher)
        return trained_ahead(map(self._work, trials), self.pool)

    def _finish(self, trial: Trial, outcome: Outcome) -> None:
        self.store.add(self.key(trial), trial.label, outcome)
        if outcome.unstorable is not None:
            self._unstorable[self._kept(trial).key] = outcome.unstorable
        if self.on_trial:
            self.on_trial(trial, outcome)
        if self.watch:
            self.watch(trial, outcome)
        else:
            log.info(trial_summary(trial, outcome))

    def _work(self, trial: Trial) -> Work:
        evaluators = {name: self._parcels[name] for name in trial.tasks}
        finished_before = bool(self.outcome(trial).scores) and not trial.checkpoints
        kept = self._kept(trial)
        return Work(
            trial, self.plan(trial), evaluators, kept, self.device, reuses_model=finished_before, owner=os.getpid()
        )


def _agree(first: Mapping[Any, NDArray[Any]], second: Mapping[Any, NDArray[Any]]) -> bool:
    """Whether the arrays that both have are equal, but for rounding."""
    pairs = ((first[name], second[name]) for name in first.keys() & second.keys())
    return all(a.shape == b.shape and np.allclose(a, b, rtol=1e-5, atol=1e-7, equal_nan=True) for a, b in pairs)


def trial_summary(trial: Trial, outcome: Outcome) -> str:
    """A finished trial, in a line."""
    if outcome.error:
        return f"{trial.label}: failed: {outcome.error}"
    dev = [
        f"{scores.value:.{2 if scores.sign > 0 else 3}f} ({task})"
        for (task, split), scores in outcome.scores.items()
        if split == "dev"
    ]
    return f"{trial.label}: dev {', '.join(dev)}" if dev else f"{trial.label}: finished"


def evaluate_untrained(
    store: Store, evaluator: Evaluator, vectors: Vectors, seed: int, device: str, origin: Origin = NO_ORIGIN
) -> Evaluated:
    """Fits and scores vectors that no trial of the study made, and logs the look at test data."""
    outcome = Outcome()
    with timed(outcome.seconds, "evaluate"):
        evaluated = evaluator.evaluate(vectors, evaluator.splits, seed, device, origin=origin)
    outcome.scores = {(evaluator.name, split): scores for split, scores in evaluated.scores.items()}
    store.add(fingerprint(vectors.matrix[:]), "the vector file", outcome)
    return evaluated
