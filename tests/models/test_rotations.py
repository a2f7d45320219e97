import numpy as np
import pytest
from sklearn.decomposition import PCA

from curriculum.models.rotations import pca, prefix_cosine


def test_pca_is_scikit_learns():
    matrix = (np.random.default_rng(0).normal(size=(200, 5)) @ np.triu(np.ones((5, 5))) + 3).astype(np.float32)
    np.testing.assert_allclose(pca(matrix).apply(matrix), PCA().fit_transform(matrix), atol=1e-3)


def test_prefix_cosine_is_a_rotation_whose_prefix_keeps_more_neighbours_than_pcas():
    rng = np.random.default_rng(0)
    # Families of four words. Some of the variance is noise within a family, which PCA cannot tell from the rest.
    loud, telling = 1.5 * rng.choice([-1, 1], size=(100, 1)) * np.ones(4), rng.normal(size=(100, 4))
    families = np.repeat(np.c_[loud, telling, np.zeros((100, 4))], 4, axis=0)
    matrix = (families + rng.normal(size=(400, 12)) * np.repeat([0.1, 0.1, 0.9], 4)).astype(np.float32)

    def kept(rotation):
        prefix = rotation.apply(matrix)[:, :5]
        prefix /= np.linalg.norm(prefix, axis=1, keepdims=True)
        return np.mean((prefix @ prefix.T - 2 * np.eye(400)).argmax(1) // 4 == np.arange(400) // 4)

    rotation = prefix_cosine(matrix)
    np.testing.assert_allclose(rotation.basis.T @ rotation.basis, np.eye(12), atol=1e-4)
    assert kept(rotation) > kept(pca(matrix))
    assert np.array_equal(rotation.basis, prefix_cosine(matrix).basis)


@pytest.mark.parametrize("shape", [(2, 8), (50, 1), (50, 3)])
def test_tiny_matrices_rotate_too(shape):
    matrix = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    lengths = np.linalg.norm(prefix_cosine(matrix).apply(matrix), axis=1)
    assert lengths == pytest.approx(np.linalg.norm(matrix - matrix.mean(0), axis=1), abs=1e-4)
