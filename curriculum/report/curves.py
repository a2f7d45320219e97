"""Learning curves, as a part of a result."""

from collections.abc import Mapping

from curriculum.report.plots import learning_plot
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value
from curriculum.study.curves import Curve


def add_curves(result: Result, curves: Mapping[str, Curve], control: str, metric: str) -> None:
    if control not in curves:
        return
    target = curves[control].dev[-1]
    total = curves[control].tokens[-1]
    needed = {name: curve.tokens_to(target) for name, curve in curves.items()}
    result.fields["learning_curves"] = {
        name: curve._asdict() | {"tokens_to_match": needed[name]} for name, curve in curves.items()
    }
    rows: list[list[Value]] = [
        [name, curves[name].dev[-1], tokens and round(tokens), tokens and 100 * tokens / total]
        for name, tokens in needed.items()
    ]
    note = (
        "The tokens are interpolated between checkpoints, on dev, and have no interval. A dash means that the score "
        f"was never reached. Compare with the row of {control}, which may reach its own final score early. The "
        "learning rate falls over the whole training, so a checkpoint is not what a shorter training would give."
    )
    header = ["recipe", "final dev", "tokens", "% of the control's"]
    table = Table(f"Tokens needed to reach the final score of {control}", header, rows, note, printed=True)
    result.page.blocks += [learning_plot(curves, target, metric), table]
