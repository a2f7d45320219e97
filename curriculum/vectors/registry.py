"""The kinds of model, and storing a model of any kind as plain arrays."""

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.references import resolve
from curriculum.vectors.model import Arrays, Model, json_array, json_value

MODELS = {
    "words": "vectors.vectors:Vectors",
    "pieces": "vectors.piece_vectors:PieceVectors",
    "terms": "vectors.term_vectors:TermVectors",
}
_DEFAULT_KIND = "words"


def packed(model: object) -> Arrays:
    """Empty for an object of a user's own kind, which cannot be stored."""
    return model.arrays() | {"kind": json_array(model.kind)} if isinstance(model, Model) else {}


def unpacked(arrays: Arrays) -> Model:
    kind = json_value(arrays["kind"]) if "kind" in arrays else _DEFAULT_KIND
    if kind not in MODELS:
        raise CurriculumError(f"This version does not know models of the kind {kind!r}. Upgrade curriculum.")
    model: Model = resolve(MODELS[kind]).from_arrays(arrays)
    return model
