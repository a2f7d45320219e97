"""Vectors as plain arrays, whole, for stores that never pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.normalisation import Normalisation
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.vectors.subwords import Subwords
from curriculum.vectors.vectors import Vectors


def lookup_rules(vectors: Vectors) -> dict[str, Any]:
    """How words are looked up, as JSON values."""
    rules: dict[str, Any] = {
        "normalisation": asdict(vectors.normalisation) if vectors.normalisation else None,
        "unknown": vectors.unknown,
        "tokeniser": asdict(vectors.tokeniser) if vectors.tokeniser else None,
    }
    if pieces := vectors.subwords:
        rules["subwords"] = {name: getattr(pieces, name) for name in ("kind", "buckets", "shortest", "longest")}
    return rules


def rule_fields(rules: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of `Vectors` that these rules give, but for the subwords."""
    return {
        "normalisation": Normalisation(**rules["normalisation"]) if rules["normalisation"] else None,
        "unknown": rules["unknown"],
        "tokeniser": Tokeniser(**rules["tokeniser"]) if rules.get("tokeniser") else None,
    }


def packed(vectors: Vectors) -> dict[str, NDArray[Any]]:
    rules = json.dumps(lookup_rules(vectors) | {"words": vectors.words}).encode()
    found = vectors.subwords
    pieces: dict[str, NDArray[Any]] = {"keys": found.keys, "pieces": found.matrix} if found else {}
    return {"matrix": vectors.matrix, "rules": np.frombuffer(rules, dtype=np.uint8), **pieces}


def unpacked(arrays: Mapping[str, NDArray[Any]]) -> Vectors:
    rules = json.loads(arrays["rules"].tobytes())
    pieces = Subwords(**rules["subwords"], keys=arrays["keys"], matrix=arrays["pieces"]) if "keys" in arrays else None
    return Vectors(rules["words"], arrays["matrix"], **rule_fields(rules), subwords=pieces)
