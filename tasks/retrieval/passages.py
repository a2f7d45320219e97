"""The passages that a document is found by."""

import math
import re

from curriculum.tasks.readers.documents import Document

_LONGEST = 2400  # characters; most abstracts are shorter
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"[.!?؟।]\s|[。！？\n]"), re.compile(r"\s"))
_TITLE = 200  # characters that each further passage repeats


def passages_of(document: Document) -> list[str]:
    """Passages of about equal length, each on one line and under the title. They end at the strongest break near."""
    text = document.text
    parts = []
    start = 0
    while (left := len(text) - start) > _LONGEST:
        size = left // math.ceil(left / _LONGEST)
        breaks = (pattern.search(text, start + 3 * size // 4, start + 5 * size // 4) for pattern in _BREAKS)
        stop = next((found.end() for found in breaks if found), start + size)
        parts.append(text[start:stop])
        start = stop
    parts.append(text[start:])
    title = document.title.strip()
    if title and title[-1].isalnum():
        title += "."
    return [" ".join(f"{title[:_TITLE] if number else title} {part}".split()) for number, part in enumerate(parts)]
