"""gensim, trained on exactly our tokens with our settings."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.measuring import Measured, timed
from curriculum.corpus.corpus import Corpus
from curriculum.learners.word2vec.settings import Architecture, EmbeddingSettings
from curriculum.plans.orders import baseline_scores, sort_by
from curriculum.vectors.fasttext import from_keyed_vectors
from curriculum.vectors.subwords import Subwords
from curriculum.vectors.vectors import Vectors


def write_tokens(corpus: Corpus, order: NDArray[np.int64], path: Path) -> None:
    """The normalised tokens of these paragraphs, one paragraph a line."""
    words = np.array(corpus.vocabulary.words, dtype=object)[corpus.vocabulary.rows]
    with path.open("w", encoding="utf-8") as stream:
        for p in order:
            stream.write(" ".join(words[corpus.tokens[corpus.offsets[p] : corpus.offsets[p + 1]]]) + "\n")


def shuffled_text(corpus: Corpus) -> Path:
    """In the shuffled order of seed 0."""

    def write(folder: Path) -> None:
        write_tokens(corpus, sort_by(baseline_scores("shuffled", corpus.lengths, 0), 0), folder / "text.txt")

    return corpus.workspace.cache.entry("benchmark-text", corpus.key, write) / "text.txt"


def train_gensim(
    corpus: Corpus, settings: EmbeddingSettings, learner: Architecture = "cbow", text: Path | None = None, seed: int = 0
) -> Measured[Vectors]:
    """gensim's vectors, and the time of one pass alone: `corpus_file` mode, one thread, no counting.

    With n-grams, it is gensim's FastText.
    """
    from gensim.models import FastText, Word2Vec

    text, vocabulary = text or shuffled_text(corpus), corpus.vocabulary
    buckets = Subwords.for_vocabulary("ngrams", len(vocabulary.words)).buckets
    model = (partial(FastText, bucket=buckets) if settings.subwords == "ngrams" else Word2Vec)(
        sg=learner == "skipgram",
        vector_size=settings.dim,
        window=settings.window,
        negative=settings.negatives,
        sample=settings.sample,
        alpha=settings.lr,
        min_alpha=settings.lr * (1 - settings.lr_decay),
        min_count=1,
        workers=1,
        seed=seed,
    )
    model.build_vocab_from_freq(dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)))
    spent = timed(lambda: model.train(corpus_file=str(text), total_words=len(corpus.tokens), epochs=settings.passes))
    vectors = replace(from_keyed_vectors(model.wv), normalisation=corpus.normalisation, unknown="UNK")
    return Measured(vectors, spent.seconds, spent.wall_seconds)
