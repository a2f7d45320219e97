"""The result of one set of vectors: its scores, its predictions and its model."""

from functools import partial
from pathlib import Path
from typing import Any

from curriculum.report.findings import scores_table
from curriculum.report.labels import label_fields, label_tables, mistakes_table
from curriculum.report.page import Page
from curriculum.report.plans import plan_blocks, plan_fields
from curriculum.report.results import Result
from curriculum.runtime.atomic import write_text
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.tasks.evaluator import Evaluated, Evaluator, as_fitted
from curriculum.tasks.saved import model_files
from curriculum.tasks.task import Predicts
from curriculum.vectors.fasttext import save_fasttext
from curriculum.vectors.forms import FORMS_FILE, other_forms, write_forms
from curriculum.vectors.vectors import Vectors

VECTOR_FILES = ["vectors.txt", "vectors.json", FORMS_FILE]


def trial_result(study: Study, trial: Trial, device: str) -> Result:
    """A finished trial's vectors, predictions and stored scores."""
    task = trial.tasks[0] if trial.tasks else None
    model, fitted = study.fitted(trial, task)
    done = "Trained your model"
    if isinstance(model, Vectors):
        done = f"Trained {len(model):,} vectors of {model.dim} dimensions"
    if task:
        scores = {split: value for (name, split), value in study.outcome(trial).scores.items() if name == task}
        result = scored_result(done, model, study.tasks[task], Evaluated(fitted, scores), device)
    else:
        result = Result({}, Page(f"{done}."), model)
    plan = study.plan(trial)
    curriculum = trial.recipe.curriculum
    result.page.blocks += plan_blocks(plan, curriculum.scores(study.corpus, study.features, trial.seed), curriculum)
    result.fields.update(plan_fields(plan))
    if isinstance(model, Vectors):
        result.writers.append(partial(_save_vectors, as_fitted(model, fitted), study.corpus.words))
    return result


def scored_result(done: str, vectors: Any, evaluator: Evaluator, evaluated: Evaluated, device: str) -> Result:
    """`done` says in a sentence, without its full stop, where the vectors came from."""
    scores = {str(split): evaluated.scores[split] for split in evaluator.splits}
    headline = f"{done}: " + ", ".join(f"{split} {each.value:.2f}" for split, each in scores.items()) + "."
    fields: dict[str, Any] = {split: each.value for split, each in scores.items()}
    fields |= {"metric": evaluator.metric, "details": {split: each.details for split, each in scores.items()}}
    result = Result(
        fields, Page(headline, blocks=[scores_table(scores, evaluator)]), as_fitted(vectors, evaluated.fitted)
    )
    if confusions := evaluator.confusions(evaluated.fitted, vectors, device):
        fields["by_label"] = {split: label_fields(each) for split, each in confusions.items() if each.counts}
        if confusions["dev"].examples:
            result.page.blocks.append(mistakes_table(confusions["dev"]))
        if fields["by_label"]:
            result.page.blocks += label_tables(fields["by_label"])

    result.page.summary += evaluator.remarks(evaluated.fitted, vectors)

    def write_predictions(folder: Path) -> None:
        for name, text in evaluator.predictions(evaluated.fitted, vectors, device):
            write_text(folder / "predictions" / name, text)

    result.writers.append(write_predictions)
    result.add_model(evaluator.saved_model(evaluated.fitted, vectors))
    return result


def scoring_files(evaluator: Evaluator | None) -> list[str]:
    """The files that `scored_result` writes."""
    if evaluator is None or not isinstance(evaluator.task, Predicts):
        return []
    return [*(f"predictions/{name}" for name in evaluator.prediction_files()), *model_files()]


def _save_vectors(vectors: Vectors, surface: list[str], folder: Path) -> None:
    vectors.save(folder / VECTOR_FILES[0])
    write_forms(folder, other_forms(vectors, surface))
    if vectors.subwords and vectors.subwords.kind == "ngrams":
        save_fasttext(vectors, folder / "vectors.bin")
