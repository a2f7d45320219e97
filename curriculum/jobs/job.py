"""What a job is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.settings import RunSettings
from curriculum.report.results import Result
from curriculum.study.store import Store


@dataclass(frozen=True)
class Workload:
    files: Sequence[str]  # the job is refused if someone else's file has one of these names
    trainings: int = 0
    fits: Mapping[str, int] = field(default_factory=dict)  # by task
    at_once: int | None = None  # if the trainings come in rounds, how many a round has


class Job(NamedTuple):
    foresee: Callable[[RunSettings, Inputs], Workload]  # it makes the job's last checks, and is all that a dry run does
    run: Callable[[RunSettings, Inputs, Store], Result]
