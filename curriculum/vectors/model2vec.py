"""The folder that both `model2vec.StaticModel` and `SentenceTransformer` open."""

import json

import numpy as np

from curriculum.vectors.piece_vectors import PieceVectors
from curriculum.vectors.table import Precision

FOLDER = "model2vec"
NEEDS_PIECES = (
    "export.format=model2vec holds only a model from learner=distil, since the format cannot express word2vec's way "
    "of splitting and looking up words. Use export.format=array, text or binary."
)
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
]
FILES = [f"{FOLDER}/{name}" for name in ("model.safetensors", "tokenizer.json", "config.json", "modules.json")]


def model2vec_files(vectors: PieceVectors, dtype: Precision) -> dict[str, bytes]:
    """The content of each of `FILES`."""
    from safetensors.numpy import save

    config = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": vectors.dim,
        "normalize": True,
        "max_length": None,
        "embedding_dtype": dtype,
    }
    weights = save({"embeddings": np.ascontiguousarray(vectors.matrix[:], dtype)})
    modules = _MODULES if dtype == "float32" else _MODULES[:1]  # in half precision, it normalises zeros to NaN
    texts = vectors.pieces.spec, json.dumps(config, indent=2), json.dumps(modules, indent=2)
    return dict(zip(FILES, [weights, *(text.encode() for text in texts)], strict=True))
