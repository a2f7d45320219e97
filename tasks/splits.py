"""Train, dev and test sentences: reading them, making the splits that are missing, and checking the rest."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.opening import plain_suffix
from curriculum.files.reading import InputFile
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described, note, note_labels
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.tasks.locating import Files
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.settings import Column, FileSettings, written_suffix

SMALL = 200  # items; an accuracy on fewer has a 95% interval wider than ±6 points
_BULK = 0.1
_HELD_OUT = 0.1
_ENOUGH_DOCUMENTS = 10
_COMMON_LENGTH = 5  # shorter sentences, such as "Thanks .", repeat by chance


@dataclass(frozen=True)
class Splits:
    train: Sequence[Sentence]
    dev: Sequence[Sentence]
    test: Sequence[Sentence]
    suffix: str = ".txt"  # of the input files
    made_here: bool = False
    dev_was_cut: bool = False  # from the user's train
    tokeniser: Tokeniser = field(default_factory=lambda: Tokeniser("en"))  # what splits raw text like these sentences
    columns: Mapping[str, Column] = field(default_factory=dict)  # those that the settings chose

    def __getitem__(self, split: str) -> Sequence[Sentence]:
        return {"train": self.train, "dev": self.dev, "test": self.test}[split]


def read_splits(
    files: Files,
    read: Callable[[list[InputFile]], list[Sentence]],
    settings: FileSettings,
    tokeniser: Tokeniser,
    workspace: Workspace,
    kind_of_label: Callable[[str], str] = str,
) -> Splits:
    """`read` gives the sentences of one split's files. `kind_of_label` is as for `warn_of_unseen_labels`."""
    parts = {}
    for split, paths in files.items():
        with described(f"task.{split}", [path.name for path in paths]):
            parts[split] = read([workspace.file(path, skip_bad_rows=settings.skip_bad_rows) for path in paths])
            if not parts[split]:
                raise CurriculumError(f"{paths[0]} holds no labelled sentences. Check task.{split}.")
            _note_sentences(parts[split])
    missing = [split for split in ("dev", "test") if split not in parts]
    if missing:
        parts |= hold_out(parts["train"], missing, settings.split_seed, settings.train or str(files["train"][0].parent))
    splits = Splits(
        train=[replace(sentence, frame=()) for sentence in parts["train"]],  # it is never written back
        dev=parts["dev"],
        test=parts["test"],
        suffix=written_suffix(plain_suffix(files.get("dev", files["train"])[0])),
        made_here=bool(missing),
        dev_was_cut="dev" in missing,
        tokeniser=tokeniser,
        columns={"text_column": settings.text_column, "label_column": settings.label_column},
    )
    warn_of_weak_splits(splits)
    warn_of_unseen_labels(splits, kind_of_label)
    return splits


def read_each(read: Callable[[InputFile], list[Sentence]], files: Sequence[InputFile]) -> list[Sentence]:
    """The sentences of all the files. Where there are several files, each is a document."""
    if len(files) == 1:
        return read(files[0])
    return [replace(sentence, document=sentence.document or str(file)) for file in files for sentence in read(file)]


def _note_sentences(sentences: Sequence[Sentence]) -> None:
    words = sentences[0].words
    labels = sentences[0].labels
    first = " ".join(map("{}/{}".format, words, labels)) if len(labels) > 1 else f"{labels[0]}: {' '.join(words)}"
    note(counts={"items": len(sentences), "tokens": sum(len(sentence.words) for sentence in sentences)})
    note(first=first[:200])
    note_labels(label for sentence in sentences for label in sentence.labels)


def groups_of(documents: Sequence[str | None]) -> NDArray[np.int64]:
    """Each item's document, numbered from 0. Where too few are marked, each item stands alone."""
    numbers: dict[str | None, int] = {}
    groups = np.array([numbers.setdefault(document, len(numbers)) for document in documents], dtype=np.int64)
    return groups if len(numbers) >= _ENOUGH_DOCUMENTS else np.arange(len(documents))


def hold_out(sentences: Sequence[Sentence], names: Sequence[str], seed: int, source: str) -> dict[str, list[Sentence]]:
    """A seeded tenth for each of `names`, and the rest as train. Documents stay whole."""
    groups = groups_of([sentence.document for sentence in sentences])
    count = int(groups.max()) + 1
    size = max(1, round(_HELD_OUT * count))
    if count <= size * len(names):
        raise CurriculumError(f"{source} has only {len(sentences)} sentence(s), too few to split. Give more.")
    part = generator(seed, "split").permutation(count)[groups] // size
    parts: dict[str, list[Sentence]] = {name: [] for name in ("train", *names)}
    for sentence, number in zip(sentences, part, strict=True):
        parts[names[number] if number < len(names) else "train"].append(sentence)
    unit = "document" if count < len(sentences) else "sentence"
    sizes = ", ".join(f"{len(chosen):,} {name}" for name, chosen in parts.items())
    log.info(f"{source} was split by {unit} (task.split_seed={seed}) into {sizes} sentences.")
    return parts


def warn_of_weak_splits(splits: Splits) -> None:
    seen = {tuple(sentence.words) for sentence in splits.train}
    for name in ("dev", "test"):
        sentences = splits[name]
        repeated = [sentence for sentence in sentences if tuple(sentence.words) in seen]
        telling = sum(len(sentence.words) >= _COMMON_LENGTH for sentence in repeated)
        if telling > 0.02 * len(sentences) or len(repeated) > 0.2 * len(sentences):
            log.warning(
                f"{name} overlaps train: {len(repeated):,} of its {len(sentences):,} sentences are there too, which "
                f"inflates its score. Remove them from task.train or task.{name}."
            )
        warn_if_small(name, len(sentences), "sentences")


def warn_of_unseen_labels(splits: Splits, kind: Callable[[str], str]) -> None:
    """`kind` gives what must be shared, or nothing for a label that says nothing, such as an entity tagger's O."""
    seen = {kind(label) for sentence in splits.train for label in sentence.labels}
    for name in ("dev", "test"):
        labels = Counter(filter(None, (kind(label) for sentence in splits[name] for label in sentence.labels)))
        unseen = Counter({label: count for label, count in labels.items() if label not in seen})
        if unseen.total() > _BULK * labels.total():
            log.warning(
                f"{unseen.total() / labels.total():.0%} of the labels of {name} are not in train, such as "
                f"{[label for label, _ in unseen.most_common(3)]}, and count as errors; "
                f"train has {sorted(filter(None, seen))[:5]}. "
                f"If they are withheld or coded otherwise, give another task.{name}."
            )


def warn_if_small(split: str, count: int, unit: str) -> None:
    if count < SMALL:
        log.warning(
            f"{split} is very small ({count} {unit}), so its score is mostly noise. Give a larger task.{split}."
        )
