"""Named entities."""

import itertools
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.reading import InputFile
from curriculum.files.workspace import Workspace
from curriculum.models.encoder import EncoderShape
from curriculum.stats.scores import Scores
from curriculum.tasks.networks.raw_text import segmented
from curriculum.tasks.networks.task import Hyperparameters
from curriculum.tasks.readers.conll import read_entities
from curriculum.tasks.readers.locating import Files, split_files
from curriculum.tasks.readers.schemes import detect_scheme, to_spans, to_tags, written_tags
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.readers.spans import holds_spans, read_spans
from curriculum.tasks.settings import NetworkSettings
from curriculum.tasks.splitting.splits import Splits, read_each, read_splits
from curriculum.tasks.tagging.task import Tagging
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

_PAPERS = Hyperparameters(epochs=3, hidden=96, batch_tokens=512, lr=0.01, dropout=0.1, weight_decay=0.1, averaged=0.2)
_FULL = Hyperparameters(
    epochs=16,
    hidden=128,
    batch_tokens=512,
    lr=0.008,
    dropout=0.3,
    weight_decay=0.1,
    encoder=EncoderShape(filters=96),
    word_dropout=0.05,
    state_dropout=0.3,
    patience=3,
)


def load(settings: NetworkSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    files = split_files(settings, workspace)

    def read(file: InputFile) -> list[Sentence]:
        return read_spans(file, settings) if holds_spans(file, settings) else read_entities(file, settings)

    splits = read_splits(files, partial(read_each, read), settings, tokeniser, workspace, class_of=_type_of)
    return Entities(segmented(splits), settings.epochs, settings.fine_tune, settings.chosen_model), files


class Entities(Tagging):
    """Learns IOBES, as Lample et al. do, and writes predictions in the scheme of the file."""

    name = "ner"
    metric = "F1"
    models: ClassVar = {"mean": _PAPERS, "full": _FULL}

    def __init__(self, splits: Splits, epochs: int | None = None, fine_tune: bool = False, model: str = "mean") -> None:
        super().__init__(splits, epochs, fine_tune, model)
        sequences = [to_tags(to_spans(sentence.labels), len(sentence.labels), "IOBES") for sentence in splits.train]
        types = {tag[2:] for tags in sequences for tag in tags if tag != "O"}
        self._learn_tags(sequences, {"O"} | {f"{prefix}-{kind}" for kind in types for prefix in "BIES"}, spans=True)
        self._schemes = {split: detect_scheme([sentence.labels for sentence in splits[split]]) for split in self.splits}

    def units(self, answer: Sequence[str]) -> dict[Any, str]:
        return {(span.start, span.stop): span.kind for span in to_spans(answer)}

    def written(self, answer: Sequence[str], split: Split, sentence: Sentence) -> str:
        return sentence.rewritten(written_tags(answer, self._schemes[split]))

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        items = []
        for tags, sentence in zip(self.answers(fitted, vectors, split, device), self.data[split], strict=True):
            predicted, gold = set(to_spans(tags)), set(to_spans(sentence.labels))
            items.append((len(predicted & gold), len(predicted), len(gold) + len(sentence.unfindable)))
        return self.scores("f1", items, vectors, split, entity_coverage=self._entity_coverage(vectors, split)[0])

    def check_words(self, vectors: Vectors) -> list[str]:
        super().check_words(vectors)
        share, missing = self._entity_coverage(vectors, "dev")
        commonest = ", ".join(f"{word} ({count})" for word, count in missing.most_common(10)) or "none"
        return [f"Coverage of entity tokens on dev: {share:.1f}%. Commonest missing: {commonest}."]

    def _entity_coverage(self, vectors: Model, split: Split) -> tuple[float, Counter[str]]:
        words = [word for s in self.data[split] for word, tag in zip(s.words, s.labels, strict=True) if tag != "O"]
        missing = Counter(itertools.compress(words, ~vectors.covers(words)))
        return 100 * (1 - missing.total() / max(len(words), 1)), missing


def _type_of(tag: str) -> str:
    return tag[2:]
