"""Latent semantic analysis, which gives the rows their start.

Shapes: P passages, T terms, D dimensions.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def relative_idf(counts: sparse.csr_array) -> NDArray[np.float32]:
    """Each term's inverse document frequency [T], against that of an average term of a passage."""
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log(1 + counts.shape[0] / np.maximum(frequencies, 1))
    return (idf / np.average(idf, weights=frequencies)).astype(np.float32)


def lsa_rows(counts: sparse.csr_array, dim: int, seed: int) -> NDArray[np.float32]:
    """The terms' singular vectors times their idf [T, D], from `counts` [P, T]. A usual entry is about 1 in size."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    idf = relative_idf(counts)
    weighted = normalize(counts.sqrt() @ sparse.diags_array(idf))
    _, values, axes = randomized_svd(weighted, min(dim, *counts.shape), n_iter=2, random_state=seed % 2**32)
    rows = np.zeros((counts.shape[1], dim), np.float32)
    rows[:, : len(axes)] = axes.T * (values > 1e-4 * values[0]) * idf[:, None]
    frequencies = np.bincount(counts.indices, minlength=len(rows))
    rows /= np.average(np.square(rows).mean(axis=1), weights=frequencies) ** 0.5
    return rows
