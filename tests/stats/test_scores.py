import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from seqeval.metrics.sequence_labeling import get_entities

from curriculum.stats.scores import Scores
from curriculum.tasks.readers import schemes

TAGS = st.lists(st.sampled_from(["O", *(f"{prefix}-{kind}" for prefix in "BIES" for kind in ("X", "a-b"))]), min_size=1)


@given(TAGS)
def test_spans_are_seqevals_even_for_invalid_sequences(tags):
    assert [(kind, start, stop - 1) for start, stop, kind in schemes.to_spans(tags)] == get_entities(tags)


@given(TAGS, st.sampled_from(["IOB1", "IOB2", "IOBES", "BILOU"]))
def test_schemes_round_trip(tags, scheme):
    spans = schemes.to_spans(tags)
    written = schemes.to_tags(spans, len(tags), scheme)
    assert schemes.to_spans(written) == spans
    if scheme == "IOBES":
        assert all(map(schemes.may_follow, ["O", *written], [*written, "O"]))


@pytest.mark.parametrize("seed", range(5))
def test_resampled_rho_is_scipys_on_the_repeated_items(seed):
    rng = np.random.default_rng(seed)
    items, times = np.c_[rng.integers(6, size=(40, 2)), np.zeros(40)], rng.integers(3, size=40)
    items[0, 1] = np.nan
    repeated = np.repeat(items[1:], times[1:], axis=0)
    ours = Scores("rho", items[None], np.arange(40)).resampled(times[None].astype(float))
    assert ours[0] == pytest.approx(100 * spearmanr(repeated[:, 0], repeated[:, 1]).statistic)
