"""Entity spans, and the tag schemes that write them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

Scheme = Literal["IOB1", "IOB2", "IOBES", "BILOU", "BMES"]
_TAG = re.compile(r"O|[BIESLUM](-.+)?")

_UPOS = re.compile("ADJ|ADP|ADV|AUX|C?CONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB|X")


class Span(NamedTuple):
    start: int
    stop: int
    kind: str


def is_entity_tag(tag: str) -> bool:
    return _TAG.fullmatch(tag) is not None


def are_universal(tags: Iterable[str]) -> bool:
    """Whether these are all parts of speech of Universal Dependencies."""
    return all(map(_UPOS.fullmatch, tags))


def to_spans(tags: Sequence[str]) -> list[Span]:
    """The spans of any scheme, by conlleval's lenient reading, which is also seqeval's default."""
    spans: list[Span] = []
    open_kind = None
    for position, tag in enumerate(tags):
        prefix = tag[0]
        kind = tag[2:]
        if prefix in "IMEL" and kind == open_kind:
            spans[-1] = spans[-1]._replace(stop=position + 1)
        elif prefix != "O":
            spans.append(Span(position, position + 1, kind))
        open_kind = kind if prefix in "BIM" else None
    return spans


def to_tags(spans: Iterable[Span], length: int, scheme: Scheme) -> list[str]:
    tags = ["O"] * length
    for start, stop, kind in spans:
        tags[start:stop] = [f"{'M' if scheme == 'BMES' else 'I'}-{kind}"] * (stop - start)
        if scheme != "IOB1" or (start and tags[start - 1][1:] == f"-{kind}"):
            tags[start] = f"B-{kind}"
        if scheme in ("IOBES", "BILOU", "BMES"):
            last, single = "LU" if scheme == "BILOU" else "ES"
            tags[stop - 1] = f"{last if stop - start > 1 else single}-{kind}"
    return tags


def written_tags(tags: Sequence[str], scheme: Scheme) -> list[str]:
    """The same spans in a file's scheme. Those without a type get bare tags."""
    return [tag.removesuffix("-") for tag in to_tags(to_spans(tags), len(tags), scheme)]


def detect_scheme(sentences: Sequence[Sequence[str]]) -> Scheme:
    prefixes = {tag[0] for tags in sentences for tag in tags}
    if "M" in prefixes:
        return "BMES"
    if prefixes & set("ESLU"):
        return "IOBES" if prefixes & set("ES") else "BILOU"
    starts = [tags[span.start][0] for tags in sentences for span in to_spans(tags)]
    return "IOB1" if starts.count("I") > len(starts) / 2 else "IOB2"


def mixes_schemes(sentences: Sequence[Sequence[str]]) -> bool:
    """Whether the ends of spans are marked in two ways, or in many spans but not in many others."""
    ends = Counter(tags[span.stop - 1][0] for tags in sentences for span in to_spans(tags))
    kinds = ends["E"] + ends["S"], ends["L"] + ends["U"], ends["B"] + ends["I"] + ends["M"]
    return sum(count > 0.02 * ends.total() for count in kinds) > 1


def may_follow(previous: str, tag: str) -> bool:
    """Whether IOBES allows this step. A sentence's edge counts as O."""
    if previous[0] in "BI":
        return tag[0] in "IE" and tag[2:] == previous[2:]
    return tag[0] in "OBS"
