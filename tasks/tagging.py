"""Part-of-speech tagging and named entities, on one BiLSTM-CRF."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from curriculum.tasks.baselines import Majority
from curriculum.tasks.labellers import TagHead, padded
from curriculum.tasks.neural import NeuralTask, Tuning
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.schemes import detect_scheme, to_spans, to_tags, written_tags
from curriculum.tasks.scores import Scores
from curriculum.tasks.sentence_task import label_set
from curriculum.tasks.splits import Splits
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model


class PartOfSpeech(NeuralTask):
    name = "pos"
    metric = "accuracy"
    spans = False
    tuning = Tuning(hidden=96, batch_tokens=192, lr=0.012, dropout=0.0, whitened=True, weight_decay=0.1)

    def __init__(self, splits: Splits, epochs: int, fine_tune: bool = False) -> None:
        super().__init__(splits, epochs, fine_tune)
        sequences = [self.learned(sentence.labels) for sentence in splits.train]
        self.tags = label_set(self.inventory({tag for tags in sequences for tag in tags}))
        self.head = TagHead(self.tuning.hidden, self.tags, self.spans)
        number = {tag: index for index, tag in enumerate(self.tags)}
        self._targets = [np.array([number[tag] for tag in tags]) for tags in sequences]

    def learned(self, tags: Sequence[str]) -> Sequence[str]:
        """A file's tags as the model learns them."""
        return tags

    def inventory(self, seen: set[str]) -> set[str]:
        return seen

    def loss(self, network: Any, vectors: Tensor, mask: Tensor, sentences: NDArray[np.int64]) -> Tensor:
        return network(vectors, padded([self._targets[sentence] for sentence in sentences], 0).to(mask.device), mask)

    def units(self, answer: Sequence[str]) -> dict[Any, str]:
        return {span[:2]: span.kind for span in to_spans(answer)} if self.spans else dict(enumerate(answer))

    def baselines(self) -> dict[str, Task]:
        return {"majority": Majority(self.data, spans=self.spans)}

    def written(self, answer: Sequence[str], split: Split, sentence: Sentence) -> str:
        return sentence.rewritten(answer)

    def gold(self, split: Split, sentence: int) -> Sequence[str]:
        return self.data[split][sentence].labels

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        pairs = zip(self.answers(fitted, vectors, split, device), self.data[split], strict=True)
        items = [(sum(map(str.__eq__, tags, sentence.labels)), len(tags)) for tags, sentence in pairs]
        return self.scores("accuracy", items, vectors, split)


class Entities(PartOfSpeech):
    """Learns IOBES, as Lample et al. do, and writes predictions in the scheme of the file."""

    name = "ner"
    metric = "F1"
    spans = True
    tuning = Tuning(hidden=96, batch_tokens=512, lr=0.01, dropout=0.1, weight_decay=0.1, averaged=0.2)

    def __init__(self, splits: Splits, epochs: int, fine_tune: bool = False) -> None:
        super().__init__(splits, epochs, fine_tune)
        self._schemes = {split: detect_scheme([s.labels for s in splits[split]]) for split in self.splits}

    def learned(self, tags: Sequence[str]) -> Sequence[str]:
        return to_tags(to_spans(tags), len(tags), "IOBES")

    def inventory(self, seen: set[str]) -> set[str]:
        return {"O"} | {f"{prefix}-{tag[2:]}" for tag in seen - {"O"} for prefix in "BIES"}

    def written(self, answer: Sequence[str], split: Split, sentence: Sentence) -> str:
        return sentence.rewritten(written_tags(answer, self._schemes[split]))

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        items = []
        for tags, sentence in zip(self.answers(fitted, vectors, split, device), self.data[split], strict=True):
            predicted, gold = set(to_spans(tags)), set(to_spans(sentence.labels))
            items.append((len(predicted & gold), len(predicted), len(gold)))
        return self.scores("f1", items, vectors, split, entity_coverage=self._entity_coverage(vectors, split)[0])

    def check(self, vectors: Model) -> list[str]:
        share, missing = self._entity_coverage(vectors, "dev")
        commonest = ", ".join(f"{word} ({count})" for word, count in missing.most_common(10)) or "none"
        return [f"Coverage of entity tokens on dev: {share:.1f}%. Commonest missing: {commonest}."]

    def _entity_coverage(self, vectors: Model, split: Split) -> tuple[float, Counter[str]]:
        words = [word for s in self.data[split] for word, tag in zip(s.words, s.labels, strict=True) if tag != "O"]
        missing = Counter(itertools.compress(words, ~self.known(vectors, words)))
        return 100 * (1 - missing.total() / max(len(words), 1)), missing
