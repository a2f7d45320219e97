import numpy as np
import pytest

from curriculum import Features
from curriculum.plans.curriculum import Curriculum


@pytest.fixture
def plan(toy_corpus):
    features = Features({"x": np.random.default_rng(0).normal(size=len(toy_corpus))})
    return lambda curriculum, seed=0: curriculum.plan(toy_corpus, features, seed)


@pytest.mark.parametrize("options", [{}, {"weighted": True}, {"share": 0.3}])
def test_a_control_has_the_same_text_and_weights_in_a_new_order_each_pass(plan, options):
    curriculum = Curriculum({"x": 1}, **options)
    tested, control = plan(curriculum), plan(curriculum.control())
    assert sorted(control.order(0)) == sorted(control.order(1)) == sorted(tested.order(0))
    assert np.array_equal(control.weights, tested.weights) and np.array_equal(tested.order(0), tested.order(1))
    assert len({control.order(0).tobytes(), control.order(1).tobytes(), tested.order(0).tobytes()}) == 3


def test_a_controls_first_pass_is_the_shuffled_order_which_repeats(plan):
    shuffled = plan(Curriculum("shuffled"), 3)
    assert plan(Curriculum({"x": 1}).control(), 3).order(0).tolist() == shuffled.order(0).tolist()
    assert shuffled.order(0).tolist() == shuffled.order(1).tolist()


def test_stretches_join_into_the_passes(plan):
    control = plan(Curriculum().control())
    ids, tokens = zip(*control.stretches(100, 2), strict=True)
    assert np.concatenate(ids).tolist() == [*control.order(0), *control.order(1)]
    assert sum(tokens) == 2 * control.tokens and max(tokens) < 125
