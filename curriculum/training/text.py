"""What a backend is given to train on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus, runs_of
from curriculum.corpus.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class OrderedText:
    corpus: Corpus
    vocabulary: Vocabulary
    order: NDArray[np.int64]  # paragraph numbers
    weights: NDArray[np.float32]  # [paragraphs], by paragraph number
    epochs: int

    @property
    def total(self) -> int:
        """Tokens in all passes."""
        return self.epochs * int(self.corpus.lengths[self.order].sum())

    def slices(self, size: int) -> list[tuple[NDArray[np.int64], int]]:
        """One pass of the order in slices of about `size` tokens, each with its number of tokens."""
        lengths = self.corpus.lengths[self.order]
        return [(self.order[run], int(lengths[run].sum())) for run in runs_of(lengths, size)]
