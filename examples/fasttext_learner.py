"""gensim's FastText as the learner of a search:

curriculum learner.custom=examples/fasttext_learner.py:learn task=sentiment features=relevance search.space=all
"""

from collections.abc import Iterable

from gensim.models import FastText, KeyedVectors


def learn(paragraphs: Iterable[list[str]], seed: int) -> KeyedVectors:
    """One worker, so that the text is read in the plan's order and the result repeats."""
    model = FastText(paragraphs, vector_size=50, alpha=0.1, min_count=3, epochs=1, bucket=50_000, workers=1, seed=seed)
    return model.wv
