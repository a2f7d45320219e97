import numpy as np
import pytest
from scipy.stats import chi2

from curriculum.models.word2vec import schedules


def test_alpha_decay_and_lambda_growth_have_the_papers_values():
    assert schedules.alpha_decay(3).rates[0] == pytest.approx([1, 0.95, 0.9025])
    assert schedules.lambda_growth(3).l1 == pytest.approx([0.0081, 0.009, 0.01])


def test_nested_dropout_keeps_a_prefix():
    schedule = schedules.nested_dropout(3)
    assert schedule.rates.tolist() == [[1, 0, 0], [1, 1, 0], [1, 1, 1]]
    assert schedule.odds == pytest.approx(np.array([1, 0.9, 0.81]) / 2.71)


def test_linear_sweep_freezes_the_dimensions_that_it_has_passed():
    rates = schedules.linear_sweep(4, beta=0.5).rates
    assert rates.tolist() == [[1, 0.5, 0.25, 0.125], [2, 1, 0.5, 0.25], [0, 2, 1, 0.5], [0, 0, 2, 1]]


def test_chi2_sweep_is_scipys_density_with_a_moving_peak():
    rates = schedules.chi2_sweep(100).rates
    np.testing.assert_allclose(rates[40], chi2.pdf(np.arange(1, 101), 43) / chi2.pdf(1, 3), atol=1e-9)
    assert rates.argmax(axis=1).tolist() == list(range(100))
