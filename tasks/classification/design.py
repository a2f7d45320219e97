"""Builds feature blocks from labelled texts, with the scaling under which a solver sees them.

A word's features are its own and those of its runs of characters. A text's are their sum, divided by the root of
their summed squares. So what a solver learns folds into one weight for each term, and serving only adds those up.

Shapes: N texts, T terms, F features of the term block, D dimensions, C classes.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.tasks.classification.blocks import Array, TermBlock, VectorBlock, character_runs, terms_of
from curriculum.text.words import WORDS, WordRules
from curriculum.vectors.lookup import Numbered, mean_vectors, numbered, unit_rows
from curriculum.vectors.model import Model

Targets = NDArray[np.bool_]  # [N, C]: which classes each text has

_MOST_WEIGHTS = 2**26  # past this, the rarest features are left out
# These two were chosen by cross-validation over the train and dev of Banking77 and SST.
_RUN_WEIGHT = 0.4  # of a run of characters, against a word
_RATIO_POWER = 0.75
_TYPICAL = 2  # times its share of the texts: a class's share of a term that is typical of it


class ScaledTerms(NamedTuple):
    block: TermBlock
    scaling: sparse.csr_array  # [F, F]: from the block's features to the solver's


class ScaledVectors(NamedTuple):
    block: VectorBlock
    centre: Array  # [D]
    spread: Array | float


def words_and_runs(texts: Numbered, targets: Targets) -> ScaledTerms:
    """Each feature is scaled by its inverse document frequency, and by its log-count ratio."""
    terms = numbered(terms_of(texts, WORDS))
    runs = numbered(list(map(character_runs, terms.types)))
    has_term = _counts(terms)
    present = sparse.hstack([has_term, (has_term @ _counts(runs)).sign()], format="csr")
    frequencies = np.bincount(present.indices, minlength=present.shape[1])
    scales = _idf(frequencies, len(targets)) * log_count_ratios(present, targets) ** _RATIO_POWER
    scales[len(terms.types) :] *= _RUN_WEIGHT

    kept = np.sort(np.argsort(-frequencies, kind="stable")[: _MOST_WEIGHTS // targets.shape[1]])
    kept_terms = kept[kept < len(terms.types)]
    kept_runs = kept[len(kept_terms) :] - len(terms.types)
    has_run = _counts(runs)[kept_terms][:, kept_runs].tocoo()
    shape = len(kept) + 1, len(kept) + 1
    parts = sparse.eye_array(*shape, dtype=np.float32) + sparse.csr_array(
        (has_run.data, (has_run.row, has_run.col + len(kept_terms))), shape
    )
    scales = np.append(scales[kept], 0).astype(np.float32)
    names = [terms.types[number] for number in kept_terms.tolist()], [runs.types[n] for n in kept_runs.tolist()]
    block = _term_block(WORDS, *names, parts @ scales**2, has_term[:, kept_terms], targets)
    return ScaledTerms(block, sparse.csr_array(parts @ sparse.diags_array(scales)))


def token_ngrams(texts: Numbered, targets: Targets) -> ScaledTerms:
    """The tokeniser's words and their pairs, each scaled by its log-count ratio (Wang and Manning 2012)."""
    terms = numbered(terms_of(texts, None))
    has_term = _counts(terms)
    scales = np.append(log_count_ratios(has_term, targets), 0)
    return ScaledTerms(
        _term_block(None, terms.types, [], scales**2, has_term, targets), sparse.diags_array(scales, format="csr")
    )


def standardised_means(vectors: Model, texts: Numbered, targets: Targets) -> ScaledVectors:
    """A distilled model's faint dimensions are mostly noise, so all its dimensions share one scale."""
    means = mean_vectors(vectors, texts)
    variances = means.var(axis=0)
    if vectors.reads_raw_text:
        variances = np.full_like(variances, variances.mean())
    block = VectorBlock(vectors, centroids=_centroids(means, targets))
    return ScaledVectors(block, means.mean(axis=0), np.maximum(np.sqrt(variances), 1e-12))


def short_means(vectors: Model, texts: Numbered, targets: Targets) -> ScaledVectors:
    """Standardised, and then shortened to about the unit length of the terms."""
    scaled = standardised_means(vectors, texts, targets)
    return scaled._replace(spread=scaled.spread * vectors.dim**0.5)


def unit_means(vectors: Model, texts: Numbered, targets: Targets) -> ScaledVectors:
    """A text without a vector lies at the centre."""
    means = unit_rows(mean_vectors(vectors, texts)).astype(np.float32)
    centre = means.mean(axis=0)
    spread = max(float(np.square(means - centre).sum(axis=1).mean()) ** 0.5, 1e-6)
    return ScaledVectors(VectorBlock(vectors, centre, _centroids(means, targets)), centre, spread)


def log_count_ratios(present: sparse.csr_array, targets: Targets) -> Array:
    """The largest log ratio, over the classes, of a feature's smoothed share inside and outside the class."""
    total = present.sum(axis=0)
    largest = np.zeros(present.shape[1])
    for members in targets.T[targets.any(axis=0)]:
        inside = present[members].sum(axis=0) + 1
        outside = total - inside + 2
        largest = np.maximum(largest, np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
    return largest


def _term_block(
    words: WordRules | None, terms: list[str], runs: list[str], squares: Array, has_term: Any, targets: Targets
) -> TermBlock:
    frequencies = has_term.sum(axis=0)
    rarities = np.zeros(len(squares), np.float32)
    rarities[: len(terms)] = _idf(frequencies, len(targets)) ** 2
    rarities[-1] = _idf(0, len(targets)) ** 2

    shares = targets.mean(axis=0)
    needed = np.minimum(_TYPICAL * shares, (1 + 2 * shares) / 3)
    by_class = (has_term.T @ sparse.csr_array(targets.astype(np.float32))).tocoo()
    is_typical = by_class.data >= needed[by_class.col] * frequencies[by_class.row]
    typical = np.zeros((len(squares), targets.shape[1]), bool)
    typical[by_class.row[is_typical], by_class.col[is_typical]] = True

    term_numbers = dict(zip(terms, itertools.count()))
    run_numbers = dict(zip(runs, itertools.count(len(terms))))
    return TermBlock(words, term_numbers, run_numbers, squares, rarities, np.packbits(typical, 1, "little"))


def _centroids(means: Array, targets: Targets) -> Array:
    return unit_rows(sparse.csr_array(targets.T.astype(np.float32)) @ unit_rows(means)).astype(np.float32)


def _idf(frequencies: Any, texts: int) -> Any:
    return 1 + np.log((1 + texts) / (1 + frequencies))


def _counts(items: Numbered) -> sparse.csr_array:
    entries = np.ones(len(items.ids), np.float32), items.ids.astype(np.int32), items.offsets.astype(np.int32)
    return sparse.csr_array(entries, (len(items.offsets) - 1, len(items.types)))
