"""Word similarity: Spearman's rho between cosines and people's ratings."""

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.stats.scores import Scores, rho
from curriculum.tasks.coverage import warn_of_coverage
from curriculum.tasks.locating import NAMED_PAIRS, Files, pair_file
from curriculum.tasks.readers.pairs import Pair, read_pairs
from curriculum.tasks.settings import TaskSettings
from curriculum.tasks.splits import warn_if_small
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

PairSets = dict[str, list[Pair]]
_FEWEST_PAIRS = 3


def load(settings: TaskSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    def read(key: str, path: Path) -> list[Pair]:
        with described(key, [path.name]):
            return read_pairs(workspace.file(path, skip_bad_rows=settings.skip_bad_rows), settings.label_column)

    def located(names: str | Sequence[str]) -> dict[str, Path]:
        return {name: pair_file(name, workspace.data) for name in ([names] if isinstance(names, str) else names)}

    def read_sets(key: str, paths: Mapping[str, Path]) -> PairSets:
        return {name: read(f"{key} ({path.name})" if len(paths) > 1 else key, path) for name, path in paths.items()}

    if settings.train:
        if settings.dev or settings.test:
            raise settings.refusal("train", "similarity trains nothing, so give task.dev and task.test, or one file")
        path = Path(settings.train).expanduser()
        pairs = read("task.train", path)
        pairs = [pairs[n] for n in generator(settings.split_seed, "split").permutation(len(pairs))]
        log.warning(f"{path} was split (task.split_seed={settings.split_seed}) into equal halves for dev and test.")
        return Similarity({path.name: pairs[0::2]}, {path.name: pairs[1::2]}), {"train": [path]}
    dev = located(settings.dev or "simlex999")
    default_test = "wordsim353" if all(name in NAMED_PAIRS for name in dev) else ()
    test = located(settings.test or default_test)
    task = Similarity(read_sets("task.dev", dev), read_sets("task.test", test))
    return task, {"dev": list(dev.values()), "test": list(test.values())}


class Similarity(Task):
    """A split of several sets scores their mean rho. Test pairs that are also in dev are left out."""

    name = "similarity"
    metric = "Spearman's rho × 100"

    def __init__(self, dev: PairSets, test: PairSets) -> None:
        seen = {_words_of(pair) for pairs in dev.values() for pair in pairs}
        fresh = {name: [pair for pair in pairs if _words_of(pair) not in seen] for name, pairs in test.items()}
        self.left_out = sum(len(test[name]) - len(fresh[name]) for name in test)
        if self.left_out:
            log.info(f"Left {self.left_out} pair(s) out of test, because they are in dev.")
        self.sets = {"dev": dev, "test": {name: pairs for name, pairs in fresh.items() if pairs}}
        self.splits = ("dev", "test") if self.sets["test"] else ("dev",)
        self.dev_sets = tuple(dev) if len(dev) > 1 else ()
        self.dev_is_test = self.left_out > 0 and "test" not in self.splits
        self._scored: dict[Split, list[bool]] = {}  # by default, the pairs that the scored model covers
        for split in self.splits:
            warn_if_small(split, len(self._pairs(split)), "pairs")

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        pairs, sets = self._pairs(split), self.sets[split]
        words = [word for pair in pairs for word in pair[:2]]
        known = np.reshape([word in vectors for word in words], (-1, 2))
        both = vectors.embed(words).reshape(len(pairs), 2, -1).astype(np.float64)
        both /= np.maximum(np.linalg.norm(both, axis=2, keepdims=True), 1e-300)
        covered = known.all(axis=1)
        cosines = np.where(self._scored.get(split, covered), (both[:, 0] * both[:, 1]).sum(axis=1).round(12), np.nan)
        numbers = np.repeat(np.arange(len(sets)), [len(members) for members in sets.values()])
        items = np.stack([[pair.rating for pair in pairs], cosines, numbers], axis=1)
        details = {"coverage": 100 * float(known.mean()), "pairs_covered": 100 * float(covered.mean())}
        if split == "test":
            details["pairs_left_out"] = self.left_out
        if len(sets) > 1:
            for number, name in enumerate(sets):
                details[name] = float(rho(items[numbers == number], np.ones((1, len(sets[name]))))[0])
        return Scores("rho", items[None], np.arange(len(pairs)), details)

    def on_vocabulary(self, vocabulary: Model) -> "Similarity":
        """A pair with a word that a model lacks then has cosine 0, so losing hard words cannot raise a score."""
        fixed = copy.copy(self)
        fixed._scored = {s: [a in vocabulary and b in vocabulary for a, b, _ in self._pairs(s)] for s in self.splits}
        return fixed

    def baselines(self) -> dict[str, Task]:
        return {}

    def check_words(self, vectors: Vectors) -> list[str]:
        for split in self.splits:
            for name, pairs in self.sets[split].items():
                covered = sum(pair.first in vectors and pair.second in vectors for pair in pairs)
                if covered < _FEWEST_PAIRS and split == "dev":
                    raise CurriculumError(
                        f"The vocabulary covers {covered} of the {len(pairs)} pairs of {name}, too few for a "
                        f"correlation; its words are like {vectors.words[:3]}. Give task.dev in "
                        "their language and spelling, lower corpus.min_count, or use task=none."
                    )
                if covered < _FEWEST_PAIRS:
                    log.warning(f"The vocabulary covers {covered} test pairs of {name}, so its score means nothing.")
        warn_of_coverage(self.name, Counter(word for pair in self._pairs("dev") for word in pair[:2]), vectors)
        return []

    def _pairs(self, split: Split) -> Sequence[Pair]:
        return [pair for pairs in self.sets[split].values() for pair in pairs]


def _words_of(pair: Pair) -> frozenset[str]:
    return frozenset((pair.first.lower(), pair.second.lower()))
