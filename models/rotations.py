"""Ordering the dimensions of finished vectors by a rotation.

Shapes: V words (by falling frequency), D dimensions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

Matrix = NDArray[np.float32]

# The settings of `prefix_cosine`, chosen on MEN.
_WORDS, _NEIGHBOURS, _PAIRS = 20_000, 3, 256
_PREFIXES = (5, 10, 20, 50, 75, 150)
_STEPS, _RATE, _TEMPERATURE = 400, 0.007, 0.2


class Rotation(NamedTuple):
    centre: Matrix  # [D]
    basis: Matrix  # [D, D], orthogonal

    def apply(self, matrix: Matrix) -> Matrix:
        return (matrix - self.centre) @ self.basis


def _principal_axes(centred: NDArray[np.floating]) -> Matrix:
    """By falling variance, each with its largest entry positive, since an eigenvector's sign is arbitrary."""
    centred = centred.astype(np.float64)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return (axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])).astype(np.float32)


def pca(matrix: Matrix) -> Rotation:
    """The principal components of all the vectors [V, D]."""
    centre = matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
    return Rotation(centre, _principal_axes(matrix - centre))


def prefix_cosine(matrix: Matrix) -> Rotation:
    """A rotation of vectors [V, D] under which a word's nearest neighbours stay its nearest in every prefix.

    Starting from the principal axes, it minimises a contrastive loss on the prefixes' cosines. It sees no ratings, and
    at full width its cosines are PCA's.
    """
    centre, dim = pca(matrix).centre, matrix.shape[1]
    words = F.normalize(torch.from_numpy(matrix[:_WORDS] - centre))
    start = torch.from_numpy(_principal_axes(words.numpy()))
    if len(words) <= _NEIGHBOURS or dim == 1:
        return Rotation(centre, start.numpy())
    words = words @ start
    neighbours = torch.cat([(block @ words.T).topk(_NEIGHBOURS + 1).indices[:, 1:] for block in words.split(1000)])
    prefixes = [k for k in _PREFIXES if k < dim] or [dim // 2]
    generator, free = torch.Generator().manual_seed(0), torch.zeros(dim, dim, requires_grad=True)
    optimiser = torch.optim.Adam([free])
    with torch.enable_grad():
        for step in range(_STEPS):
            chosen = torch.randperm(len(words), generator=generator)[:_PAIRS]
            partners = neighbours[chosen, torch.randint(_NEIGHBOURS, chosen.shape, generator=generator)]
            first, second = words[torch.stack([chosen, partners])] @ _orthogonal(free)
            cosines = (F.normalize(first[:, :k]) @ F.normalize(second[:, :k]).T for k in prefixes)
            losses = [F.cross_entropy(cosine / _TEMPERATURE, torch.arange(len(chosen))) for cosine in cosines]
            optimiser.param_groups[0]["lr"] = _RATE * (1 - step / _STEPS)
            optimiser.zero_grad()
            torch.stack(losses).sum().backward()
            optimiser.step()
    return Rotation(centre, (start @ _orthogonal(free.detach())).numpy())


def _orthogonal(free: Tensor) -> Tensor:
    """The Cayley transform of any square matrix's skew part."""
    skew, identity = free - free.T, torch.eye(len(free))
    return torch.linalg.solve(identity + skew, identity - skew)


ROTATIONS: dict[str, Callable[[Matrix], Rotation]] = {"pca": pca, "prefix_cosine": prefix_cosine}
