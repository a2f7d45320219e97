"""`dimensions=prefix_task`: a rotation that puts first what a task needs. It sees only the task's training data.

Shapes: N examples, D dimensions, C classes.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from curriculum.learners.rotating import rotation_by
from curriculum.models.rotations import ROTATIONS
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.task import Examples, HasExamples, Task
from curriculum.vectors.rotation import Rotation, principal_axes
from curriculum.vectors.vectors import Vectors

PREFIX_TASK = "prefix_task"
AFTER_TRAINING = (*ROTATIONS, PREFIX_TASK)
_SHRINKAGE = 0.05  # of the spread within classes, toward a sphere; chosen on the dev part of Banking77


def rotation_for(method: str, vectors: Vectors, task: Task | None) -> Rotation | None:
    """None unless `method` is one that orders dimensions after training."""
    if method != PREFIX_TASK:
        return rotation_by(method, vectors)
    assert isinstance(task, HasExamples)
    with single_threaded():
        return Rotation(np.zeros(vectors.dim, np.float32), task_axes(task.examples(vectors)))


def task_axes(examples: Examples) -> NDArray[np.float32]:
    """An orthogonal basis [D, D]: the discriminants of any labels, and then the principal axes of what is left.

    Its first k axes span the best k discriminants, so a linear model on them loses nothing by their being orthogonal.
    """
    rows = examples.rows.astype(np.float64)
    rows -= rows.mean(axis=0)
    if examples.labels is None or not rows.any():
        return principal_axes(rows)
    discriminants = _discriminants(rows, examples.labels)
    leading, rest = np.split(np.linalg.qr(discriminants, mode="complete").Q, [discriminants.shape[1]], axis=1)
    if rest.size:
        rest = rest @ principal_axes(rows @ rest)
    return np.c_[leading, rest].astype(np.float32)


def _discriminants(rows: NDArray[np.float64], labels: Sequence[str]) -> NDArray[np.float64]:
    """Fisher's, [D, at most C - 1], from the strongest, of centred rows [N, D]."""
    dim = rows.shape[1]
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.zeros((len(sizes), dim))
    np.add.at(means, classes, rows / sizes[classes, None])
    between = (means.T * sizes) @ means
    within = rows.T @ rows - between
    sphere = np.eye(dim) * (np.trace(within) + 1e-6 * np.trace(between)) / dim
    directions = linalg.eigh(between, (1 - _SHRINKAGE) * within + _SHRINKAGE * sphere)[1][:, ::-1]
    return directions[:, : len(sizes) - 1]
