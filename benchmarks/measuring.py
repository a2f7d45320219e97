"""CPU time and memory of a piece of work."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import psutil

Result = TypeVar("Result")


@dataclass(frozen=True)
class Measured(Generic[Result]):
    result: Result
    seconds: float  # CPU time, with that of the child processes that have ended
    wall_seconds: float
    gigabytes: float = 0.0  # peak private memory, which leaves out mapped files


def timed(work: Callable[[], Result]) -> Measured[Result]:
    def cpu() -> float:
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    before, start = cpu(), time.perf_counter()
    result = work()
    return Measured(result, cpu() - before, time.perf_counter() - start)


def isolated(work: Callable[[], Result]) -> Measured[Result]:
    """`timed` in a new process, whose memory is sampled 20 times a second. Imports count as memory but not as time."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        process = psutil.Process(executor.submit(os.getpid).result())
        future, peak = executor.submit(timed, work), 0
        while not wait([future], 0.05).done:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                peak = max(peak, memory.rss - memory.shared)
        return replace(future.result(), gigabytes=peak / 1e9)


def command_measured(command: Sequence[str], **options: Any) -> Measured[None]:
    """A whole command, with the memory of all its processes together."""
    peak = 0

    def run() -> None:
        nonlocal peak
        with tempfile.TemporaryFile() as output:
            process = psutil.Popen(command, stdout=output, stderr=output, **options)
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    memories = [each.memory_info() for each in (process, *process.children(recursive=True))]
                    peak = max(peak, sum(memory.rss - memory.shared for memory in memories))
                time.sleep(0.1)
            if process.returncode:
                output.seek(0)
                raise RuntimeError(output.read().decode())

    return replace(timed(run), gigabytes=peak / 1e9)
