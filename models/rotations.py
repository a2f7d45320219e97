"""Ordering the dimensions of finished vectors by a rotation.

Shapes: V words (by falling frequency), D dimensions.
"""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.rotation import Rotation, principal_axes

Matrix = NDArray[np.float32]

# The settings of `prefix_cosine`, chosen on MEN.
_WORDS = 20_000
_NEIGHBOURS = 3
_PAIRS = 256
_PREFIXES = (5, 10, 20, 50, 75, 150)
_STEPS = 400
_RATE = 0.007
_TEMPERATURE = 0.2


def pca(matrix: Matrix) -> Rotation:
    """The principal components of all the vectors [V, D]."""
    centre = matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
    return Rotation(centre, principal_axes(matrix - centre))


def prefix_cosine(matrix: Matrix) -> Rotation:
    """A rotation of vectors [V, D] under which a word's nearest neighbours stay its nearest in every prefix.

    Starting from the principal axes, it minimises a contrastive loss on the prefixes' cosines. It sees no ratings, and
    at full width its cosines are PCA's.
    """
    centre = pca(matrix).centre
    dim = matrix.shape[1]
    words = F.normalize(torch.from_numpy(matrix[:_WORDS] - centre))
    start = torch.from_numpy(principal_axes(words.numpy()))
    if len(words) <= _NEIGHBOURS or dim == 1:
        return Rotation(centre, start.numpy())
    words = words @ start
    neighbours = torch.cat([(block @ words.T).topk(_NEIGHBOURS + 1).indices[:, 1:] for block in words.split(1000)])
    prefixes = [k for k in _PREFIXES if k < dim] or [dim // 2]
    generator = torch.Generator().manual_seed(0)
    free = torch.zeros(dim, dim, requires_grad=True)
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


def prefix_neighbours(matrix: Matrix) -> Rotation:
    """The principal axes of vectors [V, D] taken at unit length. Nothing is centred, so no full-width cosine changes.

    Cosines ignore length, so long vectors must not pull the axes their way. A contrastive loss on neighbours, as in
    `prefix_cosine`, recalls no more than these axes do.
    """
    return Rotation(np.zeros(matrix.shape[1], dtype=np.float32), principal_axes(unit_rows(matrix)))


def _orthogonal(free: Tensor) -> Tensor:
    """The Cayley transform of any square matrix's skew part."""
    skew = free - free.T
    identity = torch.eye(len(free))
    return torch.linalg.solve(identity + skew, identity - skew)


ROTATIONS: dict[str, Callable[[Matrix], Rotation]] = {
    method.__name__: method for method in (pca, prefix_cosine, prefix_neighbours)
}
