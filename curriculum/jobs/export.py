"""`job=export`: the sorted corpus for another trainer, or vectors shrunk for a small device."""

from dataclasses import asdict

from curriculum.files.atomic import whole_file
from curriculum.jobs.features import write_csv
from curriculum.jobs.scoring import optional_task, score_vectors, scored_result
from curriculum.jobs.session import JobResult, Session, Workload
from curriculum.jobs.settings import ExportSettings
from curriculum.report.findings import ends_of
from curriculum.report.page import Page
from curriculum.report.tables import Table
from curriculum.study.identity import named
from curriculum.study.trial import Training, Trial, paragraph_scores
from curriculum.tasks.task import Task
from curriculum.training.orders import sort_by
from curriculum.vectors.reading import load_vectors
from curriculum.vectors.vectors import Vectors
from curriculum.vectors.writing import save_vectors

_FILES = {"text": "vectors.txt", "binary": "vectors.bin", "array": "vectors.npz"}


def export(session: Session) -> JobResult:
    """With `vectors=FILE`, those vectors. Otherwise the corpus, and new vectors if any `export.` key is set."""
    settings = session.settings
    session.identity |= named("export.", asdict(settings.export))
    if (settings.export.dim or 0) > session.dim:
        raise settings.export.refusal("dim", f"the vectors have only {session.dim} dimensions")
    trains = not settings.vectors and settings.export != ExportSettings()
    task = optional_task(session) if settings.vectors or trains else None
    if settings.vectors:
        session.begin(Workload(0, dict.fromkeys(session.tasks, 1)))
        return _export_vectors(session, session.vectors, task)
    order, _ = session.order, session.corpus
    session.begin(Workload(int(trains), dict.fromkeys(session.tasks, 1)))
    result = _export_corpus(session)
    if not trains:
        return result
    vectors, _ = session.study().fitted(Trial(Training(order, settings.training, settings.seed), (), "training"), None)
    both = _export_vectors(session, vectors, task)
    both.page.summary.append(result.page.headline)
    return JobResult(both.fields | result.fields, both.page)


def _export_corpus(session: Session) -> JobResult:
    corpus, order, seed = session.corpus, session.order, session.settings.seed
    scores = paragraph_scores(order, corpus, session.features, seed)
    ranking = sort_by(scores, seed)
    with whole_file(session.out / "corpus.txt") as stream:
        stream.writelines(corpus.text(paragraph).encode() + b"\n" for paragraph in ranking.tolist())
    write_csv(
        session.out / "scores.csv",
        ["paragraph", "score"],
        zip((ranking + 1).tolist(), scores[ranking].tolist(), strict=True),
    )
    headline = f"Wrote {len(corpus):,} paragraphs in training order to corpus.txt, and their scores to scores.csv."
    ends = Table("First and last paragraphs", ["place", "text"], ends_of(corpus, ranking))
    return JobResult({"order" if isinstance(order, str) else "weights": order}, Page(headline, blocks=[ends]))


def _export_vectors(session: Session, vectors: Vectors, task: Task | None) -> JobResult:
    options = session.settings.export
    path = session.out / _FILES[options.format]
    save_vectors(vectors.cut(options.dim, max_words=options.max_words), path, dtype=options.dtype)
    exported, size = load_vectors(path), path.stat().st_size  # score what a user would load, rounding and all
    done = f"Wrote {len(exported):,} vectors of {exported.dim} dimensions to {path.name}, size {size:,} bytes"
    result = scored_result(done, score_vectors(session, task, exported) if task else {}, task)
    if options.dtype != "float32" and options.format == "text":
        result.page.summary.append(
            f"Text only rounds the values to {options.dtype}. export.format=array is far smaller."
        )
    result.fields["export"] = {"file": path.name, "bytes": size, "words": len(exported), "dim": exported.dim}
    return result
