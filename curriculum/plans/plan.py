"""What a learner is given to read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus, slices_of
from curriculum.corpus.vocabulary import Vocabulary
from curriculum.runtime.compiling import compiled

Pair = tuple[str, str]  # a query, and a text that answers it


@dataclass(frozen=True, eq=False)
class Plan:
    """Paragraph ids in reading order, with a loss weight each. Every pass reads the same ones, in its own order."""

    corpus: Corpus
    times: NDArray[np.int32]  # [paragraphs]: how often a pass reads each
    weights: NDArray[np.float32]  # [paragraphs]
    order: Callable[[int], NDArray[np.int64]]  # the ids of the pass with this number, made when it is asked for
    own_words: bool = False  # whether the vocabulary is counted afresh on the text that is read
    pairs: Sequence[Pair] = ()  # the task's, for a learner that reads them

    @property
    def tokens(self) -> int:
        """The number of tokens that one pass reads."""
        return int(self.times @ self.corpus.lengths)

    def without(self, paragraphs: Sequence[int]) -> "Plan":
        times = self.times.copy()
        times[list(paragraphs)] = 0

        def order(number: int) -> NDArray[np.int64]:
            ids = self.order(number)
            return ids[times[ids] > 0]

        return replace(self, times=times, order=order)

    def stretches(self, size: int, passes: int) -> Iterator[tuple[NDArray[np.int64], int]]:
        """The ids in stretches of about `size` tokens, each with its number of tokens."""
        for order in map(self.order, range(passes)):
            lengths = self.corpus.lengths[order]
            yield from ((order[run], int(lengths[run].sum())) for run in slices_of(lengths, size))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """With the counts of what is read, which subsampling and negatives follow."""
        corpus = self.corpus
        if (self.times == 1).all() and not self.own_words:
            return corpus.vocabulary
        counts = _counts(corpus.tokens, corpus.offsets, self.times, len(corpus.words))
        if self.own_words:
            return Vocabulary.count(corpus.words, counts, corpus.normalisation, corpus.min_count)
        counts = np.bincount(corpus.vocabulary.rows, counts, len(corpus.vocabulary.words)).astype(np.int64)
        return replace(corpus.vocabulary, counts=np.maximum(counts, 1))

    @property
    def tokens_by_source(self) -> dict[str, int]:
        return {name: int(self.times[span] @ self.corpus.lengths[span]) for name, span in self.corpus.sources.items()}


@compiled
def _counts(tokens: NDArray[np.int32], offsets: NDArray[np.int64], times: NDArray[np.int32], types: int) -> np.ndarray:
    counts = np.zeros(types, dtype=np.int64)
    for paragraph in np.flatnonzero(times):
        for token in tokens[offsets[paragraph] : offsets[paragraph + 1]]:
            counts[token] += times[paragraph]
    return counts
