"""Compiling with numba, cached on disk wherever that is possible."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event


@contextmanager
def timed_compiling(seconds: dict[str, float]) -> Iterator[None]:
    """Records as `compile` the time that numba spends meanwhile on compiling, or on loading what it has compiled."""
    with event.install_timer("numba:compiler_lock", lambda spent: seconds.update(compile=spent)):
        yield


def compiled(function: Callable[..., Any], *borrowed: Any, variant: str = "", allocates: bool = True) -> Any:
    """`borrowed` are modules whose code it inlines: numba's cache would miss an edit to those.

    The variants of a closure need names of their own, or they would share a cache index that two compiling processes
    can corrupt. A function that never `allocates` is spared the counting of references to its arrays.
    """
    if borrowed or variant:
        sources = b"".join(Path(inspect.getfile(module)).read_bytes() for module in borrowed)
        function.__qualname__ = f"{function.__name__}_{variant}_{hashlib.sha256(sources).hexdigest()[:8]}"
    options: dict[str, Any] = {"error_model": "numpy", "nogil": True, "_nrt": allocates}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder can be written
        return njit(**options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A part of a compiled function that does not allocate. LLVM inlines it, which compiles faster than numba would."""
    return njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)(
        function
    )
