"""The one classifier: a linear model over a list of feature blocks. It needs only NumPy and SciPy.

Shapes: N texts, F features of all the blocks, C classes. Two classes that exclude each other share one row.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from curriculum.files.arrays import Arrays, arrays_under, json_array, json_value, prefixed_arrays
from curriculum.tasks.classification.blocks import BLOCKS, Array, Block
from curriculum.text.codes import CODES, CodeRules
from curriculum.text.copies import Learned
from curriculum.text.words import WORDS, WordRules, is_punctuation
from curriculum.vectors.lookup import Numbered, numbered
from curriculum.vectors.model import Model

_REMEMBERED_WORDS = 2**16


class Decisions(NamedTuple):
    scores: Array  # [N, C]: logits
    evidence: Array  # [N]: 1 if it knows a word of the text, and 0 if it knows nothing of it
    familiarity: Array  # [N]: how like the training texts of its best class a text is


@dataclass(frozen=True)
class KeptCodes:
    """A classifier leaves order numbers and the like out of a text, but for those that its labels depend on."""

    kept: frozenset[str]
    rules: CodeRules = CODES

    @classmethod
    def of(cls, texts: Iterable[str], labels: Iterable[Sequence[str]]) -> Self:
        """Keeps a number, such as an error's, that two or more texts have, most of them in one class."""
        totals: Counter[str] = Counter()
        by_class: Counter[tuple[str, str]] = Counter()
        for text, its_labels in zip(texts, labels, strict=True):
            numbers = CODES.numbers_in(text)
            totals.update(numbers)
            by_class.update(itertools.product(numbers, its_labels))
        return cls(frozenset(number for (number, _), count in by_class.items() if count > max(totals[number] / 2, 1)))

    def strip(self, text: str) -> str:
        return self.rules.without_codes(text, self.kept)


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    blocks: Sequence[Block]
    coef_: Array  # [C, F]
    intercept_: Array  # [C]
    temperature: float = 1.0
    words: WordRules = WORDS  # by which it tells whether it knows a word
    codes: KeptCodes | None = None  # None reads every text whole
    learned: Learned = field(default_factory=Learned)

    @property
    def needs_tokens(self) -> bool:
        """Whether it reads a tokeniser's words, and not only the raw text."""
        return any(block.needs_tokens for block in self.blocks)

    def decide(self, texts: Numbered) -> Decisions:
        """The texts have lost their codes, by `read`."""
        features = [block.features(texts) for block in self.blocks]
        edges = itertools.pairwise(itertools.accumulate((block.width for block in self.blocks), initial=0))
        logits: Array = np.tile(self.intercept_, (len(texts.raw), 1)).astype(np.float64)
        for rows, (start, stop) in zip(features, edges, strict=True):
            logits += rows @ self.coef_.T[start:stop]
        logits = for_each_class(logits) / self.temperature
        best = logits.argmax(axis=1)
        familiarity = np.zeros(len(best))
        for block, rows in zip(self.blocks, features, strict=True):
            familiarity += block.familiarity(rows, best)
        return Decisions(logits, np.array(list(map(self._evidence, texts.raw))), familiarity)

    def has_learned(self, texts: Iterable[str]) -> list[bool]:
        """Which of the texts it was given the label of, in some spelling."""
        return self.learned.has(map(self.codes.strip, texts) if self.codes else texts)

    def arrays(self) -> Arrays:
        rules = {
            "blocks": [block.kind for block in self.blocks],
            "temperature": self.temperature,
            "words": asdict(self.words),
            "codes": self.codes and {"kept": sorted(self.codes.kept), "rules": asdict(self.codes.rules)},
            "learned": self.learned.as_json(),
        }
        arrays = {"classifier": json_array(rules), "coef": self.coef_, "intercept": self.intercept_}
        for block in self.blocks:
            arrays |= prefixed_arrays(f"{block.kind}.", block.arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, vectors: Model) -> Self:
        rules = json_value(arrays["classifier"])
        codes = rules["codes"]
        return cls(
            blocks=[BLOCKS[kind].from_arrays(arrays_under(f"{kind}.", arrays), vectors) for kind in rules["blocks"]],
            coef_=np.asfortranarray(arrays["coef"]),  # so that a feature's weights lie together
            intercept_=arrays["intercept"],
            temperature=rules["temperature"],
            words=WordRules(**rules["words"]),
            codes=codes and KeptCodes(frozenset(codes["kept"]), CodeRules(**codes["rules"])),
            learned=Learned.from_json(rules["learned"]),
        )

    def _evidence(self, text: str) -> float:
        if any(map(self._knows, text.split())):
            return 1.0
        words = [word for word in self.words.lower_tokens(text) if not is_punctuation(word)]
        return max((block.evidence_of_runs(words) for block in self.blocks), default=0.0)

    @cached_property
    def _knows(self) -> Callable[[str], bool]:
        @lru_cache(_REMEMBERED_WORDS)
        def knows_a_word_of(chunk: str) -> bool:
            words = [word for word in self.words.tokens(chunk) if not is_punctuation(word)]
            return any(block.knows(word, self.words.lowered(word)) for block in self.blocks for word in words)

        return knows_a_word_of


def read(
    texts: Sequence[str],
    tokens: Sequence[Sequence[str] | None],
    codes: KeptCodes | None,
    split: Callable[[str], Sequence[str]] | None,
) -> Numbered:
    """Texts as a classifier takes them, in training and in use. Each is `split` unless its own `tokens` still hold."""
    kept = list(map(codes.strip, texts)) if codes else list(texts)
    if split is None:
        return numbered([], kept)
    rows = zip(texts, kept, tokens, strict=True)
    return numbered([own if own is not None and text == whole else split(text) for whole, text, own in rows], kept)


def for_each_class(logits: Array) -> Array:
    """Two classes share one column, which is the second's lead."""
    return logits if logits.shape[1] > 1 else np.hstack([np.zeros_like(logits), logits])
