from curriculum.study.truncation import DIRECT, best_methods, best_overall, narrowest_method

CURVES = {"plain": {2: 10, 8: 60}, "pca": {2: 40, 8: 55}, DIRECT: {2: 50, 8: 60}}


def test_the_best_single_set_has_the_highest_mean_and_is_never_a_training_for_each_width():
    assert best_overall(CURVES) == "pca"
    assert best_methods(CURVES) == {2: DIRECT, 8: "plain"}


def test_the_narrowest_method_reaches_the_score_first():
    assert (narrowest_method(CURVES, 35, 8), narrowest_method(CURVES, 58, 8)) == ("pca", "plain")
