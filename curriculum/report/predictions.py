"""Predictions for raw text as the lines of TSV, JSON lines or CoNLL-U."""

import json
import re
from collections.abc import Sequence
from typing import Any

from curriculum.runtime.cells import tsv
from curriculum.tasks.predictor import Predictor, offsets
from curriculum.tasks.readers.unlabelled import Text, are_universal

FILES = {"sentiment": "predictions.tsv", "ner": "predictions.jsonl"} | dict.fromkeys(
    ("pos", "parse"), "predictions.conllu"
)


def heading(model: Predictor) -> str:
    names = ["predicted", "probability", *(f"p({label})" for label in model.labels), "text"]
    return tsv([names]) if model.task == "sentiment" else ""


def written(model: Predictor, texts: Sequence[Text], answers: Sequence[dict[str, Any]], done: int) -> str:
    """`done` is the number of texts before these."""
    pairs = zip((text if isinstance(text, str) else " ".join(text) for text in texts), answers, strict=True)
    if model.task == "sentiment":
        return tsv([answer["label"], *_shares(model, answer), text] for text, answer in pairs)
    if model.task == "ner":
        return "".join(_json_line({"text": text, "entities": answer["entities"]}) for text, answer in pairs)
    column = 3 if are_universal(model.labels) else 4
    return "".join(_conllu(done + n, text, answer, column) for n, (text, answer) in enumerate(pairs, 1))


def _shares(model: Predictor, answer: dict[str, Any]) -> list[float | None]:
    shares = [round(share, 4) for share in answer["probabilities"].values()]
    return [max(shares), *shares] if shares else [None] * (1 + len(model.labels))


def _json_line(value: object) -> str:
    """With the line breaks of Unicode escaped too, since some readers split at those."""
    return (
        re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
        + "\n"
    )


def _conllu(number: int, text: str, answer: dict[str, Any], tag_column: int) -> str:
    lines, places = [f"# sent_id = {number}", f"# text = {' '.join(text.split())}"], offsets(text, answer["tokens"])
    for place, token in enumerate(answer["tokens"]):
        cells = [str(place + 1), token, *"_" * 8]
        if "tags" in answer:
            cells[tag_column] = answer["tags"][place]
        else:
            cells[6:8] = str(answer["heads"][place]), answer["relations"][place]
        if place + 1 < len(places) and places[place][1] == places[place + 1][0]:
            cells[9] = "SpaceAfter=No"
        lines.append("\t".join(cells))
    return "\n".join(lines) + "\n\n"
