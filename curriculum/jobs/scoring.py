"""`job=train` and `job=evaluate`: one set of vectors, scored."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.models import add_model
from curriculum.jobs.settings import RunSettings
from curriculum.learners.rotating import rotated
from curriculum.report.curves import add_curves
from curriculum.report.findings import scores_table
from curriculum.report.labels import label_fields, label_tables
from curriculum.report.page import Page
from curriculum.report.reading import plan_blocks, plan_fields
from curriculum.report.results import Result
from curriculum.runtime.atomic import write_text
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.progress import timed
from curriculum.runtime.workers import single_threaded
from curriculum.study.curves import learning_curves
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.study.trial import Outcome, Trial
from curriculum.tasks.task import Evaluated, Task
from curriculum.vectors.fasttext import save_fasttext
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

VECTOR_FILES = ["vectors.txt", "vectors.json"]


def train(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    study = inputs.study(store)
    trial = Trial(inputs.recipe, settings.seed, tuple(inputs.tasks), "training", test=True, keep=True, curve=True)
    study.run([trial])
    result, order = trial_result(study, trial, settings, inputs), trial.recipe.curriculum.order
    if inputs.task:
        control = replace(trial.recipe, curriculum=trial.recipe.curriculum.even().control())
        recipes = {"this run": trial.recipe, "shuffled": control}
        add_curves(
            result, learning_curves(study, inputs.task.name, recipes, [trial.seed]), "shuffled", inputs.task.metric
        )
    result.fields["order" if isinstance(order, str) else "weights"] = order
    return result


def evaluate(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    vectors = rotated(inputs.vectors, settings.dimensions.name)
    done = f"Scored {len(vectors):,} vectors of {vectors.dim} dimensions"
    return vectors_result(done, vectors, inputs.vectors, settings, inputs, store)


def trial_result(study: Study, trial: Trial, settings: RunSettings, inputs: Inputs) -> Result:
    """A finished trial's vectors, predictions and stored scores."""
    name = trial.tasks[0] if trial.tasks else None
    model, fitted = study.fitted(trial, name)
    scores = {split: value for (task, split), value in study.store.outcome(trial.key).scores.items() if task == name}
    done = (
        f"Trained {len(model):,} vectors of {model.dim} dimensions"
        if isinstance(model, Vectors)
        else "Trained your model"
    )
    result = _scored(done, model, study.tasks.get(name or ""), Evaluated(fitted, scores), settings, inputs)
    plan = study.plan(trial.recipe, trial.seed)
    result.page.blocks += plan_blocks(plan, trial.recipe.curriculum.scores(study.corpus, study.features, trial.seed))
    result.fields.update(plan_fields(plan))
    result.writers.append(partial(_save, model))
    return result


def _save(model: Model, folder: Path) -> None:
    if isinstance(model, Vectors):
        model.save(folder / VECTOR_FILES[0])
        if model.subwords and model.subwords.kind == "ngrams":
            save_fasttext(model, folder / "vectors.bin")


def vectors_result(
    done: str, vectors: Vectors, full: Vectors, settings: RunSettings, inputs: Inputs, store: Store
) -> Result:
    """Fits and scores vectors that were made from the `full` ones, logging the look at test data."""
    task, outcome, evaluated = inputs.task and inputs.task.relative_to(full), Outcome(), Evaluated({}, {})
    if task:
        with timed(outcome.seconds, "evaluate"):
            evaluated = task.evaluate(vectors, task.splits, settings.seed, settings.local_device)
        outcome.scores = {(task.name, split): value for split, value in evaluated.scores.items()}
        store.add(fingerprint(vectors.matrix[:]), "the vector file", outcome)
    return _scored(done, vectors, task, evaluated, settings, inputs)


def _scored(
    done: str, vectors: Any, task: Task | None, evaluated: Evaluated, settings: RunSettings, inputs: Inputs
) -> Result:
    if task is None:
        return Result({}, Page(f"{done}."), vectors)
    scores = {str(split): evaluated.scores[split] for split in task.splits}
    values, details = ({split: getattr(each, name) for split, each in scores.items()} for name in ("value", "details"))
    headline = f"{done}: " + ", ".join(f"{split} {value:.2f}" for split, value in values.items()) + "."
    page = Page(headline, blocks=[scores_table(scores, task)])
    result = Result(values | {"metric": task.metric, "details": details}, page, vectors)
    with single_threaded():
        confusions = {
            split: task.confusion(evaluated.fitted, vectors, split, settings.local_device) for split in task.splits
        }
    if by_label := {str(split): label_fields(confusion) for split, confusion in confusions.items() if confusion}:
        result.fields["by_label"] = by_label
        page.blocks += label_tables(by_label)
    result.writers.append(partial(_predict, task, evaluated, vectors, settings.local_device))
    add_model(result, task.standalone(evaluated.fitted, vectors), settings, inputs)
    return result


def _predict(task: Task, evaluated: Evaluated, vectors: Model, device: str, folder: Path) -> None:
    with single_threaded():
        for split in task.splits:
            for name, text in task.predict(evaluated.fitted, vectors, split, device).items():
                write_text(folder / "predictions" / name, text)


def scoring_workload(
    tasks: Mapping[str, Task], files: list[str], trainings: int, at_once: int | None = None
) -> Workload:
    """That of a job which fits its task to each set of vectors, and writes one set's predictions."""
    names = (name for task in tasks.values() for split in task.splits for name in task.prediction_files(split))
    files = [*files, *(f"predictions/{name}" for name in names)]
    return Workload(files, trainings, dict.fromkeys(tasks, trainings or 1), at_once)


TRAIN = Job(lambda settings, inputs: scoring_workload(inputs.tasks, VECTOR_FILES, 1), train)
EVALUATE = Job(lambda settings, inputs: scoring_workload(inputs.tasks, [], 0), evaluate)
