"""A saved search over documents."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from curriculum.files.listing import data_files
from curriculum.files.models import packed
from curriculum.files.reading import InputFile
from curriculum.files.records import cell_text
from curriculum.files.runs import RESULT_FILE
from curriculum.runtime.atomic import PARTIALS
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.locks import locked
from curriculum.serving.predictor import Predictor
from curriculum.tasks.readers.documents import Document, document_of, read_documents
from curriculum.tasks.readers.sentence import Text
from curriculum.tasks.retrieval.answering import HITS, HitAnswerer
from curriculum.tasks.retrieval.index import Index
from curriculum.tasks.retrieval.ranking import Where
from curriculum.tasks.retrieval.segment import Matrix, Segment, encoded
from curriculum.tasks.saving.answering import Answer
from curriculum.tasks.saving.saved import MODEL_FILE, MODEL_FOLDER, WEIGHTS, SavedModel, description_in
from curriculum.vectors.texts import checked_texts, texts_to_encode

_LOCK = ".model.lock"

Change = Callable[[Index], Index]


class Retriever(Predictor):
    """What `load_model` returns for `task=retrieval`. Threads may search it while others change it."""

    answerer: HitAnswerer

    def __init__(self, saved: SavedModel, device: str = "cpu") -> None:
        super().__init__(saved, device)
        self._lock = threading.Lock()
        self._changes: list[Change] = []
        # For each folder that it was loaded from or saved to: the weights there, and how many changes they hold.
        self._folders: dict[Path, tuple[str, int]] = {}
        if saved.folder:
            self._folders[saved.folder.resolve()] = saved.checksums[WEIGHTS], 0

    def __reduce__(self) -> tuple[type[Predictor], tuple[SavedModel, str]]:
        return type(self), (self._with(self.answerer.index), self._device)

    def __repr__(self) -> str:
        return f"Retriever({len(self.answerer.index):,} documents)"

    def predict(self, texts: Iterable[Text], k: int = HITS, *, where: Where | None = None) -> list[Answer]:
        """A dict for each query, whose `hits` are up to `k` dicts, the best first.

        A hit has `id`, `score`, `title`, its best `passage` and its other `fields`. `where` keeps the documents whose
        fields have these values, or any of a list of them.
        """
        if not (isinstance(k, int) and k >= 1):
            raise CurriculumError(f"k={k!r}: give the number of hits, which is 1 or more.")
        if not isinstance(where, Mapping | None):
            raise CurriculumError(f"where={where!r}: give a dict of values by field.")
        return self.answerer.answers(list(checked_texts(texts, "predict")), k, where)

    def encode(self, texts: Iterable[str]) -> Matrix:
        """The vectors [texts, dim] of queries or passages, at unit length. A text with no known word has zeros."""
        return encoded(self.vectors, texts_to_encode(texts))

    def add(self, documents: Any) -> None:
        """Indexes a dict of texts by id, one record or several, a data frame, or files. A known id is replaced."""
        found = list({document.id: document for document in self._documents(documents)}.values())
        if found:
            segment = Segment.of(found, self.answerer.index.analyser).with_vectors(found, self.vectors)
            self._change(lambda index: index.with_segment(segment))

    def remove(self, ids: Iterable[Any] | str) -> None:
        """Deletes documents. If one of the ids is not known, none is deleted."""
        names = list(map(cell_text, [ids] if isinstance(ids, str | int) else ids))
        if unknown := [name for name in names if name not in self.answerer.index]:
            raise CurriculumError(f"No document has the id {excerpt(unknown[0])}, so nothing was removed.")
        self._change(lambda index: index.without(names))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the model as it now is, for `load_model`. What another process has saved there since is kept too."""
        target = Path(folder).expanduser().resolve()
        _refuse_another_folder(target)
        target.mkdir(parents=True, exist_ok=True)
        with self._lock, locked(target / _LOCK):
            for leftover in target.glob(PARTIALS):
                leftover.unlink()
            if target in self._folders and (target / MODEL_FILE).exists():
                self._catch_up(target, *self._folders[target])
            self._with(self.answerer.index).save(target)
            self._folders[target] = description_in(target)["sha256"][WEIGHTS], len(self._changes)

    def _documents(self, given: Any) -> list[Document]:
        names = self.saved.facts.get("text_names", ())
        if isinstance(given, str | os.PathLike):
            listing = data_files(os.fspath(given))
            return read_documents(listing, list(map(InputFile, listing.files)), names, needs_ids=True)
        if hasattr(given, "columns"):
            given = given.to_dict("records")
        elif isinstance(given, Mapping) and "id" in given and len(given) > 1:
            given = [given]
        elif isinstance(given, Mapping):
            given = [
                {**(each if isinstance(each, Mapping) else {"text": each}), "id": id_} for id_, each in given.items()
            ]
        records = list(given) if isinstance(given, Iterable) else [given]
        if not all(isinstance(record, Mapping) for record in records):
            raise CurriculumError("Added documents need ids. Give a dict of texts by id, or records with id and text.")
        return [document_of(record, names) for record in records]

    def _change(self, change: Change) -> None:
        with self._lock:
            self.answerer.index = change(self.answerer.index)
            self._changes.append(change)

    def _catch_up(self, folder: Path, checksum: str, saved_changes: int) -> None:
        """If someone else has saved to the folder, our changes since are made again on top of theirs."""
        if description_in(folder)["sha256"][WEIGHTS] == checksum:
            return
        theirs = SavedModel.load(folder)
        if fingerprint(packed(theirs.vectors)) != fingerprint(packed(self.vectors)):
            raise CurriculumError(f"{folder} now holds a search with other vectors. Load that, or name another folder.")
        index = Index.from_arrays(theirs.weights)
        for change in self._changes[saved_changes:]:
            index = change(index)
        self.answerer.index = index

    def _with(self, index: Index) -> SavedModel:
        return replace(self.saved, weights=index.arrays())


def _refuse_another_folder(target: Path) -> None:
    """A folder is free if it is empty, or holds a saved search or what a first save left when it was killed."""
    is_of_a_run = (target / RESULT_FILE).exists() or (
        target.name == MODEL_FOLDER and (target.parent / RESULT_FILE).exists()
    )
    names = {path.name for path in target.iterdir()} if target.is_dir() else set()
    is_free = not names or (_LOCK in names and MODEL_FILE not in names)
    with suppress(CurriculumError):
        is_free = is_free or description_in(target)["task"] == "retrieval"
    if is_of_a_run or target.is_file() or not is_free:
        raise CurriculumError(f"{target} belongs to a run, or holds other files. Name a folder for this model alone.")
