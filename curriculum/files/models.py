"""What every model has, whether it is vectors or a language model: it is stored as plain arrays, never as a pickle."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, Self

from curriculum.files.arrays import Arrays, json_array, json_value
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.references import resolve

ModelFamily = Literal["vectors", "language model"]

MODELS = {
    "words": "vectors.vectors:Vectors",
    "pieces": "vectors.piece_vectors:PieceVectors",
    "terms": "vectors.term_vectors:TermVectors",
    "ngram": "learners.language.ngram:Trigrams",
    "transformer": "learners.language.transformer:TrainedDecoder",
}


class Storable(ABC):
    """A new kind needs a line in `MODELS` to be loaded again."""

    kind: ClassVar[str]  # its name there
    family: ClassVar[ModelFamily]  # which decides the tasks that can score it
    reads_raw_text: ClassVar[bool] = (
        False  # if so, it splits texts itself, and the corpus's vocabulary does not limit it
    )

    file_names: ClassVar[tuple[str, ...]] = ()

    def files(self) -> list[bytes]:
        """The content of its `file_names`, which other programs can read."""
        return []

    @abstractmethod
    def arrays(self) -> Arrays: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...


def packed(model: object) -> Arrays:
    """Empty for an object of a user's own kind, which cannot be stored."""
    return model.arrays() | {"kind": json_array(model.kind)} if isinstance(model, Storable) else {}


def unpacked(arrays: Arrays) -> Any:
    return model_class(json_value(arrays["kind"])).from_arrays(arrays)


def model_class(kind: str) -> Any:
    if kind not in MODELS:
        raise CurriculumError(f"This version does not know models of the kind {kind!r}. Upgrade curriculum.")
    return resolve(MODELS[kind])
