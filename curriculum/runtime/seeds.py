"""Independent random streams from one seed."""

import zlib

import numpy as np


def derive_seed(seed: int, purpose: str, number: int = 0) -> int:
    """A 31-bit seed that depends on its arguments alone, whatever the process or `PYTHONHASHSEED`."""
    return int(np.random.SeedSequence([seed, zlib.crc32(purpose.encode()), number]).generate_state(1)[0] >> 1)


def generator(seed: int, purpose: str, number: int = 0) -> np.random.Generator:
    """A NumPy generator on the stream that `derive_seed` names."""
    return np.random.default_rng(derive_seed(seed, purpose, number))
