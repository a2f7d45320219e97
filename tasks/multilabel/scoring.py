"""Micro-F1 by text, and a table by label."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from curriculum.fields.scores import ByLabel
from curriculum.stats.scores import Scores
from curriculum.tasks.scoring.baselines import item_scores

LabelSets = Sequence[Sequence[str]]  # by text


def micro_f1(labels: LabelSets, guesses: LabelSets) -> Scores:
    pairs = zip(labels, guesses, strict=True)
    scores = item_scores("f1", [(len({*true} & {*guessed}), len(guessed), len(true)) for true, guessed in pairs])
    return replace(scores, details={"macro_f1": by_label(labels, guesses).macro_f1})


def by_label(labels: LabelSets, guesses: LabelSets) -> ByLabel:
    true, predicted = (Counter(itertools.chain.from_iterable(each)) for each in (labels, guesses))
    matched = Counter(label for own, guessed in zip(labels, guesses, strict=True) for label in {*own} & {*guessed})
    return ByLabel.of(matched, predicted, true)


def named(chosen: NDArray[np.bool_], classes: Sequence[str]) -> list[list[str]]:
    return [list(itertools.compress(classes, row)) for row in chosen.tolist()]
