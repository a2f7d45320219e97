"""The prototypicality features that rate each word and average over the paragraph.

Only tokens with a letter count as words, so punctuation and numbers are not "unknown words of age 25".
"""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.normalisation import UNKNOWN
from curriculum.features import norms
from curriculum.features.family import Columns, Family, Resources
from curriculum.features.wordnet import Sense, WordNet

_FOLDS = 5


def _paragraph_means(corpus: Corpus, values: NDArray[np.float64], unknown: float | None, **facts: float) -> Columns:
    """Means of `values` [surface types], which are NaN where a lexicon has none.

    Such a word counts as `unknown` or, if that is None, is left out. A paragraph with nothing to average gets `unknown`
    or the corpus's mean.
    """
    is_word = np.array([word.isalpha() or any(map(str.isalpha, word)) for word in corpus.words])
    rated = is_word & ~np.isnan(values)
    counts = corpus.word_counts
    facts["coverage"] = 100 * int(counts[rated].sum()) / max(int(counts[is_word].sum()), 1)
    counted = rated if unknown is None else is_word
    if unknown is None:
        unknown = float(counts[rated] @ values[rated]) / max(int(counts[rated].sum()), 1)
    terms = np.stack([np.where(rated, values, unknown) * counted, counted], axis=1)
    sums, sizes = np.concatenate(
        [np.add.reduceat(terms[tokens], offsets[:-1]) for tokens, offsets in corpus.blocks()]
    ).T
    return Columns(np.where(sizes > 0, sums / np.maximum(sizes, 1), unknown)[:, None], facts)


def look_up(word: str, ratings: dict[str, float], wordnet: WordNet) -> float:
    """A word's rating as written, else lowercased, else by lemma, else NaN."""
    if (value := ratings.get(word, ratings.get(word.lower()))) is not None:
        return value
    return next((ratings[lemma] for lemma, _ in wordnet.analyses(word) if lemma in ratings), np.nan)


def _rated(resources: Resources, norm: norms.Norm, unknown: float | None) -> Columns:
    ratings = resources.norm(norm)
    values = np.array([look_up(word, ratings, resources.wordnet) for word in resources.corpus.words])
    return _paragraph_means(resources.corpus, values, unknown)


def _imageability_seeds(resources: Resources) -> tuple[list[int], NDArray[np.bool_]]:
    """The vocabulary's rated rows, and whether each is in the more imageable half."""
    ratings = resources.norm(norms.IMAGEABILITY)
    seeds = {row: ratings[word] for row, word in enumerate(resources.corpus.vocabulary.words) if word in ratings}
    values = np.array(list(seeds.values()))
    high = (values >= np.median(values)) & (values > values.min()) if seeds else np.zeros(0, dtype=bool)
    return list(seeds), high


def _imageability(resources: Resources) -> Columns:
    """The probability of being imageable, by L2 logistic regression from the MRC seeds (Tsvetkov et al. 2014)."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_score

    vocabulary = resources.corpus.vocabulary
    rows, high = _imageability_seeds(resources)
    values = np.full(len(vocabulary.words), np.nan)
    facts = {}
    if folds := min(int(high.sum()), int((~high).sum()), _FOLDS):  # otherwise nothing is rated, and coverage says so
        vectors = resources.unit_vectors.astype(np.float64)
        model = LogisticRegression(C=10, max_iter=1000)
        values = model.fit(vectors[rows], high).predict_proba(vectors)[:, 1]
        if folds > 1:
            splits = StratifiedKFold(folds, shuffle=True, random_state=0)
            facts["held_out_accuracy"] = 100 * float(cross_val_score(model, vectors[rows], high, cv=splits).mean())
    if UNKNOWN in vocabulary.words:
        values[vocabulary.words.index(UNKNOWN)] = np.nan
    return _paragraph_means(resources.corpus, values[vocabulary.rows], None, **facts)


def supersense(sense: Sense) -> Hashable:
    """One of the 41 categories of nouns and verbs."""
    return sense.supersense if sense.part in ("noun", "verb") else None


def synset(sense: Sense) -> Hashable:
    return sense.synset


def relative_frequencies(
    words: list[str], counts: NDArray[np.int64], wordnet: WordNet, category: Callable[[Sense], Hashable]
) -> NDArray[np.float64]:
    """Each word's lemma's share of all occurrences of the lemmas in the category of its commonest sense."""
    senses = [wordnet.first_sense(word) for word in words]
    lemmas: Counter[tuple[str, str]] = Counter()
    for sense, count in zip(senses, counts.tolist(), strict=True):
        if sense:
            lemmas[sense.lemma, sense.part] += count
    totals: Counter[Hashable] = Counter()
    for key, count in lemmas.items():
        totals.update(dict.fromkeys(map(category, wordnet.senses[key]), count))
    return np.array(
        [
            lemmas[sense.lemma, sense.part] / max(totals[category(sense)], 1)
            if sense and category(sense) is not None
            else np.nan
            for sense in senses
        ]
    )


def _relative_frequency(resources: Resources, category: Callable[[Sense], Hashable]) -> Columns:
    corpus = resources.corpus
    return _paragraph_means(
        corpus, relative_frequencies(corpus.words, corpus.word_counts, resources.wordnet, category), None
    )


def _rated_family(name: str, norm: norms.Norm, unknown: float | None) -> Family:
    return Family(
        (name,),
        partial(_rated, norm=norm, unknown=unknown),
        lexicons=(norm.setting, "wordnet"),
        check=lambda resources: (resources.norm(norm), resources.wordnet),
    )


def _wordnet_family(name: str, category: Callable[[Sense], Hashable]) -> Family:
    compute = partial(_relative_frequency, category=category)
    return Family((name,), compute, lexicons=("wordnet",), check=lambda resources: resources.wordnet)


FAMILIES = (
    _rated_family("age_of_acquisition", norms.AGE, unknown=25),
    _rated_family("syllables", norms.SYLLABLES, unknown=5),
    _rated_family("concreteness", norms.CONCRETENESS, unknown=None),
    Family(
        ("imageability",),
        _imageability,
        lambda resources: resources.vectors_key,
        lexicons=("mrc",),
        check=lambda resources: resources.norm(norms.IMAGEABILITY),
    ),
    _wordnet_family("supersense_frequency", supersense),
    _wordnet_family("synset_frequency", synset),
)
