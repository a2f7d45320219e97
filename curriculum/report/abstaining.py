"""How accurate a classifier is when it answers only where it is surest."""

from typing import Any

from curriculum.fields.result import Fields
from curriculum.fields.scores import Sure
from curriculum.report.page import Page
from curriculum.report.plots import Plot, add_legend


def add_abstaining(page: Page, fields: Fields) -> None:
    if not (sure := fields.sure):
        return
    aim = f"task.min_accuracy={sure.min_accuracy:g}"
    if sure.answered:
        page.summary.append(
            f"With {aim}, the model is sure of {sure.answered:.0f}% of the test texts, and {sure.accuracy:.1f}% "
            "of those answers are right."
        )
    else:
        page.summary.append(
            f"The model is sure of no test text, since held-out labels do not show that it can reach {aim}."
        )
    page.blocks.append(_plot(sure))


def _plot(sure: Sure) -> Plot:
    curve = sure.curve

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.plot(curve.answered, curve.accuracy, label="test")
        axes.axhline(sure.min_accuracy, color="grey", lw=0.8, ls="--", label="task.min_accuracy")
        if sure.answered:
            axes.plot(sure.answered, sure.accuracy, "o", label="the answers that are sure")
        axes.set(xlabel="texts answered, the surest first (%)", ylabel="their accuracy (%)", xlim=(0, 101))
        add_legend(figure)

    rows = list(zip(curve.answered, curve.accuracy, strict=True))
    note = "The threshold was chosen on other texts, so test may fall on either side of the line."
    return Plot("Accuracy against the share answered", note, 3, draw, "abstaining", ["answered", "accuracy"], rows)
