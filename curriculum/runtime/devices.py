"""Where tensors live: checking a device, and sharing a machine's GPUs among its workers."""

import getpass
import itertools
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import Field

from curriculum.runtime.errors import CurriculumError

Device = Annotated[str, Field(pattern=r"^(cpu|mps|cuda(:\d+)?)$")]


def check_device(device: str, key: str = "device") -> None:
    """Refuses a GPU that is not there, rather than falling back to the CPU."""
    if device == "cpu":
        return
    import torch

    if device == "mps":
        if not torch.backends.mps.is_available():
            raise CurriculumError(f"{key}=mps: PyTorch {torch.__version__} sees no Apple GPU. Use {key}=cpu.")
        return
    usable = torch.cuda.device_count() if torch.cuda.is_available() else 0  # the count has those with a broken driver
    if usable <= (torch.device(device).index or 0):
        raise CurriculumError(
            f"{key}={device}: PyTorch {torch.__version__} sees {usable} CUDA GPU(s). "
            f"Use {key}=cpu, or a machine with a GPU and a CUDA build of PyTorch."
        )


def gpus_in(*devices: str) -> int:
    """How many GPUs these devices stand for."""
    import torch

    return torch.cuda.device_count() if "cuda" in devices else len(set(devices) - {"cpu"})


def has_fast_bfloat16(device: str) -> bool:
    """Whether the hardware itself multiplies in it. Where it is emulated, it is slower than float32."""
    import torch
    from llvmlite.binding import get_host_cpu_features

    if device != "cpu":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.backends.mkldnn.is_available() and bool(get_host_cpu_features().get("avx512bf16"))


def own_device(device: str) -> str:
    """The device of this process. With `cuda`, the processes of a machine take its GPUs in turn, and keep them."""
    check_device(device)
    return f"cuda:{_seat()[0] % gpus_in(device)}" if device == "cuda" else device


@cache
def _seat() -> tuple[int, BaseFileLock]:
    """The lowest number that no live process of this user holds, and the lock that holds it."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()  # a container's user may have no name
    numbers = itertools.count()
    while True:
        lock = FileLock(Path(tempfile.gettempdir(), f"curriculum-{user}-{(number := next(numbers))}.lock"))
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return number, lock
