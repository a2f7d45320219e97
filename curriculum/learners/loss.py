"""A training's loss on one fixed sample, at evenly spaced points."""

from collections.abc import Callable

import torch

_POINTS = 50


class LossCurve:
    """`measure` must change nothing, so that the vectors are the same without it."""

    def __init__(self, total_tokens: int, measure: Callable[[], float]) -> None:
        self._total = total_tokens
        self._measure = measure
        self._stage = -1
        self.points: list[tuple[int, float]] = []  # the tokens read, and the loss then
        self.observe(0)

    def observe(self, tokens: int) -> None:
        stage = _POINTS * tokens // max(self._total, 1)
        if stage > self._stage:
            self._stage = stage
            with torch.no_grad():
                self.points.append((tokens, self._measure()))
