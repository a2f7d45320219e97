"""Reads a collection: its documents, and any judged queries."""

import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.columns import names_in
from curriculum.files.listing import Listing, data_files, is_table, listing_of
from curriculum.files.opening import without_compression
from curriculum.files.reading import InputFile
from curriculum.files.text_tables import ColumnChoice
from curriculum.files.workspace import Workspace
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import note
from curriculum.tasks.readers.documents import Document, read_documents
from curriculum.tasks.readers.judged import Judgement, read_judgements
from curriculum.tasks.readers.locating import SPLITS, Files
from curriculum.tasks.retrieval.judgements import Query, in_splits
from curriculum.tasks.retrieval.task import Retrieval
from curriculum.tasks.settings import RetrievalSettings
from curriculum.tasks.splitting.splits import warn_if_small
from curriculum.tasks.task import Task
from curriculum.text.copies import copy_key


def load(settings: RetrievalSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    if not settings.documents:
        raise CurriculumError("task=retrieval needs task.documents=, a table of ids and texts or a folder of texts.")
    found = listing_of(settings.documents)
    beir = _in_beirs_layout(found)
    files = beir or {"documents": found.of_one_form(workspace.encoding)}
    files |= {split: data_files(name, workspace.encoding) for split in SPLITS if (name := settings.get(split))}

    def inputs_of(role: str) -> list[InputFile]:
        return [workspace.file(path, skip_bad_rows=settings.skip_bad_rows) for path in files[role].files]

    def texts(role: str, column: ColumnChoice) -> list[Document]:
        with files[role].described(f"task.{role}" if role == "documents" else role):
            read = read_documents(files[role], inputs_of(role), column)
            note(counts={role: len(read)}, first=read[0].text[:200] if read else None)
        return read

    documents = texts("documents", settings.text_column)
    if sum(bool(document.text.strip() or document.title or document.keywords) for document in documents) < 2:
        raise CurriculumError(f"task.documents={settings.documents} has fewer than two texts. Give more.")
    places = {document.id: place for place, document in enumerate(documents)}
    by_id = {each.id: each.text for each in texts("queries", None)} if "queries" in files else {}
    given = {}
    for split in filter(files.__contains__, SPLITS):
        with files[split].described(f"task.{split}"):
            read = (read_judgements(file, places, by_id, settings.label_column) for file in inputs_of(split))
            given[split] = _queries(itertools.chain.from_iterable(read), places if by_id else {})
        if not given[split]:
            raise CurriculumError(f"{files[split].files[0]} names no relevant document. Check task.{split}.")
    if settings.label_column and not given:
        raise settings.refusal("label_column", "it is the column of ids among judged queries, and there are none")
    queries = in_splits(given, settings.split_seed)
    task = Retrieval(documents, queries, settings.chosen_model, tokeniser, names_in(settings.text_column))
    for split in task.splits:
        warn_if_small(split, len(task.queries[split]), "queries")
    return task, files


def _in_beirs_layout(listing: Listing) -> Files:
    """Empty unless a table is called corpus. Its judgements are the tables that are called after a split."""
    by_name: dict[str, list[Path]] = {}
    for path in filter(is_table, listing.files):
        by_name.setdefault(without_compression(path).stem.lower(), []).append(path)
    corpora = by_name.get("corpus", [])
    if not corpora or not (corpora[0].name.lower().startswith("corpus.jsonl") or "queries" in by_name):
        return {}
    if len(corpora) > 1 and "queries" in by_name:
        folders = " or ".join(str(corpus.parent) for corpus in corpora[:5])
        raise CurriculumError(
            f"{listing.root} holds {len(corpora)} collections, each with its own ids. Name {folders}."
        )
    # MTEB has each split's judgements both as TSV and as JSON lines.
    files = {role: Listing(by_name[role][:1]) for role in ("queries", *SPLITS) if role in by_name}
    used = listing.only([*corpora, *(path for each in files.values() for path in each.files)])
    return {"documents": Listing(corpora, listing.root, used.passed_over)} | files


def _queries(judgements: Iterable[Judgement], places: Mapping[str, int]) -> list[Query]:
    """Rows with one id, or else with the same text, are one query. One without a relevant document is left out."""
    queries: dict[str, Query] = {}
    for each in judgements:
        query = queries.setdefault(
            each.query_id or copy_key(each.query), Query(each.query_id or str(len(queries) + 1), each.query, {})
        )
        if each.grade > 0:
            query.gains[each.document] = each.grade
    judged = [
        query if places.get(query.id) in query.gains else query._replace(own_document=places.get(query.id))
        for query in queries.values()
        if query.gains
    ]
    unanswered = len(queries) - len(judged)
    note(
        counts={"queries": len(judged)},
        skipped=[f"{unanswered:,} queries without a relevant document"] if unanswered else [],
    )
    return judged
