"""A fitted tagger or parser at work: from the vectors of words to tags or arcs.

Shapes: B sentences, T tokens (right-padded), D dimensions.
"""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from curriculum.files.arrays import json_value
from curriculum.models.encoder import EncoderShape, WordEncoder
from curriculum.models.unit_rows import UnitRows
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.task import Fitted
from curriculum.vectors.lookup import Numbered
from curriculum.vectors.model import Model

DECODED_TOKENS = 8192


class Head(Protocol):
    """A frozen dataclass of what a network needs beside its weights: its width and its labels."""

    sizing_layer: ClassVar[str]  # the layer whose bias has the width `hidden`
    cpu_batch_tokens: ClassVar[int]

    def network(self, dim: int) -> nn.Module: ...

    def decode(self, network: Any, vectors: Tensor, mask: Tensor) -> list[Any]:
        """Each sentence's answer, from its `vectors` [B, T, D] and `mask` [B, T]."""


def saved_labeller(head: Head, saved: SavedModel, device: str) -> "Labeller":
    return Labeller(head, EncoderShape(**saved.facts.get("encoder", {})), saved.weights, saved.vectors, device)


class Labeller:
    """`weights` are the encoder's and the network's, the vectors' scaling, and any tuned rows with their words."""

    def __init__(self, head: Head, shape: EncoderShape, weights: Fitted, vectors: Model, device: str) -> None:
        self._head = head
        self._weights = weights
        self._vectors = vectors
        self._device = device
        with torch.random.fork_rng([]):
            self._encoder = WordEncoder(vectors.dim, shape)
            self._network = head.network(shape.width(vectors.dim))
        for part, module in (("encoder", self._encoder), ("network", self._network)):
            module.load_state_dict({name: torch.tensor(weights[f"{part}.{name}"]) for name in module.state_dict()})
            module.to(device, torch.float64).eval()
        self._tuned = {word: row for row, word in enumerate(json_value(weights["words"]))} if "words" in weights else {}

    def answers(self, texts: Numbered, batch_tokens: int = DECODED_TOKENS) -> list[Any]:
        """Each sentence's answer. In doubles, so that the rounding that varies with the batch cannot flip a choice."""
        table = UnitRows.of(self._vectors, texts.types).standardised(self._weights)
        if tuned := [number for number, word in enumerate(texts.types) if word in self._tuned]:
            table[tuned] = self._weights["table.weight"][[self._tuned[texts.types[number]] for number in tuned]]
        rows = torch.from_numpy(table).to(self._device, torch.float64)
        if self._device == "cpu":
            batch_tokens = min(batch_tokens, self._head.cpu_batch_tokens)
        sentences = texts.sentences()
        lengths = np.diff(texts.offsets)
        answers: dict[int, Any] = {}
        order = np.argsort(lengths, kind="stable")[np.sum(lengths == 0) :]
        with torch.no_grad():
            features = self._encoder.word_features(rows, self._encoder.spell(texts.types).to(self._device))
            for batch in _padded_batches(order, lengths, batch_tokens):
                ids = padded([sentences[sentence] for sentence in batch], -1).to(self._device)
                decoded = self._head.decode(self._network, self._encoder(features, ids), ids >= 0)
                answers.update(zip(batch.tolist(), decoded, strict=True))
        return [answers.get(sentence, []) for sentence in range(len(lengths))]


def padded(rows: Sequence[NDArray[np.int64]], filler: int) -> Tensor:
    lengths = np.fromiter(map(len, rows), np.int64)
    table = np.full((len(rows), lengths.max()), filler)
    table[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(rows)
    return torch.from_numpy(table)


def _padded_batches(order: NDArray[np.int64], lengths: NDArray[np.int64], tokens: int) -> Iterator[NDArray[np.int64]]:
    """Batches of an order from short to long. Padding counts, or one long sentence would swell its whole batch."""
    while len(order):
        count = max(tokens // lengths[order[-1]], 1)
        yield order[-count:]
        order = order[:-count]
