"""Learning curves, as a field of `result.json`."""

from collections.abc import Mapping
from typing import Any

from curriculum.study.curves import Curve


def curve_fields(curves: Mapping[str, Curve], control: str) -> dict[str, Any]:
    if control not in curves:
        return {}
    target = curves[control].dev[-1]
    found = {name: curve._asdict() | {"tokens_to_match": curve.tokens_to(target)} for name, curve in curves.items()}
    return {"learning_curves": found, "learning_control": control}
