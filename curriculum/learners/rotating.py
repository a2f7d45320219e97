"""Applies the methods that order dimensions after training."""

import numpy as np

from curriculum.models.rotations import ROTATIONS
from curriculum.runtime.workers import single_threaded
from curriculum.vectors.rotation import Rotation
from curriculum.vectors.vectors import Vectors


def rotation_by(method: str, vectors: Vectors) -> Rotation | None:
    """None unless `method` is one that orders dimensions after training."""
    if method not in ROTATIONS:
        return None
    with single_threaded():
        rotation = ROTATIONS[method](vectors.matrix[:])
    if vectors.reads_raw_text:  # a row's length is its weight, which centring would change
        return rotation._replace(centre=np.zeros_like(rotation.centre))
    return rotation


def rotated(vectors: Vectors, method: str) -> Vectors:
    if not (rotation := rotation_by(method, vectors)):
        return vectors
    with single_threaded():
        return vectors.mapped(rotation.apply)
