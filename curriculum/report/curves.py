"""The plot and the table of learning curves."""

from curriculum.fields.result import Fields
from curriculum.report.page import Block
from curriculum.report.plots import learning_plot
from curriculum.report.tables import Table, Value


def curve_blocks(fields: Fields) -> list[Block]:
    curves = fields.learning_curves
    if not curves:
        return []
    control = fields.learning_control
    total = curves[control].tokens[-1]
    rows: list[list[Value]] = []
    for name, curve in curves.items():
        tokens = curve.tokens_to_match
        rows.append([name, curve.dev[-1], tokens and round(tokens), tokens and 100 * tokens / total])
    note = (
        "The tokens are interpolated between checkpoints, on dev, and have no interval. A dash means that the score "
        f"was never reached. Compare with the row of {control}, which may reach its own final score early. The "
        "learning rate falls over the whole training, so a checkpoint is not what a shorter training would give."
    )
    header = ["recipe", "final dev", "tokens", f"% of all that {control} reads"]
    table = Table(f"Tokens needed to reach the final score of {control}", header, rows, note, printed=True)
    return [learning_plot(curves, curves[control].dev[-1], fields.measure), table]
