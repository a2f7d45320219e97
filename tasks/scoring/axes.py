"""`dimensions=prefix_task`: a rotation that puts first what a task needs. It sees only the task's training data.

Shapes: N examples, D dimensions, C classes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from scipy import linalg

from curriculum.learners.rotating import rotation_by
from curriculum.models.rotations import ROTATIONS
from curriculum.runtime.seeds import generator
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.task import Task, TrainingRows
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.rotation import Rotation, principal_axes

PREFIX_TASK = "prefix_task"
AFTER_TRAINING = (*ROTATIONS, PREFIX_TASK)
_SHRINKAGE = 0.05  # of the spread within classes, toward a sphere; chosen on the dev part of Banking77


_LEARNED_WIDTHS = (8, 16, 32, 64)
_STEPS, _BATCH = 200, 512  # these and the rates below were chosen by cross-validation over Banking77's train and dev


def rotation_for(method: str, vectors: Any, task: Task | None, without: Sequence[str] = ()) -> Rotation | None:
    """None unless `method` is one that orders dimensions after training. It sees no label of the texts `without`."""
    if method != PREFIX_TASK:
        return rotation_by(method, vectors)
    assert task
    with single_threaded():
        return Rotation(np.zeros(vectors.dim, np.float32), task_axes(task.training_rows(vectors, set(without))))


def rotated_for(method: str, vectors: Any, rotation: Rotation | None, task: Task | None) -> Any:
    """The vectors after a rotation by this method. They remember any texts whose labels it has seen."""
    if rotation is None:
        return vectors
    with single_threaded():
        vectors = vectors.mapped(rotation.apply)
    return vectors.having_learned(task.text().labelled) if task and method == PREFIX_TASK else vectors


def task_axes(examples: TrainingRows) -> NDArray[np.float32]:
    """An orthogonal basis [D, D]: the discriminants of any labels, and then the principal axes of what is left.

    Its first k axes span the first k discriminants, so a linear model on them loses nothing by their being orthogonal.
    """
    rows = examples.rows.astype(np.float64)
    rows -= rows.mean(axis=0)
    if examples.labels is None or not rows.any():
        return principal_axes(rows)
    discriminants = _discriminants(rows, examples.labels)
    if widths := [k for k in _LEARNED_WIDTHS if k < discriminants.shape[1]]:
        discriminants = _learned(rows, examples.labels, np.linalg.qr(discriminants).Q, widths)
    leading, rest = np.split(np.linalg.qr(discriminants, mode="complete").Q, [discriminants.shape[1]], axis=1)
    if rest.size:
        rest = rest @ principal_axes(rows @ rest)
    return np.c_[leading, rest].astype(np.float32)


def _learned(
    rows: NDArray[np.float64], labels: Sequence[str], axes: NDArray[np.float64], widths: Sequence[int]
) -> NDArray[np.float64]:
    """The axes [D, K], trained so that a classifier does well on each of these prefixes (Kusupati et al. 2022).

    Fisher's first few are taken up by the classes that are far apart anyway, and not by those that are confused.
    """
    names, classes = np.unique(labels, return_inverse=True)
    inputs = torch.tensor(unit_rows(rows), dtype=torch.float32)
    targets = torch.from_numpy(classes)
    learned = torch.tensor(axes, dtype=torch.float32, requires_grad=True)
    heads = [torch.zeros(k, len(names), requires_grad=True) for k in widths]
    groups = [{"params": [learned], "lr": 0.003, "weight_decay": 0}, {"params": heads, "lr": 0.5, "weight_decay": 0.02}]
    optimiser = torch.optim.AdamW(groups)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, _STEPS)
    with torch.enable_grad():
        for batch in torch.from_numpy(generator(0, "axes").integers(len(rows), size=(_STEPS, _BATCH))):
            projected = inputs[batch] @ learned
            losses = [F.cross_entropy(F.normalize(projected[:, : len(head)]) @ head, targets[batch]) for head in heads]
            optimiser.zero_grad()
            torch.stack(losses).sum().backward()
            optimiser.step()
            schedule.step()
    return learned.detach().double().numpy()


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
