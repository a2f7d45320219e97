"""Train, dev and test sentences: reading them, making the splits that are missing, and checking the rest."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.opening import plain_suffix
from curriculum.files.reading import InputFile
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import note, note_labels
from curriculum.runtime.progress import log
from curriculum.tasks.readers.labels import label_key
from curriculum.tasks.readers.locating import SPLITS, Files
from curriculum.tasks.readers.segmenting import Segmenting
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.settings import FileSettings, written_suffix
from curriculum.tasks.splitting.splitter import Splitter
from curriculum.tasks.task import already_learned
from curriculum.text.codes import CODES
from curriculum.text.copies import Learned, copy_key

ClassOf = Callable[[str], str]  # the class that a label stands for, or nothing for one such as an entity tagger's O

Item = TypeVar("Item")

_HELD_OUT = 0.1
SMALL = 200  # items; an accuracy on fewer has a 95% interval wider than ±6 points
_SMALL_TABLE = 10 * SMALL
_BULK = 0.1
_MOST_REPEATED = 0.25  # of a small train


def no_class(label: str) -> str:
    """For labels such as parts of speech, of which every long sentence has many."""
    return ""


@dataclass(frozen=True)
class Splits:
    train: Sequence[Sentence]
    dev: Sequence[Sentence]
    test: Sequence[Sentence]
    suffix: str = ".txt"  # of the input files
    made_here: bool = False
    dev_was_cut: bool = False  # from the user's train
    test_was_given: bool = False  # by the user
    tokeniser: Tokeniser = field(default_factory=lambda: Tokeniser("en"))  # what splits raw text like these sentences
    columns: Mapping[str, Any] = field(default_factory=dict)  # those that were read
    class_of: ClassOf = no_class
    segmenting: Segmenting = field(default_factory=Segmenting)
    is_published: bool = False  # whether it is a named data set, which stays as its makers split it
    # If any, dev is these parts of train, each scored by a model of the others. So is test, unless it was given.
    folds: Sequence[Sequence[Sentence]] = ()

    def is_folded(self, split: str) -> bool:
        return bool(self.folds) and self[split] is self.dev

    def training_parts(self) -> list[tuple[Sequence[Sentence], Sequence[Sentence]]]:
        """Pairs of what a model learns and what it is then judged on, which together cover dev."""
        if not self.folds:
            return [(self.train, self.dev)]
        scored = ({id(sentence) for sentence in fold} for fold in self.folds)
        rests = ([sentence for sentence in self.train if id(sentence) not in ids] for ids in scored)
        # Documents stay whole, so two of them may share a sentence.
        has_documents = any(sentence.document for sentence in self.train)
        pairs = zip(rests, self.folds, strict=True)
        return [(without_copies(rest, fold) if has_documents else rest, fold) for rest, fold in pairs]

    def in_folds(self, count: int, *, reserve_text: bool) -> tuple[Self, list[Sentence]]:
        """Train and dev as folds. With `reserve_text`, no fold scores the half of train that comes too."""
        reserved, scored = self.folds_of(self.train, 2) if reserve_text else ([], list(self.train))
        folds = self.folds_of([*scored, *self.dev], count)
        if not all(folds):
            raise too_few_to_fold(count)
        joined = [sentence for fold in folds for sentence in fold]
        return replace(self, train=[*reserved, *joined], dev=joined, test=joined, folds=folds), reserved

    def folds_of(self, sentences: Sequence[Sentence], count: int) -> list[list[Sentence]]:
        return splitter_for(sentences, self.class_of).folds(sentences, count)

    def unknown_to(self, learned: Learned) -> Self:
        """Without the sentences of dev and test whose labels a finished model was given."""
        dev, test = (unlearned(split, [each.text for each in split], learned) for split in (self.dev, self.test))
        if self.folds and len(dev) < len(self.dev):
            raise already_learned("some")
        return replace(self, dev=self.dev if self.folds else dev, test=self.test if self.is_folded("test") else test)

    def __getitem__(self, split: str) -> Sequence[Sentence]:
        return {"train": self.train, "dev": self.dev, "test": self.test}[split]


def read_splits(
    files: Files,
    read: Callable[[list[InputFile]], list[Sentence]],
    settings: FileSettings,
    tokeniser: Tokeniser,
    workspace: Workspace,
    class_of: ClassOf = no_class,
) -> Splits:
    """`read` gives the sentences of one split's files."""
    parts = {}
    for split, listing in sorted(files.items(), key=lambda each: SPLITS.index(each[0])):
        paths = listing.files
        with listing.described(f"task.{split}"):
            parts[split] = read([workspace.file(path, skip_bad_rows=settings.skip_bad_rows) for path in paths])
            if not parts[split]:
                raise CurriculumError(f"{paths[0]} holds no labelled sentences. Check task.{split}.")
            _note_sentences(parts[split])
    parts = _in_one_spelling(parts, class_of)
    is_published = not (settings.train or settings.dev or settings.test)
    if not is_published:
        parts["train"] = _without_repeats(parts)
    missing = [split for split in ("dev", "test") if split not in parts]
    splitter = splitter_for(parts["train"] if missing else [], class_of)
    folds = _folds(parts["train"], splitter, settings) if "dev" in missing else []
    if folds:
        joined = [sentence for fold in folds for sentence in fold]
        parts |= dict.fromkeys(missing, joined)
    elif missing:
        source = settings.train or str(files["train"].files[0].parent)
        parts |= splitter.hold_out(parts["train"], missing, _HELD_OUT, settings.split_seed, source)
        if any(sentence.document for sentence in parts["train"]):
            parts["train"] = without_copies(parts["train"], [each for split in missing for each in parts[split]])
        sizes = ", ".join(f"{len(parts[split]):,} {split}" for split in ("train", *missing))
        log.info(f"{source} was split (task.split_seed={settings.split_seed}) into {sizes} items.")
    splits = Splits(
        train=[replace(each, frame=()) if each.frame else each for each in parts["train"]],  # it is never written back
        dev=parts["dev"],
        test=parts["test"],
        suffix=written_suffix(plain_suffix(files.get("dev", files["train"]).files[0])),
        made_here=bool(missing),
        dev_was_cut="dev" in missing and not folds,
        test_was_given="test" in files and not is_published,
        folds=folds,
        tokeniser=tokeniser,
        columns={
            "text_column": settings.text_column,
            "label_column": settings.label_column,
            **parts["train"][0].layout,
        },
        class_of=class_of,
        is_published=is_published,
    )
    for split in ("dev", "test") if not folds else set(files) - {"train"}:
        warn_if_small(split, len(splits[split]), "sentences")
    warn_of_unseen_labels(splits, str if class_of is no_class else class_of)
    return splits


def splitter_for(sentences: Sequence[Sentence], class_of: ClassOf) -> Splitter:
    classes = [set(filter(None, map(class_of, sentence.labels))) for sentence in sentences]
    return Splitter.of([each.text for each in sentences], classes, [each.document for each in sentences])


def without_copies(sentences: Sequence[Sentence], held_out: Sequence[Sentence]) -> list[Sentence]:
    """A reference number that only one text has does not make it another text."""
    texts = {sentence.text for sentence in (*sentences, *held_out)}
    numbers = Counter(number for text in texts for number in CODES.numbers_in(text))
    shared = {number for number, count in numbers.items() if count > 1}
    keys = {text: copy_key(CODES.without_codes(text, shared)) or text for text in texts}
    taken = {keys[sentence.text] for sentence in held_out}
    return [sentence for sentence in sentences if keys[sentence.text] not in taken]


def unlearned(items: Sequence[Item], texts: Sequence[str], learned: Learned) -> list[Item]:
    """The items whose answers a finished model was not given. None at all is refused."""
    fresh = [item for item, is_learned in zip(items, learned.has(texts), strict=True) if not is_learned]
    if items and not fresh:
        raise already_learned("every one")
    if len(fresh) < len(items):
        log.warning(f"The score leaves out {len(items) - len(fresh):,} text(s) that the model learned from.")
    return fresh


def too_few_to_fold(count: int) -> CurriculumError:
    return CurriculumError(f"task.folds={count}: there are too few sentences or documents. Lower it, or give 0.")


def _in_one_spelling(parts: dict[str, list[Sentence]], class_of: ClassOf) -> dict[str, list[Sentence]]:
    """The spellings of one class become its commonest."""
    counts = Counter(class_of(label) for part in parts.values() for sentence in part for label in sentence.labels)
    usual: dict[str, str] = {}
    spellings = {name: usual.setdefault(label_key(name), name) for name, _ in counts.most_common()}
    if not (renamed := {name: spelling for name, spelling in spellings.items() if name != spelling}):
        return parts
    joined = ", ".join(f"{name} as {spelling}" for name, spelling in renamed.items())
    log.warning(f"Labels that differ only in case or in a final .0 were joined: {joined}.")

    def respelt(sentence: Sentence) -> Sentence:
        names = map(class_of, sentence.labels)
        labels = [
            label.removesuffix(name) + renamed.get(name, name)
            for label, name in zip(sentence.labels, names, strict=True)
        ]
        spans = sentence.spans and [span._replace(kind=renamed.get(span.kind, span.kind)) for span in sentence.spans]
        return replace(sentence, labels=labels, spans=spans)

    return {split: list(map(respelt, part)) for split, part in parts.items()}


def _folds(train: Sequence[Sentence], splitter: Splitter, settings: FileSettings) -> list[list[Sentence]]:
    """A tenth of a small table would give a score that is mostly noise, and be a loss to the model."""
    count = settings.kind.small_table_folds if settings.get("folds") is None else 0
    groups = Counter(name for classes in splitter.classes for name in classes)
    if not count or len(splitter.classes) >= _SMALL_TABLE or sum(size > 1 for size in groups.values()) < 2:
        return []
    return list(filter(None, splitter.folds(train, count, settings.split_seed)))


def _without_repeats(parts: Mapping[str, list[Sentence]]) -> list[Sentence]:
    """Train, without the texts that the user's dev or test has too."""
    given = [split for split in parts if split != "train"]
    train = without_copies(parts["train"], [sentence for split in given for sentence in parts[split]])
    repeats = len(parts["train"]) - len(train)
    if repeats > _MOST_REPEATED * len(parts["train"]) and len(train) < SMALL:
        raise CurriculumError(
            f"{repeats:,} texts of {' and '.join(given)} occur in train too, in some spelling, and leaving them out "
            f"of train would leave only {len(train):,}. Give other texts as task.{given[-1]}, or only task.train to "
            "have it split."
        )
    if repeats:
        log.warning(f"Left {repeats:,} item(s) out of train, since {' or '.join(given)} has the same text.")
    return train


def read_each(read: Callable[[InputFile], list[Sentence]], files: Sequence[InputFile]) -> list[Sentence]:
    """The sentences of all the files. Where there are several files, each is a document."""
    if len(files) == 1:
        return read(files[0])
    return [replace(sentence, document=sentence.document or str(file)) for file in files for sentence in read(file)]


def _note_sentences(sentences: Sequence[Sentence]) -> None:
    words = sentences[0].words
    labels = sentences[0].labels
    is_tagged = len(labels) > 1 and sentences[0].spans is None
    first = " ".join(map("{}/{}".format, words, labels)) if is_tagged else f"{', '.join(labels)}: {' '.join(words)}"
    note(counts={"items": len(sentences), "tokens": sum(len(sentence.words) for sentence in sentences)})
    note(first=first[:200])
    note_labels(label for sentence in sentences for label in sentence.labels)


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
            f"{split} is very small ({count} {unit}), so its score may be off by several points. Give more {unit}."
        )
