"""What a page says about where its result came from."""

from curriculum.fields.result import Fields
from curriculum.report.page import Page
from curriculum.report.tables import Table, Value
from curriculum.runtime.notes import notes_in_words


def add_provenance(page: Page, fields: Fields) -> None:
    if not fields.calibrated:
        page.advice += " The intervals are not calibrated, since seeds were added after a look at the test score."
    if not fields.deterministic:
        place = "a GPU" if fields.settings.get("embedding.threads", 1) == 1 else "several threads"
        page.summary.append(
            f"Training on {place} does not repeat exactly: the same seed may give slightly other scores."
        )
    if looks := fields.test_looks:
        rows: list[list[Value]] = [[look.task, look.vectors, look.test] for look in looks]
        page.blocks.append(Table(f"Looks at test data: {len(looks)}", ["task", "vectors", "test"], rows))
    seconds = fields.seconds
    if any(seconds.values()):
        page.blocks.append(
            Table("Seconds by stage", list(seconds), [list(seconds.values())], "Summed over workers.", digits=".1f")
        )
    if inputs := fields.inputs:
        rows = [[key, notes_in_words(notes)] for key, notes in inputs.items()]
        page.blocks.append(Table("What was read", ["input", ""], rows))
