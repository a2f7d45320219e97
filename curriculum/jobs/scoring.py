"""`job=train` and `job=evaluate`: one set of vectors, scored."""

from collections.abc import Mapping
from typing import Any

from curriculum.cache import fingerprint
from curriculum.files.atomic import write_text
from curriculum.jobs.session import JobResult, Session, Workload
from curriculum.parallel import single_threaded
from curriculum.report.findings import ends_of, scores_table
from curriculum.report.page import Page
from curriculum.report.tables import Table
from curriculum.study.study import Study
from curriculum.study.trial import Outcome, Training, Trial, paragraph_scores
from curriculum.tasks.scores import Scores
from curriculum.tasks.task import Fitted, Task
from curriculum.training.orders import sort_by
from curriculum.vectors.vectors import Vectors
from curriculum.vectors.writing import save_vectors


def train(session: Session) -> JobResult:
    settings = session.settings
    task = optional_task(session)
    order = session.order
    session.begin(Workload(1, dict.fromkeys(session.tasks, 1)))
    study = session.study()
    trial = Trial(
        Training(order, settings.training, settings.seed), tuple(session.tasks), "training", test=True, keep=True
    )
    study.run([trial])
    vectors, scores = save_trial(session, study, trial, task)
    result = scored_result(f"Trained {len(vectors):,} vectors of {vectors.dim} dimensions", scores, task)
    ranking = sort_by(paragraph_scores(order, study.corpus, study.features, settings.seed), settings.seed)
    result.page.blocks.append(Table("First and last paragraphs", ["place", "text"], ends_of(study.corpus, ranking)))
    result.fields["order" if isinstance(order, str) else "weights"] = order
    return result


def evaluate(session: Session) -> JobResult:
    vectors, task = session.vectors, session.add_task(session.settings.task)
    session.begin(Workload(0, {task.name: 1}))
    return scored_result(
        f"Scored {len(vectors):,} vectors of {vectors.dim} dimensions", score_vectors(session, task, vectors), task
    )


def optional_task(session: Session) -> Task | None:
    return None if session.settings.task.name == "none" else session.add_task(session.settings.task)


def save_trial(session: Session, study: Study, trial: Trial, task: Task | None) -> tuple[Vectors, dict[str, Scores]]:
    """Writes a trial's vectors and predictions. Returns the vectors, and its stored scores by split."""
    vectors, fitted = study.fitted(trial, task.name if task else None)
    save_vectors(vectors, session.out / "vectors.txt")
    if task:
        _save_predictions(session, task, fitted, vectors)
    stored = study.store.outcome(trial).scores
    return vectors, {split: stored[task.name, split] for split in task.splits} if task else {}


def score_vectors(session: Session, task: Task, vectors: Vectors) -> dict[str, Scores]:
    """Fits and scores given vectors, logging the look at test data."""
    settings = session.settings
    with session.stopwatch.stage("evaluate"), single_threaded():
        fitted = task.fit(vectors, settings.seed, settings.device)
        scores = {split: task.score(fitted, vectors, split, settings.device) for split in task.splits}
    outcome = Outcome({(task.name, split): value for split, value in scores.items()})
    session.store.add(fingerprint(vectors.matrix), "the vector file", outcome)
    _save_predictions(session, task, fitted, vectors)
    return dict(scores.items())


def _save_predictions(session: Session, task: Task, fitted: Fitted, vectors: Vectors) -> None:
    with session.stopwatch.stage("evaluate"), single_threaded():
        for split in task.splits:
            for name, text in task.predictions(fitted, vectors, split, session.settings.device).items():
                write_text(session.out / "predictions" / name, text)


def score_fields(scores: Mapping[str, Scores], task: Task) -> dict[str, Any]:
    details = {split: value.details for split, value in scores.items()}
    return {split: value.value for split, value in scores.items()} | {"metric": task.metric, "details": details}


def scored_result(done: str, scores: Mapping[str, Scores], task: Task | None) -> JobResult:
    if task is None:
        return JobResult({}, Page(f"{done}."))
    headline = f"{done}: " + ", ".join(f"{split} {value.value:.2f}" for split, value in scores.items()) + "."
    return JobResult(score_fields(scores, task), Page(headline, blocks=[scores_table(scores, task)]))
