"""Runs trials side by side, and never runs a finished one again.

Each experiment is a deterministic script over `Study.run`, so resuming one is just running it again.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch

from curriculum.corpus.corpus import Corpus
from curriculum.errors import CurriculumError
from curriculum.features.matrix import Features
from curriculum.parallel import Parcel, Pool, single_threaded
from curriculum.progress import log, progress_bar
from curriculum.study.store import Store
from curriculum.study.trial import Outcome, Training, Trial, Work, kept_file, load_arrays, paragraph_scores
from curriculum.tasks.scores import Scores
from curriculum.tasks.task import Fitted, Task
from curriculum.training.train import as_vectors
from curriculum.vectors.vectors import Vectors


@dataclass(frozen=True)
class Study:
    corpus: Corpus
    features: Features
    tasks: Mapping[str, Task]
    store: Store
    pool: Pool

    @property
    def _kept(self) -> Path:
        return self.store.folder.absolute() / "trials"

    @cached_property
    def _parcels(self) -> dict[str, Parcel[Task]]:
        return {name: Parcel(task) for name, task in self.tasks.items()}

    def run(self, trials: Sequence[Trial], *, may_fail: bool = False) -> list[Outcome]:
        """Each trial's outcome. Each is stored the moment it finishes."""
        pending: dict[str, Trial] = {}
        for trial in trials:
            if tasks := self._unscored(trial):
                twin = pending.get(trial.training.key, trial)  # tasks share a training
                tasks = tuple(dict.fromkeys(tasks + (twin.tasks if twin is not trial else ())))
                pending[trial.training.key] = replace(
                    twin, tasks=tasks, test=twin.test or trial.test, keep=twin.keep or trial.keep
                )
        self._execute(list(pending.values()))
        outcomes = [self.store.outcome(trial) for trial in trials]
        for trial, outcome in zip(trials, outcomes, strict=True):
            if outcome.error and not may_fail:
                raise CurriculumError(f"{trial.label} failed: {outcome.error}")
        return outcomes

    def fitted(self, trial: Trial, task: str | None) -> tuple[Vectors, Fitted]:
        """A trial's vectors and its model for a task. They are made again if they were not kept."""
        files = [kept_file(self._kept, trial.training, name) for name in ("vectors", task) if name]
        if not all(file.exists() for file in files):
            self._execute([replace(trial, tasks=(task,) if task else (), test=False, keep=True)])
            if error := self.store.outcome(trial).error:
                raise CurriculumError(f"{trial.label} failed: {error}")
        return as_vectors(self.corpus, load_arrays(files[0])["matrix"]), load_arrays(files[1]) if task else {}

    def test(self, trial: Trial, task: str) -> Scores | None:
        """The test score of a trial that was chosen on dev, if the task has test data. The look is logged."""
        if "test" not in self.tasks[task].splits:
            return None
        if (task, "test") not in self.store.outcome(trial).scores:
            vectors, fitted = self.fitted(trial, task)
            start = time.perf_counter()
            with single_threaded():
                scores = self.tasks[task].score(fitted, vectors, "test", trial.training.embedding.device)
            outcome = Outcome({(task, "test"): scores}, evaluate_seconds=time.perf_counter() - start)
            self.store.add(trial.training.key, trial.label, outcome)
        return self.store.outcome(trial).scores[task, "test"]

    def discard(self, trials: Iterable[Trial]) -> None:
        """Frees the disk that these trials' vectors and models take."""
        for trial in trials:
            for file in self._kept.glob(f"{trial.training.key}.*"):
                file.unlink(missing_ok=True)

    def _unscored(self, trial: Trial) -> tuple[str, ...]:
        stored = self.store.outcome(trial)
        last = {name: self.tasks[name].splits[-1] if trial.test else "dev" for name in trial.tasks}
        return () if stored.error else tuple(name for name, split in last.items() if (name, split) not in stored.scores)

    def _execute(self, trials: Sequence[Trial]) -> None:
        with progress_bar("Trials", len(trials), "trial") as bar:
            for position, outcome in self.pool.run(Work.run, self._work(trials)):
                trial = trials[position]
                self.store.add(trial.training.key, trial.label, outcome)
                bar.update()
                dev = [
                    f"{task} {scores.value:.2f}" for (task, split), scores in outcome.scores.items() if split == "dev"
                ]
                log.info(
                    f"{trial.label}: "
                    + (f"failed: {outcome.error}" if outcome.error else f"dev {', '.join(dev)}" if dev else "trained")
                )

    def _work(self, trials: Sequence[Trial]) -> Iterator[Work]:
        for position, trial in enumerate(trials):
            training = trial.training
            scores = paragraph_scores(training.order, self.corpus, self.features, training.seed)
            tasks = {name: self._parcels[name] for name in trial.tasks}
            yield Work(trial, self.corpus, scores, tasks, self._kept, spread_device(training, position))


def spread_device(training: Training, position: int) -> str:
    """`cuda` without a number takes the GPUs in turn."""
    device = training.embedding.device
    return f"cuda:{position % torch.cuda.device_count()}" if device == "cuda" else device
