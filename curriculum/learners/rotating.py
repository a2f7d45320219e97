"""Applies the methods that order dimensions after training."""

from curriculum.models.rotations import ROTATIONS
from curriculum.runtime.workers import single_threaded
from curriculum.vectors.rotation import Rotation
from curriculum.vectors.vectors import Vectors


def rotation_by(method: str, vectors: Vectors) -> Rotation | None:
    """None unless `method` is one that orders dimensions after training."""
    with single_threaded():
        return ROTATIONS[method](vectors.matrix[:]) if method in ROTATIONS else None


def rotated(vectors: Vectors, method: str) -> Vectors:
    if not (rotation := rotation_by(method, vectors)):
        return vectors
    with single_threaded():
        return vectors.mapped(rotation.apply)
