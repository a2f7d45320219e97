"""Brings the fields of a `result.json` up to today's format, with whatever follows from those that it has."""

from typing import Any

Stored = dict[str, Any]


_CONTROLS = {
    **dict.fromkeys(("winner", "long_first", "short_first", "original"), "shuffled"),
    "winner, weighted loss": "winner",
    "winner, top 10%": "random 10%",
    "winner reversed": "winner",
    "winner, constant rate": "shuffled, constant rate",
}


def upgraded_result(fields: Stored) -> Stored:
    return _to_2(fields) if fields["format"] == 1 else fields


def _to_2(fields: Stored) -> Stored:
    job = fields.get("job")
    fields = {"settings": {}} | fields | {"format": 2}
    if job in ("search", "train"):
        fields["vectors"] = {"file": "vectors.txt"}
    if job == "evaluate":
        fields["vectors"] = {"file": None}
    if written := fields.get("export") or fields.get("smallest"):
        fields["vectors"] = {"file": written["file"]}
    if curves := fields.get("learning_curves"):
        fields["learning_control"] = {"search": "control", "train": "shuffled"}.get(str(job), next(iter(curves)))
    for compared in fields.get("tasks", {}).values():
        compared["controls"] = _CONTROLS
    if job == "search":
        fields |= _of_a_ladder(fields) if "rungs_dev" in fields else _of_an_order(fields)
    if job == "report" and "groups" not in fields:
        fields["groups"] = [{"runs": run["run"], "seeds": 1} | run for run in fields["runs"]]
    return fields


def _of_a_ladder(fields: Stored) -> Stored:
    """A step was adopted whenever it led on dev, and the verdict was on the winner."""
    adopted = [name for name in fields["rungs_dev"] if name in ("text", "order") and name not in fields["dropped"]]
    return {"best_curriculum": adopted[-1] if adopted else None, "skipped": fields.get("skipped", [])}


def _of_an_order(fields: Stored) -> Stored:
    """The paper's search had a result of its own, and always adopted its order."""
    found: Stored = {
        "settings": {"search.space": ["order"]} | fields["settings"],
        "trials": [trial | {"stage": "order"} for trial in fields["trials"]],
        "rungs_dev": {"default": None, "order": fields["dev"]},
        "best_curriculum": "order",
        "dropped": [],
        "skipped": [],
    }
    if confirmation := fields.get("confirmation"):
        tests = {"default": confirmation["shuffled_test"], "order": confirmation["winner_test"]}
        gain = {name: confirmation[name] for name in ("mean", "low", "high", "verdict")} | {"dropped": False}
        found["confirmation"] = confirmation | {"against": "default", "rungs_test": tests}
        found["gains"] = fields.get("gains", {"order": gain, "total": gain})
        found["rungs"] = {name: sum(scores) / len(scores) for name, scores in tests.items()}
    return found
