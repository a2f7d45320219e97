"""What a page says about where its result came from."""

from curriculum.report.page import Fields, Page
from curriculum.report.tables import Table
from curriculum.runtime.notes import notes_in_words


def add_provenance(page: Page, fields: Fields) -> None:
    if fields.get("calibrated") is False:
        page.advice += " The intervals are not calibrated, since seeds were added after a look at the test score."
    if fields.get("deterministic") is False:
        place = "a GPU" if fields["settings"].get("embedding.threads", 1) == 1 else "several threads"
        page.summary.append(
            f"Training on {place} does not repeat exactly: the same seed may give slightly other scores."
        )
    if looks := fields.get("test_looks"):
        rows = [list(look.values()) for look in looks]
        page.blocks.append(Table(f"Looks at test data: {len(looks)}", ["task", "vectors", "test"], rows))
    seconds = fields.get("seconds", {})
    if any(seconds.values()):
        page.blocks.append(
            Table("Seconds by stage", list(seconds), [list(seconds.values())], "Summed over workers.", digits=".1f")
        )
    if inputs := fields.get("inputs"):
        rows = [[key, notes_in_words(notes)] for key, notes in inputs.items()]
        page.blocks.append(Table("What was read", ["input", ""], rows))
