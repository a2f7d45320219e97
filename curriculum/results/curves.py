"""Learning curves, as a field of `result.json`."""

from collections.abc import Mapping

from curriculum.fields.result import Fields
from curriculum.fields.training import LearningCurve
from curriculum.study.curves import Curve


def curve_fields(curves: Mapping[str, Curve], control: str, sign: int) -> Fields:
    if control not in curves:
        return Fields()
    target = curves[control].dev[-1]
    found = {
        name: LearningCurve(**curve._asdict(), tokens_to_match=curve.tokens_to(target, sign))
        for name, curve in curves.items()
    }
    return Fields(learning_curves=found, learning_control=control)
