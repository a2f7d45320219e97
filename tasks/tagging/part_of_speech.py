"""Part-of-speech tagging."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.reading import InputFile
from curriculum.files.workspace import Workspace
from curriculum.models.encoder import EncoderShape
from curriculum.runtime.notes import unnoted
from curriculum.runtime.progress import log
from curriculum.stats.scores import Scores
from curriculum.tasks.networks.raw_text import segmented
from curriculum.tasks.networks.task import Hyperparameters
from curriculum.tasks.readers.brackets import holds_trees, read_tagged_trees
from curriculum.tasks.readers.conll import has_xpos, read_tags
from curriculum.tasks.readers.locating import Files, split_files
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.settings import NetworkSettings
from curriculum.tasks.splitting.splits import Splits, read_each, read_splits
from curriculum.tasks.tagging.task import Tagging
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model

_PAPERS = Hyperparameters(epochs=1, hidden=96, batch_tokens=192, lr=0.012, dropout=0.0, whitened=True, weight_decay=0.1)
_FULL = Hyperparameters(
    epochs=10,
    hidden=128,
    batch_tokens=512,
    lr=0.008,
    dropout=0.2,
    whitened=True,
    weight_decay=0.1,
    encoder=EncoderShape(filters=128),
    word_dropout=0.1,
    state_dropout=0.2,
    patience=3,
)


def load(settings: NetworkSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    files = split_files(settings, workspace)
    first = workspace.file(files["train"].files[0], skip_bad_rows=settings.skip_bad_rows)
    with unnoted():
        lacks_xpos = settings.tags == "auto" and not holds_trees(first) and not has_xpos(first, settings)
    if lacks_xpos:
        log.info(f"{first} has no XPOS tags, so its UPOS tags are used.")
        settings = replace(settings, tags="upos")

    def read(file: InputFile) -> list[Sentence]:
        return read_tagged_trees(file) if holds_trees(file) else read_tags(file, settings)

    splits = read_splits(files, partial(read_each, read), settings, tokeniser, workspace)
    return PartOfSpeech(segmented(splits), settings.epochs, settings.fine_tune, settings.chosen_model), files


class PartOfSpeech(Tagging):
    name = "pos"
    metric = "accuracy"
    models: ClassVar = {"mean": _PAPERS, "full": _FULL}

    def __init__(self, splits: Splits, epochs: int | None = None, fine_tune: bool = False, model: str = "mean") -> None:
        super().__init__(splits, epochs, fine_tune, model)
        sequences = [sentence.labels for sentence in splits.train]
        self._learn_tags(sequences, {tag for tags in sequences for tag in tags}, spans=False)

    def units(self, answer: Sequence[str]) -> dict[Any, str]:
        return {(word, word + 1): tag for word, tag in enumerate(answer)}

    def written(self, answer: Sequence[str], split: Split, sentence: Sentence) -> str:
        return sentence.rewritten(answer)

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        pairs = zip(self.answers(fitted, vectors, split, device), self.data[split], strict=True)
        items = [(sum(map(str.__eq__, tags, sentence.labels)), len(tags)) for tags, sentence in pairs]
        return self.scores("accuracy", items, vectors, split)
