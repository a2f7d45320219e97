"""A difference and its interval, in plain words and as fields of `result.json`."""

from dataclasses import asdict
from typing import Any

from curriculum.stats.interval import Difference

_CALIBRATED_SEEDS = 4
_ALPHA = 0.05


def difference_fields(difference: Difference) -> dict[str, Any]:
    return asdict(difference) | {"verdict": difference.verdict, "limited_by_test_set": difference.limited_by_test_set}


def few_seeds_caution(seeds: int) -> list[str]:
    """A few seeds can agree by chance, and the interval then takes their spread for smaller than it is."""
    caution = (
        f"An interval from {seeds} seeds can wrongly exclude zero more than 5% of the time. "
        f"Use {_CALIBRATED_SEEDS} or more for a result that you will report."
    )
    return [caution] if seeds < _CALIBRATED_SEEDS else []


def in_words(difference: Difference) -> str:
    return f"{difference.mean:+.2f} points (95% interval {difference.low:+.2f} to {difference.high:+.2f})"


def advice(ours: str, theirs: str, difference: Difference | None) -> str:
    """What to use, how much it gains, and how sure that is."""
    if difference is None:
        return f"You can use {ours}, but nothing has tested whether it gains over {theirs}."
    size = f"{abs(difference.mean):.2f} points on test"
    low, high = sorted(map(abs, (difference.low, difference.high)))
    if difference.verdict == "no_detectable_difference":
        return f"Use either {ours} or {theirs}: {ours} gains {in_words(difference)}, which may be noise."
    better, worse = (ours, theirs) if difference.verdict == "better" else (theirs, ours)
    return f"Use {better}: it beats {worse} by {size}, and with 95% confidence by {low:.2f} to {high:.2f}."


def corrected_verdict(difference: Difference, holm_p_value: float) -> str:
    return difference.verdict if holm_p_value < _ALPHA else "no_detectable_difference"
