"""Batches of a bounded size, so that the memory does not follow the input's."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def in_batches(items: Iterable[Item], size_of: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Each batch ends with the item that takes it past the limit."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size > limit:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch
