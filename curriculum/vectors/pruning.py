"""A tokeniser with its pieces in order of use, or with only some of them."""

import json
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.vectors.pieces import PieceTokeniser

Ids = NDArray[np.int64]


def by_use(pieces: PieceTokeniser, counts: NDArray[np.floating]) -> Ids:
    """The ids, so ordered that any first part of them can still spell most of the text.

    A piece also counts for those that it falls back to: its letters, and in a BPE the two that it is merged from.
    """
    names = pieces.names
    model = json.loads(pieces.spec)["model"]
    uses = Counter(dict(zip(names, counts.tolist(), strict=True)))
    if model["type"] == "BPE":
        for left, right in reversed(_merges(model)):
            for part in (left, right):
                uses[part] += uses[_merged(model, left, right)]
    else:
        prefix = model.get("continuing_subword_prefix") or ""
        for number in np.flatnonzero(counts).tolist():
            for letter in set(names[number].removeprefix(prefix)):
                uses.update(dict.fromkeys({letter, prefix + letter}, counts[number]))
    ranks = np.array([uses[name] for name in names], dtype=np.float64)
    ranks[pieces.is_mark] = -1
    ranks[_unknown(pieces, model)] = np.inf
    return np.argsort(-ranks, kind="stable")


def first_used(pieces: PieceTokeniser, count: int) -> Ids:
    """The first ids that stand for text, after that of the unknown piece."""
    unknown = _unknown(pieces, json.loads(pieces.spec)["model"])
    return np.r_[unknown, np.setdiff1d(np.flatnonzero(~pieces.is_mark), unknown)][:count].astype(np.int64)


def with_only(pieces: PieceTokeniser, ids: Ids) -> PieceTokeniser:
    """A tokeniser whose pieces are these, numbered in this order. Other words fall back to shorter pieces."""
    spec = json.loads(pieces.spec)
    model = spec["model"]
    numbers = {pieces.names[old]: new for new, old in enumerate(ids.tolist())}
    spec["added_tokens"] = [
        token | {"id": numbers[token["content"]]} for token in spec["added_tokens"] if token["content"] in numbers
    ]
    if model["type"] == "Unigram":
        scores = dict(model["vocab"])
        model["unk_id"] = next((numbers[pieces.names[old]] for old in _unknown(pieces, model)), None)
        model["vocab"] = [[name, scores.get(name, 0.0)] for name in numbers]
    else:
        model["vocab"] = numbers
    if model["type"] == "BPE":
        model["merges"] = [pair for pair in _merges(model) if numbers.keys() >= {*pair, _merged(model, *pair)}]
    return PieceTokeniser(json.dumps(spec))


def _unknown(pieces: PieceTokeniser, model: dict[str, Any]) -> list[int]:
    """The id of the unknown piece, if it has one."""
    if model.get("unk_id") is not None:
        return [model["unk_id"]]
    return [pieces.names.index(model["unk_token"])] if model.get("unk_token") in pieces.names else []


def _merges(model: dict[str, Any]) -> list[list[str]]:
    return [pair.split(" ") if isinstance(pair, str) else pair for pair in model["merges"]]


def _merged(model: dict[str, Any], left: str, right: str) -> str:
    return left + right.removeprefix(model.get("continuing_subword_prefix") or "")
