import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curriculum.models.word2vec import draws


@given(st.lists(st.integers(1, 10**9), min_size=1, max_size=30))
def test_alias_table_holds_the_distribution(counts):
    wanted = np.array(counts) / sum(counts)
    table = draws.alias_table(wanted)
    kept = (table & 0xFFFFFFFF) / 2**32
    held = kept + np.bincount((table >> 32).astype(int), 1 - kept, len(counts))
    np.testing.assert_allclose(held / len(counts), wanted, atol=1e-8)


def test_subsampling_and_noise_are_word2vecs():
    counts = np.array([9000, 900, 100])
    assert draws.keep_probabilities(counts, 0.009) == pytest.approx([0.11, 0.1**0.5 + 0.1, 1])
    assert draws.noise_probabilities(np.array([16, 1])) == pytest.approx([8 / 9, 1 / 9])
