"""Sentence similarity: Spearman's rho between the cosines of texts' vectors and people's ratings."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from curriculum.corpus.normalisation import letters
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.runtime.progress import log
from curriculum.tasks.readers.pairs import Pair
from curriculum.tasks.scoring.coverage import warn_of_coverage
from curriculum.tasks.similarity.words import Embedded, PairSets, Similarity
from curriculum.tasks.task import Examples, Split
from curriculum.vectors.lookup import spellings, unit_rows
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors


class SentenceSimilarity(Similarity):
    """Every pair is scored. It fits nothing: its training texts serve features, `corpus=task` and `prefix_task`."""

    def __init__(self, train: Sequence[Pair], dev: PairSets, test: PairSets, tokeniser: Tokeniser) -> None:
        super().__init__(dev, test)
        self._tokeniser = tokeniser
        held_out = {letters(text) for text in self.held_out_items()}
        texts = dict.fromkeys(text for pair in train for text in pair[:2])
        self._train = [text for text in texts if letters(text) not in held_out]
        if shared := len(texts) - len(self._train):
            log.info(f"Left {shared:,} sentence(s) out of train, because they are in dev or test.")

    def training_lines(self) -> list[str]:
        return self._train

    def training_text(self) -> list[Sequence[str]]:
        return list(self._tokeniser.split(self._train))

    def held_out_items(self) -> list[str]:
        return list(dict.fromkeys(text for split in self.splits for pair in self._pairs(split) for text in pair[:2]))

    def held_out_text(self) -> list[Sequence[str]]:
        return list(self._tokeniser.split(self.held_out_items()))

    def examples(self, vectors: Model) -> Examples:
        return Examples(unit_rows(vectors.encode(self._train)))

    def on_vocabulary(self, vocabulary: Model) -> "SentenceSimilarity":
        return self

    def check_words(self, vectors: Vectors) -> list[str]:
        sentences = self._tokeniser.split(text for pair in self._pairs("dev") for text in pair[:2])
        counts = Counter(word for sentence in sentences for word in sentence)
        warn_of_coverage(self.name, counts, vectors, partial(spellings, vectors))
        return []

    def _embedded(self, vectors: Model, texts: list[str], split: Split) -> Embedded:
        rows = vectors.encode(texts)
        return Embedded(rows, np.abs(rows).sum(axis=1) > 0, np.ones(len(texts) // 2, dtype=bool))
