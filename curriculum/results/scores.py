"""The result of one set of vectors: its scores, its predictions and its model."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from curriculum.fields.result import Fields
from curriculum.fields.scores import ByLabel, Mistake, WidestModel
from curriculum.fields.training import Loss, VectorFile
from curriculum.files.models import Storable
from curriculum.report.labels import NO_LABEL, SHOWN
from curriculum.results.plans import plan_fields
from curriculum.results.result import Result
from curriculum.runtime.atomic import write_bytes, write_text
from curriculum.stats.confusion import Confusion
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.tasks.saving.saved import model_files
from curriculum.tasks.scoring.evaluator import Evaluated, Evaluator, prefix_key
from curriculum.tasks.task import Predicts
from curriculum.vectors.fasttext import save_fasttext
from curriculum.vectors.forms import FORMS_FILE, other_forms, write_forms
from curriculum.vectors.table import Precision
from curriculum.vectors.vectors import Vectors

_VECTOR_FILES = ["vectors.txt", "vectors.json", FORMS_FILE]


def files_of(model: type[Storable]) -> list[str]:
    """The files that `trial_result` writes for a model of this class."""
    return [*(_VECTOR_FILES if model.family == "vectors" else ()), *model.file_names]


def trial_result(study: Study, trial: Trial, device: str) -> Result:
    """A finished trial's vectors, predictions and stored scores."""
    task = trial.tasks[0] if trial.tasks else None
    model, fitted = study.fitted(trial, task)
    if task:
        scores = {split: value for (name, split), value in study.outcome(trial).scores.items() if name == task}
        result = scored_result(model, study.tasks[task], Evaluated(fitted, scores), device)
    else:
        result = Result(Fields(), lambda: model)
    curriculum = trial.recipe.curriculum
    scores_of_text = curriculum.scores(study.corpus, study.features, trial.seed)
    result.data.update(plan_fields(study.plan(trial), scores_of_text, curriculum))
    if loss := study.outcome(trial).loss:
        result.data.loss = Loss(tokens=[tokens for tokens, _ in loss], value=[value for _, value in loss])
    if isinstance(model, Vectors):  # a user's own model may be anything
        result.data.vectors = VectorFile(file=_VECTOR_FILES[0], words=len(model), dim=model.dim)
        result.writers.append(partial(_save_vectors, result.vectors, study.corpus.words))
    elif isinstance(model, Storable):
        result.writers.append(partial(_save_files, model))
    return result


def scored_result(
    vectors: Any, evaluator: Evaluator, evaluated: Evaluated, device: str, dtype: Precision = "float32"
) -> Result:
    scores = {str(split): evaluated.scores[split] for split in evaluator.splits}
    outputs = evaluator.outputs(evaluated.fitted, vectors, device)
    fields = Fields.model_validate({split: each.value for split, each in scores.items()})
    fields.update(
        metric_of(evaluator), Fields(details={split: each.details for split, each in scores.items()}), outputs.fields
    )
    if outputs.confusions:
        fields.by_label = {split: label_fields(each) for split, each in outputs.confusions.items() if each.counts}
        fields.mistakes = _mistakes(outputs.confusions["dev"])
    if evaluator.dims and isinstance(evaluator.task, Predicts):
        widest = evaluator.dims[-1]
        own = {split: each.details[prefix_key(widest)] for split, each in scores.items()}
        fields.saved_model = WidestModel(dim=widest, **own)
    final = evaluator.final_vectors(evaluated.fitted, vectors)
    result = Result(fields, lambda: final)

    def write_predictions(folder: Path) -> None:
        for name, text in outputs.files.items():
            write_text(folder / "predictions" / name, text)

    result.writers.append(write_predictions)
    if model := evaluator.saved_model(evaluated.fitted, vectors):
        result.add_model(replace(model, dtype=dtype))
    return result


def metric_of(evaluator: Evaluator) -> Fields:
    return Fields(metric=evaluator.metric, higher_is_better=evaluator.task.higher_is_better)


def scoring_files(evaluator: Evaluator | None) -> list[str]:
    """The files that `scored_result` writes."""
    if evaluator is None or not isinstance(evaluator.task, Predicts):
        return []
    return [*(f"predictions/{name}" for name in evaluator.prediction_files()), *model_files()]


def label_fields(confusion: Confusion) -> ByLabel:
    matched, predicted, true = Counter[str](), Counter[str](), Counter[str]()
    rows = dict[str, dict[str, int]]()
    for (gold, guess), count in confusion.counts.most_common():
        if gold is not None:
            true[gold] += count
            matched[gold] += count * (gold == guess)
        if guess is not None:
            predicted[guess] += count
        rows.setdefault(NO_LABEL if gold is None else gold, {})[NO_LABEL if guess is None else guess] = count
    table = ByLabel.of(matched, predicted, true)
    table.confusion = rows
    return table


def _mistakes(dev: Confusion) -> list[Mistake]:
    """The commonest. Their examples are from dev, since whoever reads them will want to mend the model."""
    mistakes = [(labels, count) for labels, count in dev.counts.most_common() if labels in dev.examples]
    return [
        Mistake(true=true, predicted=predicted, times=count, example=dev.examples[true, predicted])
        for (true, predicted), count in mistakes[:SHOWN]
    ]


def _save_vectors(vectors: Vectors, surface: list[str], folder: Path) -> None:
    vectors.save(folder / _VECTOR_FILES[0])
    write_forms(folder, other_forms(vectors, surface))
    if vectors.subwords and vectors.subwords.kind == "ngrams":
        save_fasttext(vectors, folder / "vectors.bin")


def _save_files(model: Storable, folder: Path) -> None:
    for name, content in zip(model.file_names, model.files(), strict=True):
        write_bytes(folder / name, content)
