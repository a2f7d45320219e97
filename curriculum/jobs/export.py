"""`job=export`: the sorted corpus for another trainer, or vectors rotated and shrunk for a small device."""

from pathlib import Path

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.scoring import scoring_workload, vectors_result
from curriculum.jobs.settings import RunSettings
from curriculum.jobs.shrinking import FILES, shrunk
from curriculum.learners.rotating import rotation_by
from curriculum.learners.settings import DimensionSettings
from curriculum.models.rotations import ROTATIONS
from curriculum.plans.curriculum import Curriculum
from curriculum.report.page import Page
from curriculum.report.reading import plan_blocks, plan_fields
from curriculum.report.results import Result
from curriculum.report.tables import write_csv
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.workers import single_threaded
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.vectors.rotation import FILE as ROTATION
from curriculum.vectors.rotation import read_rotation
from curriculum.vectors.vectors import Vectors


def export(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    """With `vectors=FILE`, those vectors. Otherwise the corpus, and new vectors if any `export.` key is set."""
    if settings.vectors:
        return _export_vectors(inputs.vectors, settings, inputs, store)
    text = _export_corpus(inputs.study(store), inputs.recipe.curriculum, settings.seed)
    if not settings.trains:
        return text
    plain = inputs.recipe.tuned(dimensions=DimensionSettings())  # a rotation is made here, so that it can be saved
    recipe = plain if settings.dimensions.name in ROTATIONS else inputs.recipe
    vectors, _ = inputs.study(store).fitted(Trial(recipe, settings.seed, (), "training"), None)
    assert isinstance(vectors, Vectors)
    both = _export_vectors(vectors, settings, inputs, store)
    both.page.summary.append(text.page.headline)
    return Result(both.fields | text.fields, both.page, both.vectors, both.writers + text.writers)


def _export_corpus(study: Study, curriculum: Curriculum, seed: int) -> Result:
    corpus = study.corpus
    scores = curriculum.scores(corpus, study.features, seed)
    ids = (plan := curriculum.plan_by(corpus, scores, seed)).order(0)

    def write(folder: Path) -> None:
        with whole_file(folder / "corpus.txt") as stream:
            stream.writelines(corpus.text(paragraph).encode() + b"\n" for paragraph in ids.tolist())
        write_csv(
            folder / "scores.csv", ["paragraph", "score"], zip((ids + 1).tolist(), scores[ids].tolist(), strict=True)
        )

    headline = f"Wrote {len(ids):,} paragraphs in training order to corpus.txt, and their scores to scores.csv."
    fields = {"order" if isinstance(curriculum.order, str) else "weights": curriculum.order}
    return Result(fields | plan_fields(plan), Page(headline, blocks=plan_blocks(plan, scores)), writers=[write])


def _export_vectors(vectors: Vectors, settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    options, rotation = settings.export, rotation_by(settings.dimensions.name, vectors)
    if options.rotation:
        rotation = read_rotation(Path(options.rotation).expanduser(), vectors.dim)
    with single_threaded():
        made = shrunk(vectors.mapped(rotation.apply) if rotation else vectors, options)
    done = (
        f"Wrote {len(made.vectors):,} {'rotated ' * bool(rotation)}vectors of {made.vectors.dim} dimensions to "
        f"{FILES[options.format]}{' with their subwords' * vectors.composes}, size {made.size:,} bytes"
    )
    result = vectors_result(done, made.vectors, vectors, settings, inputs, store)
    result.writers.extend([made.write, *([rotation.save] if rotation else [])])
    if options.dtype != "float32" and options.format == "text":
        result.page.summary.append(
            f"Text only rounds the values to {options.dtype}. export.format=array is far smaller."
        )
    result.fields["export"] = made.fields
    return result


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    if (settings.export.dim or 0) > inputs.dim:
        raise settings.export.refusal("dim", f"the vectors have only {inputs.dim} dimensions")
    text = [] if settings.vectors else ["corpus.txt", "scores.csv"]
    vectors = [FILES[settings.export.format], "vectors.json"] if settings.vectors or settings.trains else []
    vectors += [ROTATION] * bool(
        settings.vectors and (settings.export.rotation or settings.dimensions.name in ROTATIONS)
    )
    return scoring_workload(inputs.tasks if vectors else {}, text + vectors, int(settings.trains))


EXPORT = Job(_foresee, export)
