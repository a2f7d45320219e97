"""Whether a score is any good: the same task without vectors, and with random ones."""

from curriculum.report.page import Fields, Page
from curriculum.report.scores import task_of
from curriculum.report.tables import Table, Value

BASELINE_NAMES = {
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
    settings = fields.get("settings", {})
    for task, compared in fields.get("tasks", {}).items():
        if "baselines" in compared:
            ours = compared["orders"][compared["best_group"]]
            _add(page, task, ours, compared["baselines"], settings.get(f"task ({task}).model"))
    if "baselines" in fields and "tasks" not in fields:
        _add(page, task_of(fields), fields, fields["baselines"], settings.get("task.model"))


def _add(page: Page, task: str, ours: Fields, baselines: Fields, model: str | None) -> None:
    rows: list[list[Value]] = [["this run", ours["dev"], ours.get("test")]]
    rows += [[BASELINE_NAMES.get(name, name), scores["dev"], scores["test"]] for name, scores in baselines.items()]
    note = "Random vectors have the same words and width, and go through the same task model, on one seed."
    note = note if "random_vectors" in baselines else ""
    page.blocks.append(Table(f"Baselines: {task}", ["", "dev", "test"], rows, note, printed=True))
    split = "dev" if ours.get("test") is None else "test"
    rivals = {
        name: scores[split] for name, scores in baselines.items() if name != "teacher" and scores[split] is not None
    }
    best = max(rivals, key=rivals.__getitem__, default=None)
    if best is None or rivals[best] < ours[split]:
        return
    remark = (
        f"A baseline does as well or better on {task}: {rivals[best]:.2f} on {split} for "
        f"{BASELINE_NAMES.get(best, best)}, against {ours[split]:.2f} for this run."
    )
    if best.startswith(("tfidf", "bm25")) and model != "full":
        remark += " task.model=full joins the two."
    page.summary.append(remark)
