"""Keeps the C library from handing memory back to the system between the steps of a loop."""

import numpy as np


def keep_freed_memory() -> None:
    """glibc maps each large block afresh, until it has seen a larger one freed. This one is the largest that counts."""
    np.empty(2**25 - 2**16, dtype=np.uint8)
