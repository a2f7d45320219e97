"""Entities as character spans in records of raw text, as annotation tools and spaCy's users keep them."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from curriculum.files.columns import find_columns, names_in
from curriculum.files.reading import InputFile
from curriculum.files.records import records
from curriculum.files.tables import form_of
from curriculum.files.text_tables import TEXT_NAMES
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.notes import note, unnoted
from curriculum.tasks.readers.labels import plain_label
from curriculum.tasks.readers.schemes import Span
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.settings import FileSettings

_SPAN_NAMES = ("entities", "spans", "label", "labels", "ents")
_KEYS = (("start", "start_offset"), ("end", "end_offset"), ("label", "type"))
_OWN_TEXT = ("text", "surface", "mention", "word")
# How many of an offset's units a character takes. Browsers, and so doccano, count UTF-16 units.
_UNITS: dict[str, Callable[[str], int]] = {"characters": len, "UTF-16 units": lambda char: 1 + (char > "\uffff")}
_MOST_CUTTING = 0.2  # the share of spans that may end inside a word


class Marked(NamedTuple):
    span: Span  # in the file's own units
    text: str | None  # if the record repeats it


def holds_spans(file: InputFile, settings: FileSettings) -> bool:
    if (form := form_of(file)) in ("text", "workbook"):
        return False
    with unnoted():
        parts = (_text_and_spans(record, settings) for _, record in itertools.islice(records(file, form), 500))
        return any(isinstance(text, str) and any(marks) for text, marks in parts)


def read_spans(file: InputFile, settings: FileSettings) -> list[Sentence]:
    """Whole texts, which are still to be segmented. The unit of the offsets is the one that fits the most spans."""
    found = list(records(file, form_of(file)))
    kept = [(line, record) for line, record in found if not _is_rejected(record)]
    texts = []
    for line, record in kept:
        text, items = _text_and_spans(record, settings)
        if not (isinstance(text, str) and text.strip()):
            file.bad_row(line, "this record has no text. Add one, or set task.text_column.")
        elif not all(items):
            file.bad_row(line, 'a span is not a start, an end and a type. Write it as [0, 5, "PER"].')
        else:
            texts.append((line, text, list(filter(None, items))))
    fits = Counter(dict.fromkeys(_UNITS, 0))
    for (_, text, marks), unit in itertools.product(texts, _UNITS):
        fits[unit] += sum(_fits(text, *pair) for pair in zip(marks, _in_characters(text, marks, unit), strict=True))
    unit = fits.most_common(1)[0][0]
    sentences = [each for line, text, marks in texts if (each := _sentence(file, line, text, marks, unit))]
    cutting = [_cuts_a_word(each.raw, span) for each in sentences for span in each.spans or ()]
    if sum(cutting) > _MOST_CUTTING * len(cutting):
        raise CurriculumError(
            f"{file}: {sum(cutting) / len(cutting):.0%} of the spans' ends lie inside words. Offsets must count "
            "characters from 0, and an end is the first place after its span."
        )
    rejected = len(found) - len(kept)
    note(form=f"texts with spans in {unit}", skipped=[f"{rejected:,} rejected records"] if rejected else [])
    return sentences


def _sentence(file: InputFile, line: int, text: str, marks: Sequence[Marked], unit: str) -> Sentence | None:
    placed = [_placed(text, *pair) for pair in zip(marks, _in_characters(text, marks, unit), strict=True)]
    spans = sorted(set(filter(None, placed)))
    if None in placed:
        span, own_text = marks[placed.index(None)]
        fault = (
            f"its text {excerpt(own_text)} is not there"
            if own_text
            else f"it is empty, or lies outside the text's {len(text):,} characters"
        )
        file.bad_row(line, f"the span from {span.start} to {span.stop} cannot be placed: {fault}. Mend its offsets.")
    elif any(later.start < earlier.stop for earlier, later in itertools.pairwise(spans)):
        file.bad_row(line, "two spans overlap, which a tagger cannot learn. Keep one of them.")
    else:
        labels = [f"B-{span.kind}" for span in spans] or ["O"]
        return Sentence(text.split(), labels, document=f"{file}:{line}", raw=text, spans=spans)
    return None


def _in_characters(text: str, marks: Sequence[Marked], unit: str) -> list[Span]:
    if text.isascii():
        return [mark.span for mark in marks]
    places = {offset: n for n, offset in enumerate(itertools.accumulate(map(_UNITS[unit], text), initial=0))}
    return [Span(places.get(start, -1), places.get(stop, -1), kind) for (start, stop, kind), _ in marks]


def _fits(text: str, mark: Marked, span: Span) -> bool:
    return _placed(text, mark, span) == span and not _cuts_a_word(text, span)


def _placed(text: str, mark: Marked, span: Span) -> Span | None:
    """Without spaces at its ends. A span's own text is trusted over its offsets, which only choose the occurrence."""
    start, stop, kind = span
    if mark.text and (start < 0 or text[start:stop] != mark.text):
        starts = [found.start() for found in re.finditer(re.escape(mark.text), text)]
        start = min(starts, key=lambda each: abs(each - mark.span.start), default=-1)
        stop = start + len(mark.text)
    covered = text[start:stop]
    if not (0 <= start < stop <= len(text) and covered.strip()):
        return None
    return Span(stop - len(covered.lstrip()), start + len(covered.rstrip()), kind)


def _cuts_a_word(text: str, span: Span) -> bool:
    """In a script that has spaces between its words."""
    edges = (text[edge - 1 : edge + 1] for edge in span[:2] if 0 < edge < len(text))
    return any(sides.isalpha() and sides.upper() != sides.lower() for sides in edges)


def _is_rejected(record: Any) -> bool:
    return isinstance(record, dict) and record.get("answer") in ("reject", "ignore")


def _text_and_spans(record: Any, settings: FileSettings) -> tuple[Any, list[Marked | None]]:
    if isinstance(record, list) and len(record) == 2:
        text, marks = record
        record = {"text": text} | (marks if isinstance(marks, dict) else {"entities": marks})
    if not isinstance(record, dict):
        return None, []
    values = list(record.values())
    texts = [values[place] for place in find_columns(list(record), names_in(settings.text_column) or TEXT_NAMES)]
    lists = [values[place] for place in find_columns(list(record), names_in(settings.label_column) or _SPAN_NAMES)]
    items: list[Any] = next((each for each in lists if each and isinstance(each, list)), [])
    return next(iter(texts), None), list(map(_marked, items))


def _marked(item: Any) -> Marked | None:
    own_text = None
    if isinstance(item, dict):
        own_text = next((item[key] for key in _OWN_TEXT if isinstance(item.get(key), str)), None)
        item = [next((item[key] for key in keys if key in item), None) for keys in _KEYS]
    if not (isinstance(item, list) and list(map(type, item)) == [int, int, str] and plain_label(item[2])):
        return None
    return Marked(Span(item[0], item[1], plain_label(item[2])), own_text)
