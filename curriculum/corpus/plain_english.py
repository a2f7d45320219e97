"""A short cut past spaCy for English chunks that are a word or a number between usual marks, which nearly all are.

It gives spaCy's own tokens, ten times as fast.
"""

import re
from collections.abc import Container

_LOWER = "a-zà-öø-ÿ"
_LETTERS = f"[A-ZÀ-ÖØ-Þ{_LOWER}]"
_END = f"(?:(?<=[{_LOWER}])|(?<=[A-Z][A-Z]))"  # a full stop after a lone capital stays with it
_NUMBER = r"[0-9]+(?:[.,–][0-9]+)*"
_CHUNK = r"""([("]{{0,2}})({word}{end}|{number})('s|)((?:[,;:)"]|\.(?!\.)){{0,3}})"""
_PATTERNS = {
    False: re.compile(_CHUNK.format(word=f"{_LETTERS}+", end=_END, number=_NUMBER)),
    True: re.compile(_CHUNK.format(word=f"(?:[0-9]+-)?{_LETTERS}+(?:-{_LETTERS}+)*", end=_END, number=_NUMBER)),
}


def plain_tokens(chunk: str, exceptions: Container[str], *, keep_hyphens: bool) -> list[str] | None:
    """None if the chunk is of another kind, or if any run of its tokens is among spaCy's `exceptions`."""
    if chunk in exceptions:
        return None
    if chunk.isascii() and chunk.isalpha():
        return [chunk]
    found = _PATTERNS[keep_hyphens].fullmatch(chunk)
    if not found:
        return None
    before, word, possessive, after = found.groups()
    if word in exceptions:
        return None
    tokens = [*before, word, possessive, *after] if possessive else [*before, word, *after]
    if len(tokens) > 2:
        runs = ("".join(tokens[start:stop]) for stop in range(2, len(tokens) + 1) for start in range(stop - 1))
        if any(run in exceptions for run in runs):
            return None
    return tokens
