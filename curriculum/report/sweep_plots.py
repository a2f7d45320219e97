"""Lines of means over seeds, each in its band."""

from statistics import fmean
from typing import Any

from curriculum.report.plots import BAND_NOTE, Plot, add_legend, draw_band

Bands = dict[str, dict[Any, list[float]]]  # each seed's score, by line and by place on the horizontal axis
_MOST_TICKS = 10


def bands_plot(title: str, lines: Bands, across: str, measure: str, name: str) -> Plot:
    """The places are all numbers or all names."""
    places = list(dict.fromkeys(place for line in lines.values() for place in line))
    are_names = isinstance(places[0], str)
    positions = {place: number if are_names else place for number, place in enumerate(places)}

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        drawn = []
        for line in lines.values():
            ordered = sorted(line, key=positions.__getitem__)
            drawn.append(draw_band(axes, [positions[place] for place in ordered], [line[place] for place in ordered]))
        axes.set(xlabel=across, ylabel=measure)
        if are_names or len(places) <= _MOST_TICKS:
            if not are_names and 0 < 8 * min(places) <= max(places):
                axes.set(xscale="log")
            axes.set_xticks(list(positions.values()), [place if are_names else f"{place:.4g}" for place in places])
            axes.minorticks_off()
            if are_names and sum(map(len, places)) > 30:
                axes.tick_params("x", labelrotation=60)
        if any(lines):
            add_legend(figure, drawn, list(lines))

    rows = [
        (label, place, fmean(scores), min(scores), max(scores))
        for label, line in lines.items()
        for place, scores in line.items()
    ]
    return Plot(title, BAND_NOTE, 2.2, draw, name, ["line", across, "mean", "lowest", "highest"], rows)
