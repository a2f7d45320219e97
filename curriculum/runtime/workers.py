"""Running independent pieces of work side by side: in this process, in worker processes, or on a Dask cluster."""

import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Generic, Literal, Self, TypeVar

import cloudpickle
import loky
import psutil
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.runtime.settings import Settings

Item = TypeVar("Item")
Result = TypeVar("Result")
Tag = TypeVar("Tag")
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


@lru_cache(maxsize=1)
def _thread_pools(imported: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, so it is done again only when more modules have been imported."""
    return ThreadpoolController()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Holds PyTorch and BLAS to one thread, because a sum split among threads depends on their number."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else 0
    with _thread_pools(len(sys.modules)).limit(limits=1):
        if torch:
            torch.set_num_threads(1)
        try:
            yield
        finally:
            if torch:
                torch.set_num_threads(before)


class Parcel(Generic[Item]):
    """A large value that goes with many pieces of work. It is pickled once, and each worker unpickles it once."""

    def __init__(self, value: Item) -> None:
        self.value = value

    @cached_property
    def _packed(self) -> bytes:
        return cloudpickle.dumps(self.value)

    def __reduce__(self) -> tuple[Callable[[bytes], "Parcel[Any]"], tuple[bytes]]:
        return _unpacked, (self._packed,)


@lru_cache(maxsize=8)
def _unpacked(packed: bytes) -> Parcel[Any]:
    return Parcel(cloudpickle.loads(packed))  # sent by this run's own process, never read from a file


class Pool:
    """Workers that start when first needed, and are replaced when one dies."""

    def __init__(
        self, workers: int | None = None, executor: ExecutorSettings | None = None, hidden: Sequence[str] = ()
    ) -> None:
        """Local workers cannot import the `hidden` modules, which a library would load for nothing."""
        self._hidden = hidden
        self.workers: int = workers or loky.cpu_count()
        self._processes: Any = None
        self._has_spare_work = False
        self._beside: dict[int, Pool] = {}
        self._cluster = _dask_client(executor.address, self.workers) if executor and executor.name == "dask" else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._stop_processes(kill=error is not None or self._has_spare_work)
        for pool in self._beside.values():
            pool.__exit__(error)
        if self._cluster:
            self._cluster.close()

    def beside(self, workers: int) -> "Pool":
        """Further local workers, for work that should stay in a few processes. They stop when these do."""
        return self._beside.setdefault(workers, Pool(min(workers, self.workers)))

    def run(
        self, work: Callable[[Item], Result], items: Iterable[Item], queued: int = 1
    ) -> Iterator[tuple[int, Result]]:
        """Each item's position and result, as they finish. Only `queued` items are taken ahead of the workers."""
        rest = enumerate(items)
        first = list(itertools.islice(rest, 2))
        numbered = itertools.chain(first, rest)
        if len(first) == 1 and not self._cluster:
            yield 0, work(first[0][1])
            return
        yield from self.serve(work, lambda: next(numbered, None), queued)

    def get_ahead(self, work: Callable[[Item], object], item: Item) -> None:
        """Gives a spare local worker something that this process would do later. Nothing waits for it."""
        if not (self._runs_in_process or self._cluster):
            self._has_spare_work = True
            self._submit(work, item)

    def serve(
        self, work: Callable[[Item], Result], supply: Callable[[], tuple[Tag, Item] | None], queued: int = 0
    ) -> Iterator[tuple[Tag, Result]]:
        """Asks `supply` for an item whenever a worker is free, and gives each result with its tag as it finishes.

        `supply` gives None when it has nothing for now. That is the end, once nothing is running either. `queued` more
        items are taken ahead, so that no worker waits for the next to be made.
        """
        if self._runs_in_process:
            yield from ((tag, work(item)) for tag, item in iter(supply, None))
            return
        running: dict[Future[Result], tuple[Tag, Item]] = {}
        waiting: deque[tuple[Tag, Item]] = deque()
        losses = 0
        while True:
            try:
                while len(running) < self.width + queued:
                    if not waiting and (supplied := supply()):
                        waiting.append(supplied)
                    if not waiting:
                        break
                    future = self._submit(work, waiting[0][1])
                    running[future] = waiting.popleft()
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    result = future.result()
                    losses = 0
                    yield running.pop(future)[0], result
            except Exception as error:
                # Dask reruns the work of a lost worker by itself, and raises KilledWorker only when it gives up.
                given_up = type(error).__name__ == "KilledWorker"
                if not (given_up or isinstance(error, BrokenExecutor)):
                    raise
                losses += 1
                if given_up or losses == _ATTEMPTS:
                    raise CurriculumError(
                        "Worker processes keep dying, most often for lack of memory. Lower workers= and run the same "
                        "command again; finished work is kept."
                    ) from None
                log.warning("A worker process died. Its work is being run again.")
                waiting.extendleft(running.values())
                running.clear()
                self._stop_processes(kill=True)

    @property
    def width(self) -> int:
        """How many pieces of work can run at once."""
        if self._cluster:
            return len(self._cluster.nthreads()) or self.workers
        return 1 if self._runs_in_process else self.workers

    @property
    def is_remote(self) -> bool:
        return self._cluster is not None

    @property
    def _runs_in_process(self) -> bool:
        return not self._cluster and (self.workers == 1 or multiprocessing.current_process().daemon)

    def _submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        if self._cluster:  # as bytes, so that Dask does not search the arguments for tasks of its own
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                return self._cluster.get_executor(pure=False).submit(_unpack_and_run, cloudpickle.dumps((work, item)))
        if self._processes is None:
            # loky replaces a worker whose memory has grown, as spaCy's does over many shards. No work is lost.
            warnings.filterwarnings("ignore", "A worker (was restarted|stopped) while some jobs", module="loky")
            self._processes = loky.ProcessPoolExecutor(
                self.workers, initializer=_follow, initargs=(os.getpid(), self._hidden)
            )
        return self._processes.submit(work, item)

    def _stop_processes(self, *, kill: bool) -> None:
        if self._processes:
            self._processes.shutdown(kill_workers=kill)
            self._processes = None


def _unpack_and_run(package: bytes) -> Any:
    work, item = cloudpickle.loads(package)  # sent by this run's own client, never read from a file
    return work(item)


def _follow(parent: int, hidden: Sequence[str]) -> None:
    """Makes a worker leave Ctrl-C to its parent, and exit when the parent is killed."""

    def watch() -> None:
        process = psutil.Process(parent)
        while os.getppid() == parent and process.is_running():  # Windows never gives an orphan another parent
            time.sleep(0.5)
        os._exit(1)

    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a worker that is killed would leak with a warning
    threading.Thread(target=watch, daemon=True).start()


def _dask_client(address: str | None, workers: int) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise CurriculumError('executor=dask needs Dask. Install it with `pip install "dask[distributed]"`.') from None
    if address is None:
        return Client(
            n_workers=workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            memory_limit=0,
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
