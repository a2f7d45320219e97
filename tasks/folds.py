"""Cross-validation over train and dev, for searches that a small dev set would mislead. Test is never touched."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.seeds import generator
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scores import Scores
from curriculum.tasks.splits import Splits, groups_of
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model

_INNER = 7  # a fold tunes on one in this many of the sentences that it does not score


def folded(data: Splits, folds: int, *, sparing: bool, inner_dev: bool) -> tuple[list[Sentence], list[Splits]]:
    """The half of train that is spared from scoring, if any, and splits whose test parts cover the rest once."""
    spared, pool = _dealt(data.train, 2) if sparing else ([], list(data.train))
    parts, splits = _dealt([*pool, *data.dev], folds), []
    for scored in parts:
        train = [*spared, *(sentence for part in parts if part is not scored for sentence in part)]
        dev, *rest = _dealt(train, _INNER) if inner_dev else (scored, train)
        if not (scored and dev):
            raise CurriculumError(f"task.folds={folds}: there are too few sentences or documents. Lower it, or give 0.")
        splits.append(Splits([sentence for part in rest for sentence in part], dev, scored))
    return spared, splits


def _dealt(sentences: Sequence[Sentence], count: int) -> list[list[Sentence]]:
    """Seeded parts of about equal size. Documents stay whole, and so do a sentence's copies."""
    documents = [sentence.document for sentence in sentences]
    marked = groups_of(documents).max() + 1 < len(documents)
    groups = groups_of(documents if marked else [" ".join(sentence.words) for sentence in sentences])
    parts: list[list[Sentence]] = [[] for _ in range(count)]
    for sentence, part in zip(
        sentences, generator(count, "folds").permutation(groups.max() + 1)[groups] % count, strict=True
    ):
        parts[part].append(sentence)
    return parts


class CrossValidated(Task):
    """Its dev score joins the test scores of several tasks, each fitted afresh."""

    splits = ("dev",)

    def __init__(self, folds: Sequence[Task], spared: list[Sequence[str]]) -> None:
        self._folds, self._spared = folds, spared
        self.name, self.metric = f"{folds[0].name}, {len(folds)} folds", folds[0].metric

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        return {"seed": np.array(seed)}  # no fold's model is of use once it has been scored

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        parts = [fold.evaluate(vectors, ["test"], int(fitted["seed"]), device).scores["test"] for fold in self._folds]
        items = np.concatenate([part.items for part in parts], axis=1)
        details = {"coverage": fmean(part.details["coverage"] for part in parts)}
        return Scores(parts[0].reducer, items, np.arange(items.shape[1]), details)

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        return len(self._folds) * self._folds[0].estimate_seconds(vectors, device)

    def training_text(self) -> list[Sequence[str]]:
        return self._spared
