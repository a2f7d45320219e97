"""The result of one set of vectors: its scores, its predictions and its model."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from curriculum.report.labels import NO_LABEL, SHOWN
from curriculum.results.plans import plan_fields
from curriculum.results.result import Result
from curriculum.runtime.atomic import write_text
from curriculum.stats.confusion import Confusion
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.tasks.saving.saved import model_files
from curriculum.tasks.scoring.evaluator import Evaluated, Evaluator, as_fitted, prefix_key
from curriculum.tasks.task import Predicts
from curriculum.vectors.fasttext import save_fasttext
from curriculum.vectors.forms import FORMS_FILE, other_forms, write_forms
from curriculum.vectors.saving import Precision
from curriculum.vectors.vectors import Vectors

VECTOR_FILES = ["vectors.txt", "vectors.json", FORMS_FILE]


def trial_result(study: Study, trial: Trial, device: str) -> Result:
    """A finished trial's vectors, predictions and stored scores."""
    task = trial.tasks[0] if trial.tasks else None
    model, fitted = study.fitted(trial, task)
    if task:
        scores = {split: value for (name, split), value in study.outcome(trial).scores.items() if name == task}
        result = scored_result(model, study.tasks[task], Evaluated(fitted, scores), device)
    else:
        result = Result({}, lambda: model)
    curriculum = trial.recipe.curriculum
    result.fields.update(
        plan_fields(study.plan(trial), curriculum.scores(study.corpus, study.features, trial.seed), curriculum)
    )
    if loss := study.outcome(trial).loss:
        result.fields["loss"] = {"tokens": [tokens for tokens, _ in loss], "value": [value for _, value in loss]}
    if isinstance(model, Vectors):  # a user's own model may be anything
        result.fields["vectors"] = {"file": VECTOR_FILES[0], "words": len(model), "dim": model.dim}
        result.writers.append(partial(_save_vectors, result.vectors, study.corpus.words))
    return result


def scored_result(
    vectors: Any, evaluator: Evaluator, evaluated: Evaluated, device: str, dtype: Precision = "float32"
) -> Result:
    scores = {str(split): evaluated.scores[split] for split in evaluator.splits}
    fields: dict[str, Any] = {split: each.value for split, each in scores.items()}
    fields |= {"metric": evaluator.metric, "details": {split: each.details for split, each in scores.items()}}
    if confusions := evaluator.confusions(evaluated.fitted, vectors, device):
        fields["by_label"] = {split: label_fields(each) for split, each in confusions.items() if each.counts}
        fields["mistakes"] = _mistakes(confusions["dev"])
    fields |= evaluator.fields(evaluated.fitted, vectors)
    if evaluator.dims and isinstance(evaluator.task, Predicts):
        widest = evaluator.dims[-1]
        fields["saved_model"] = {"dim": widest} | {
            split: each.details[prefix_key(widest)] for split, each in scores.items()
        }
    turned = as_fitted(vectors, evaluated.fitted)
    result = Result(fields, lambda: turned)
    result.remark(*evaluator.remarks(evaluated.fitted, vectors))

    def write_predictions(folder: Path) -> None:
        for name, text in evaluator.predictions(evaluated.fitted, vectors, device):
            write_text(folder / "predictions" / name, text)

    result.writers.append(write_predictions)
    if model := evaluator.saved_model(evaluated.fitted, vectors):
        result.add_model(replace(model, dtype=dtype))
    return result


def scoring_files(evaluator: Evaluator | None) -> list[str]:
    """The files that `scored_result` writes."""
    if evaluator is None or not isinstance(evaluator.task, Predicts):
        return []
    return [*(f"predictions/{name}" for name in evaluator.prediction_files()), *model_files()]


def label_fields(confusion: Confusion) -> dict[str, Any]:
    """In percent. Macro-F1 is the mean over the labels that occur or are predicted."""
    counts = confusion.counts
    true = Counter[str | None]()
    predicted = Counter[str | None]()
    rows = dict[str, dict[str, int]]()
    for (gold, guess), count in counts.most_common():
        true[gold] += count
        predicted[guess] += count
        rows.setdefault(NO_LABEL if gold is None else gold, {})[NO_LABEL if guess is None else guess] = count
    names = sorted((label for label in true | predicted if label is not None), key=lambda name: (-true[name], name))
    labels = {
        name: {
            "precision": 100 * counts[name, name] / max(predicted[name], 1),
            "recall": 100 * counts[name, name] / max(true[name], 1),
            "f1": 200 * counts[name, name] / (true[name] + predicted[name]),
            "support": true[name],
        }
        for name in names
    }
    return {"macro_f1": fmean(label["f1"] for label in labels.values()), "labels": labels, "confusion": rows}


def _mistakes(dev: Confusion) -> list[dict[str, Any]]:
    """The commonest. Their examples are from dev, since whoever reads them will want to mend the model."""
    mistakes = [(labels, count) for labels, count in dev.counts.most_common() if labels in dev.examples]
    return [
        {"true": true, "predicted": predicted, "times": count, "example": dev.examples[true, predicted]}
        for (true, predicted), count in mistakes[:SHOWN]
    ]


def _save_vectors(vectors: Vectors, surface: list[str], folder: Path) -> None:
    vectors.save(folder / VECTOR_FILES[0])
    write_forms(folder, other_forms(vectors, surface))
    if vectors.subwords and vectors.subwords.kind == "ngrams":
        save_fasttext(vectors, folder / "vectors.bin")
