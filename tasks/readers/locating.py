"""Which files hold a task's train, dev and test data."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from curriculum.files import catalogue
from curriculum.files.download import DataFolder, gensim_file
from curriculum.files.listing import Listing, listing_of
from curriculum.files.opening import plain_suffix
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.tasks.settings import FileSettings

Files = dict[str, Listing]  # by split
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
    files = task_files(name).files
    return files[0] if len(files) == 1 else Path(name)


def split_files(settings: FileSettings, workspace: Workspace) -> Files:
    return {split: files.of_one_form(workspace.encoding) for split, files in _located(settings, workspace).items()}


def _located(settings: FileSettings, workspace: Workspace) -> Files:
    data = workspace.data
    given = {split: task_files(name) for split in SPLITS if (name := getattr(settings, split))}
    if "train" in given and (named := _by_name(given["train"])):
        return given | {split: files for split, files in named.items() if split == "train" or split not in given}
    if "train" in given:
        return _by_section(given["train"]) if len(given) == 1 else given
    dataset = settings.dataset or settings.kind.datasets[0]
    if dataset == "ptb":
        return _by_section(task_files(str(data.find(catalogue.PENN_TREEBANK)))) | given
    if dataset == "sst":
        paths = [data.find(catalogue.SST) / "trees" / f"{split}.txt" for split in SPLITS]
    else:
        paths = [data.find(file) for file in catalogue.SPLIT_FILES[dataset]]
    splits = SPLITS if len(paths) == len(SPLITS) else ("train", "test")
    return {split: Listing([path]) for split, path in zip(splits, paths, strict=True)} | given


def task_files(pattern: str) -> Listing:
    """Of a Penn Treebank, only the merged trees."""
    listing = listing_of(pattern)
    return listing.only([file for file in listing.files if plain_suffix(file) == ".mrg"] or listing.files)


def _by_name(listing: Listing) -> Files:
    """The split that the names of these files or their folders give. It is empty unless they name train and another."""
    files = listing.files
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
    return _divided(listing, {split: found[split] for split in SPLITS if split in found})


def _divided(listing: Listing, splits: Mapping[str, list[Path]]) -> Files:
    """What was passed over is counted with train."""
    used = listing.only([file for files in splits.values() for file in files])
    return {
        split: Listing(files, listing.root, used.passed_over if split == "train" else ())
        for split, files in splits.items()
    }


def _by_section(listing: Listing) -> Files:
    """Collins's (2002) split of the Wall Street Journal, if these files span it."""
    files = listing.files
    sections = [int(match[1]) if (match := re.match(r"wsj_(\d\d)\d\d", file.name, re.I)) else -1 for file in files]
    split = {
        name: [file for file, n in zip(files, sections, strict=True) if n in span] for name, span in _COLLINS.items()
    }
    return _divided(listing, split) if all(split.values()) and -1 not in sections else {"train": listing}
