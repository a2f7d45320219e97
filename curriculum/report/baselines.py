"""Whether a score is any good: the same task without vectors, and with random ones."""

from collections.abc import Mapping

from curriculum.fields.part import DevAndTest
from curriculum.fields.result import Fields
from curriculum.fields.searches import Gain
from curriculum.report.page import Page
from curriculum.report.tables import Table, Value

BASELINE_NAMES = {
    "uniform": "uniform text",
    "best_source": "the best single source",
    "best_feature": "the best single feature",
    "dsir": "DSIR",
    "majority": "the commonest answer",
    "random_vectors": "random vectors",
    "tfidf": "TF-IDF",
    "bm25": "BM25",
    "bm25_our_terms": "BM25 on our terms",
    "lsa": "LSA",
    "teacher": "the teacher transformer",
    "token_table": "the teacher's vectors of lone word pieces",
}


def add_baselines(page: Page, fields: Fields) -> None:
    """In a comparison, each task has its own."""
    for task, compared in fields.tasks.items():
        if compared.baselines:
            ours = compared.orders[compared.best_group]
            _add(page, task, ours, compared.baselines, fields.settings.get(f"task ({task}).model"))
    if fields.baseline_recipes:
        _add_rivals(page, fields)
    elif fields.baselines and not fields.tasks:
        _add(page, fields.task, fields, fields.baselines, fields.settings.get("task.model"))


def _add(page: Page, task: str, ours: DevAndTest, baselines: Mapping[str, DevAndTest], model: str | None) -> None:
    rows: list[list[Value]] = [["this run", ours.dev, ours.test]]
    rows += [[BASELINE_NAMES.get(name, name), scores.dev, scores.test] for name, scores in baselines.items()]
    note = "Random vectors have the same words and width, and go through the same task model, on one seed."
    note = note if "random_vectors" in baselines else ""
    page.blocks.append(Table(f"Baselines: {task}", ["", "dev", "test"], rows, note, printed=True))

    split = "dev" if ours.test is None else "test"
    rivals = {
        name: score for name, each in baselines.items() if name != "teacher" and (score := each.on(split)) is not None
    }
    best = max(rivals, key=rivals.__getitem__, default=None)
    if best is None or rivals[best] < (ours.on(split) or 0):
        return
    remark = (
        f"A baseline does as well or better on {task}: {rivals[best]:.2f} on {split} for "
        f"{BASELINE_NAMES.get(best, best)}, against {ours.on(split):.2f} for this run."
    )
    if best.startswith(("tfidf", "bm25")) and model != "full":
        remark += " task.model=full joins the two."
    page.summary.append(remark)


def _add_rivals(page: Page, fields: Fields) -> None:
    """The baselines of a search for text, which were trained on its fresh seeds."""
    gains = fields.against_baselines
    winner = next(name for name in reversed(fields.rungs_dev) if name not in fields.dropped)
    rows: list[list[Value]] = [["the winner", fields.rungs_dev[winner], fields.rungs.get(winner), None, None, None]]
    for name, scores in fields.baselines.items():
        variant = fields.baseline_recipes[name]
        label = f"{BASELINE_NAMES[name]} ({variant})" if variant else BASELINE_NAMES[name]
        rows.append([label, scores.dev, scores.test, *gains.get(name, Gain()).cells])
    note = "Each reads as many tokens, with the same learner. Test and the winner's gain are on the fresh seeds."
    header = ["", "dev", "test", "the winner's gain", "low", "high"]
    page.blocks.insert(
        2, Table(f"Baselines: {fields.metric}", header, rows, note, printed=True, digits=f".{fields.digits}f")
    )
    if level := [BASELINE_NAMES[name] for name, gain in gains.items() if gain.verdict != "better"]:
        page.summary.append(f"The winner does not detectably beat {' or '.join(level)}.")
