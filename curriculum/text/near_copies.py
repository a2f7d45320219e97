"""Near copies: texts that share most of their wording, as those of one template do.

Their likeness is the weight of the words that both have, over the weight of the heavier text's words. Codes do not
count, and a word that many texts have counts for less, so that a common greeting or signature joins nothing.
Candidates come from MinHash (Broder 1997), so the time is about linear, and each is then checked exactly.

Shapes: N texts, W words, H hashes, P pairs.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.text.codes import CODES
from curriculum.text.copies import copy_key
from curriculum.text.words import words_of

Ids = NDArray[np.int64]

# These were chosen on templates made of Banking77, SST and GoEmotions, and on Banking77's train as ordinary text.
_ALIKE = 0.5
_RARE = 0.01  # a word in this share of the texts, or less, has the full weight
_LEVELS = (0.4, 0.5, 0.6)  # of likeness, at which chains are looked for
_MARGIN = 0.3  # above a chain's level
_CHAIN_SHARE = 0.1  # of the texts
_SHORTEST_CHAIN = 10
_LONG_CHAIN = 100  # in a table of any size

_BANDS = 24
_HASHES_A_BAND = 4
_FEWEST_AGREEING = 0.2  # of the hashes, for a candidate to be checked
_WORDS_AT_A_TIME = 2**22


def near_copy_groups(texts: Sequence[str]) -> Ids:
    """[N]: each text's group, numbered in the order in which they first occur. Copies always share one."""
    if not texts:
        return np.zeros(0, np.int64)
    distinct = copy_groups(texts)
    representatives = np.unique(distinct, return_index=True)[1]
    bags = _bags([texts[place] for place in representatives.tolist()])
    return numbers_of(_groups(bags)[distinct].tolist())


def copy_groups(texts: Sequence[str]) -> Ids:
    """[N]: narrower groups, of the texts that are copies but for their codes."""
    return numbers_of([copy_key(CODES.without_codes(text)) or copy_key(text) for text in texts])


def has_near_copy(texts: Sequence[str], others: Sequence[str]) -> NDArray[np.bool_]:
    """Which of the texts are in a group with one of the others."""
    groups = near_copy_groups([*texts, *others])
    return np.isin(groups[: len(texts)], groups[len(texts) :])


def numbers_of(keys: Sequence[object]) -> Ids:
    """Equal keys get equal numbers, in the order in which they first occur."""
    numbers: defaultdict[object, int] = defaultdict(itertools.count().__next__)
    return np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys))


def _bags(texts: Sequence[str]) -> sparse.csr_array:
    """[N, W]: the weight of each word that a text has."""
    numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)

    @cache
    def words_in(chunk: str) -> list[str]:
        return words_of(CODES.without_codes(chunk))

    def ids_of(text: str) -> set[int]:
        words = itertools.chain.from_iterable(map(words_in, text.split()))
        return set(map(numbers.__getitem__, words))

    rows = list(map(ids_of, texts))
    words = np.fromiter(itertools.chain.from_iterable(rows), np.int64)
    shares = np.bincount(words, minlength=len(numbers)) / (len(texts) + 1)
    weights = np.minimum(np.log(shares) / np.log(_RARE), 1)
    bags = sparse.csr_array((weights[words], words, np.cumsum([0, *map(len, rows)])), (len(texts), len(numbers)))
    bags.sort_indices()
    return bags


def _groups(bags: sparse.csr_array) -> Ids:
    """Near copies of near copies are one group.

    Where texts are ordinary rewordings of each other, they form long chains at a low likeness. A template's texts are
    all alike, and stand apart from the rest. So a text in a chain needs a likeness well above that of the chain.
    """
    pairs = _candidates(bags)
    likeness = _likeness(bags, pairs)
    needed = np.full(bags.shape[0], _ALIKE)
    long_enough = np.clip(_CHAIN_SHARE * len(needed), _SHORTEST_CHAIN, _LONG_CHAIN)
    for level in _LEVELS:
        components = _components(pairs[likeness >= level], bags.shape[0])
        is_chain = (np.bincount(components) >= long_enough) & (_mean_likeness(bags, components) < level)
        needed[is_chain[components]] = level + _MARGIN
    return _components(pairs[likeness >= needed[pairs].max(axis=1) - 1e-9], bags.shape[0])


def _components(pairs: Ids, count: int) -> Ids:
    from scipy.sparse.csgraph import connected_components

    links = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def _mean_likeness(bags: sparse.csr_array, components: Ids) -> NDArray[np.float64]:
    """By component: the weight that two of its texts share on average, over their mean weight."""
    members = sparse.csr_array((np.ones(len(components)), (components, np.arange(len(components)))))
    weights = members @ bags
    shared = (weights * (members @ bags.sign())).sum(axis=1)
    return shared / np.maximum(np.bincount(components) * weights.sum(axis=1), 1e-9)


def _candidates(bags: sparse.csr_array) -> Ids:
    """[P, 2]: the texts that are neighbours when sorted by a band of their hashes, and agree on enough of all."""
    filled = np.flatnonzero(np.diff(bags.indptr))
    if len(filled) < 2:
        return np.zeros((0, 2), np.int64)
    signatures = _signatures(bags[filled])
    found = []
    for band in np.split(signatures, _BANDS, axis=1):
        order = np.lexsort(band.T)
        neighbours = np.stack([order[:-1], order[1:]], axis=1)
        agreeing = (signatures[order[:-1]] == signatures[order[1:]]).mean(axis=1)
        found.append(np.sort(neighbours[agreeing >= _FEWEST_AGREEING], axis=1) @ [len(filled), 1])
    return filled[np.stack(np.divmod(np.unique(np.concatenate(found)), len(filled)), axis=1)]


def _signatures(bags: sparse.csr_array) -> NDArray[np.float32]:
    """[N, H]: the least of a random draw for each word of a text. A heavier word is the least more often."""
    rng = np.random.default_rng(0)
    weights = np.ones(bags.shape[1], np.float32)
    weights[bags.indices] = bags.data
    signatures = np.empty((bags.shape[0], _BANDS * _HASHES_A_BAND), np.float32)
    for column in signatures.T:
        draws = rng.standard_exponential(len(weights), np.float32) / weights
        column[:] = np.minimum.reduceat(draws[bags.indices], bags.indptr[:-1])
    return signatures


def _likeness(bags: sparse.csr_array, pairs: Ids) -> NDArray[np.float64]:
    sizes = bags.sum(axis=1)
    batches = np.diff(bags.indptr)[pairs].sum() // _WORDS_AT_A_TIME + 1
    shared = [bags[batch[:, 0]].minimum(bags[batch[:, 1]]).sum(axis=1) for batch in np.array_split(pairs, batches)]
    return np.concatenate(shared) / sizes[pairs].max(axis=1)
