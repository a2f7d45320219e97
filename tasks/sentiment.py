"""Sentence classification from mean vectors, by L2 logistic regression tuned on dev."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.runtime.cells import tsv
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.tasks.scores import Scores
from curriculum.tasks.sentence_task import SentenceTask, label_set
from curriculum.tasks.splits import Splits
from curriculum.tasks.task import Fitted, Split
from curriculum.vectors.model import Model

_INVERSE_PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1, 1.0, 10.0)


class Sentiment(SentenceTask):
    name = "sentiment"
    metric = "accuracy"
    tunes_on_dev = True

    def __init__(self, splits: Splits) -> None:
        super().__init__(splits)
        self.classes = label_set({sentence.labels[0] for sentence in splits.train})
        if len(self.classes) < 2:
            raise CurriculumError(f"task.train has only the label {self.classes[0]!r}. Give two or more classes.")
        if len({label.casefold() for label in self.classes}) < len(self.classes):
            log.warning(f"Some labels differ only in case, and count as different classes: {self.classes[:20]}.")
        number = {label: index for index, label in enumerate(self.classes)}
        self._gold = {split: np.array([number.get(s.labels[0], -1) for s in splits[split]]) for split in self.ids}

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        train, dev = self._means(vectors, "train"), self._means(vectors, "dev")
        centre, spread = train.mean(axis=0), np.maximum(train.std(axis=0), 1e-12)
        model, candidates = LogisticRegression(max_iter=1000, warm_start=True), []
        for inverse_penalty in _INVERSE_PENALTIES:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # dev judges each fit as it is
                model.set_params(C=inverse_penalty).fit((train - centre) / spread, self._gold["train"])
            weights = model.coef_ / spread
            candidates.append({"weights": weights, "bias": model.intercept_ - weights @ centre})
        return max(candidates, key=lambda fitted: int(np.sum(_classify(fitted, dev) == self._gold["dev"])))

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        correct = _classify(fitted, self._means(vectors, split)) == self._gold[split]
        return self.scores("accuracy", [(right, 1) for right in correct], vectors, split)

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        rows = zip(_classify(fitted, self._means(vectors, split)), self.data[split], strict=True)
        lines = ((self.classes[guess], sentence.labels[0], " ".join(sentence.words)) for guess, sentence in rows)
        return {f"{split}.tsv": tsv([("predicted", "label", "text"), *lines])}

    def prediction_files(self, split: Split) -> list[str]:
        return [f"{split}.tsv"]

    def _means(self, vectors: Model, split: str) -> NDArray[np.float64]:
        """Each sentence's mean over the words that have vectors, or zero."""
        known, ids = self.known(vectors, self.types), np.concatenate(self.ids[split])
        offsets = np.cumsum([0, *map(len, self.ids[split])])
        counts = sparse.csr_array((known[ids].astype(np.float64), ids, offsets), (len(offsets) - 1, len(known)))
        return counts @ vectors.embed(self.spellings(vectors, self.types)) / np.maximum(counts.sum(axis=1), 1)[:, None]


def _classify(fitted: Fitted, means: NDArray[np.float64]) -> NDArray[np.int64]:
    logits = means @ fitted["weights"].T + fitted["bias"]
    return logits.argmax(axis=1) if logits.shape[1] > 1 else (logits[:, 0] > 0).astype(np.int64)
