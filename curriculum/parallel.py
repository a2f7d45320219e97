"""Running independent pieces of work side by side: in this process, in worker processes, or on a Dask cluster."""

import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

from threadpoolctl import threadpool_limits

from curriculum.errors import CurriculumError
from curriculum.progress import log
from curriculum.settings import Settings

Item = TypeVar("Item")
Result = TypeVar("Result")
_ATTEMPTS = 3


@dataclass(frozen=True, kw_only=True)
class ExecutorSettings(Settings):
    """Where work runs. `address` is that of a Dask scheduler; without it, a local cluster is started."""

    prefix = "executor."
    name: Literal["local", "dask"] = "local"
    address: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.address and self.name != "dask":
            raise self.refusal("address", "it needs executor=dask")


@contextmanager
def single_threaded() -> Iterator[None]:
    """Holds PyTorch and BLAS to one thread, because a sum split among threads depends on their number."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else 0
    with threadpool_limits(1):
        if torch:
            torch.set_num_threads(1)
        try:
            yield
        finally:
            if torch:
                torch.set_num_threads(before)


class Pool:
    """Workers that start when first needed, and are replaced when one dies."""

    def __init__(self, workers: int | None = None, executor: ExecutorSettings | None = None) -> None:
        import loky

        self.workers: int = workers or loky.cpu_count()
        self._settings = executor or ExecutorSettings()
        self._executor: Any = None
        if self._settings.name == "dask":
            self._executor = _dask_client(self._settings.address, self.workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        executor, self._executor = self._executor, None
        if executor and self._settings.name == "dask":
            executor.close()
        elif executor:
            executor.shutdown(kill_workers=True)

    def run(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[int, Result]]:
        """Each item's position and result, as they finish."""
        jobs = deque(enumerate(items))
        if self._settings.name == "dask":
            yield from self._run_on_dask(work, jobs)
        elif self.workers == 1 or len(jobs) == 1 or multiprocessing.current_process().daemon:
            yield from ((position, work(item)) for position, item in jobs)
        else:
            yield from self._run_on_processes(work, jobs)

    def _run_on_processes(
        self, work: Callable[[Item], Result], jobs: deque[tuple[int, Item]]
    ) -> Iterator[tuple[int, Result]]:
        import loky

        running: dict[Future[Result], tuple[int, Item]] = {}
        losses = 0
        while jobs or running:
            if self._executor is None:
                self._executor = loky.ProcessPoolExecutor(self.workers, initializer=_follow, initargs=(os.getpid(),))
            try:
                while jobs and len(running) <= self.workers:
                    future = self._executor.submit(work, jobs[0][1])
                    running[future] = jobs.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    result = future.result()
                    losses = 0
                    yield running.pop(future)[0], result
            except BrokenExecutor:
                losses += 1
                if losses == _ATTEMPTS:
                    raise _workers_keep_dying() from None
                log.warning("A worker process died. Its work is being run again.")
                jobs.extendleft(running.values())
                running.clear()
                self.close()

    def _run_on_dask(
        self, work: Callable[[Item], Result], jobs: deque[tuple[int, Item]]
    ) -> Iterator[tuple[int, Result]]:
        import cloudpickle
        from distributed import KilledWorker, as_completed

        # As bytes, so that Dask does not search the arguments for tasks of its own.
        positions = {
            self._executor.submit(_unpack_and_run, cloudpickle.dumps((work, item)), pure=False): position
            for position, item in jobs
        }
        for future in as_completed(list(positions)):
            try:
                yield positions.pop(future), future.result()
            except KilledWorker:
                raise _workers_keep_dying() from None


def _unpack_and_run(package: bytes) -> Any:
    import cloudpickle

    work, item = cloudpickle.loads(package)  # sent by this run's own client, never read from a file
    return work(item)


def _workers_keep_dying() -> CurriculumError:
    return CurriculumError(
        "Worker processes keep dying, most often for lack of memory. Lower workers= and run the same command again; "
        "finished work is kept."
    )


def _follow(parent: int) -> None:
    """Makes a worker leave Ctrl-C to its parent, and exit when the parent is killed."""
    import signal

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _dask_client(address: str | None, workers: int) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise CurriculumError('executor=dask needs Dask. Install it with `pip install "dask[distributed]"`.') from None
    if address is None:
        return Client(
            n_workers=workers, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None, memory_limit=0
        )
    try:
        client = Client(address, timeout=15)
    except (OSError, ValueError):
        raise CurriculumError(f"executor.address={address}: no Dask scheduler answers there. Check it.") from None
    if any(threads > 1 for threads in client.nthreads().values()):
        client.close()
        raise CurriculumError(
            f"executor.address={address}: trials in one process would share PyTorch's random state. "
            "Start the workers with --nthreads 1."
        )
    return client
