"""`job=export`: the sorted corpus for another trainer, or vectors shrunk for a small device."""

import tempfile
from functools import partial
from pathlib import Path

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.scoring import scoring_workload, vectors_result
from curriculum.jobs.settings import RunSettings
from curriculum.plans.curriculum import Curriculum
from curriculum.report.page import Page
from curriculum.report.reading import plan_blocks, plan_fields
from curriculum.report.results import Result
from curriculum.report.tables import write_csv
from curriculum.runtime.atomic import whole_file
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.vectors.reading import load_vectors
from curriculum.vectors.vectors import Vectors
from curriculum.vectors.writing import save_vectors

_FILES = {"text": "vectors.txt", "binary": "vectors.bin", "array": "vectors.npz"}


def export(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    """With `vectors=FILE`, those vectors. Otherwise the corpus, and new vectors if any `export.` key is set."""
    if settings.vectors:
        return _export_vectors(inputs.vectors, settings, inputs, store)
    text = _export_corpus(inputs.study(store), inputs.recipe.curriculum, settings.seed)
    if not settings.trains:
        return text
    vectors, _ = inputs.study(store).fitted(Trial(inputs.recipe, settings.seed, (), "training"), None)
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
    options, name = settings.export, _FILES[settings.export.format]

    with tempfile.TemporaryDirectory() as folder:  # score what a user would load, rounding and all
        save_vectors(vectors.cut(options.dim, max_words=options.max_words), Path(folder, name), dtype=options.dtype)
        exported, files = load_vectors(Path(folder, name)), {f.name: f.read_bytes() for f in Path(folder).iterdir()}
    size = sum(len(content) for file, content in files.items() if not file.endswith(".json"))
    done = f"Wrote {len(exported):,} vectors of {exported.dim} dimensions to {name}{' with their subwords' * exported.composes}, size {size:,} bytes"
    result = vectors_result(done, exported, settings, inputs, store)
    result.writers.extend(partial(_write, *file) for file in files.items())
    if options.dtype != "float32" and options.format == "text":
        result.page.summary.append(
            f"Text only rounds the values to {options.dtype}. export.format=array is far smaller."
        )
    result.fields["export"] = {"file": name, "bytes": size, "words": len(exported), "dim": exported.dim}
    return result


def _write(name: str, content: bytes, folder: Path) -> None:
    with whole_file(folder / name) as stream:
        stream.write(content)


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    if (settings.export.dim or 0) > inputs.dim:
        raise settings.export.refusal("dim", f"the vectors have only {inputs.dim} dimensions")
    text = [] if settings.vectors else ["corpus.txt", "scores.csv"]
    vectors = [_FILES[settings.export.format], "vectors.json"] if settings.vectors or settings.trains else []
    return scoring_workload(inputs.tasks if vectors else {}, text + vectors, int(settings.trains))


EXPORT = Job(_foresee, export)
