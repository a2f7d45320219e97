"""`job=truncate`: scores of the first k dimensions, by method."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from curriculum.config.checks import require_vectors
from curriculum.config.needs import Needs, of_given_vectors, of_one_recipe, require_task
from curriculum.config.recipes import RECIPE_FILE
from curriculum.config.settings import Given
from curriculum.fields.result import Fields
from curriculum.fields.training import Smallest, VectorFile
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import RECIPE_KEYS, Job
from curriculum.learners.settings import ROTATED, DimensionSettings
from curriculum.report.truncations import truncation_files
from curriculum.results.result import Result
from curriculum.results.scores import metric_of
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.progress import timed
from curriculum.stats.scores import Scores
from curriculum.study.estimate import Workload
from curriculum.study.identity import Identity
from curriculum.study.keys import training_key
from curriculum.study.store import Store
from curriculum.study.trial import Outcome, Trial
from curriculum.study.truncation import (
    DIRECT,
    Details,
    best_methods,
    best_overall,
    curves_of,
    narrowest_method,
    truncation_evaluators,
    truncation_trials,
)
from curriculum.tasks.saving.saved import SavedModel, model_files
from curriculum.tasks.scoring.axes import rotated_for, rotation_for
from curriculum.tasks.scoring.evaluator import prefix_details
from curriculum.tasks.task import Predicts, Split
from curriculum.vectors.rotation import ROTATION_FILE
from curriculum.vectors.settings import ExportSettings
from curriculum.vectors.shrinking import EXPORT_FILES, shrunk, smallest
from curriculum.vectors.vectors import Vectors


class _Scored(NamedTuple):
    details: Details
    test_details: Details  # for the tables. Nothing is chosen by them
    test: Scores | None  # this and the model are those of the best method
    model: SavedModel | None
    unrotated: Callable[[str], Vectors]  # a method's vectors, before any rotation


class Truncate(Job):
    keys = RECIPE_KEYS | {"vectors", "truncate.keep"}

    def needs(self, given: Given) -> Needs:
        settings = self.settings
        require_task(settings)
        require_vectors(settings)
        if settings.task.dims:
            raise settings.task.refusal("dims", "job=truncate takes its widths from truncate.k")
        if settings.has_own_learner:
            raise settings.training.refusal("custom", "its settings are its own, which job=truncate would change")
        for name in settings.export.changed():
            raise settings.export.refusal(
                name, "job=truncate tries the widths in truncate.k. To write a file, use job=export"
            )
        return of_given_vectors(settings) if settings.vectors else of_one_recipe(settings)

    def identity(self, inputs: Inputs) -> Identity:
        return super().identity(inputs) | {
            "truncate.k": self._widths(inputs),
            "truncate.methods": self._methods(inputs),
        }

    def workload(self, inputs: Inputs) -> Workload:
        (evaluator,) = inputs.evaluators.values()
        trials = [] if self.settings.vectors else self._trials(inputs)
        for trial in trials:
            trial.recipe.learner.settings.warn(inputs.text.corpus.epochs)
        files = truncation_files(self._methods(inputs), len(evaluator.task.dev_sets))
        if isinstance(evaluator.task, Predicts):
            files += model_files()
        if not self.settings.vectors:
            files.append(RECIPE_FILE)
        if self.settings.truncate.keep:
            files += [EXPORT_FILES["array"], "vectors.json", ROTATION_FILE]
        trainings = len({training_key(trial.recipe, trial.seed) for trial in trials})
        return Workload(files, trainings, {evaluator.name: len(self._methods(inputs)) * len(self._widths(inputs))})

    def run(self, inputs: Inputs, store: Store) -> Result:
        (evaluator,) = inputs.evaluators.values()
        scored = self._score_file(inputs, store) if self.settings.vectors else self._score_trainings(inputs, store)
        widths = self._widths(inputs)
        curves = curves_of(scored.details, widths)
        overall = best_overall(curves)
        found = {
            "dev": fmean(curves[overall].values()),
            "test": scored.test.value if scored.test else None,
            "curves": curves,
            "curves_test": curves_of(scored.test_details, widths),
            "curves_by_set": {name: curves_of(scored.details, widths, name) for name in evaluator.task.dev_sets},
            "best": best_methods(curves),
            "best_overall": overall,
        }
        fields = Fields.model_validate(found).update(metric_of(evaluator))
        result = Result(fields)
        result.add_model(scored.model)
        if "embedding.init" in self.settings.changed_keys() and DIRECT in self._methods(inputs):
            result.data.remark(f"{DIRECT} continues from the first k dimensions of embedding.init.")
        if self.settings.truncate.keep:
            self._add_smallest(result, scored.unrotated, inputs, store)
        if not self.settings.vectors:
            best = next(trial.recipe for trial in self._trials(inputs) if trial.tasks == (overall,))
            if overall in ROTATED:  # which the task applied to plain vectors
                best = best.with_settings(dimensions=DimensionSettings.from_mapping(overall))
            self.add_recipe(result, best, inputs)
            inputs.study(store).discard(self._trials(inputs))
        return result

    def scored_prefixes(self, inputs: Inputs) -> Sequence[int]:
        return self._widths(inputs)

    def _methods(self, inputs: Inputs) -> list[str]:
        settings = self.settings
        trains = not settings.vectors
        chosen = settings.truncate.chosen(
            training=trains,
            methods=settings.training.methods if trains else ROTATED,
            task_text=any(loaded.text.training for loaded in inputs.tasks.values()),
            neighbours=settings.task.name == "neighbours",
        )
        return list(dict.fromkeys([*chosen, settings.dimensions.name]))

    def _widths(self, inputs: Inputs) -> list[int]:
        return self.settings.truncate.widths(inputs.dim)

    def _trials(self, inputs: Inputs) -> list[Trial]:
        settings = self.settings
        methods = self._methods(inputs)
        return truncation_trials(
            inputs.text.recipe, settings.seed, methods, self._widths(inputs), settings.truncate.own
        )

    def _score_trainings(self, inputs: Inputs, store: Store) -> _Scored:
        study = inputs.study(store)
        trials = self._trials(inputs)
        widths = self._widths(inputs)
        (evaluator,) = study.tasks.values()
        study = replace(study, tasks=truncation_evaluators(evaluator.task, self._methods(inputs), widths))
        by_split: dict[Split, Details] = {"dev": {}, "test": {}}
        for trial, outcome in zip(trials, study.run([replace(trial, test=True) for trial in trials]), strict=True):
            (method,) = trial.tasks
            for split in evaluator.splits:
                scores = outcome.scores[method, split]
                width = trial.recipe.learner.settings.dim
                own = prefix_details(scores, width, evaluator.task.dev_sets) if method == DIRECT else scores.details
                by_split[split].setdefault(method, {}).update(own)
        details = by_split["dev"]
        best = best_overall(curves_of(details, widths))
        by_method = {trial.tasks[0]: trial for trial in trials}
        test = study.test(by_method[best], best)
        model = None
        if study.is_kept(by_method[best]):
            vectors, fitted = study.fitted(by_method[best], best)
            model = study.tasks[best].saved_model(fitted, vectors)
        return _Scored(details, by_split["test"], test, model, lambda method: study.fitted(by_method[method], None)[0])

    def _score_file(self, inputs: Inputs, store: Store) -> _Scored:
        (evaluator,) = inputs.evaluators.values()
        vectors = inputs.vectors
        widths = self._widths(inputs)
        seed = self.settings.seed
        device = inputs.devices.local
        evaluators = truncation_evaluators(evaluator.task, self._methods(inputs), widths)
        outcome = Outcome()
        with timed(outcome.seconds, "evaluate"):
            found = {
                method: each.evaluate(vectors, evaluator.splits, seed, device) for method, each in evaluators.items()
            }
        outcome.scores = {
            (method, split): scores for method, each in found.items() for split, scores in each.scores.items()
        }
        store.add(fingerprint(vectors.matrix[:]), "the vector file", outcome)
        details = {method: each.scores["dev"].details for method, each in found.items()}
        on_test = {method: each.scores["test"].details for method, each in found.items() if "test" in each.scores}
        best = best_overall(curves_of(details, widths))
        model = evaluators[best].saved_model(found[best].fitted, vectors)
        return _Scored(details, on_test, found[best].scores.get("test"), model, lambda method: vectors)

    def _add_smallest(self, result: Result, unrotated: Callable[[str], Vectors], inputs: Inputs, store: Store) -> None:
        """Finds the smallest file that keeps enough of the dev score. Words that a file drops count against it."""
        (evaluator,) = inputs.evaluators.values()
        options = self.settings.truncate
        seed = self.settings.seed
        device = inputs.devices.local
        keep = options.keep or 1
        plain = unrotated("plain")
        full_scores = evaluator.evaluate(plain, evaluator.splits, seed, device).scores
        needed = keep * full_scores["dev"].value
        if needed <= 0:
            raise options.refusal(
                "keep", f"the full vectors score {full_scores['dev'].value:.2f}, so no share is of use"
            )

        curves: Any = result.data.curves
        method = narrowest_method(curves, needed, plain.dim)
        full = unrotated(method) if method not in ROTATED else plain
        rotation = rotation_for(method, full, evaluator.task)
        ordered = rotated_for(method, full, rotation, evaluator.task)
        evaluator = evaluator.relative_to(full)

        def dev_score(vectors: Vectors) -> float:
            return evaluator.evaluate(vectors, ["dev"], seed, device).scores["dev"].value

        curve = dict(sorted(({plain.dim: needed} | curves[method]).items()))
        found = smallest(ordered, curve, dev_score, needed)
        if found is None:
            method = "plain"
            rotation = None
            found = shrunk(plain, ExportSettings(format="array"))
        scores = evaluator.evaluate(found.vectors, evaluator.splits, seed, device).scores
        for label, vectors, looks in (
            ("the full vectors", plain, full_scores),
            ("the smallest file", found.vectors, scores),
        ):
            outcome = Outcome({(evaluator.name, split): each for split, each in looks.items()})
            store.add(fingerprint(label, vectors.matrix[:]), label, outcome)
        kept, full_values = ({str(split): each.value for split, each in its.items()} for its in (scores, full_scores))
        result.data.smallest = Smallest(
            **found.fields, dev=kept["dev"], test=kept.get("test"), method=method, keep=keep, full=full_values
        )
        result.data.vectors = VectorFile(file=found.fields["file"])
        result.writers.append(found.write)
        if rotation:
            result.writers.append(rotation.save)
