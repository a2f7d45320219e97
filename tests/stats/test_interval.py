import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import METRICS, NOISES, Simulation
from curriculum.stats.interval import holm, paired_difference
from curriculum.stats.scores import Scores


def means(values, groups=None):
    return Scores(
        "mean", np.reshape(values, (1, -1, 1)).astype(float), np.arange(np.size(values)) if groups is None else groups
    )


def test_with_seed_noise_alone_it_is_the_paired_t_test():
    first, second = [3.0, 4.5, 3.0, 5.0], [1.0, 2.0, 1.5, 1.0]
    ours, peer = paired_difference([*map(means, first)], [*map(means, second)], 0), stats.ttest_rel(first, second)
    assert (ours.low, ours.high, ours.p_value) == pytest.approx((*peer.confidence_interval(), peer.pvalue))
    assert ours.verdict == "better" and not ours.limited_by_test_set
    assert paired_difference([*map(means, second)], [*map(means, first)], 0).verdict == "worse"


def test_with_item_noise_alone_it_is_the_standard_error_over_documents():
    documents = np.random.default_rng(0).normal(size=100)
    items, groups = np.repeat(documents, 4), np.repeat(np.arange(100), 4)
    ours = paired_difference([means(items, groups)] * 3, [means(0 * items, groups)] * 3, 0)
    assert ours.high - ours.mean == pytest.approx(1.96 * stats.sem(documents), rel=0.05)
    assert ours.detectable == pytest.approx(2.8 * stats.sem(documents), rel=0.05) and ours.limited_by_test_set


def test_equal_scores_are_no_difference():
    assert paired_difference([means([1, 2])] * 2, [means([1, 2])] * 2, 0).verdict == "no_detectable_difference"


def test_holm_matches_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("metric", METRICS)
def test_verdicts_are_calibrated(metric, noise, monkeypatch):
    monkeypatch.setattr("curriculum.stats.interval.RESAMPLES", 250)
    better, worse, found = Simulation(metric, noise).rates(250)
    assert 1.5 <= better + worse <= 9 and max(better, worse) <= 6  # about 99% of samples of 250, at 5% and 2.5%
    assert 68 <= found <= 96
