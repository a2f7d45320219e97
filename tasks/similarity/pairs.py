"""`task=similarity`: finds and reads rated pairs, of words or of sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from curriculum.corpus.tokeniser import UNSPACED_LANGUAGES, Tokeniser
from curriculum.files import catalogue
from curriculum.files.listing import Listing
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described
from curriculum.runtime.progress import log
from curriculum.tasks.readers.locating import NAMED_PAIRS, SPLITS, Files, pair_file
from curriculum.tasks.readers.pairs import Pair, read_pairs
from curriculum.tasks.settings import FileSettings
from curriculum.tasks.similarity.sentences import SentenceSimilarity
from curriculum.tasks.similarity.words import PairSets, Similarity
from curriculum.tasks.splitting.splitter import Splitter
from curriculum.tasks.task import Task

_SHORTEST_SENTENCE = 4  # words
_LOOKED_AT = 500  # pairs


def load(settings: FileSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    def read(key: str, path: Path) -> list[Pair]:
        with described(key, [path.name]):
            return read_pairs(workspace.file(path, skip_bad_rows=settings.skip_bad_rows), settings.label_column)

    def located(names: str | Sequence[str]) -> dict[str, Path]:
        return {name: pair_file(name, workspace.data) for name in ([names] if isinstance(names, str) else names)}

    def read_sets(key: str, paths: Mapping[str, Path]) -> PairSets:
        return {name: read(f"{key} ({path.name})" if len(paths) > 1 else key, path) for name, path in paths.items()}

    if settings.dataset:
        named = zip(SPLITS, catalogue.SPLIT_FILES[settings.dataset], strict=True)
        paths: dict[str, Any] = {split: getattr(settings, split) or workspace.data.find(file) for split, file in named}
        settings = replace(settings, **paths)
    if settings.train and not (settings.dev or settings.test):
        path = Path(settings.train).expanduser()
        pairs = read("task.train", path)
        texts = [" ".join(sorted(pair[:2])) for pair in pairs]
        halves = Splitter.of(texts).hold_out(pairs, ["test"], 0.5, settings.split_seed, str(path), rest="dev")
        log.info(f"{path} was split (task.split_seed={settings.split_seed}) into halves for dev and test.")
        return _task([], {path.name: halves["dev"]}, {path.name: halves["test"]}, tokeniser), {"train": Listing([path])}
    dev = located(settings.dev or "simlex999")
    default_test = "wordsim353" if all(name in NAMED_PAIRS for name in dev) else ()
    test = located(settings.test or default_test)
    train = located(settings.train or ())
    train_pairs = [pair for pairs in read_sets("task.train", train).values() for pair in pairs]
    task = _task(train_pairs, read_sets("task.dev", dev), read_sets("task.test", test), tokeniser)
    if train and not isinstance(task, SentenceSimilarity):
        raise settings.refusal("train", "similarity trains nothing, so give task.dev and task.test, or one file")
    named_files = zip(SPLITS, (train, dev, test), strict=True)
    return task, {split: Listing(list(each.values())) for split, each in named_files}


def _task(train: list[Pair], dev: PairSets, test: PairSets, tokeniser: Tokeniser) -> Similarity:
    of_sentences = {name: _holds_sentences(pairs, tokeniser) for name, pairs in (dev | test).items()}
    if len(set(of_sentences.values())) > 1:
        words, *_, sentences = sorted(of_sentences, key=of_sentences.__getitem__)
        raise CurriculumError(f"{words} holds pairs of words, and {sentences} of sentences. Score each in its own run.")
    return SentenceSimilarity(train, dev, test, tokeniser) if any(of_sentences.values()) else Similarity(dev, test)


def _holds_sentences(pairs: list[Pair], tokeniser: Tokeniser) -> bool:
    """Sets of terms, such as "heart attack", stay sets of words, since a vector file may have such entries."""
    texts = [text for pair in pairs[:_LOOKED_AT] for text in pair[:2]]
    unspaced = tokeniser.language in UNSPACED_LANGUAGES
    lengths = [len(tokeniser(text) if unspaced else text.split()) for text in texts]
    return median(lengths or [0]) >= _SHORTEST_SENTENCE
