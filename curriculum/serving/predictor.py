"""A saved model at work on raw text."""

from collections.abc import Iterable

from curriculum.runtime.batches import in_batches
from curriculum.runtime.references import resolve
from curriculum.tasks.readers.sentence import Text
from curriculum.tasks.registry import TASKS
from curriculum.tasks.saving.answering import Answer, Answerer
from curriculum.tasks.saving.saved import SavedModel
from curriculum.vectors.texts import checked_texts

BATCH_CHARACTERS = 500_000


class Predictor:
    """What `load_model` returns. `task` names its task, and `labels` are its classes, tags or relations."""

    def __init__(self, saved: SavedModel, device: str = "cpu") -> None:
        self.saved = saved
        self._device = device
        self.task = saved.task
        self.vectors = saved.vectors
        self.columns = saved.columns
        self.answerer: Answerer = resolve(TASKS[saved.task].answerer or "")(saved, device)
        self.labels = self.answerer.labels

    def __reduce__(self) -> tuple[type["Predictor"], tuple[SavedModel, str]]:
        return type(self), (self.saved, self._device)

    def __repr__(self) -> str:
        return f"Predictor(task={self.task}, {len(self.labels)} labels)"

    def predict(self, texts: Iterable[Text]) -> list[Answer]:
        """A dict for each text, which is a string or a list of tokens.

        A classifier gives `label` and `probabilities`. The others give `tokens`, and with them `tags`, or `heads` (from
        1, with 0 for a root) and `relations`. Their `sentences` are each one's first token and the one after its last.
        An entity tagger adds `entities`, with offsets into the text.
        """
        batches = in_batches(checked_texts(texts, "predict"), lambda text: len(text) + 20, BATCH_CHARACTERS)
        return [answer for batch in batches for answer in self.answerer.answers(batch)]
