"""Word similarity: Spearman's rho between cosines and people's ratings."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.stats.scores import Scores, rho
from curriculum.tasks.readers.pairs import Pair
from curriculum.tasks.scoring.coverage import warn_of_coverage
from curriculum.tasks.splitting.splits import warn_if_small
from curriculum.tasks.task import Fitted, Split, Task, TaskText
from curriculum.text.copies import copy_key
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

PairSets = dict[str, list[Pair]]
_FEWEST_PAIRS = 3


class Embedded(NamedTuple):
    rows: NDArray[np.float32]  # [2 × pairs, dim]
    known: NDArray[np.bool_]  # [2 × pairs]
    scored: NDArray[np.bool_]  # [pairs]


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
        pairs = self._pairs(split)
        sets = self.sets[split]
        rows, known, scored = self._embedded(vectors, [side for pair in pairs for side in pair[:2]], split)
        both = rows.reshape(len(pairs), 2, -1).astype(np.float64)
        both /= np.maximum(np.linalg.norm(both, axis=2, keepdims=True), 1e-300)
        covered = known.reshape(-1, 2).all(axis=1) & scored
        cosines = np.where(scored, (both[:, 0] * both[:, 1]).sum(axis=1).round(12), np.nan)
        numbers = np.repeat(np.arange(len(sets)), [len(members) for members in sets.values()])
        items = np.stack([[pair.rating for pair in pairs], cosines, numbers], axis=1)
        details = {"coverage": 100 * float(known.mean()), "pairs_covered": 100 * float(covered.mean())}
        if split == "test":
            details["pairs_left_out"] = self.left_out
        if len(sets) > 1:
            for number, name in enumerate(sets):
                details[name] = float(rho(items[numbers == number], np.ones((1, len(sets[name]))))[0])
        return Scores("rho", items[None], np.arange(len(pairs)), details)

    def text(self) -> TaskText:
        return TaskText(held_out=[])  # words are not withheld

    def relative_to(self, vocabulary: Model) -> "Similarity":
        """A pair with a word that a model lacks then has cosine 0, so losing hard words cannot raise a score."""
        if self._scored:
            return self
        fixed = copy.copy(self)
        fixed._scored = {s: [a in vocabulary and b in vocabulary for a, b, _ in self._pairs(s)] for s in self.splits}
        return fixed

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

    def _embedded(self, vectors: Model, texts: list[str], split: Split) -> Embedded:
        known = np.array([word in vectors for word in texts])
        scored = self._scored.get(split, known.reshape(-1, 2).all(axis=1))
        if vectors.reads_raw_text:
            known = vectors.covers(texts)
        return Embedded(vectors.embed(texts), known, np.asarray(scored))

    def _pairs(self, split: Split) -> Sequence[Pair]:
        return [pair for pairs in self.sets[split].values() for pair in pairs]


def _words_of(pair: Pair) -> frozenset[str]:
    return frozenset(map(copy_key, pair[:2]))
