"""Vectors as torchtext holds them."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.errors import CurriculumError


def as_torchtext(words: Sequence[str], rows: Mapping[str, int], matrix: NDArray[np.float32]) -> Any:
    try:
        from torchtext.vocab import Vectors as TorchtextVectors
    except ImportError:
        raise CurriculumError("This needs torchtext. Install it with `pip install torchtext==0.6.0`.") from None
    import torch

    # torchtext reads only files, misreads narrow ones and caches by name. So it gets a stand-in in a fresh folder.
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "stand-in.txt").write_text("word 0 0 0\n")
        converted = TorchtextVectors("stand-in.txt", cache=folder)
    converted.itos = list(words)
    converted.stoi = dict(rows)
    converted.vectors = torch.tensor(matrix)
    converted.dim = matrix.shape[1]
    return converted
