"""Whether a score is any good: the same task without vectors, and with random ones."""

from curriculum.report.results import Result
from curriculum.report.tables import Table, Value
from curriculum.tasks.baseline_scores import BASELINE_NAMES, BaselineScores


def add_baselines(result: Result, task: str, baselines: BaselineScores, *, suggests_full: bool) -> None:
    """The field `baselines` is that of the first task. In a comparison, each task has its own too."""
    result.fields.setdefault("baselines", baselines)
    ours = result.fields
    if "tasks" in result.fields:
        compared = result.fields["tasks"][task]
        compared["baselines"] = baselines
        ours = compared["orders"][compared["best_group"]]
    rows: list[list[Value]] = [["this run", ours["dev"], ours.get("test")]]
    rows += [[BASELINE_NAMES.get(name, name), scores["dev"], scores["test"]] for name, scores in baselines.items()]
    note = "Random vectors have the same words and width, and go through the same task model, on one seed."
    result.page.blocks.append(Table(f"Baselines: {task}", ["", "dev", "test"], rows, note, printed=True))
    split = "dev" if ours.get("test") is None else "test"
    rivals = {
        name: scores[split] for name, scores in baselines.items() if name != "teacher" and scores[split] is not None
    }
    if not rivals:
        return
    best = max(rivals, key=lambda name: rivals[name] or 0)
    theirs = rivals[best] or 0
    if theirs < ours[split]:
        return
    name = BASELINE_NAMES.get(best, best)
    remark = (
        f"A baseline does as well or better on {task}: {name} scores {theirs:.2f} on {split}, "
        f"against {ours[split]:.2f} for this run."
    )
    if best == "tfidf" and suggests_full:
        remark += " task.model=full joins the two."
    result.page.summary.append(remark)
