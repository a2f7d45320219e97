"""`job=evaluate model=RUN`: a saved classifier, scored as it stands on new labelled texts."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from curriculum.config.needs import Needs
from curriculum.config.settings import Given
from curriculum.fields.result import Fields
from curriculum.files.listing import Listing, data_files
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import Job
from curriculum.results.result import Result
from curriculum.results.scores import label_fields
from curriculum.runtime.atomic import write_text
from curriculum.runtime.cache import digest, fingerprint
from curriculum.runtime.cells import tsv
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import note, note_labels
from curriculum.runtime.settings import refusal
from curriculum.serving.loading import load_model, model_folder
from curriculum.serving.predictor import Predictor
from curriculum.stats.confusion import Confusion
from curriculum.stats.interval import wilson_interval
from curriculum.stats.scores import Scores
from curriculum.study.estimate import Workload
from curriculum.study.identity import Identity
from curriculum.study.store import Store
from curriculum.study.trial import Outcome
from curriculum.tasks.classification.answering import LinearAnswerer
from curriculum.tasks.multilabel.scoring import by_label, micro_f1
from curriculum.tasks.multilabel.task import Multilabel
from curriculum.tasks.readers.labelled import read_labelled_files
from curriculum.tasks.readers.labels import label_key
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.saving.answering import Answer
from curriculum.tasks.saving.saved import MODEL_FILE
from curriculum.tasks.scoring.baselines import item_scores
from curriculum.tasks.settings import MultilabelSettings

_TASK_KEYS = ("task.name", "task.test", "task.text_column", "task.label_column", "task.skip_bad_rows")
_PREDICTIONS = "predictions/test.tsv"


class Rescore(Job):
    keys = frozenset({"model"})

    def needs(self, given: Given) -> Needs:
        if not isinstance(self.settings.task.get("test"), str):
            raise CurriculumError("job=evaluate model= needs task.test=FILE, with the labelled texts to score it on.")
        for key, value in self.settings.changed_keys().items():
            if "." in key and key not in _TASK_KEYS:
                raise refusal(key, value, "model= is scored as it stands, on task.test alone, so leave it out")
        return Needs()

    def identity(self, inputs: Inputs) -> Identity:
        checksums = {str(path): inputs.workspace.checksum(path) for path in self._listing.files}
        inputs.provenance.checksums |= checksums
        load_model(self.settings.model or "")  # which names any fault
        model = digest(model_folder(Path(self.settings.model or "").expanduser()) / MODEL_FILE)
        own = {key: value for key, value in self.settings.task.by_key().items() if key in _TASK_KEYS}
        return own | {
            "task.name": "classification",
            "task.test": fingerprint(list(checksums.values())),
            "model (contents)": model,
        }

    def workload(self, inputs: Inputs) -> Workload:
        return Workload([_PREDICTIONS])

    def run(self, inputs: Inputs, store: Store) -> Result:
        model = load_model(self.settings.model or "")
        if not isinstance(model.answerer, LinearAnswerer):
            reason = f"it is for {model.task}, and only a classifier can be scored so. Use job=predict"
            raise self.settings.refusal("model", reason)
        has_several = model.task == "multilabel"
        given = self._sentences(inputs, model, has_several)
        is_learned = model.answerer.classifier.has_learned(sentence.text for sentence in given)
        sentences = [sentence for sentence, learned in zip(given, is_learned, strict=True) if not learned]
        if not sentences:
            raise CurriculumError("The model learned from every text of task.test. Give texts that it has not seen.")

        answers = model.predict(sentence.raw or sentence.words for sentence in sentences)
        by_key = {label_key(label): label for label in model.labels}
        spellings = {label: by_key.get(label_key(label), label) for each in sentences for label in each.labels}
        spellings |= {label: label for label in model.labels}
        labels = [[spellings[label] for label in sentence.labels] for sentence in sentences]
        guesses = [answer["labels"] if has_several else [answer["label"]] for answer in answers]
        scores, fields = _of_several(labels, guesses) if has_several else _of_one(sentences, labels, answers)
        store.add("saved model", "the saved model", Outcome({(model.task, "test"): scores}))
        if any(is_learned):
            fields.remark(f"The score leaves out {sum(is_learned):,} text(s) that the model learned from.")
        if new := sorted({label for each in labels for label in each} - set(model.labels)):
            fields.remark(f"The model lacks {len(new)} of the labels, such as {new[0]}. Their texts count as wrong.")

        rows = zip(map(", ".join, guesses), map(", ".join, labels), (each.text for each in sentences), strict=True)
        table = tsv([("predicted", "label", "text"), *rows])
        return Result(fields, writers=[lambda folder: write_text(folder / _PREDICTIONS, table)])

    @cached_property
    def _listing(self) -> Listing:
        return data_files(self.settings.task.get("test"), self.settings.encoding)

    def _sentences(self, inputs: Inputs, model: Predictor, has_several: bool) -> list[Sentence]:
        """They are read by the columns that the model learned from, where the table has those."""
        name = "multilabel" if has_several else "classification"
        own = {key: value for key, value in self.settings.task.by_key().items() if key in _TASK_KEYS}
        task = MultilabelSettings.from_keys(own | {"task.name": name})
        with self._listing.described("task.test"):
            files = [inputs.workspace.file(path, skip_bad_rows=task.skip_bad_rows) for path in self._listing.files]
            sentences = read_labelled_files(files, task, model.saved.tokeniser, model.columns)
            note(counts={"items": len(sentences)})
            note_labels(label for sentence in sentences for label in sentence.labels)
        return sentences


def _of_one(
    sentences: Sequence[Sentence], labels: Sequence[Sequence[str]], answers: Sequence[Answer]
) -> tuple[Scores, Fields]:
    confusion = Confusion()
    for sentence, (label,), answer in zip(sentences, labels, answers, strict=True):
        confusion.add(label, answer["label"], sentence.words)
    right = np.array([[answer["label"]] == own for answer, own in zip(answers, labels, strict=True)])
    sure = np.array([answer["sure"] for answer in answers])
    details = {"sure": 100 * float(sure.mean())}
    if sure.any():
        details["accuracy_when_sure"] = 100 * float(right[sure].mean())
    scores = item_scores("accuracy", [(each, 1) for each in right])
    fields = Fields(
        test=scores.value, metric="accuracy", details={"test": details}, by_label={"test": label_fields(confusion)}
    )
    low, high = wilson_interval(float(right.mean()), len(right))
    fields.remark(f"The score is on {len(right):,} texts, with a 95% interval of {low:.1f} to {high:.1f}.")
    return scores, fields


def _of_several(labels: Sequence[Sequence[str]], guesses: Sequence[Sequence[str]]) -> tuple[Scores, Fields]:
    scores = micro_f1(labels, guesses)
    tables = {"test": by_label(labels, guesses)}
    return scores, Fields(
        test=scores.value, metric=Multilabel.metric, details={"test": scores.details}, by_label=tables
    )
