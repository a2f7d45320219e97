"""From settings to a task with its data read and checked."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files import catalogue
from curriculum.files.download import DataFolder, gensim_file
from curriculum.files.opening import expand, plain_suffix
from curriculum.files.text import first_lines
from curriculum.files.workspace import Workspace
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.tasks.parsing import Parsing
from curriculum.tasks.readers import conll
from curriculum.tasks.readers.brackets import looks_like_tree, read_tagged_trees
from curriculum.tasks.readers.labelled import read_labelled
from curriculum.tasks.readers.pairs import read_pairs
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.sentiment import Sentiment
from curriculum.tasks.settings import DATASETS, EPOCHS, TaskSettings
from curriculum.tasks.similarity import Similarity
from curriculum.tasks.splits import Splits, hold_out, warn_of_weak_splits
from curriculum.tasks.tagging import Entities, PartOfSpeech
from curriculum.tasks.task import PrefixTask, Task

VERSION = 1  # raise it when the same vectors, data and seed would give another score
Files = dict[str, list[Path]]  # by split
_IN_GENSIM = {"simlex999": "simlex999.txt", "wordsim353": "wordsim353.tsv"}
_COLLINS = {"train": range(19), "dev": range(19, 22), "test": range(22, 25)}
_NEURAL = {"ner": Entities, "pos": PartOfSpeech, "parse": Parsing}


@dataclass(frozen=True)
class LoadedTask:
    task: Task
    checksums: dict[str, str]  # by file
    identity: dict[str, object]  # what the scores depend on, with file contents in the place of paths


def load_task(settings: TaskSettings, tokeniser: Tokeniser, workspace: Workspace) -> LoadedTask:
    """`tokeniser` splits the text of labelled sentences, as it split the corpus."""
    task: Task
    if settings.name == "similarity":
        task, files = _similarity(settings, workspace.data)
    else:
        files = _files(settings, workspace.data)
        splits = _splits(files, _reader(settings, tokeniser, files["train"][0]), settings)
        warn_of_weak_splits(splits)
        if settings.name == "sentiment":
            task = Sentiment(splits)
        else:
            task = _NEURAL[settings.name](splits, settings.epochs or EPOCHS[settings.name], settings.fine_tune)
    checksums = {str(path): workspace.checksum(path) for paths in files.values() for path in paths}
    contents = {split: fingerprint([checksums[str(path)] for path in files.get(split, [])]) for split in _COLLINS}
    identity = vars(settings) | contents | {"dataset": None, "version": VERSION}
    return LoadedTask(PrefixTask(task, settings.dims) if settings.dims else task, checksums, identity)


def _similarity(settings: TaskSettings, data: DataFolder) -> tuple[Similarity, Files]:
    if settings.train:
        if settings.dev or settings.test:
            raise settings.refusal("train", "similarity trains nothing, so give task.dev and task.test, or one file")
        path = Path(settings.train).expanduser()
        pairs = read_pairs(path, settings.label_column)
        pairs = [pairs[n] for n in generator(settings.split_seed, "split").permutation(len(pairs))]
        log.warning(f"{path} was split (task.split_seed={settings.split_seed}) into equal halves for dev and test.")
        return Similarity({path.name: pairs[0::2]}, {path.name: pairs[1::2]}), {"train": [path]}

    def located(names: str | Sequence[str]) -> dict[str, Path]:
        return {name: _pair_file(name, data) for name in ([names] if isinstance(names, str) else names)}

    dev = located(settings.dev or "simlex999")
    named = all(name in _IN_GENSIM or name in catalogue.SIMILARITY for name in dev)
    test = located(settings.test or ("wordsim353" if named else ()))
    dev_sets, test_sets = (
        {name: read_pairs(path, settings.label_column) for name, path in split.items()} for split in (dev, test)
    )
    return Similarity(dev_sets, test_sets), {"dev": list(dev.values()), "test": list(test.values())}


def _pair_file(name: str, data: DataFolder) -> Path:
    if name in _IN_GENSIM:
        return gensim_file(_IN_GENSIM[name])
    if name in catalogue.SIMILARITY:
        return data.find(catalogue.SIMILARITY[name])
    if name.isalnum() and not Path(name).exists():
        raise CurriculumError(
            f"{name} is not a file or a named set. The sets: {', '.join(_IN_GENSIM | catalogue.SIMILARITY)}."
        )
    return _data_files(name)[0] if len(_data_files(name)) == 1 else Path(name)


def _files(settings: TaskSettings, data: DataFolder) -> Files:
    given = {split: _data_files(name) for split in _COLLINS if (name := getattr(settings, split))}
    dataset = settings.dataset or DATASETS[settings.name][0]
    if "train" in given:
        return _by_section(given["train"]) if len(given) == 1 else given
    if dataset == "ptb":
        return _by_section(_data_files(str(data.find(catalogue.PENN_TREEBANK)))) | given
    if dataset == "sst":
        paths = [data.find(catalogue.SST) / "trees" / f"{split}.txt" for split in _COLLINS]
    else:
        paths = [
            data.find(file)
            for file in {"conll2003": catalogue.CONLL2003, "wnut17": catalogue.WNUT17, "ewt": catalogue.EWT}[dataset]
        ]
    return {split: [path] for split, path in zip(_COLLINS, paths, strict=True)} | given


def _data_files(pattern: str) -> list[Path]:
    """Without READMEs and licences, and of a Penn Treebank only the merged trees."""
    files = expand(pattern)
    files = [file for file in files if not re.match(r"readme|licen[cs]e", file.name, re.I)] or files
    return [file for file in files if plain_suffix(file) == ".mrg"] or files


def _by_section(files: list[Path]) -> Files:
    """Collins's (2002) split of the Wall Street Journal, if these files span it."""
    sections = [int(match[1]) if (match := re.match(r"wsj_(\d\d)\d\d", file.name, re.I)) else -1 for file in files]
    split = {
        name: [file for file, n in zip(files, sections, strict=True) if n in span] for name, span in _COLLINS.items()
    }
    return split if all(split.values()) and -1 not in sections else {"train": files}


def _reader(settings: TaskSettings, tokeniser: Tokeniser, first: Path) -> Callable[[Path], list[Sentence]]:
    if settings.name == "sentiment":
        return partial(read_labelled, settings=settings, tokeniser=tokeniser)
    if settings.name != "pos":
        return partial(conll.read_entities if settings.name == "ner" else conll.read_dependencies, settings=settings)

    def holds_trees(path: Path) -> bool:
        return plain_suffix(path) == ".mrg" or looks_like_tree(first_lines(path, 1)[0])

    if settings.tags == "auto" and not holds_trees(first) and not conll.has_xpos(first):
        log.info(f"{first} has no XPOS tags, so its UPOS tags are used.")
        settings = replace(settings, tags="upos")
    return lambda path: read_tagged_trees(path) if holds_trees(path) else conll.read_tags(path, settings)


def _splits(files: Files, read: Callable[[Path], list[Sentence]], settings: TaskSettings) -> Splits:
    parts = {}
    for split, paths in files.items():
        # Where a split is many files, each is a document.
        parts[split] = [
            replace(sentence, document=sentence.document or str(path)) if len(paths) > 1 else sentence
            for path in paths
            for sentence in read(path)
        ]
        if not parts[split]:
            raise CurriculumError(f"{paths[0]} holds no labelled sentences. Check task.{split}.")
    if missing := [split for split in ("dev", "test") if split not in parts]:
        parts |= hold_out(parts["train"], missing, settings.split_seed, settings.train or str(files["train"][0].parent))
    train = [replace(sentence, frame=()) for sentence in parts["train"]]  # never written back
    suffix = plain_suffix(files.get("dev", files["train"])[0])
    suffix = suffix if suffix in (".conllu", ".conll", ".iob2", ".mrg", ".dp", ".tsv", ".csv") else ".txt"
    return Splits(train, parts["dev"], parts["test"], suffix, made_here=bool(missing))
