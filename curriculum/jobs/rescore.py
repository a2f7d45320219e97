"""`job=evaluate model=RUN`: a saved classifier, scored as it stands on new labelled texts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.config.needs import Needs
from curriculum.config.settings import Given
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import Job
from curriculum.results.result import Result
from curriculum.results.scores import label_fields
from curriculum.runtime.atomic import write_text
from curriculum.runtime.cache import digest, fingerprint
from curriculum.runtime.cells import tsv
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described, note, note_labels
from curriculum.runtime.settings import refusal
from curriculum.serving.loading import load_model, model_folder
from curriculum.stats.confusion import Confusion
from curriculum.stats.interval import wilson_interval
from curriculum.study.estimate import Workload
from curriculum.study.identity import Identity
from curriculum.study.store import Store
from curriculum.study.trial import Outcome
from curriculum.tasks.classification.answering import ClassAnswerer
from curriculum.tasks.readers.labelled import read_labelled_files
from curriculum.tasks.readers.locating import data_files
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.saving.answering import Answer
from curriculum.tasks.saving.saved import MODEL_FILE
from curriculum.tasks.scoring.baselines import item_scores
from curriculum.tasks.settings import FileSettings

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
        checksums = {str(path): inputs.workspace.checksum(path) for path in self._files}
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
        if not isinstance(model.answerer, ClassAnswerer):
            reason = f"it is for {model.task}, and only a classifier can be scored so. Use job=predict"
            raise self.settings.refusal("model", reason)
        given = self._sentences(inputs, model.saved.tokeniser)
        is_learned = model.answerer.classifier.has_learned(sentence.text for sentence in given)
        sentences = [sentence for sentence, learned in zip(given, is_learned, strict=True) if not learned]
        if not sentences:
            raise CurriculumError("The model learned from every text of task.test. Give texts that it has not seen.")
        answers = model.predict(sentence.raw or sentence.words for sentence in sentences)
        spellings = {label.casefold(): label for label in model.labels} | {label: label for label in model.labels}
        labels = [
            spellings.get(each.labels[0]) or spellings.get(each.labels[0].casefold(), each.labels[0])
            for each in sentences
        ]
        right = np.array([answer["label"] == label for answer, label in zip(answers, labels, strict=True)])
        scores = item_scores("accuracy", [(each, 1) for each in right])
        store.add("saved model", "the saved model", Outcome({("classification", "test"): scores}))
        result = Result(_fields(sentences, labels, answers, right))
        low, high = wilson_interval(float(right.mean()), len(right))
        result.remark(f"The score is on {len(right):,} texts, with a 95% interval of {low:.1f} to {high:.1f}.")
        if is_learned.any():
            result.remark(f"The score leaves out {is_learned.sum():,} text(s) that the model learned from.")
        if new := sorted(set(labels) - set(model.labels)):
            result.remark(f"The model lacks {len(new)} of the labels, such as {new[0]}. Their texts count as wrong.")
        rows = [
            (answer["label"], label, each.text) for answer, label, each in zip(answers, labels, sentences, strict=True)
        ]
        result.writers.append(
            lambda folder: write_text(folder / _PREDICTIONS, tsv([("predicted", "label", "text"), *rows]))
        )
        return result

    @property
    def _files(self) -> list[Path]:
        return data_files(self.settings.task.get("test"))

    def _sentences(self, inputs: Inputs, tokeniser: Tokeniser) -> list[Sentence]:
        task = FileSettings.from_keys(self.settings.task.by_key())
        with described("task.test", [path.name for path in self._files]):
            files = [inputs.workspace.file(path, skip_bad_rows=task.skip_bad_rows) for path in self._files]
            sentences = read_labelled_files(files, task, tokeniser)
            note(counts={"items": len(sentences)})
            note_labels(sentence.labels[0] for sentence in sentences)
        return sentences


def _fields(
    sentences: Sequence[Sentence], labels: Sequence[str], answers: Sequence[Answer], right: NDArray[np.bool_]
) -> dict[str, Any]:
    confusion = Confusion()
    for sentence, label, answer in zip(sentences, labels, answers, strict=True):
        confusion.add(label, answer["label"], sentence.words)
    sure = np.array([answer["sure"] for answer in answers])
    details = {"sure": 100 * float(sure.mean())}
    if sure.any():
        details["accuracy_when_sure"] = 100 * float(right[sure].mean())
    scores = {"test": 100 * float(right.mean()), "metric": "accuracy"}
    return scores | {"details": {"test": details}, "by_label": {"test": label_fields(confusion)}}
