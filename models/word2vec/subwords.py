"""Input vectors that are composed from subwords.

Shapes: V words, R rows of words and subwords, D dimensions, U distinct context words.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from curriculum.models.word2vec.rows import aligned_matrix

_FREQUENT = 0.002  # a subword in more than this share of the examples is damped


class Composition(NamedTuple):
    """Word w is the mean of the rows `rows[offsets[w]:offsets[w + 1]]`. The first is its own, row w."""

    offsets: NDArray[np.int64]  # [V + 1]
    rows: NDArray[np.uint32]
    gains: NDArray[np.float32]  # like `rows`: the share of the word's change that each takes


def composition_of(
    lengths: NDArray[np.int64], subwords: NDArray[np.int64], frequencies: NDArray[np.float64]
) -> Composition:
    """From each word's number of subwords, all those subwords numbered from 0, and how often each word is trained.

    Each word of a window hands its whole change to the subwords that they share, so a frequent subword would overshoot.
    """
    words = len(lengths)
    shares = np.bincount(subwords, np.repeat(frequencies / frequencies.sum(), lengths))
    starts = np.cumsum(lengths) - lengths
    gains = np.insert(np.minimum(np.sqrt(_FREQUENT / shares), 1)[subwords], starts, 1)
    rows = np.insert(subwords + words, starts, np.arange(words))
    return Composition(np.cumsum([0, *(lengths + 1)]), rows.astype(np.uint32), gains.astype(np.float32))


class SubwordTable(nn.Module):
    """The rows [R, D] that are learned. A network's `inputs` then only hold words that were composed from these."""

    offsets: Tensor
    members: Tensor
    gains: Tensor

    def __init__(self, composition: Composition, dim: int) -> None:
        super().__init__()
        self.composition = composition
        self.rows = nn.Parameter(aligned_matrix(int(composition.rows.max()) + 1, dim), requires_grad=False)
        self.register_buffer("offsets", torch.tensor(composition.offsets, dtype=torch.int64))
        self.register_buffer("members", torch.from_numpy(composition.rows.astype(np.int64)))
        self.register_buffer("gains", torch.tensor(composition.gains))

    def start_from(self, words: Tensor, vectors: Tensor) -> None:
        """Gives words their first vectors, while all subwords are still zero."""
        self.rows.data[words] = vectors * self.offsets.diff()[words, None]

    def vectors(self) -> Tensor:
        """The vectors [V, D] of all words."""
        return F.embedding_bag(self.members, self.rows, self.offsets[:-1])

    def composed(self, words: Tensor) -> Tensor:
        """The vectors [..., D] of some words [...]."""
        distinct, numbers = words.unique(return_inverse=True)
        places, starts, _ = self._places_of(distinct)
        return F.embedding_bag(self.members[places], self.rows, starts)[numbers]

    def _places_of(self, words: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The subwords' places in `members`, where each word's begin among them, and each subword's word."""
        lengths = self.offsets[words + 1] - self.offsets[words]
        starts = lengths.cumsum(0) - lengths
        owners = torch.repeat_interleave(lengths)
        return torch.arange(len(owners), device=words.device) + (self.offsets[words] - starts)[owners], starts, owners

    @contextmanager
    def composed_into(self, inputs: Tensor, context: Tensor, max_uses: float) -> Iterator[None]:
        """Composes the context's words into `inputs` [V, D], and afterwards hands their changes to their subwords."""
        words, uses = context[context >= 0].unique(return_counts=True)  # [U]
        places, starts, owners = self._places_of(words)
        rows = self.members[places]
        gains = self.gains[places]
        before = F.embedding_bag(rows, self.rows, starts)
        inputs[words] = before
        yield
        pulls = gains * uses[owners].clamp(max=min(max_uses, 2**62))
        totals = pulls.new_empty(len(self.rows)).index_fill_(0, rows, 0).index_add_(0, rows, pulls)[rows]
        changes = (inputs[words] - before)[owners]
        self.rows.data.index_add_(0, rows, changes * (gains * (max_uses / totals).clamp(max=1))[:, None])
