"""What a classifier scores without any vectors."""

import numpy as np

from curriculum.stats.scores import Scores
from curriculum.tasks.baselines import item_scores
from curriculum.tasks.classification.linear import regressions
from curriculum.tasks.splits import Splits
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model


class TfIdf(Task):
    """Logistic regression on the TF-IDF of lowercased words and word pairs, with the penalty chosen on dev."""

    def __init__(self, data: Splits) -> None:
        self._data = data

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        from sklearn.feature_extraction.text import TfidfVectorizer

        data, splits = self._data, ("train", *self.splits)
        texts = {split: [" ".join(sentence.words) for sentence in data[split]] for split in splits}
        labels = {split: np.array([sentence.labels[0] for sentence in data[split]]) for split in splits}
        counter = TfidfVectorizer(token_pattern="[^ ]+", ngram_range=(1, 2), sublinear_tf=True)
        train = counter.fit_transform(texts["train"])
        rows = {str(split): counter.transform(texts[split]) for split in self.splits}
        candidates = [
            {split: model.predict(rows[split]) == labels[split] for split in rows}
            for model in regressions(train, labels["train"], (1.0, 10.0, 100.0))
        ]
        return max(candidates, key=lambda correct: int(correct["dev"].sum()))

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        return item_scores("accuracy", [(right, 1) for right in fitted[split]])
