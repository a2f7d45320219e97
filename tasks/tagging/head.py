"""From a tagger's network to tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from curriculum.models.tagger.network import Tagger
from curriculum.tasks.readers.schemes import may_follow


@dataclass(frozen=True)
class TagHead:
    sizing_layer: ClassVar[str] = "emit.0"
    cpu_batch_tokens: ClassVar[int] = 1024  # a batch whose states stay in the cache

    hidden: int
    tags: Sequence[str]
    spans: bool  # whether the tags are IOBES, so that only some may follow each other
    dropout: float = 0.0  # on the LSTMs' states

    def network(self, dim: int) -> Tagger:
        tags = [*self.tags, "O"]
        allowed = [[not self.spans or may_follow(first, second) for second in tags] for first in tags]
        return Tagger(dim, self.hidden, torch.tensor(allowed), self.dropout)

    def decode(self, network: Any, vectors: Tensor, mask: Tensor) -> list[Any]:
        return [[self.tags[tag] for tag in tags] for tags in network.decode(vectors, mask)]
