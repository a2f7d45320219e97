"""How often each label was taken for each other one, with an example of each mistake."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

Labels = tuple[str | None, str | None]  # the true one and the predicted one; None where one side has nothing
_SHOWN_WORDS = 40


@dataclass
class Confusion:
    counts: Counter[Labels] = field(default_factory=Counter)
    examples: dict[Labels, str] = field(default_factory=dict)

    def add(self, true: str | None, predicted: str | None, words: Sequence[str], span: Sequence[int] = ()) -> None:
        """`span` has the first of the words that were labelled and the one after the last, unless it was all."""
        self.counts[true, predicted] += 1
        if true == predicted or (true, predicted) in self.examples:
            return
        if span:
            start, stop = span
            before = words[max(start - _SHOWN_WORDS // 4, 0) : start]
            words = [*before, f"⟦{' '.join(words[start:stop])}⟧", *words[stop:]]
        self.examples[true, predicted] = " ".join(words[:_SHOWN_WORDS])
