"""Brings saved models and lookup rules up to today's format.

Up to format 3, the rules for words, codes, copies and sentences were in the code. They are written here as the data
that a model now carries, so that it answers as it did.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import Arrays, json_array, json_value, prefixed_arrays

Stored = dict[str, Any]

_UNSPACED = "ぁ-ヿ㐀-鿿가-힣ก-๎"
_SEARCH_WORDS = {
    "pattern": rf"[{_UNSPACED}]|(?:[\p{{L}}\p{{N}}--[{_UNSPACED}]]|[\p{{M}}&&[\u0300-\u1fff]])+",
    "form": "NFKC",
    "substitutions": [],
    "case": "lower",
    "lower_substitutions": [],
}
_MARKS = r"!-/:-@\[-`\{-\~¡«»¿،؟।\u2010-\u205e\u2600-\u27bf\u3001-\u3003\uff01-\uff0f\uff1a-\uff1f\U0001f000-\U0001faff"
_CLASSIFIER_WORDS = _SEARCH_WORDS | {
    "pattern": rf"[^\s{_MARKS}]+(?:'[^\s{_MARKS}]+)*|\S",
    "form": "NFC",
    "substitutions": [["’", "'"]],
}
_CODES = {
    "joined": r"#?(?<![A-Za-z0-9])[A-Za-z0-9]++(?:[\-_/:#][A-Za-z0-9]++)*+",
    "part": "[A-Za-z0-9]+",
    "enough_digits": "(?:[^0-9]*+[0-9]){3}",
}
_COPIES = {
    "ignored": [r"(?<![!-\~])(?=(?:[!-/:-\~]*+[0-9]){5})[!-\~]++", r"-[lr][rsc]b-|[^\p{L}\p{N}]"],
    "words": _SEARCH_WORDS | {"case": "casefold"},
}
_FULL_STOPS = "[.!?…。！？؟۔।॥።]"


def upgraded_rules(rules: Stored) -> Stored:
    """The lookup rules of vectors, as `vectors.json` and a saved model have them."""
    if rules.get("format", 1) >= 4:
        return rules
    kind = "pieces" if rules.get("pieces") else "terms" if rules.get("analyser") else "words"
    rules = rules | {"format": 4, "kind": kind}
    return rules | {"analyser": _analyser(rules["analyser"])} if kind == "terms" else rules


def upgraded_model(description: Stored, vectors: Arrays, weights: Arrays) -> tuple[Stored, Arrays, Arrays]:
    """A `model.json`, with the arrays of its vectors and its weights."""
    if description["format"] >= 4:
        return description, vectors, weights
    if description["task"] == "retrieval":
        weights = _index(weights)
    elif "classes" in description["facts"]:
        weights = _classifier(weights, vectors["matrix"].shape[1])
    else:
        description = description | {"facts": description["facts"] | {"full_stops": _FULL_STOPS}}
    return description, _vectors(vectors), weights


def _analyser(stored: Stored) -> Stored:
    return stored | {
        "words": _SEARCH_WORDS,
        "searched": ".",
        "pairs": f"(?=([{_UNSPACED}]{{2}}))",
        "folds_accents": False,
        "keeps_stop_words": False,
    }


def _vectors(stored: Arrays) -> Arrays:
    rules = upgraded_rules(json_value(stored["rules"]))
    ones = np.ones((1, 1), np.float32)
    arrays = {
        "kind": json_array(rules["kind"]),
        "words": np.frombuffer("\n".join(rules.pop("words")).encode(), np.uint8),
        "matrix": stored["matrix"],
        "scales": stored.get("matrix_scales", ones),
        "rules": json_array(rules),
        "companions": json_array({".tokenizer.json": json_value(stored["tokenizer"])} if "tokenizer" in stored else {}),
    }
    if "keys" in stored:
        subwords = {"keys": stored["keys"], "matrix": stored["pieces"], "scales": stored.get("pieces_scales", ones)}
        arrays |= prefixed_arrays("subwords.", subwords)
    return arrays


def _classifier(stored: Arrays, dim: int) -> Arrays:
    """The three kinds become one linear model. A term's row held its weights, and then the square of its length."""
    arrays: Arrays = {}
    blocks = []
    weights = []
    if "terms" in stored or "ngrams" in stored:
        names, rows = _terms(stored) if "terms" in stored else _ngrams(stored)
        rows = np.concatenate([rows, np.zeros_like(rows[:1])])
        arrays |= {"terms.names": json_array(names), "terms.squares": rows[:, -1]}
        blocks.append("terms")
        weights.append(rows[:, :-1])
    if stored["weights"].any() or not blocks:
        blocks.append("vectors")
        weights.append(stored["weights"].T)
        if "terms" in stored:
            arrays["vectors.stand_in"] = stored.get("mean_vector", np.zeros(dim, np.float32))
    rules = {
        "blocks": blocks,
        "temperature": float(stored.get("temperature", 1)),
        "words": _CLASSIFIER_WORDS,
        "codes": {"kept": json_value(stored["codes"]), "rules": _CODES} if "codes" in stored else None,
        "learned": {"hashes": stored["learned_texts"].tolist() if "learned_texts" in stored else [], "rules": _COPIES},
    }
    return arrays | {
        "classifier": json_array(rules),
        "coef": np.concatenate(weights).T,
        "intercept": stored["bias"],
        "threshold": stored.get("threshold", np.array(0.0)),
        "min_familiarity": np.array(-np.inf),
        **({"class_shares": stored["class_shares"]} if "class_shares" in stored else {}),
    }


def _terms(stored: Arrays) -> tuple[Stored, NDArray[Any]]:
    names = {"words": _CLASSIFIER_WORDS, "terms": json_value(stored["terms"]), "runs": json_value(stored["runs"])}
    return names, np.concatenate([stored["term_rows"], stored["run_rows"]])


def _ngrams(stored: Arrays) -> tuple[Stored, NDArray[Any]]:
    """A word's key was its number, and a pair's was (first + 1) × words + second."""
    words = json_value(stored["words"])
    keys = (divmod(key, len(words)) for key in stored["ngrams"].tolist())
    terms = [f"{words[first - 1]} {words[second]}" if first else words[second] for first, second in keys]
    scales = stored["scales"][:, None]
    return {"words": None, "terms": terms, "runs": []}, np.hstack([scales * stored["ngram_weights"], scales**2])


def _index(stored: Arrays) -> Arrays:
    """It kept no texts, so its hits have empty titles, passages and fields."""
    ids = json_value(stored["ids"])
    share = float(stored["share"])
    has_new_terms = int(stored["first_terms"]) < len(json_value(stored["terms"]))
    facts = {
        "analyser": _analyser(json_value(stored["analyser"])),
        "share": share,
        "added": int(has_new_terms and not share),
    }
    arrays = stored | {"index": json_array(facts), "starts": stored["firsts"], "words": json_array([])}
    texts = {
        "ids": ids,
        "titles": [""] * len(ids),
        "fields": ["{}"] * len(ids),
        "passages": [""] * stored["firsts"][-1],
    }
    for name, each in texts.items():
        encoded = [text.encode(errors="replace") for text in each]
        arrays[f"{name}.data"] = np.frombuffer(b"".join(encoded), np.uint8)
        arrays[f"{name}.offsets"] = np.cumsum([0, *map(len, encoded)])
    return arrays
