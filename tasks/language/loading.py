"""Reads a sample of the text that a model is meant for, in any form of a corpus, and splits it."""

import itertools
from collections.abc import Sequence

import numpy as np

from curriculum.corpus.settings import CorpusSettings
from curriculum.corpus.sources import paragraph_texts
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.listing import Listing, data_files
from curriculum.files.workspace import Workspace
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import note
from curriculum.runtime.seeds import generator
from curriculum.tasks.language.task import LanguageModelling
from curriculum.tasks.readers.locating import SPLITS, Files, split_files
from curriculum.tasks.readers.tokens import read_columns
from curriculum.tasks.registry import OWN_TASK
from curriculum.tasks.settings import FileSettings, TextSettings
from curriculum.tasks.splitting.splitter import Splitter
from curriculum.tasks.task import Task
from curriculum.text.near_copies import has_near_copy
from curriculum.text.words import WORDS
from curriculum.vectors.lookup import as_text

_HELD_OUT = 0.2  # of the sample, for each of dev and test
_MOST_HELD_OUT = 30_000  # tokens of each. That is also the size of each split of a named set
_MOST_TARGET = 500_000  # tokens that the relevance features take, and a recipe carries


def load(settings: TextSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    """A user's own score needs no texts."""
    if settings.train or settings.dataset or not (settings.name == OWN_TASK or settings.dev or settings.test):
        files = split_files(settings, workspace)
    elif settings.name == OWN_TASK:
        files = {split: data_files(name, workspace.encoding) for split in SPLITS if (name := settings.get(split))}
    else:
        raise CurriculumError("task=language_model needs a sample of the target text too. Give it as task.train.")
    texts: dict[str, list[str]] = {split: [] for split in SPLITS}
    for split, listing in files.items():
        with listing.described(f"task.{split}"):
            is_named = not (settings.train or settings.get(split))
            texts[split] = (
                _of_a_named_set(listing, workspace) if is_named else _read(listing, split, settings, workspace)
            )
            if is_named:
                texts[split] = _sample(texts[split], _MOST_HELD_OUT, settings.split_seed)
            note(counts={"items": len(texts[split]), "tokens": sum(_sizes(texts[split]))}, first=texts[split][0][:200])
    if texts["train"] and (missing := [split for split in ("dev", "test") if split not in files]):
        share = min(_HELD_OUT, _MOST_HELD_OUT / sum(_sizes(texts["train"])))
        splitter = Splitter.of(texts["train"])
        texts |= splitter.hold_out(texts["train"], missing, share, settings.split_seed, str(settings.train))
    if texts["train"] and files.keys() & {"dev", "test"}:
        texts["train"] = _apart_from(texts["train"], [*texts["dev"], *texts["test"]])
    target = tokeniser.split(_sample(texts["train"], _MOST_TARGET, settings.split_seed))
    return LanguageModelling(texts, target), files


def _read(listing: Listing, split: str, settings: TextSettings, workspace: Workspace) -> list[str]:
    if not isinstance(settings.text_column, str | None):
        raise settings.refusal("text_column", f"task={settings.name} needs the name of one field")
    field = settings.text_column or CorpusSettings.text_field
    reading = CorpusSettings(text_field=field, unit="record", skip_bad_rows=settings.skip_bad_rows, paragraph_words=200)
    texts = []
    characters = 0
    try:
        for text in paragraph_texts(listing.files, reading, workspace.encoding):
            texts.append(text)
            if (characters := characters + len(text)) > limits.TARGET_CHARS:
                raise CurriculumError(
                    f"task.{split} is longer than the limit of {limits.TARGET_CHARS:,} characters. Give a sample of "
                    "it, and the rest as corpus.add."
                )
    except CurriculumError as error:  # the corpus's reader names the corpus's keys
        message = str(error).replace("corpus.text_field", "task.text_column").replace("corpus.skip", "task.skip")
        raise CurriculumError(message) from None
    if not texts:
        raise CurriculumError(f"{listing.files[0]} holds no text. Check task.{split}.")
    return texts


def _of_a_named_set(listing: Listing, workspace: Workspace) -> list[str]:
    columns = read_columns(workspace.file(listing.files[0]), FileSettings())
    word = int(columns.is_conllu)
    return [as_text([token.cells[word] for token in tokens]) for tokens in columns.sentences]


def _apart_from(train: list[str], held_out: list[str]) -> list[str]:
    kept = list(itertools.compress(train, ~has_near_copy(train, held_out)))
    if not kept:
        raise CurriculumError("Every text of task.train is in dev or test too. Give only task.train, to have it split.")
    return kept


def _sample(texts: list[str], tokens: int, seed: int) -> list[str]:
    """Random texts of about so many tokens, in their own order."""
    drawn = generator(seed, "sample").permutation(len(texts))
    enough = np.cumsum(np.array(_sizes(texts))[drawn]).searchsorted(tokens) + 1
    return [texts[place] for place in np.sort(drawn[:enough]).tolist()]


def _sizes(texts: Sequence[str]) -> list[int]:
    return [len(WORDS.tokens(text)) for text in texts]
