"""`job=export`: the sorted corpus for another trainer, or vectors rotated and shrunk for a small device."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from curriculum.config.checks import require_vectors
from curriculum.config.needs import Needs, of_given_vectors, of_one_recipe
from curriculum.config.recipes import RECIPE_FILE
from curriculum.config.settings import Given
from curriculum.corpus.exporting import export_text, exported_name
from curriculum.corpus.normalisation import Normalisation
from curriculum.fields.result import Fields
from curriculum.fields.training import Exported, VectorFile
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import RECIPE_KEYS, Job
from curriculum.learners.settings import DimensionSettings
from curriculum.plans.curriculum import Curriculum
from curriculum.report.tables import write_csv
from curriculum.results.plans import order_fields, plan_fields
from curriculum.results.result import Result
from curriculum.results.scores import scored_result, scoring_files
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.runtime.workers import single_threaded
from curriculum.study.estimate import Workload
from curriculum.study.identity import Identity
from curriculum.study.store import Store
from curriculum.study.study import Study, evaluate_untrained
from curriculum.study.trial import Trial
from curriculum.tasks.scoring.axes import AFTER_TRAINING, PREFIX_TASK, rotated_for, rotation_for
from curriculum.tasks.task import Origin
from curriculum.vectors import spacy_pipeline
from curriculum.vectors.forms import FORMS_FILE, other_forms, read_forms
from curriculum.vectors.loading import vector_file
from curriculum.vectors.model2vec import NEEDS_PIECES
from curriculum.vectors.piece_vectors import PieceVectors
from curriculum.vectors.rotation import ROTATION_FILE, Rotation, read_rotation
from curriculum.vectors.shrinking import exported_files, shrunk
from curriculum.vectors.vectors import Vectors


class Export(Job):
    """It writes `vectors=`, if given. Otherwise it writes the text, and vectors if an `export.` key is set."""

    keys = RECIPE_KEYS | {"vectors", "export"}

    @property
    def _trains(self) -> bool:
        return not self.settings.vectors and bool(self.settings.export.changed())

    def needs(self, given: Given) -> Needs:
        settings = self.settings
        method = settings.dimensions.name
        if settings.export.rotation and not (settings.vectors and method == "plain"):
            raise settings.export.refusal("rotation", "it is applied to vectors=FILE, in the place of dimensions=")
        if settings.vectors or self._trains:
            require_vectors(settings)
        if settings.vectors:
            return replace(of_given_vectors(settings), fits_once=True)
        if settings.dimensions.changed() and not self._trains:
            raise settings.dimensions.refusal("name", "only text is exported here. Give vectors= or export.dim too")
        return of_one_recipe(settings, trains=self._trains)

    def identity(self, inputs: Inputs) -> Identity:
        described = self.settings.export.by_key() | super().identity(inputs)
        if stored := self._stored_rotation(inputs.dim):
            described["export.rotation"] = fingerprint(*stored)
        if self.settings.vectors:
            described["rotation"] = self.settings.dimensions.name
        return described

    def workload(self, inputs: Inputs) -> Workload:
        settings = self.settings
        if (settings.export.dim or 0) > inputs.dim:
            raise settings.export.refusal("dim", f"the vectors have only {inputs.dim} dimensions")
        files = [] if settings.vectors else [exported_name(inputs.text.corpus), "scores.csv"]
        if not (settings.vectors or self._trains):
            return Workload(files)
        if settings.export.format == "model2vec" and not issubclass(inputs.model_class, PieceVectors):
            raise CurriculumError(NEEDS_PIECES)
        if settings.export.format == "spacy" and inputs.model_class.reads_raw_text:
            raise CurriculumError(spacy_pipeline.NEEDS_WORDS)
        files += [*exported_files(settings.export), *inputs.model_class.file_names, *scoring_files(inputs.evaluator)]
        if self._trains:
            files.append(RECIPE_FILE)
        if settings.vectors and (settings.export.rotation or settings.dimensions.name in AFTER_TRAINING):
            files.append(ROTATION_FILE)
        return Workload(files, 1 if self._trains else 0, dict.fromkeys(inputs.tasks, 1))

    def run(self, inputs: Inputs, store: Store) -> Result:
        if self.settings.vectors:
            return self._export_vectors(inputs.vectors, inputs, store)
        study = inputs.study(store)
        recipe = inputs.text.recipe
        text = _export_text(study, recipe.curriculum, self.settings.seed)
        if not self._trains:
            return text
        if self.settings.dimensions.name in AFTER_TRAINING:  # the rotation is made here, so that it can be saved
            recipe = recipe.with_settings(dimensions=DimensionSettings())
        vectors, _ = study.fitted(Trial(recipe, self.settings.seed, (), "training"), None)
        result = self._export_vectors(vectors, inputs, store)
        result.data.update(text.data)
        result.writers.extend(text.writers)
        self.add_recipe(result, inputs.text.recipe, inputs)
        return result

    def _stored_rotation(self, dim: int) -> Rotation | None:
        path = self.settings.export.rotation
        return read_rotation(Path(path).expanduser(), dim) if path else None

    def _forms(self, vectors: Vectors, inputs: Inputs) -> list[str]:
        if self.settings.export.format != "spacy":
            return []
        if not self.settings.vectors:
            return other_forms(vectors, inputs.text.corpus.words)
        forms = read_forms(vector_file(Path(self.settings.vectors).expanduser()))
        if forms is None and vectors.normalisation not in (None, Normalisation(digits="keep")):
            log.warning(
                f"There is no {FORMS_FILE} beside these vectors, so spaCy will find only the stored forms, and no word "
                "whose digits or capitals were folded. To get those, export from the corpus in the place of vectors=."
            )
        return forms or []

    def _export_vectors(self, full: Vectors, inputs: Inputs, store: Store) -> Result:
        options = self.settings.export
        device = inputs.devices.local
        task = inputs.evaluator.task if inputs.evaluator else None
        method = self.settings.dimensions.name
        rotation = self._stored_rotation(full.dim) or rotation_for(method, full, task)
        with single_threaded():
            made = shrunk(rotated_for(method, full, rotation, task), options, self._forms(full, inputs))

        def of_fold(held_out: Sequence[str]) -> Vectors:
            return shrunk(rotated_for("", full, rotation_for(method, full, task, held_out), None), options).vectors

        if inputs.evaluator:
            evaluator = inputs.evaluator.relative_to(full)
            origin = Origin(of_fold if method == PREFIX_TASK else None)
            evaluated = evaluate_untrained(store, evaluator, made.vectors, self.settings.seed, device, origin)
            result = scored_result(made.vectors, evaluator, evaluated, device, options.dtype)
        else:
            result = Result(Fields(), lambda: made.vectors)
        written = Exported(**made.fields, rotated=bool(rotation), subwords=bool(made.vectors.subwords))
        result.data.export = written
        result.data.vectors = VectorFile(file=written.file, words=written.words, dim=written.dim)
        result.writers.append(made.write)
        if rotation:
            result.writers.append(rotation.save)
        if options.format == "spacy":
            result.data.remark(spacy_pipeline.LOST)
        elif example := _with_folded_digits(made.vectors):
            log.warning(
                f"Each digit is stored as DG, as in {example}, so other programs find no word with digits. "
                "Fold them before a lookup, train with corpus.digits=rare, or use export.format=spacy."
            )
        if options.dtype != "float32" and options.format == "text":
            result.data.remark(f"Text only rounds the values to {options.dtype}. export.format=array is far smaller.")
        return result


def _with_folded_digits(vectors: Vectors) -> str | None:
    folds = vectors.normalisation and vectors.normalisation.digits == "fold"
    return next((word for word in vectors.words if "DG" in word), None) if folds else None


def _export_text(study: Study, curriculum: Curriculum, seed: int) -> Result:
    corpus = study.corpus
    scores = curriculum.scores(corpus, study.features, seed)
    plan = curriculum.plan(corpus, study.features, seed)
    ids = plan.order(0)
    name = exported_name(corpus)

    def write(folder: Path) -> None:
        export_text(corpus, ids, folder / name)
        rows = zip((ids + 1).tolist(), scores[ids].tolist(), strict=True)
        write_csv(folder / "scores.csv", ["paragraph", "score"], rows)

    fields = Fields(paragraphs=len(ids), text_file=name)
    return Result(fields.update(order_fields(curriculum), plan_fields(plan, scores, curriculum)), writers=[write])
