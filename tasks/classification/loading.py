"""Reads a classifier's labelled and unlabelled texts."""

import itertools

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.listing import Listing, data_files
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import note
from curriculum.tasks.classification.task import Classification
from curriculum.tasks.readers.labelled import splits_reader
from curriculum.tasks.readers.locating import Files, split_files
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.readers.unlabelled import stream_items
from curriculum.tasks.saving.answering import whole_text
from curriculum.tasks.settings import ClassifierSettings
from curriculum.tasks.splitting.splits import Splits, read_splits
from curriculum.tasks.task import Task
from curriculum.text.copies import copy_key
from curriculum.text.near_copies import has_near_copy


def load(settings: ClassifierSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:

    files = split_files(settings, workspace)
    splits = read_splits(files, splits_reader(settings, tokeniser), settings, tokeniser, workspace, class_of=str)
    unlabelled: list[Sentence] = []
    if settings.unlabelled:
        files["unlabelled"] = data_files(settings.unlabelled, workspace.encoding)
        unlabelled = _unlabelled(files["unlabelled"], settings, splits, workspace)
    return Classification(splits, settings.chosen_model, settings.name, unlabelled, settings.min_accuracy), files


def _unlabelled(listing: Listing, settings: ClassifierSettings, splits: Splits, workspace: Workspace) -> list[Sentence]:
    """Each text once. None has a label in any split, or is a near copy of a text that is held out for good."""
    with listing.described("task.unlabelled"):
        classes = {sentence.labels[0] for sentence in splits.train}
        items = stream_items(listing, workspace.encoding, None, splits.columns["text_column"], classes)
        texts = [text for item in items if (text := whole_text(item.text)).strip()]
        new = {copy_key(text): text for text in texts}
        for sentence in (*splits.train, *splits.dev, *splits.test):
            new.pop(copy_key(sentence.text), None)
        held_out = [each.text for split in ("dev", "test") if not splits.is_folded(split) for each in splits[split]]
        new = dict(itertools.compress(new.items(), ~has_near_copy(list(new.values()), held_out)))
        if not new:
            raise CurriculumError(f"task.unlabelled={settings.unlabelled} has no text that the labelled data lacks.")
        repeats = len(texts) - len(new)
        note(
            counts={"items": len(new)},
            skipped=[f"{repeats:,} repeated, labelled or nearly held-out texts"] if repeats else [],
        )
    tokens = splits.tokeniser.split(new.values())
    return [Sentence(words, [""], raw=text) for text, words in zip(new.values(), tokens, strict=True)]
