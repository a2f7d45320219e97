"""What part-of-speech tagging and named entities share: one BiLSTM-CRF."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from curriculum.tasks.networks.labeller import padded
from curriculum.tasks.networks.task import NeuralTask
from curriculum.tasks.scoring.baselines import majority
from curriculum.tasks.scoring.sentence_task import label_set
from curriculum.tasks.tagging.head import TagHead
from curriculum.tasks.task import BaselineScorer, Split


class Tagging(NeuralTask):
    def _learn_tags(self, sequences: Sequence[Sequence[str]], tags: set[str], *, spans: bool) -> None:
        """Sets what the network learns: each training sentence's tags, out of these."""
        self.tags = label_set(tags)
        self.head = TagHead(self.hyperparameters.hidden, self.tags, spans, self.hyperparameters.state_dropout)
        number = {tag: index for index, tag in enumerate(self.tags)}
        self._targets = [np.array([number[tag] for tag in sequence]) for sequence in sequences]

    def loss(self, network: Any, vectors: Tensor, mask: Tensor, sentences: NDArray[np.int64]) -> Tensor:
        return network(vectors, padded([self._targets[sentence] for sentence in sentences], 0).to(mask.device), mask)

    def gold(self, split: Split, sentence: int) -> Sequence[str]:
        return self.data[split][sentence].labels

    def baselines(self) -> dict[str, BaselineScorer]:
        return {"majority": partial(majority, self.data, spans=self.head.spans)}
