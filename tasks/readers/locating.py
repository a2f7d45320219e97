"""Which files hold a task's train, dev and test data."""

import os
import re
from collections import defaultdict
from pathlib import Path

from curriculum.files import catalogue
from curriculum.files.download import DataFolder, gensim_file
from curriculum.files.opening import expand, plain_suffix
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.tasks.settings import FileSettings

Files = dict[str, list[Path]]  # by split
_IN_GENSIM = {"simlex999": "simlex999.txt", "wordsim353": "wordsim353.tsv"}
NAMED_PAIRS = (*_IN_GENSIM, *catalogue.SIMILARITY)
SPLITS = ("train", "dev", "test")
_SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test", "testb": "test"}
_SPLIT_NAMES |= dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation", "testa"), "dev")
_COLLINS = {"train": range(19), "dev": range(19, 22), "test": range(22, 25)}


def pair_file(name: str, data: DataFolder) -> Path:
    if name in _IN_GENSIM:
        return gensim_file(_IN_GENSIM[name])
    if name in catalogue.SIMILARITY:
        return data.find(catalogue.SIMILARITY[name])
    if name.isalnum() and not Path(name).exists():
        raise CurriculumError(f"{name} is not a file or a named set. The sets: {', '.join(NAMED_PAIRS)}.")
    return data_files(name)[0] if len(data_files(name)) == 1 else Path(name)


def split_files(settings: FileSettings, workspace: Workspace) -> Files:
    data = workspace.data
    given = {split: data_files(name) for split in SPLITS if (name := getattr(settings, split))}
    dataset = settings.dataset or settings.kind.datasets[0]
    if "train" in given and (named := _by_name(given["train"])):
        return given | {split: files for split, files in named.items() if split == "train" or split not in given}
    if "train" in given:
        return _by_section(given["train"]) if len(given) == 1 else given
    if dataset == "ptb":
        return _by_section(data_files(str(data.find(catalogue.PENN_TREEBANK)))) | given
    if dataset == "sst":
        paths = [data.find(catalogue.SST) / "trees" / f"{split}.txt" for split in SPLITS]
    else:
        paths = [data.find(file) for file in catalogue.SPLIT_FILES[dataset]]
    splits = SPLITS if len(paths) == len(SPLITS) else ("train", "test")
    return {split: [path] for split, path in zip(splits, paths, strict=True)} | given


def data_files(pattern: str) -> list[Path]:
    """Without READMEs and licences, and of a Penn Treebank only the merged trees."""
    files = expand(pattern)
    files = [file for file in files if not re.match(r"readme|licen[cs]e(\.|$)", file.name, re.I)] or files
    return [file for file in files if plain_suffix(file) == ".mrg"] or files


def _by_name(files: list[Path]) -> Files:
    """The split that the names of these files or their folders give. It is empty unless they name train and another."""
    root = Path(os.path.commonpath([file.absolute() for file in files]))
    found: defaultdict[str | None, list[Path]] = defaultdict(list)
    for file in files:
        parts = (re.findall("[a-z]+", part.lower()) for part in file.absolute().relative_to(root).parts)
        named = next(
            filter(None, ({_SPLIT_NAMES[word] for word in words if word in _SPLIT_NAMES} for words in parts)), ()
        )
        found[min(named) if len(named) == 1 else None].append(file)
    others = found.pop(None, [])
    if "train" not in found or len(found) < 2 or 2 * len(others) > len(files):
        return {}
    if others:
        log.warning(f"{len(others)} file(s), such as {others[0]}, are not named train, dev or test, and were left out.")
    return {split: found[split] for split in SPLITS if split in found}


def _by_section(files: list[Path]) -> Files:
    """Collins's (2002) split of the Wall Street Journal, if these files span it."""
    sections = [int(match[1]) if (match := re.match(r"wsj_(\d\d)\d\d", file.name, re.I)) else -1 for file in files]
    split = {
        name: [file for file, n in zip(files, sections, strict=True) if n in span] for name, span in _COLLINS.items()
    }
    return split if all(split.values()) and -1 not in sections else {"train": files}
