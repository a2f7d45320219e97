"""The passages that a document is found by."""

import math

from curriculum.tasks.readers.documents import Document
from curriculum.text.sentences import best_break

_LONGEST = 2400  # characters; most abstracts are shorter
_TITLE = 200  # characters that each further passage repeats


def parts_of(text: str) -> list[str]:
    """Parts of about equal length, each on one line. They end at the strongest break near."""
    parts = []
    start = 0
    while (left := len(text) - start) > _LONGEST:
        size = left // math.ceil(left / _LONGEST)
        stop = best_break(text, start + 3 * size // 4, start + 5 * size // 4) or start + size
        parts.append(text[start:stop])
        start = stop
    parts.append(text[start:])
    return [" ".join(part.split()) for part in parts]


def passages_of(document: Document) -> list[str]:
    """The parts of its text as they are searched: under its title and its other columns."""
    title = " ".join(f"{document.title} {document.keywords}".split())
    if title and title[-1].isalnum():
        title += "."
    return [
        f"{title[:_TITLE] if number else title} {part}".strip() for number, part in enumerate(parts_of(document.text))
    ]
