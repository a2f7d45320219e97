"""Tells a run's tracker what happens. If the tracker fails, the run goes on without it."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Self

from curriculum.config.settings import RunSettings
from curriculum.report.trackers import TRACKERS, Tracker
from curriculum.results.result import Result
from curriculum.runtime.progress import log
from curriculum.study.store import Store
from curriculum.study.trial import Outcome, Trial


class Tracking:
    def __init__(self, settings: RunSettings, store: Store) -> None:
        self._name = settings.logger
        self._store = store
        self._tracker: Tracker | None = None
        self._has_news = False
        if self._name in TRACKERS:
            with self._guarded():
                values = {key: value for key, value in settings.by_key().items() if value is not None}
                self._tracker = TRACKERS[self._name](store.folder, values)
                self._has_news = self._tracker.is_new

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._tracker:
            with self._guarded():
                self._tracker.close(finished=error is None)

    def add_trial(self, trial: Trial, outcome: Outcome) -> None:
        if not self._tracker:
            return
        self._has_news = True
        has_several = len({task for task, _ in outcome.scores}) > 1
        scores = {
            f"{task}/{split}" if has_several else split: each.value for (task, split), each in outcome.scores.items()
        }
        values = {key: value for key, value in trial.recipe.values().items() if value is not None} | {
            "seed": trial.seed
        }
        with self._guarded():
            self._tracker.add_trial(self._store.count_trainings(), trial.label, values, scores)

    def add_result(self, result: Result, *, is_repeat: bool) -> None:
        """A finished run that is only repeated adds nothing to its record."""
        if self._tracker and (self._has_news or not is_repeat):
            with self._guarded():
                self._tracker.add_result(result.data, result.vectors)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a tracker's library, disk or server may fail in any way
            self._tracker = None
            log.warning(f"logger={self._name} failed ({error!r:.300}). The run goes on without it.")
