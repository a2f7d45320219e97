"""Train, dev and test sentences: reading them, making the splits that are missing, and checking the rest."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from curriculum.corpus.normalisation import copy_key
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.opening import plain_suffix
from curriculum.files.reading import InputFile
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described, note, note_labels
from curriculum.runtime.progress import log
from curriculum.tasks.readers.locating import Files
from curriculum.tasks.readers.segmenting import Segmenting
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.settings import Column, FileSettings, written_suffix
from curriculum.tasks.splitting.parts import ClassOf, dealt, hold_out, no_class, without_copies

SMALL = 200  # items; an accuracy on fewer has a 95% interval wider than ±6 points
_SMALL_TABLE = 10 * SMALL
_BULK = 0.1
_MOST_REPEATED = 0.25  # of a small train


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
        return [([each for other in self.folds if other is not fold for each in other], fold) for fold in self.folds]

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
    for split, paths in files.items():
        with described(f"task.{split}", [path.name for path in paths]):
            parts[split] = read([workspace.file(path, skip_bad_rows=settings.skip_bad_rows) for path in paths])
            if not parts[split]:
                raise CurriculumError(f"{paths[0]} holds no labelled sentences. Check task.{split}.")
            _note_sentences(parts[split])
    parts = _in_one_case(parts, class_of)
    is_published = not (settings.train or settings.dev or settings.test)
    if not is_published:
        parts["train"] = _without_repeats(parts)
    missing = [split for split in ("dev", "test") if split not in parts]
    folds = _folds(parts["train"], settings, class_of) if "dev" in missing else []
    if folds:
        joined = [sentence for fold in folds for sentence in fold]
        parts |= dict.fromkeys(missing, joined)
    elif missing:
        source = settings.train or str(files["train"][0].parent)
        parts |= hold_out(parts["train"], missing, settings.split_seed, class_of, source)
        parts["train"] = without_copies(parts["train"], [each for split in missing for each in parts[split]])
        sizes = ", ".join(f"{len(parts[split]):,} {split}" for split in ("train", *missing))
        log.info(f"{source} was split (task.split_seed={settings.split_seed}) into {sizes} items.")
    splits = Splits(
        train=[replace(sentence, frame=()) for sentence in parts["train"]],  # it is never written back
        dev=parts["dev"],
        test=parts["test"],
        suffix=written_suffix(plain_suffix(files.get("dev", files["train"])[0])),
        made_here=bool(missing),
        dev_was_cut="dev" in missing and not folds,
        folds=folds,
        tokeniser=tokeniser,
        columns={"text_column": settings.text_column, "label_column": settings.label_column},
        class_of=class_of,
        is_published=is_published,
    )
    for split in ("dev", "test") if not folds else set(files) - {"train"}:
        warn_if_small(split, len(splits[split]), "sentences")
    warn_of_unseen_labels(splits, str if class_of is no_class else class_of)
    return splits


def _in_one_case(parts: dict[str, list[Sentence]], class_of: ClassOf) -> dict[str, list[Sentence]]:
    """Classes that differ only in case take their commonest spelling. A single letter, such as a grade, is left."""
    counts = Counter(class_of(label) for part in parts.values() for sentence in part for label in sentence.labels)
    usual: dict[str, str] = {}
    spellings = {name: usual.setdefault(name.casefold(), name) for name, _ in counts.most_common() if len(name) > 1}
    if not (renamed := {name: spelling for name, spelling in spellings.items() if name != spelling}):
        return parts
    log.warning(
        f"Labels that differ only in case were joined: {', '.join(map('{0[0]} as {0[1]}'.format, renamed.items()))}."
    )

    def respelt(sentence: Sentence) -> Sentence:
        names = map(class_of, sentence.labels)
        labels = [
            label.removesuffix(name) + renamed.get(name, name)
            for label, name in zip(sentence.labels, names, strict=True)
        ]
        spans = sentence.spans and [span._replace(kind=renamed.get(span.kind, span.kind)) for span in sentence.spans]
        return replace(sentence, labels=labels, spans=spans)

    return {split: list(map(respelt, part)) for split, part in parts.items()}


def _folds(train: Sequence[Sentence], settings: FileSettings, class_of: ClassOf) -> list[list[Sentence]]:
    """A tenth of a small table would give a score that is mostly noise, and be a loss to the model."""
    count = settings.kind.small_table_folds if settings.get("folds") is None else 0
    texts = Counter(label for label, _ in {(sentence.labels[0], copy_key(sentence.text)) for sentence in train})
    if not count or texts.total() >= _SMALL_TABLE or sum(size > 1 for size in texts.values()) < 2:
        return []
    return list(filter(None, dealt(train, count, class_of, settings.split_seed)))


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
