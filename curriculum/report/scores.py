"""The pages of the jobs that score one set of vectors."""

from curriculum.fields.result import Fields
from curriculum.report.labels import label_tables, mistakes_table
from curriculum.report.page import Block, Page
from curriculum.report.plans import plan_blocks
from curriculum.report.tables import Table, Value

_ENOUGH_QUERIES = 50  # the mean nDCG of fewer has a 95% interval of about ±10 points or more
_NAMES = {
    "las": "LAS",
    "mrr": "MRR",
    "macro_f1": "macro-F1",
    "vectors_alone": "nDCG@10 of the vectors alone",
    "on_new_documents": "nDCG@10 of the queries for new documents",
}


def train_page(fields: Fields) -> Page:
    return _page(f"Trained {_vectors(fields, 'your model')}", fields)


def evaluate_page(fields: Fields) -> Page:
    return _page(f"Scored {_vectors(fields, 'the saved model')}", fields)


def export_page(fields: Fields) -> Page:
    text = f"Wrote the paragraphs in training order to {fields.text_file}, and their scores to scores.csv"
    if fields.paragraphs:
        text = text.replace("the paragraphs", f"{fields.paragraphs:,} paragraphs")
    if not fields.export:
        return _page(text, fields)
    export = fields.export
    kind = "rotated vectors" if export.rotated else "vectors"
    subwords = " with their subwords" if export.subwords else ""
    written = f"{export.words:,} {kind} of {export.dim} dimensions to {export.file}{subwords}"
    page = _page(f"Wrote {written}, size {export.bytes:,} bytes", fields)
    page.summary += [f"{text}."] if fields.plan else []
    return page


def saved_model_remarks(fields: Fields) -> list[str]:
    if not (saved := fields.saved_model):
        return []
    own = " and ".join(f"{saved.on(split):.2f} on {split}" for split in ("dev", "test") if saved.on(split) is not None)
    return [f"The scores are means over task.dims. The saved model has {saved.dim} dimensions, and scores {own}."]


def pair_remarks(fields: Fields) -> list[str]:
    """Training pairs teach which documents are asked for, which does not carry over to others."""
    test = fields.details.get("test", {})
    if "on_new_documents" not in test or not fields.settings.get("learner.pairs"):
        return []
    count = round(test["queries_for_new_documents"] / 100 * fields.queries["test"])
    advice = "Expect that for new documents." if count >= _ENOUGH_QUERIES else "They are too few to go by."
    return [
        f"The vectors learned from the training queries too, and so which documents are asked for. The score is "
        f"{test['on_new_documents']:.2f} on the {count:,} test queries whose documents no training query names. "
        f"{advice} learner.pairs=0 leaves the queries out."
    ]


def score_blocks(fields: Fields) -> list[Block]:
    blocks: list[Block] = []
    if fields.details:
        blocks.append(_scores_table(fields))
    if fields.mistakes:
        blocks.append(mistakes_table(fields.mistakes))
    if fields.by_label:
        blocks += label_tables(fields.by_label)
    return blocks + plan_blocks(fields)


def _page(done: str, fields: Fields) -> Page:
    scores = ", ".join(
        f"{split} {fields.on(split):.{fields.digits}f}" for split in ("dev", "test") if fields.on(split) is not None
    )
    return Page(f"{done}: {scores}." if scores else f"{done}.", blocks=score_blocks(fields))


def _vectors(fields: Fields, otherwise: str) -> str:
    vectors = fields.vectors
    if not vectors:
        return otherwise
    return f"{vectors.words:,} vectors of {vectors.dim} dimensions" if vectors.words else "the vectors"


def _scores_table(fields: Fields) -> Table:
    details = fields.details
    rows: list[list[Value]] = [[fields.metric, *map(fields.on, details)]]
    for name in dict.fromkeys(name for of_split in details.values() for name in of_split):
        rows.append([_NAMES.get(name, name.replace("_", " ")), *(each.get(name) for each in details.values())])
    title = "Scores and coverage (%)" if fields.higher_is_better else "Scores"
    return Table(f"{title}: {fields.task}", ["", *details], rows, printed=True, digits=f".{fields.digits}f")
