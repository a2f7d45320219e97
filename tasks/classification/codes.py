"""Order numbers and the like, which a classifier leaves out of a text, unless its labels depend on them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

_THREE_DIGITS = re.compile(r"(?:[^0-9]*+[0-9]){3}")
_JOINED = re.compile(r"#?(?<![A-Za-z0-9])[A-Za-z0-9]++(?:[-_/:#][A-Za-z0-9]++)*+")
_PART = re.compile(r"[A-Za-z0-9]+")


def telling_codes(texts: Iterable[str], labels: Iterable[str]) -> list[str]:
    """The parts of codes, such as an error's number, that two or more texts have, most of them in one class."""
    classes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, label in zip(texts, labels, strict=True):
        codes = filter(_is_code, _JOINED.findall(text)) if _is_code(text) else ()
        for part in {part.lower() for code in codes for part in _PART.findall(code) if not part.isalpha()}:
            classes[part][label] += 1
    return sorted(part for part, counts in classes.items() if max(counts.values()) > max(counts.total() / 2, 1))


def without_codes(text: str, telling: Collection[str]) -> str:
    """Of a code, only the telling parts stay."""

    def kept(found: re.Match[str]) -> str:
        numbers = [part for part in _PART.findall(found[0]) if not part.isalpha()]
        known = [part for part in numbers if part.lower() in telling]
        return found[0] if known == numbers or not _is_code(found[0]) else " ".join(known)

    return _JOINED.sub(kept, text) if _is_code(text) else text


def _is_code(text: str) -> bool:
    return _THREE_DIGITS.match(text) is not None
