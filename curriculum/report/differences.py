"""A difference and its interval, in plain words."""

from curriculum.fields.result import Fields
from curriculum.fields.searches import Gain
from curriculum.report.tables import Value, p_value

CONTRAST_HEADER = ["difference", "low", "high", "p (Holm)", "verdict"]
_CALIBRATED_SEEDS = 4


def few_seeds_caution(seeds: int) -> list[str]:
    """A few seeds can agree by chance, and the interval then takes their spread for smaller than it is."""
    caution = (
        f"An interval from {seeds} seeds can wrongly exclude zero more than 5% of the time. "
        f"Use {_CALIBRATED_SEEDS} or more for a result that you will report."
    )
    return [caution] if seeds < _CALIBRATED_SEEDS else []


def in_words(gain: Gain, fields: Fields) -> str:
    mean, low, high = (f"{value:+.{fields.digits}f}" for value in gain.interval)
    return f"{mean} {fields.unit} (95% interval {low} to {high})"


def advice(ours: str, theirs: str, gain: Gain | None, fields: Fields) -> str:
    """What to use, how much it gains, and how sure that is."""
    if gain is None:
        return f"You can use {ours}, but nothing has tested whether it gains over {theirs}."
    mean, low, high = gain.interval
    digits = fields.digits
    size = f"{abs(mean):.{digits}f} {fields.unit}"
    if low <= 0 <= high:
        interval = f"95% interval of the gain {low:+.{digits}f} to {high:+.{digits}f}"
        change = f"{'gains' if mean >= 0 else 'loses'} {size} ({interval})"
        return f"Use either {ours} or {theirs}: {ours} {change}, which may be noise."
    better, worse = (ours, theirs) if mean > 0 else (theirs, ours)
    least, most = sorted(map(abs, (low, high)))
    interval = f"{least:.{digits}f} to {most:.{digits}f}"
    return f"Use {better}: it beats {worse} by {size} on test, and with 95% confidence by {interval}."


def contrast_cells(gain: Gain) -> list[Value]:
    """Under `CONTRAST_HEADER`."""
    return [*gain.cells, p_value(gain.holm_p_value), gain.verdict_in_words]
