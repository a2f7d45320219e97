"""Codes: order numbers, references and the like, which are runs of letters and digits with three digits or more."""

from collections.abc import Container
from dataclasses import dataclass

import regex

from curriculum.text.words import compiled_pattern


@dataclass(frozen=True)
class CodeRules:
    """A stored classifier keeps those that it was made with."""

    joined: str = r"#?(?<![A-Za-z\p{Nd}])[A-Za-z\p{Nd}]++(?:[\-_/:#][A-Za-z\p{Nd}]++)*+"
    part: str = r"[A-Za-z\p{Nd}]+"
    enough_digits: str = r"(?:\P{Nd}*+\p{Nd}){3}"

    def numbers_in(self, text: str) -> set[str]:
        """The parts of the text's codes that have a digit, in lower case."""
        codes = filter(self._has_digits, compiled_pattern(self.joined).findall(text)) if self._has_digits(text) else ()
        return {number.lower() for code in codes for number in self._numbers(code)}

    def without_codes(self, text: str, kept: Container[str] = ()) -> str:
        """Of a code, only the numbers that are `kept` stay."""

        def rest(found: regex.Match[str]) -> str:
            if not self._has_digits(found[0]):
                return found[0]
            numbers = self._numbers(found[0])
            staying = [number for number in numbers if number.lower() in kept]
            return found[0] if staying == numbers else " ".join(staying)

        return compiled_pattern(self.joined).sub(rest, text) if self._has_digits(text) else text

    def _has_digits(self, text: str) -> bool:
        return compiled_pattern(self.enough_digits).match(text) is not None

    def _numbers(self, code: str) -> list[str]:
        return [part for part in compiled_pattern(self.part).findall(code) if not part.isalpha()]


CODES = CodeRules()
