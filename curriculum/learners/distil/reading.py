"""A plan as the sentences that the teacher reads."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.plans.plan import Plan
from curriculum.text.sentences import sentences_of
from curriculum.vectors.pieces import PieceTokeniser

_SHORT_PARAGRAPH = 40  # tokens; one as short as this is read whole


class Reading(NamedTuple):
    texts: list[str]  # distinct, and in the corpus's order, so that the plan's order cannot matter
    weights: NDArray[np.float32]  # [texts]: how often each is read, times its loss weight


def reading_of(plan: Plan, pieces: PieceTokeniser, longest: int) -> Reading:
    corpus = plan.corpus
    weights: defaultdict[str, float] = defaultdict(float)
    for paragraph in np.flatnonzero(plan.times).tolist():
        text = corpus.text(paragraph)
        sentences = [text] if corpus.lengths[paragraph] <= _SHORT_PARAGRAPH else sentences_of(text)
        for sentence in sentences:
            weights[sentence.strip()] += float(plan.times[paragraph] * plan.weights[paragraph])
    whole: defaultdict[str, float] = defaultdict(float)
    for parts, weight in zip(within_limit(list(weights), pieces, longest), weights.values(), strict=True):
        for part in parts:
            whole[part] += weight
    return Reading(list(whole), np.array(list(whole.values()), np.float32))


def within_limit(texts: Sequence[str], pieces: PieceTokeniser, longest: int) -> list[list[str]]:
    """Each text as parts of 1 to `longest` pieces. A long one is halved, between words if it has any."""
    found = []
    for text, length in zip(texts, np.diff(pieces.split(texts).offsets).tolist(), strict=True):
        if length <= longest or len(text) == 1:
            found.append([text] if length else [])
            continue
        middle = len(text) // 2
        cut = min(
            (space.start() for space in re.finditer(r"(?<=\S)\s+\S", text)),
            key=lambda at: abs(at - middle),
            default=middle,
        )
        first, second = within_limit([text[:cut].strip(), text[cut:].strip()], pieces, longest)
        found.append(first + second)
    return found
