"""Entities as character spans in records of raw text, as annotation tools and spaCy's users keep them."""

import itertools
from collections.abc import Iterator
from typing import Any

from curriculum.corpus.sentences import sentence_spans
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.columns import find_columns, names_in
from curriculum.files.reading import InputFile
from curriculum.files.records import records
from curriculum.files.tables import form_of
from curriculum.files.text_tables import TEXT_NAMES
from curriculum.runtime.notes import note, unnoted
from curriculum.runtime.progress import log
from curriculum.tasks.readers.sentence import Sentence, check_length
from curriculum.tasks.schemes import Span, to_tags
from curriculum.tasks.settings import FileSettings

_SPAN_NAMES = ("entities", "spans", "label", "labels", "ents")
_KEYS = (("start", "start_offset"), ("end", "end_offset"), ("label", "type"))
_ONE_SENTENCE = 100  # tokens; a longer record is split


def holds_spans(file: InputFile, settings: FileSettings) -> bool:
    if (form := form_of(file)) in ("text", "workbook"):
        return False
    with unnoted():
        parts = (_text_and_spans(record, settings) for _, record in itertools.islice(records(file, form), 500))
        return any(isinstance(text, str) and any(map(_span, spans)) for text, spans in parts)


def read_spans(file: InputFile, settings: FileSettings, tokeniser: Tokeniser) -> list[Sentence]:
    sentences: list[Sentence] = []
    marked = cutting = rejected = 0
    for line, record in records(file, form_of(file)):
        if isinstance(record, dict) and record.get("answer") in ("reject", "ignore"):
            rejected += 1
            continue
        text, items = _text_and_spans(record, settings)
        spans = sorted({span for span in map(_span, items) if span})
        if fault := _fault(text, items, spans):
            file.bad_row(line, fault)
            continue
        edges = [edge for span in spans for edge in span[:2]]
        marked += len(edges)
        cutting += sum(0 < edge < len(text) and _are_letters(text[edge - 1 : edge + 1]) for edge in edges)
        for sentence in _sentences(text, spans, tokeniser, f"{file}:{line}"):
            check_length(file, line, sentence.words)
            sentences.append(sentence)
    note(form="texts with character spans", skipped=[f"{rejected:,} rejected records"] if rejected else [])
    if cutting > 0.05 * marked:
        log.warning(
            f"{file}: {cutting / marked:.0%} of the spans' ends lie inside words. Offsets must count characters from "
            "0, and an end is the first place after its span."
        )
    return sentences


def _are_letters(sides: str) -> bool:
    """In a script that has spaces between its words."""
    return sides.upper() != sides.lower() and sides.isalpha()


def _text_and_spans(record: Any, settings: FileSettings) -> tuple[Any, list[Any]]:
    if isinstance(record, list) and len(record) == 2:
        text, marks = record
        record = {"text": text} | (marks if isinstance(marks, dict) else {"entities": marks})
    if not isinstance(record, dict):
        return None, []
    values = list(record.values())
    texts = [values[place] for place in find_columns(list(record), names_in(settings.text_column) or TEXT_NAMES)]
    lists = [values[place] for place in find_columns(list(record), names_in(settings.label_column) or _SPAN_NAMES)]
    return next(iter(texts), None), next((each for each in lists if each and isinstance(each, list)), [])


def _span(item: Any) -> Span | None:
    if isinstance(item, dict):
        item = [next((item[key] for key in keys if key in item), None) for keys in _KEYS]
    is_span = isinstance(item, list) and list(map(type, item)) == [int, int, str] and item[2]
    return Span(*item) if is_span else None


def _fault(text: Any, items: list[Any], spans: list[Span]) -> str | None:
    if not isinstance(text, str):
        return "this record has no text. Add one, or set task.text_column."
    if not all(map(_span, items)):
        return 'a span is not a start, an end and a type. Write it as [0, 5, "PER"].'
    if any(not (0 <= start < stop <= len(text) and text[start:stop].strip()) for start, stop, _ in spans):
        return f"a span is empty, or lies outside the text's {len(text):,} characters. Mend its offsets."
    if any(later.start < earlier.stop for earlier, later in itertools.pairwise(spans)):
        return "two spans overlap, which a tagger cannot learn. Keep one of them."
    return None


def _sentences(text: str, spans: list[Span], tokeniser: Tokeniser, document: str) -> Iterator[Sentence]:
    """The text is cut at the spans' ends before it is tokenised, so no token straddles one."""
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    parts = tokeniser.split(text[start:stop].strip() for start, stop in itertools.pairwise(edges))
    words = [word for part in parts for word in part]
    ends = list(itertools.accumulate(map(len, parts)))
    entities = [Span(ends[2 * number], ends[2 * number + 1], span.kind) for number, span in enumerate(spans)]
    tags = to_tags(entities, len(words), "IOB2")
    starts = [0] if words else []
    if len(words) > _ONE_SENTENCE:
        starts = [start for start, _ in sentence_spans(words) if not tags[start].startswith("I-")]
    for start, stop in itertools.pairwise([*starts, len(words)]):
        before = ["", *"\n" * (stop - start - 1)]
        frame = [*(f"{ending}{word}\t" for ending, word in zip(before, words[start:stop], strict=True)), "\n\n"]
        yield Sentence(words[start:stop], tags[start:stop], (), document, frame)
