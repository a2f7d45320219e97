"""Copies: texts that differ only in case, spacing and the punctuation of a sentence."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from curriculum.text.words import WORDS, WordRules, compiled_pattern

_PENN_BRACKET = r"-[lr][rsc]b-"
_EMOTICON = r"[:;]-?[()](?!\w)"
_SIGN = r"(?<!\S)-(?=\p{Nd})"
_BETWEEN_DIGITS = r"(?<=\p{Nd})[\p{P} ](?=\p{Nd})"
_IDLE = r"[\s`\\\p{P}--[#%&@]]"
# What comes before (*SKIP)(*FAIL) is passed over, and so stays in the key.
_IGNORED = rf"{_PENN_BRACKET}|(?:{_EMOTICON}|{_SIGN}|{_BETWEEN_DIGITS})(*SKIP)(*FAIL)|{_IDLE}"


@dataclass(frozen=True)
class CopyRules:
    """A stored model keeps those by which it knows the texts that it learned from."""

    ignored: tuple[str, ...] = (_IGNORED,)  # patterns, which are taken out in turn
    words: WordRules = WORDS

    def key(self, text: str) -> str:
        """What copies share. A text of nothing but punctuation is its own key."""
        key = " ".join(self.words.lowered(self.words.normalised(text)).split())
        for pattern in self.ignored:
            key = compiled_pattern(pattern).sub("", key) or key
        return key

    def hashes(self, texts: Iterable[str]) -> list[int]:
        digests = (hashlib.blake2b(self.key(text).encode(), digest_size=8).digest() for text in texts)
        return [int.from_bytes(digest, "little", signed=True) for digest in digests]


COPIES = CopyRules()
copy_key = COPIES.key


@dataclass(frozen=True)
class Learned:
    """The texts whose labels or answers a model was given, by their hashes, so that no score counts them."""

    hashes: frozenset[int] = frozenset()
    rules: CopyRules = COPIES

    def __bool__(self) -> bool:
        return bool(self.hashes)

    def with_texts(self, texts: Iterable[str]) -> "Learned":
        return Learned(self.hashes.union(self.rules.hashes(texts)), self.rules)

    def has(self, texts: Iterable[str]) -> list[bool]:
        return [each in self.hashes for each in self.rules.hashes(texts)]

    def as_json(self) -> dict[str, Any]:
        return {"hashes": sorted(self.hashes), "rules": asdict(self.rules)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        rules = CopyRules(tuple(stored["rules"]["ignored"]), WordRules(**stored["rules"]["words"]))
        return cls(frozenset(stored["hashes"]), rules)
