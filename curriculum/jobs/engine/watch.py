"""What a search shows while it runs: one line of progress, and a report with the best trial so far."""

import math
import sys
import time
from collections.abc import Callable

from curriculum.learners.learner import Status
from curriculum.report.page import Page
from curriculum.report.tables import Table, Value
from curriculum.runtime.atomic import write_text
from curriculum.runtime.progress import in_units, log
from curriculum.search.budget import Budget
from curriculum.study.folder import RunFolder
from curriculum.study.store import Store
from curriculum.study.study import trial_summary
from curriculum.study.trial import Outcome, Trial

_REWRITE_SECONDS = 5


class Watch:
    """A study calls it with each trial that finishes."""

    def __init__(
        self,
        store: Store,
        scored_by: str,
        sign: int,
        budget: Budget | None,
        most_trainings: int | None,
        show: Callable[[str], None],
        *,
        writes_report: bool,
    ) -> None:
        """Without a budget, the time that is left is estimated from `most_trainings`."""
        self._store = store
        self._scored_by = scored_by
        self._budget = budget
        self._show = show
        self._writes_report = writes_report
        self._earlier = store.count_trainings()
        self._to_run = max((most_trainings or 0) - self._earlier, 0)
        self._started = time.perf_counter()
        self._written = -math.inf
        self._rows: list[list[Value]] = []
        self._best = store.best_trial(scored_by, sign)
        self._sign = sign

    def __call__(self, trial: Trial, outcome: Outcome) -> None:
        if self._budget:
            self._store.set_clock(self._budget.spent)
        scores = next((scores for (_, split), scores in outcome.scores.items() if split == "dev"), None)
        seconds = outcome.seconds.get("train", 0) + outcome.seconds.get("evaluate", 0)
        self._rows.append([trial.label, scores.value if scores else None, seconds])
        competes = self._scored_by in trial.tasks and not trial.test and outcome.status == Status.SOUND
        if scores and competes and (self._best is None or self._sign * scores.value > self._sign * self._best[1]):
            self._best = trial.label, scores.value
        # On the console, only a fixed number of trials that go to a file get a line each.
        log.info(trial_summary(trial, outcome), extra={"is_shown": not (self._budget or sys.stderr.isatty())})
        self._show(self._status(confirming=trial.test))
        if self._writes_report and time.perf_counter() - self._written > _REWRITE_SECONDS:
            self._write_report(confirming=trial.test)

    def _status(self, *, confirming: bool) -> str:
        parts = [f"{self._earlier + len(self._rows)} trainings"]
        if self._best:
            parts.append(f"best dev {self._best[1]:.2f} ({self._best[0]})")
        if confirming:
            parts.append("confirming on fresh seeds")
        return ", ".join([*parts, f"about {in_units(max(self._seconds_left, 0))} left"])

    @property
    def _seconds_left(self) -> float:
        if self._budget:
            return self._budget.left
        each = (time.perf_counter() - self._started) / len(self._rows)
        return each * (self._to_run - len(self._rows))

    def _write_report(self, *, confirming: bool) -> None:
        caution = "Dev flatters the best of many trials. The verdict comes at the end, from fresh seeds."
        table = Table("Trainings, the latest first", ["training", "dev", "seconds"], self._rows[::-1])
        page = Page("The search is running.", [f"So far: {self._status(confirming=confirming)}.", caution], [table])
        html = page.html(reload_seconds=2 * _REWRITE_SECONDS)
        RunFolder(self._store).publish(lambda staging: write_text(staging / "report.html", html))
        self._written = time.perf_counter()
