"""gensim as the learner of a search, which `+experiment=gensim` sets against our own.

It gets what helps our learner too, such as folded digits, and reads from a file, which is its fastest way.
"""

import itertools
import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from gensim.models import FastText, Word2Vec

from curriculum.corpus.normalisation import Normalisation
from curriculum.learners.custom import Paragraphs
from curriculum.vectors.fasttext import from_keyed_vectors
from curriculum.vectors.subwords import Subwords
from curriculum.vectors.vectors import Vectors


def learn(
    paragraphs: Paragraphs,
    seed: int,
    *,
    skipgram: bool = False,
    ngrams: bool = False,
    dim: int = 100,
    lr: float = 0.05,
    window: int = 5,
    sample: float = 1e-4,
    negatives: int = 10,
    lowercase: bool = False,
    min_count: int = 10,
) -> Vectors:
    """The defaults are those of our own learner on `enwiki2015`."""
    normalisation = Normalisation(lowercase)
    normalised = cache(normalisation)
    first_pass = itertools.islice(paragraphs, len(paragraphs) // paragraphs.passes)
    counts = Counter(map(normalised, itertools.chain.from_iterable(first_pass)))
    words = sum(count >= min_count for count in counts.values())
    kind = partial(FastText, bucket=Subwords.for_vocabulary("ngrams", words).buckets) if ngrams else Word2Vec
    model = kind(
        sg=skipgram,
        vector_size=dim,
        alpha=lr,
        window=window,
        sample=sample,
        negative=negatives,
        min_count=min_count,
        workers=1,
        seed=seed,
    )
    model.build_vocab_from_freq(counts)
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text.txt")
        with text.open("w", encoding="utf-8") as stream:
            stream.writelines(" ".join(map(normalised, paragraph)) + "\n" for paragraph in paragraphs)
        model.train(corpus_file=str(text), total_words=counts.total() * paragraphs.passes, epochs=1)
    return replace(from_keyed_vectors(model.wv), normalisation=normalisation)
