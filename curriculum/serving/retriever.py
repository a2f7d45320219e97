"""A saved search over documents."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from curriculum.files.opening import expand
from curriculum.files.reading import InputFile
from curriculum.files.runs import RESULT_FILE
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.spilling import as_path
from curriculum.serving.predictor import Predictor
from curriculum.tasks.readers.documents import read_documents
from curriculum.tasks.readers.sentence import Text
from curriculum.tasks.retrieval.answering import HITS, HitAnswerer
from curriculum.tasks.retrieval.index import Matrix, encoded
from curriculum.tasks.saving.answering import Answer
from curriculum.tasks.saving.saved import MODEL_FILE
from curriculum.vectors.texts import checked_texts, texts_to_encode


class Retriever(Predictor):
    """What `load_model` returns for `task=retrieval`."""

    answerer: HitAnswerer

    def __repr__(self) -> str:
        return f"Retriever({len(self.answerer.index.ids):,} documents)"

    def predict(self, texts: Iterable[Text], k: int = HITS) -> list[Answer]:
        """A dict for each query, whose `hits` are up to `k` dicts of `id` and `score`, the best first."""
        if not (isinstance(k, int) and k >= 1):
            raise CurriculumError(f"k={k!r}: give the number of hits, which is 1 or more.")
        return self.answerer.answers(list(checked_texts(texts, "predict")), k)

    def encode(self, texts: Iterable[str]) -> Matrix:
        """The vectors [texts, dim] of queries or passages, at unit length. A text with no known word has zeros."""
        return encoded(self.vectors, texts_to_encode(texts))

    def add(self, documents: Any) -> None:
        """Indexes texts by id, in a dict or in any form that `task.documents` takes. A known id is replaced."""
        if isinstance(documents, Mapping):
            documents = [{"id": name, "text": text} for name, text in documents.items()]
        pattern = as_path(documents, "documents")
        found = read_documents(pattern, [InputFile(path) for path in expand(pattern)], needs_ids=True)
        self.answerer.index = self.answerer.index.with_documents(found, self.vectors)
        self.saved = replace(self.saved, weights=self.answerer.index.arrays())

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the model with its added documents, for `load_model`."""
        target = Path(folder).expanduser()
        is_of_a_run = (target / RESULT_FILE).exists() or (
            target.name == "model" and (target.parent / RESULT_FILE).exists()
        )
        if is_of_a_run or (target.exists() and any(target.iterdir()) and not (target / MODEL_FILE).exists()):
            raise CurriculumError(
                f"{target} belongs to a run, or holds other files. Name a folder for this model alone."
            )
        self.saved.save(target)
