"""The word encoder under the tagger and the parser, in training and in use.

For the papers' models it passes the word vectors on. For `task.model=full` it adds a convolution over each word's
characters (Ma and Hovy 2016), and may then read the sentence with a BiLSTM.

Shapes: W word types, L characters with the word's two ends, B sentences, T tokens (right-padded), D dimensions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from curriculum.models.bilstm import joined_states, padded_states
from curriculum.models.forest import is_fused

_LONGEST = 18  # characters. A longer word keeps its start and its end
_CODES = 1021  # a character's row is its code point modulo this, so no alphabet has to be stored
_CHARACTER_WIDTH = 24
_SPAN = 3  # characters under a filter
_PADDING, _END, _UPPER, _DIGIT, _OTHER = range(5)  # kinds of character
_WORDS_AT_A_TIME = 4096


@dataclass(frozen=True)
class EncoderShape:
    filters: int = 0  # over characters
    context: int = 0  # the BiLSTM's units in each direction

    def width(self, dim: int) -> int:
        """The width of the encoder's output, for word vectors of this width."""
        return 2 * self.context or dim + self.filters


class WordEncoder(nn.Module):
    def __init__(self, dim: int, shape: EncoderShape, *, dropout: float = 0.0, word_dropout: float = 0.0) -> None:
        """`word_dropout` hides whole word vectors in training, so that the characters learn to stand in for them."""
        super().__init__()
        self.shape = shape
        self._dropout = dropout
        self._word_dropout = word_dropout
        if shape.filters:
            self.letters = nn.Embedding(_CODES, _CHARACTER_WIDTH)
            self.kinds = nn.Embedding(_OTHER + 1, _CHARACTER_WIDTH)
            self.filters = nn.Linear(_SPAN * _CHARACTER_WIDTH, shape.filters)
        if shape.context:
            self.rightward = nn.LSTM(dim + shape.filters, shape.context, batch_first=True)
            self.leftward = nn.LSTM(dim + shape.filters, shape.context, batch_first=True)

    def spell(self, words: Sequence[str]) -> Tensor:
        """Each character's letter and kind, [W, L, 2]. An encoder without filters needs none."""
        spelt = np.zeros((len(words), _LONGEST + 2 if self.shape.filters else 0, 2), dtype=np.int64)
        for row, word in zip(spelt, words if self.shape.filters else (), strict=False):
            kept = word if len(word) <= _LONGEST else word[: _LONGEST // 2] + word[-_LONGEST // 2 :]
            row[: len(kept) + 2] = [(0, _END), *map(_letter_and_kind, kept), (1, _END)]
        return torch.from_numpy(spelt)

    def word_features(self, vectors: Tensor, spellings: Tensor) -> Tensor:
        """What is known of each word out of context, from its `vectors` [W, D] and `spellings` [W, L, 2]."""
        if not self.shape.filters:
            return vectors
        if self.training and self._word_dropout:
            vectors = vectors * (torch.rand_like(vectors[:, :1]) >= self._word_dropout)
        return torch.cat([vectors, torch.cat([self._filtered(part) for part in spellings.split(_WORDS_AT_A_TIME)])], 1)

    def forward(self, features: Tensor, ids: Tensor) -> Tensor:
        """The tokens' inputs [B, T, width], from the words' `features` and `ids` [B, T], in which padding is -1."""
        mask = ids >= 0
        inputs = self._dropped(F.embedding(ids.clamp(min=0), features))
        if not self.shape.context:
            return inputs
        if not is_fused(inputs):
            return self._dropped(padded_states(self.rightward, self.leftward, inputs, mask))
        states = self._dropped(joined_states(self.rightward, self.leftward, inputs, mask))
        return states.new_zeros(*mask.shape, states.shape[1]).index_put_((mask,), states)

    def _filtered(self, spellings: Tensor) -> Tensor:
        """Each filter's greatest response along each word."""
        letters, kinds = spellings.unbind(2)
        words, starts = torch.nonzero(kinds[:, _SPAN - 1 :] != _PADDING).T  # so that no work is spent on padding
        places = starts[:, None] + torch.arange(_SPAN, device=starts.device)
        spans = self.letters(letters[words[:, None], places]) + self.kinds(kinds[words[:, None], places])
        responses = self.filters(spans.flatten(1))
        greatest = responses.new_zeros(len(spellings), self.shape.filters)  # starting from zero makes it a ReLU
        return greatest.scatter_reduce(0, words[:, None].expand_as(responses), responses, "amax")

    def _dropped(self, values: Tensor) -> Tensor:
        return dropped(values, self._dropout) if self.training else values


def dropped(values: Tensor, share: float) -> Tensor:
    """Dropout. On a CPU this is faster than PyTorch's own."""
    return values * (torch.rand_like(values) >= share) / (1 - share) if share else values


def _letter_and_kind(character: str) -> tuple[int, int]:
    kind = _UPPER if character.isupper() else _DIGIT if character.isdigit() else _OTHER
    return ord(character.lower()[0]) % _CODES, kind
