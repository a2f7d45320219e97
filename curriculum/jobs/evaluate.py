"""`job=evaluate`: finished vectors, scored."""

from dataclasses import replace
from typing import ClassVar

from curriculum.config.checks import check_neighbours
from curriculum.config.needs import Needs, of_given_vectors, require_task
from curriculum.config.settings import Given
from curriculum.fields.training import VectorFile
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import Job
from curriculum.jobs.rescore import Rescore
from curriculum.learners.rotating import rotated
from curriculum.results.result import Result
from curriculum.results.scores import scored_result, scoring_files
from curriculum.study.estimate import Workload
from curriculum.study.identity import Identity
from curriculum.study.store import Store
from curriculum.study.study import evaluate_untrained


class Evaluate(Job):
    keys = frozenset({"vectors", "model"})
    required: ClassVar = {"vectors": "FILE, or model=RUN"}

    @classmethod
    def for_call(cls, given: Given) -> type[Job]:
        return Rescore if given.values.get("model") else cls

    def needs(self, given: Given) -> Needs:
        require_task(self.settings)
        needs = of_given_vectors(self.settings)
        check_neighbours(self.settings, needs)
        return replace(needs, fits_once=True)

    def identity(self, inputs: Inputs) -> Identity:
        return super().identity(inputs) | {"rotation": self.settings.dimensions.name}

    def workload(self, inputs: Inputs) -> Workload:
        return Workload(scoring_files(inputs.evaluator), fits=dict.fromkeys(inputs.tasks, 1))

    def run(self, inputs: Inputs, store: Store) -> Result:
        (evaluator,) = inputs.evaluators.values()
        evaluator = evaluator.relative_to(inputs.vectors)
        evaluator = evaluator.for_method(self.settings.dimensions.name)
        vectors = rotated(inputs.vectors, self.settings.dimensions.name)
        evaluated = evaluate_untrained(store, evaluator, vectors, self.settings.seed, inputs.devices.local)
        result = scored_result(vectors, evaluator, evaluated, inputs.devices.local)
        result.data.vectors = VectorFile(file=None, words=len(vectors), dim=vectors.dim)
        return result
