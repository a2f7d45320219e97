"""Language modelling: the bits that a model needs for each byte of a text, as it was written.

Bytes do not depend on a tokeniser, so any two models can be compared.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curriculum.runtime.errors import CurriculumError, blamed_on_recipe
from curriculum.stats.scores import Scores
from curriculum.tasks.task import Fitted, Split, Task, TaskText
from curriculum.text.near_copies import near_copy_groups

LanguageModel = Callable[[list[str]], ArrayLike]  # from texts to each one's negative log likelihood, in nats


class LanguageModelling(Task):
    name = "language_model"
    metric = "bits per byte"
    higher_is_better = False

    def __init__(self, texts: Mapping[str, list[str]], target: Sequence[Sequence[str]]) -> None:
        """`texts` are by split, and `target` has the tokens of train."""
        self._texts = texts
        self._target = target
        self._groups = {split: near_copy_groups(texts[split]) for split in self.splits}
        self.dev_is_test = bool(texts["dev"]) and sorted(texts["dev"]) == sorted(texts["test"])

    def text(self) -> TaskText:
        return TaskText([*self._texts["dev"], *self._texts["test"]], self._texts["train"], target=self._target)

    def score(self, fitted: Fitted, model: LanguageModel, split: Split, device: str) -> Scores:
        texts = self._texts[split]
        with blamed_on_recipe():
            given: Any = model(list(texts))
            nats = np.array([float(each) for each in given])
        if len(nats) != len(texts) or not np.isfinite(nats).all() or nats.min() < 0:
            raise CurriculumError(
                f"For {len(texts):,} texts, the language model gave {len(nats):,} numbers, such as {nats[:3]}. It must "
                "give each text's negative log likelihood in nats, which is finite and not negative."
            )
        items = np.stack([nats / np.log(2), [len(text.encode()) for text in texts]], axis=1)
        return Scores("bits_per_byte", items[None], self._groups[split])
