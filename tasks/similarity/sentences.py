"""Sentence similarity: Spearman's rho between the cosines of texts' vectors and people's ratings."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.runtime.progress import log
from curriculum.tasks.readers.pairs import Pair
from curriculum.tasks.scoring.coverage import warn_of_coverage
from curriculum.tasks.similarity.words import Embedded, PairSets, Similarity
from curriculum.tasks.task import Split, TaskText
from curriculum.text.copies import copy_key
from curriculum.vectors.lookup import spellings
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors


class SentenceSimilarity(Similarity):
    """Every pair is scored. It fits nothing: its training texts serve features, `corpus=task` and `prefix_task`."""

    def __init__(self, train: Sequence[Pair], dev: PairSets, test: PairSets, tokeniser: Tokeniser) -> None:
        super().__init__(dev, test)
        self._tokeniser = tokeniser
        held_out = set(map(copy_key, self._held_out))
        texts = dict.fromkeys(text for pair in train for text in pair[:2])
        self._train = [text for text in texts if copy_key(text) not in held_out]
        if shared := len(texts) - len(self._train):
            log.info(f"Left {shared:,} sentence(s) out of train, because they are in dev or test.")

    def text(self) -> TaskText:
        return TaskText(self._held_out, self._train, target=self._tokeniser.split(self._train))

    def relative_to(self, vocabulary: Model) -> "SentenceSimilarity":
        return self

    @property
    def _held_out(self) -> list[str]:
        return list(dict.fromkeys(text for split in self.splits for pair in self._pairs(split) for text in pair[:2]))

    def check_words(self, vectors: Vectors) -> list[str]:
        sentences = self._tokeniser.split(text for pair in self._pairs("dev") for text in pair[:2])
        counts = Counter(word for sentence in sentences for word in sentence)
        warn_of_coverage(self.name, counts, vectors, partial(spellings, vectors))
        return []

    def _embedded(self, vectors: Model, texts: list[str], split: Split) -> Embedded:
        rows = vectors.encode(texts)
        return Embedded(rows, np.abs(rows).sum(axis=1) > 0, np.ones(len(texts) // 2, dtype=bool))
