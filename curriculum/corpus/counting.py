"""Gives a corpus its training vocabulary. That never tokenises the text again."""

import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import VocabularySettings
from curriculum.corpus.vocabulary import Vocabulary
from curriculum.runtime.cache import fingerprint

_FEWEST = 3  # occurrences that a word of a small source needs


def counted(corpus: Corpus) -> Corpus:
    """The corpus with the vocabulary that its normalisation and `min_count` give."""

    def count(target: Path) -> None:
        always_kept = _common_in_small_sources(corpus)
        vocabulary = Vocabulary.count(
            corpus.words, corpus.word_counts, corpus.normalisation, corpus.min_count, always_kept
        )
        vocabulary.save(target)

    key = fingerprint(corpus.text_key, corpus.normalisation, corpus.min_count)
    return replace(corpus, vocabulary_folder=corpus.workspace.cache.entry("vocabulary", key, count))


def recounted(corpus: Corpus, settings: VocabularySettings) -> Corpus:
    if not settings.changed():
        return corpus
    normalisation = corpus.normalisation
    if settings.lowercase is not None:
        normalisation = replace(normalisation, lowercase=settings.lowercase)
    return counted(replace(corpus, normalisation=normalisation, min_count=settings.min_count or corpus.min_count))


def _common_in_small_sources(corpus: Corpus) -> set[str]:
    """The words that would reach `min_count` if their source were as large as the largest."""
    sources = [
        corpus.tokens[corpus.offsets[span.start] : corpus.offsets[span.stop]] for span in corpus.sources.values()
    ]
    largest = max(map(len, sources))
    always_kept = set()
    for tokens in sources:
        needed = max(_FEWEST, math.ceil(corpus.min_count * len(tokens) / largest))
        if needed >= corpus.min_count:
            continue
        counts = np.bincount(tokens)
        totals: Counter[str] = Counter()
        for word in np.flatnonzero(counts).tolist():
            totals[corpus.normalisation(corpus.words[word])] += int(counts[word])
        always_kept |= {form for form, count in totals.items() if count >= needed}
    return always_kept
