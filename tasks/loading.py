"""From settings to a task with its data read and checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.download import DataFolder
from curriculum.files.opening import plain_suffix
from curriculum.files.tables import form_of
from curriculum.files.text import first_lines
from curriculum.files.workspace import Workspace
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described, note, note_labels, reading
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.tasks.locating import NAMED_PAIRS, SPLITS, Files, pair_file, split_files
from curriculum.tasks.neighbours import Neighbours
from curriculum.tasks.parsing import Parsing
from curriculum.tasks.prefixes import PrefixTask
from curriculum.tasks.readers import conll
from curriculum.tasks.readers.brackets import looks_like_tree, read_tagged_trees
from curriculum.tasks.readers.labelled import read_class_folders, read_labelled
from curriculum.tasks.readers.pairs import Pair, read_pairs
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.sentiment import Sentiment
from curriculum.tasks.settings import EPOCHS, TaskSettings, written_suffix
from curriculum.tasks.similarity import Similarity
from curriculum.tasks.splits import Splits, hold_out, warn_of_unseen_labels, warn_of_weak_splits
from curriculum.tasks.tagging import Entities, PartOfSpeech
from curriculum.tasks.task import Task

# Raise a task's when the same vectors, data and seed would give another score.
VERSIONS = {"similarity": 1, "neighbours": 1, "sentiment": 1, "ner": 2, "pos": 2, "parse": 2}
_NEURAL = {"ner": Entities, "pos": PartOfSpeech, "parse": Parsing}


@dataclass(frozen=True)
class LoadedTask:
    task: Task
    checksums: dict[str, str]  # by file
    identity: dict[str, object]  # what the scores depend on, with file contents in the place of paths


def load_task(settings: TaskSettings, tokeniser: Tokeniser, workspace: Workspace) -> LoadedTask:
    """`tokeniser` splits the text of labelled sentences, as it split the corpus."""
    task: Task
    if settings.name == "neighbours":
        task, files = Neighbours(settings.split_seed), Files()
    elif settings.name == "similarity":
        task, files = _similarity(settings, workspace.data)
    else:
        files = split_files(settings, workspace.data)
        splits = _splits(files, tokeniser, settings)
        warn_of_weak_splits(splits)
        warn_of_unseen_labels(splits, (lambda tag: tag[2:]) if settings.name == "ner" else str)
        if settings.name == "sentiment":
            task = Sentiment(splits, settings.model)
        else:
            task = _NEURAL[settings.name](splits, settings.epochs or EPOCHS[settings.name], settings.fine_tune)
    checksums = {str(path): workspace.checksum(path) for paths in files.values() for path in paths}
    contents = {split: fingerprint([checksums[str(path)] for path in files.get(split, [])]) for split in SPLITS}
    identity = vars(settings) | contents | {"dataset": None, "version": VERSIONS[settings.name]}
    del identity["device"]
    return LoadedTask(PrefixTask(task, settings.dims) if settings.dims else task, checksums, identity)


def _similarity(settings: TaskSettings, data: DataFolder) -> tuple[Similarity, Files]:
    if settings.train:
        if settings.dev or settings.test:
            raise settings.refusal("train", "similarity trains nothing, so give task.dev and task.test, or one file")
        path = Path(settings.train).expanduser()
        pairs = _pairs("task.train", path, settings)
        pairs = [pairs[n] for n in generator(settings.split_seed, "split").permutation(len(pairs))]
        log.warning(f"{path} was split (task.split_seed={settings.split_seed}) into equal halves for dev and test.")
        return Similarity({path.name: pairs[0::2]}, {path.name: pairs[1::2]}), {"train": [path]}

    def located(names: str | Sequence[str]) -> dict[str, Path]:
        return {name: pair_file(name, data) for name in ([names] if isinstance(names, str) else names)}

    dev = located(settings.dev or "simlex999")
    named = all(name in NAMED_PAIRS for name in dev)
    test = located(settings.test or ("wordsim353" if named else ()))
    dev_sets, test_sets = (
        {name: _pairs(key + f" ({path.name})" * (len(sets) > 1), path, settings) for name, path in sets.items()}
        for key, sets in (("task.dev", dev), ("task.test", test))
    )
    return Similarity(dev_sets, test_sets), {"dev": list(dev.values()), "test": list(test.values())}


def _pairs(key: str, path: Path, settings: TaskSettings) -> list[Pair]:
    with described(key, [path], skip_bad_rows=settings.skip_bad_rows):
        return read_pairs(path, settings.label_column)


def _reader(settings: TaskSettings, tokeniser: Tokeniser, first: Path) -> Callable[[Path], list[Sentence]]:
    if settings.name == "sentiment":
        return partial(read_labelled, settings=settings, tokeniser=tokeniser)
    if settings.name != "pos":
        return partial(conll.read_entities if settings.name == "ner" else conll.read_dependencies, settings=settings)

    def holds_trees(path: Path) -> bool:
        return plain_suffix(path) == ".mrg" or (form_of(path) == "text" and looks_like_tree(first_lines(path, 1)[0]))

    if settings.tags == "auto" and not holds_trees(first) and not conll.has_xpos(first):
        log.info(f"{first} has no XPOS tags, so its UPOS tags are used.")
        settings = replace(settings, tags="upos")
    return lambda path: read_tagged_trees(path) if holds_trees(path) else conll.read_tags(path, settings)


def _split(key: str, paths: list[Path], first: Path, tokeniser: Tokeniser, settings: TaskSettings) -> list[Sentence]:
    with described(key, paths, skip_bad_rows=settings.skip_bad_rows):
        sentences = read_class_folders(paths, settings, tokeniser) if settings.name == "sentiment" else None
        if sentences is None:
            with reading(current={}):
                read = _reader(settings, tokeniser, first)
            # Where a split is many files, each is a document.
            sentences = [
                replace(sentence, document=sentence.document or str(path)) if len(paths) > 1 else sentence
                for path in paths
                for sentence in read(path)
            ]
        if not sentences:
            raise CurriculumError(f"{paths[0]} holds no labelled sentences. Check {key}.")
        words, labels = sentences[0].words, sentences[0].labels
        shown = " ".join(map("{}/{}".format, words, labels)) if len(labels) > 1 else f"{labels[0]}: {' '.join(words)}"
        note(counts={"items": len(sentences), "tokens": sum(len(s.words) for s in sentences)}, first=shown[:200])
        note_labels(label for sentence in sentences for label in sentence.labels)
    return sentences


def _splits(files: Files, tokeniser: Tokeniser, settings: TaskSettings) -> Splits:
    parts = {
        split: _split(f"task.{split}", paths, files["train"][0], tokeniser, settings) for split, paths in files.items()
    }
    if missing := [split for split in ("dev", "test") if split not in parts]:
        parts |= hold_out(parts["train"], missing, settings.split_seed, settings.train or str(files["train"][0].parent))
    train = [replace(sentence, frame=()) for sentence in parts["train"]]  # never written back
    suffix = written_suffix(plain_suffix(files.get("dev", files["train"])[0]))
    return Splits(train, parts["dev"], parts["test"], suffix, made_here=bool(missing))
