"""Reads a classifier's labelled and unlabelled texts."""

from collections.abc import Sequence
from pathlib import Path

from curriculum.corpus.normalisation import copy_key
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.opening import expand
from curriculum.files.reading import InputFile
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described, note
from curriculum.tasks.classification.task import Classification
from curriculum.tasks.readers.labelled import read_labelled_files
from curriculum.tasks.readers.locating import Files, split_files
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.readers.unlabelled import stream_items
from curriculum.tasks.saving.answering import whole_text
from curriculum.tasks.settings import ClassifierSettings
from curriculum.tasks.splitting.splits import Splits, read_splits
from curriculum.tasks.task import Task


def load(settings: ClassifierSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    def read(files: list[InputFile]) -> list[Sentence]:
        return read_labelled_files(files, settings, tokeniser)

    files = split_files(settings, workspace)
    splits = read_splits(files, read, settings, tokeniser, workspace, class_of=str)
    unlabelled: list[Sentence] = []
    if settings.unlabelled:
        files["unlabelled"] = expand(settings.unlabelled)
        unlabelled = _unlabelled(files["unlabelled"], settings, splits, workspace)
    return Classification(splits, settings.chosen_model, settings.name, unlabelled, settings.min_accuracy), files


def _unlabelled(
    paths: Sequence[Path], settings: ClassifierSettings, splits: Splits, workspace: Workspace
) -> list[Sentence]:
    """Each text once, and none that has a label in any split."""
    with described("task.unlabelled", [path.name for path in paths]):
        items = stream_items(
            settings.unlabelled or "", [workspace.file(path) for path in paths], None, settings.text_column
        )
        texts = [text for item in items if (text := whole_text(item.text)).strip()]
        new = {copy_key(text): text for text in texts}
        for sentence in (*splits.train, *splits.dev, *splits.test):
            new.pop(copy_key(sentence.text), None)
        if not new:
            raise CurriculumError(f"task.unlabelled={settings.unlabelled} has no text that the labelled data lacks.")
        repeats = len(texts) - len(new)
        note(counts={"items": len(new)}, skipped=[f"{repeats:,} repeated or labelled texts"] if repeats else [])
    tokens = splits.tokeniser.split(new.values())
    return [Sentence(words, [""], raw=text) for text, words in zip(new.values(), tokens, strict=True)]
