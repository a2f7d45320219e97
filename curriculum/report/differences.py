"""A difference and its interval, in plain words."""

from curriculum.report.page import Fields

_CALIBRATED_SEEDS = 4


def few_seeds_caution(seeds: int) -> list[str]:
    """A few seeds can agree by chance, and the interval then takes their spread for smaller than it is."""
    caution = (
        f"An interval from {seeds} seeds can wrongly exclude zero more than 5% of the time. "
        f"Use {_CALIBRATED_SEEDS} or more for a result that you will report."
    )
    return [caution] if seeds < _CALIBRATED_SEEDS else []


def interval_of(difference: Fields) -> tuple[float, float, float]:
    return difference["mean"], difference["low"], difference["high"]


def in_words(difference: Fields) -> str:
    return "{:+.2f} points (95% interval {:+.2f} to {:+.2f})".format(*interval_of(difference))


def gains_or_loses(difference: Fields) -> str:
    """The size of a difference after the verb that fits its sign. The interval stays that of the gain."""
    mean, low, high = interval_of(difference)
    verb = "gains" if mean >= 0 else "loses"
    return f"{verb} {abs(mean):.2f} points (95% interval of the gain {low:+.2f} to {high:+.2f})"


def advice(ours: str, theirs: str, difference: Fields | None) -> str:
    """What to use, how much it gains, and how sure that is."""
    if difference is None:
        return f"You can use {ours}, but nothing has tested whether it gains over {theirs}."
    mean, low, high = interval_of(difference)
    if low <= 0 <= high:
        return f"Use either {ours} or {theirs}: {ours} {gains_or_loses(difference)}, which may be noise."
    better, worse = (ours, theirs) if mean > 0 else (theirs, ours)
    least, most = sorted(map(abs, (low, high)))
    size = f"{abs(mean):.2f} points on test"
    return f"Use {better}: it beats {worse} by {size}, and with 95% confidence by {least:.2f} to {most:.2f}."
