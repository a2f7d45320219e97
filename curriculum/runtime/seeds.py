"""Independent random streams from one seed."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def derive_seed(seed: int, purpose: str, number: int = 0) -> int:
    """A 31-bit seed that depends on its arguments alone, whatever the process or `PYTHONHASHSEED`."""
    return int(np.random.SeedSequence([seed, zlib.crc32(purpose.encode()), number]).generate_state(1)[0] >> 1)


def generator(seed: int, purpose: str, number: int = 0) -> np.random.Generator:
    """A NumPy generator on the stream that `derive_seed` names."""
    return np.random.default_rng(derive_seed(seed, purpose, number))


@contextmanager
def seeded_torch(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seeds PyTorch's generators of the CPU and of one device, and restores them afterwards.

    `torch.manual_seed` would reseed every GPU, also those that the caller is drawing from.
    """
    import torch

    gpus = [] if device == "cpu" else [torch.device(device)]
    with torch.random.fork_rng(gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield
