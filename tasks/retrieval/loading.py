"""Reads a collection: its documents, and any judged queries."""

from collections.abc import Iterable
from pathlib import Path

from curriculum.corpus.normalisation import letters
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.opening import expand
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described, note
from curriculum.tasks.readers.documents import Document, Judgement, read_documents, read_judgements
from curriculum.tasks.readers.locating import SPLITS, Files
from curriculum.tasks.retrieval.judgements import Query, in_splits
from curriculum.tasks.retrieval.task import Retrieval
from curriculum.tasks.settings import Column, RetrievalSettings
from curriculum.tasks.splitting.splits import warn_if_small
from curriculum.tasks.task import Task


def load(settings: RetrievalSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    if not settings.documents:
        raise CurriculumError("task=retrieval needs task.documents=, a table of ids and texts or a folder of texts.")
    found = expand(settings.documents)
    files = _in_beirs_layout(found)
    pattern = str(files["documents"][0]) if files else settings.documents
    files = (files or {"documents": found}) | {split: expand(name) for split in SPLITS if (name := settings.get(split))}

    def texts(role: str, pattern: str, column: Column) -> list[Document]:
        with described(f"task.{role}" if role == "documents" else role, [path.name for path in files[role]]):
            inputs = [workspace.file(path, skip_bad_rows=settings.skip_bad_rows) for path in files[role]]
            read = read_documents(pattern, inputs, column)
            note(counts={role: len(read)}, first=read[0].text[:200] if read else None)
        return read

    documents = texts("documents", pattern, settings.text_column)
    if sum(bool(document.text.strip() or document.title) for document in documents) < 2:
        raise CurriculumError(f"task.documents={settings.documents} has fewer than two texts. Give more.")
    places = {document.id: place for place, document in enumerate(documents)}
    by_id = (
        {each.id: each.text for each in texts("queries", str(files["queries"][0]), None)} if "queries" in files else {}
    )
    given = {}
    for split in filter(files.__contains__, SPLITS):
        with described(f"task.{split}", [path.name for path in files[split]]):
            inputs = (workspace.file(path, skip_bad_rows=settings.skip_bad_rows) for path in files[split])
            given[split] = _queries(
                each for file in inputs for each in read_judgements(file, places, by_id, settings.label_column)
            )
        if not given[split]:
            raise CurriculumError(f"{files[split][0]} names no relevant document. Check task.{split}.")
    if settings.label_column and not given:
        raise settings.refusal("label_column", "it is the column of ids among judged queries, and there are none")
    task = Retrieval(documents, in_splits(given, settings.split_seed), settings.chosen_model, tokeniser)
    for split in task.splits:
        warn_if_small(split, len(task.queries[split]), "queries")
    return task, files


def _in_beirs_layout(paths: list[Path]) -> Files:
    """Empty unless one file is `corpus.jsonl`."""
    by_name = {path.name.lower().removesuffix(".gz"): [path] for path in paths}
    if "corpus.jsonl" not in by_name:
        return {}
    splits = {split: by_name[f"{split}.tsv"] for split in SPLITS if f"{split}.tsv" in by_name}
    queries = {"queries": by_name["queries.jsonl"]} if "queries.jsonl" in by_name else {}
    return {"documents": by_name["corpus.jsonl"]} | queries | splits


def _queries(judgements: Iterable[Judgement]) -> list[Query]:
    """Rows with one id, or else with the same letters, are one query. One without a relevant document is left out."""
    queries: dict[str | bytes, Query] = {}
    for each in judgements:
        query = queries.setdefault(
            each.query_id or letters(each.query), Query(each.query_id or str(len(queries) + 1), each.query, {})
        )
        if each.grade > 0:
            query.gains[each.document] = each.grade
    judged = [query for query in queries.values() if query.gains]
    unanswered = len(queries) - len(judged)
    note(
        counts={"queries": len(judged)},
        skipped=[f"{unanswered:,} queries without a relevant document"] if unanswered else [],
    )
    return judged
