"""From a parser's network to arcs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor

from curriculum.models.parser.network import Parser
from curriculum.tasks.networks.labeller import DECODED_TOKENS

Arcs = Sequence[tuple[int, str]]  # each word's head and relation


@dataclass(frozen=True)
class ArcHead:
    sizing_layer: ClassVar[str] = "token.0"
    cpu_batch_tokens: ClassVar[int] = DECODED_TOKENS

    hidden: int
    kinds: Sequence[int]  # this and the relations are by action
    relations: Sequence[str]
    root: str  # the root's usual relation

    def network(self, dim: int) -> Parser:
        return Parser(dim, self.hidden, self.kinds)

    def decode(self, network: Any, vectors: Tensor, mask: Tensor) -> list[Any]:
        heads, actions = (result.tolist() for result in network.decode(vectors, mask))
        return [
            [(heads[row][word], self._relation(heads[row][word], actions[row][word])) for word in range(length)]
            for row, length in enumerate(mask.sum(1).tolist())
        ]

    def _relation(self, head: int, action: int) -> str:
        """UD allows the relation `root` for the root, and for nothing else."""
        relation = self.relations[action]
        if self.root != "root":
            return relation
        if head < 0:
            return "root"
        return "dep" if relation == "root" else relation
