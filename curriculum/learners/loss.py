"""A training's loss on one fixed sample, at evenly spaced points."""

from collections.abc import Callable, Iterable, Iterator

import torch

_POINTS = 50


class LossCurve:
    """`measure` must change nothing, so that the vectors are the same without it."""

    def __init__(self, total_tokens: int, measure: Callable[[], float]) -> None:
        self._total = total_tokens
        self._measure = torch.no_grad()(measure)
        self.points = [(0, self._measure())]  # the tokens read, and the loss then

    def following(self, steps: Iterable[int]) -> Iterator[int]:
        """The steps of a training, each of which gives its tokens."""
        read = 0
        for tokens in steps:
            read += tokens
            if _POINTS * read // self._total > _POINTS * self.points[-1][0] // self._total:
                self.points.append((read, self._measure()))
            yield tokens
