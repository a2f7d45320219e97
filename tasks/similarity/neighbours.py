"""How many of a word's nearest neighbours survive when its vectors are rotated, cut or rounded. It needs no labels."""

import numpy as np

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.seeds import generator
from curriculum.stats.scores import Scores
from curriculum.tasks.readers.locating import Files
from curriculum.tasks.settings import ScoringSettings
from curriculum.tasks.task import Fitted, Split, Task, TaskText
from curriculum.vectors.model import Model
from curriculum.vectors.nearest import NeighbourSearch
from curriculum.vectors.vectors import Vectors

_NEIGHBOURS, _QUERIES = 10, 1000  # the second is for each split


def load(settings: ScoringSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    return Neighbours(settings.split_seed), {}


class Neighbours(Task):
    """Dev and test are different query words, drawn evenly from the vocabulary of the `full` vectors."""

    name = "neighbours"
    metric = f"recall of the {_NEIGHBOURS} nearest"

    def __init__(self, split_seed: int, full: Vectors | None = None) -> None:
        self._seed = split_seed
        self._full = full
        self._truths: dict[Split, tuple[list[str], list[set[str]]]] = {}

    def text(self) -> TaskText:
        return TaskText(held_out=[])

    def relative_to(self, full: Vectors) -> Task:
        """Blank vectors, which stand for a vocabulary before any training, have no neighbours to keep."""
        return self if self._full is not None or not full.matrix[:].any() else Neighbours(self._seed, full)

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        assert isinstance(vectors, Vectors)
        if self._full is None:
            return Neighbours(self._seed, vectors).score(fitted, vectors, split, device)
        if split not in self._truths:
            rows = generator(self._seed, "split").permutation(np.flatnonzero(self._full.matrix[:].any(axis=1)))
            queries = [self._full.words[row] for row in rows[self.splits.index(split) :: 2][:_QUERIES]]
            if not queries:
                raise CurriculumError("task=neighbours needs two or more vectors that are not zero. Give others.")
            self._truths[split] = queries, _nearest(self._full, queries)
        queries, truths = self._truths[split]
        items = [(len(found & true), len(true)) for found, true in zip(_nearest(vectors, queries), truths, strict=True)]
        return Scores("accuracy", np.array([items], dtype=np.float64), np.arange(len(items)))


def _nearest(vectors: Vectors, words: list[str]) -> list[set[str]]:
    """The nearest neighbours of the words as they are stored. A word that was dropped has none."""
    place = {word: row for row, word in enumerate(vectors.words)}
    rows = np.array([place.get(word, -1) for word in words])
    found = NeighbourSearch(vectors.matrix).exact(vectors.matrix[rows] * (rows >= 0)[:, None], rows, _NEIGHBOURS)
    return [{vectors.words[row] for row in nearest} for nearest, _ in found]
