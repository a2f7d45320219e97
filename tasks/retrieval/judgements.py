"""Judged queries, their splits, and the measures of a ranking."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from curriculum.corpus.normalisation import copy_key
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.stats.scores import Scores

DEPTH = 100  # of recall and MRR
_DISCOUNTS = 1 / np.log2(np.arange(2, 12))
_HELD_OUT = 0.2  # of train, for each split that is missing


class Query(NamedTuple):
    id: str
    text: str
    gains: dict[int, float]  # by the place of each relevant document


Queries = Mapping[str, Sequence[Query]]  # by split


def ndcg(query: Query, ranked: Sequence[int]) -> float:
    """nDCG@10 in percent, with the grades as gains, as trec_eval has it."""
    found = [query.gains.get(document, 0) for document in ranked[:10]]
    ideal = sorted(query.gains.values(), reverse=True)[:10]
    return float(100 * (found @ _DISCOUNTS[: len(found)]) / (ideal @ _DISCOUNTS[: len(ideal)]))


def scores_of(queries: Sequence[Query], rankings: Sequence[Sequence[int]]) -> Scores:
    pairs = list(zip(queries, rankings, strict=True))
    ranks = [[rank for rank, document in enumerate(ranked, 1) if document in query.gains] for query, ranked in pairs]
    details = {
        "recall@100": 100
        * float(np.mean([len(found) / len(query.gains) for found, query in zip(ranks, queries, strict=True)])),
        "mrr": 100 * float(np.mean([1 / found[0] if found else 0 for found in ranks])),
    }
    return Scores("mean", np.array([[[ndcg(*pair)] for pair in pairs]]), np.arange(len(pairs)), details)


def in_splits(given: Queries, seed: int) -> Queries:
    """Train, dev and test, which share no query in any spelling. Queries of dev or test never become train."""
    splits = {split: list(given.get(split, ())) for split in ("train", "dev", "test")}
    for split, others in (("train", ("dev", "test")), ("dev", ("test",))):
        taken = {copy_key(query.text) for other in others for query in splits[other]}
        fresh = [query for query in splits[split] if copy_key(query.text) not in taken]
        if repeats := len(splits[split]) - len(fresh):
            log.info(f"Left {repeats:,} queries out of {split}, since {' or '.join(others)} has them too.")
            splits[split] = fresh
    missing = [split for split in ("dev", "test") if not splits[split]]
    if not (given and missing):
        return splits
    source = next(split for split in splits if splits[split])
    keys = list(dict.fromkeys(copy_key(query.text) for query in splits[source]))
    size = max(round(len(keys) * (_HELD_OUT if source == "train" else 0.5)), 1)
    if len(keys) <= size * len(missing):
        raise CurriculumError(f"task.{source} has only {len(keys)} different queries, too few to divide. Give more.")
    drawn = generator(seed, "split").permutation(len(keys))[: size * len(missing)].tolist()
    moved = {keys[number]: missing[place // size] for place, number in enumerate(drawn)}
    queries, splits[source] = splits[source], []
    for query in queries:
        splits[moved.get(copy_key(query.text), source)].append(query)
    sizes = ", ".join(f"{len(each):,} {split}" for split, each in splits.items() if each)
    log.info(f"The queries of {source} were divided (task.split_seed={seed}), which gives {sizes}.")
    return splits
