"""Judged queries, their splits, and the measures of a ranking."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from curriculum.runtime.progress import log
from curriculum.stats.scores import Scores
from curriculum.tasks.splitting.splitter import Splitter
from curriculum.text.copies import copy_key

DEPTH = 100  # of recall and MRR
_DISCOUNTS = 1 / np.log2(np.arange(2, 12))
_HELD_OUT = 0.2  # of train, for each split that is missing


class Query(NamedTuple):
    id: str
    text: str
    gains: dict[int, float]  # by the place of each relevant document
    own_document: int | None = None  # in BEIR's layout, the one with its id, which is the query itself and no hit


Queries = Mapping[str, Sequence[Query]]  # by split


def ndcg(query: Query, ranked: Sequence[int]) -> float:
    """nDCG@10 in percent, with the grades as gains, as trec_eval has it."""
    found = [query.gains.get(document, 0) for document in _without_itself(query, ranked)[:10]]
    ideal = sorted(query.gains.values(), reverse=True)[:10]
    return float(100 * (found @ _DISCOUNTS[: len(found)]) / (ideal @ _DISCOUNTS[: len(ideal)]))


def _without_itself(query: Query, ranked: Sequence[int]) -> list[int]:
    return [document for document in ranked if document != query.own_document]


def scores_of(queries: Sequence[Query], rankings: Sequence[Sequence[int]]) -> Scores:
    pairs = [(query, _without_itself(query, ranked)[:DEPTH]) for query, ranked in zip(queries, rankings, strict=True)]
    ranks = [[rank for rank, document in enumerate(ranked, 1) if document in query.gains] for query, ranked in pairs]
    details = {
        "recall@100": 100
        * float(np.mean([len(found) / len(query.gains) for found, query in zip(ranks, queries, strict=True)])),
        "mrr": 100 * float(np.mean([1 / found[0] if found else 0 for found in ranks])),
    }
    return Scores("mean", np.array([[[ndcg(*pair)] for pair in pairs]]), np.arange(len(pairs)), details)


def in_splits(given: Queries, seed: int) -> Queries:
    """Train, dev and test, which share no query in any spelling, and are never split between near copies.

    Queries of dev or test never become train."""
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
    queries = splits[source]
    share = _HELD_OUT if source == "train" else 0.5
    splits |= Splitter.of([query.text for query in queries]).hold_out(
        queries, missing, share, seed, f"task.{source}", source
    )
    sizes = ", ".join(f"{len(each):,} {split}" for split, each in splits.items() if each)
    log.info(f"The queries of {source} were divided (task.split_seed={seed}), which gives {sizes}.")
    return splits
