"""A fitted tagger or parser at work: from the vectors of words to tags or arcs.

Shapes: B sentences, T tokens (right-padded), D dimensions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from curriculum.models.parser import Parser
from curriculum.models.tagger import Tagger
from curriculum.tasks.lookup import Numbered, looked_up
from curriculum.tasks.schemes import may_follow
from curriculum.tasks.standalone import words_of
from curriculum.tasks.task import Fitted
from curriculum.vectors.model import Model

Arcs = Sequence[tuple[int, str]]  # each word's head and relation
DECODED_TOKENS = 8192
_LEAST_VARIANCE = 0.01
_CACHED_TOKENS = 1024  # a tagger's batch whose states stay in a CPU's cache


@dataclass(frozen=True)
class TagHead:
    hidden: int
    tags: Sequence[str]
    spans: bool  # whether the tags are IOBES, so that only some may follow each other

    def network(self, dim: int) -> Tagger:
        tags = [*self.tags, "O"]
        return Tagger(
            dim, self.hidden, torch.tensor([[not self.spans or may_follow(a, b) for b in tags] for a in tags])
        )

    def decode(self, network: Any, vectors: Tensor, mask: Tensor) -> list[list[str]]:
        return [[self.tags[tag] for tag in tags] for tags in network.decode(vectors, mask)]


@dataclass(frozen=True)
class ArcHead:
    hidden: int
    kinds: Sequence[int]  # this and the relations are by action
    relations: Sequence[str]
    root: str  # the root's usual relation

    def network(self, dim: int) -> Parser:
        return Parser(dim, self.hidden, self.kinds)

    def decode(self, network: Any, vectors: Tensor, mask: Tensor) -> list[Arcs]:
        heads, actions = (result.tolist() for result in network.decode(vectors, mask))
        return [
            [(heads[row][word], self._relation(heads[row][word], actions[row][word])) for word in range(length)]
            for row, length in enumerate(mask.sum(1).tolist())
        ]

    def _relation(self, head: int, action: int) -> str:
        """UD allows the relation `root` for the root, and for nothing else."""
        relation = self.relations[action]
        return relation if self.root != "root" else "root" if head < 0 else "dep" if relation == "root" else relation


class Labeller:
    """`weights` are the network's, the scaling of its inputs, and any tuned rows with their words."""

    def __init__(self, head: TagHead | ArcHead, weights: Fitted, vectors: Model, device: str) -> None:
        self._head, self._weights, self._vectors, self._device = head, weights, vectors, device
        with torch.random.fork_rng([]):
            self._network = head.network(vectors.dim)
        self._network.load_state_dict(
            {name: torch.tensor(weights[f"network.{name}"]) for name in self._network.state_dict()}
        )
        self._network.to(device, torch.float64).eval()
        self._tuned = {word: row for row, word in enumerate(words_of(weights["words"]))} if "words" in weights else {}

    def answers(self, texts: Numbered, batch_tokens: int = DECODED_TOKENS) -> list[Any]:
        """Each sentence's answer. In doubles, so that the rounding that varies with the batch cannot flip a choice."""
        table = standardised(*unit_rows(self._vectors, texts.types), self._weights)
        if tuned := [number for number, word in enumerate(texts.types) if word in self._tuned]:
            table[tuned] = self._weights["table.weight"][[self._tuned[texts.types[number]] for number in tuned]]
        rows, sentences = torch.from_numpy(table).to(self._device, torch.float64), texts.sentences()
        if isinstance(self._head, TagHead) and self._device == "cpu":
            batch_tokens = min(batch_tokens, _CACHED_TOKENS)
        lengths, answers = np.diff(texts.offsets), dict[int, Any]()
        order = np.argsort(lengths, kind="stable")[np.sum(lengths == 0) :]
        with torch.no_grad():
            for batch in _padded_batches(order, lengths, batch_tokens):
                ids = padded([sentences[sentence] for sentence in batch], -1).to(self._device)
                decoded = self._head.decode(self._network, rows[ids.clamp(min=0)], ids >= 0)
                answers.update(zip(batch.tolist(), decoded, strict=True))
        return [answers.get(sentence, []) for sentence in range(len(lengths))]


def unit_rows(vectors: Model, words: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each word's vector at unit length, or else that of `UNK`; and which have either."""
    rows, known = looked_up(vectors, words, unknown=True)
    table = rows.astype(np.float64)
    return table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-12), known


def standardised(table: NDArray[np.float64], known: NDArray[np.bool_], scaling: Fitted) -> NDArray[np.float32]:
    """A word without a vector gets the mean."""
    scaled = (table - scaling["centre"]) / scaling["spread"] * known[:, None]
    return (scaled @ scaling["whitening"] if "whitening" in scaling else scaled).astype(np.float32)


def whitening(rows: NDArray[np.float32], counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The matrix [D, D] that decorrelates standardised rows, so that a small network learns from all their directions
    at once. Frequent words count for more, and directions that hardly vary are not blown up."""
    shares = np.sqrt(counts) / np.sqrt(counts).sum()
    variances, axes = np.linalg.eigh(rows.T * shares @ rows)
    return axes / np.sqrt(variances + _LEAST_VARIANCE) @ axes.T


def padded(rows: Sequence[NDArray[np.int64]], filler: int) -> Tensor:
    lengths = np.fromiter(map(len, rows), np.int64)
    table = np.full((len(rows), lengths.max()), filler)
    table[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(rows)
    return torch.from_numpy(table)


def _padded_batches(order: NDArray[np.int64], lengths: NDArray[np.int64], tokens: int) -> Iterator[NDArray[np.int64]]:
    """Of an order from short to long. Padding counts, or one long sentence would swell its whole batch."""
    while len(order):
        count = max(tokens // lengths[order[-1]], 1)
        yield order[-count:]
        order = order[:-count]
