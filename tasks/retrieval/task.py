"""Retrieval, scored by nDCG@10 through the index that `predict` uses."""

import copy
import itertools
import math
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from statistics import fmean
from typing import Any

import numpy as np

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.fields.result import Fields
from curriculum.fields.scores import IndexSizes
from curriculum.files.arrays import json_value
from curriculum.plans.plan import Pair
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.cells import tsv
from curriculum.stats.scores import Scores
from curriculum.tasks.readers.documents import Document
from curriculum.tasks.retrieval.baselines import bm25_on_our_terms, lsa, scores_by, usual_bm25
from curriculum.tasks.retrieval.index import Index, Part
from curriculum.tasks.retrieval.judgements import DEPTH, Queries, Query, ndcg, scores_of
from curriculum.tasks.retrieval.passages import passages_of
from curriculum.tasks.retrieval.ranking import SCANNED, Hit, rankings, search
from curriculum.tasks.retrieval.segment import Segment, encoded
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.splitting.splits import unlearned
from curriculum.tasks.task import (
    NO_ORIGIN,
    BaselineScorer,
    Fitted,
    Origin,
    Outputs,
    Split,
    Task,
    TaskText,
    TrainingRows,
)
from curriculum.text.copies import Learned
from curriculum.text.near_copies import has_near_copy
from curriculum.text.terms import Analyser
from curriculum.vectors.model import Model

_SHARES = (0.4, 0.1, 0.25, 0.55, 0.7, 0.85)  # of BM25; the first is the default
_SAMPLED_PASSAGES = 20_000


class Retrieval(Task):
    name = "retrieval"
    metric = "nDCG@10"

    def __init__(
        self,
        documents: Sequence[Document],
        queries: Queries,
        model: str,
        tokeniser: Tokeniser,
        text_names: Sequence[str] = (),
    ) -> None:
        self.documents = documents
        self.queries = queries
        self.splits = ("dev", "test") if queries["dev"] else ()
        self._model = model
        self._tokeniser = tokeniser
        self._text_names = text_names
        self._analyser = Analyser.of(tokeniser.language)

    def text(self) -> TaskText:
        """Relevant text is text like the training queries, if there are any. Ids may be the names of files."""
        target = [query.text for query in self.queries["train"]] or self._sampled_passages()
        return TaskText(
            held_out=[query.text for split in self.splits for query in self.queries[split]],
            training=[passage for document in self.documents for passage in passages_of(document) if passage],
            target=[text.split() for text in target],
            pairs=self._pairs(),
            is_indexed=True,
            key=fingerprint([document.id for document in self.documents]),
        )

    def unknown_to(self, learned: Learned) -> Task:
        """A near copy of a query that was learned is left out too, where this task's train has that query."""
        known = [query.text for query in self.queries["train"] if learned.has([query.text])[0]]
        task = copy.copy(self)
        task.queries = dict(self.queries)
        for split in self.splits:
            texts = [query.text for query in self.queries[split]]
            known += itertools.compress(texts, learned.has(texts))
            near = learned.with_texts(itertools.compress(texts, has_near_copy(texts, known)))
            task.queries[split] = unlearned(self.queries[split], texts, near)
        return task

    def training_rows(self, vectors: Model, without: Collection[str] = ()) -> TrainingRows:
        return TrainingRows(encoded(vectors, self._sampled_passages()))

    def fit(self, vectors: Model, seed: int, device: str, origin: Origin = NO_ORIGIN) -> Fitted:
        index = Index(self._analyser, (Part.whole(self._segment.with_vectors(self.documents, vectors)),))
        return replace(index, share=self._share(index, vectors) if self._model == "full" else 0.0).arrays()

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        if self.splits:
            return super().estimate_seconds(vectors, device)
        start = time.perf_counter()
        self.fit(vectors, 0, device)
        return time.perf_counter() - start

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        index = Index.from_arrays(fitted)
        queries = self.queries[split]
        ranked = _ranked(index, vectors, queries, DEPTH, index.share)
        # The hits that a user gets for k=10 come from a shorter shortlist than a hundred do.
        if index.passages > SCANNED:
            first = _ranked(index, vectors, queries, 10, index.share)
            ranked = [list(dict.fromkeys(ten + hundred)) for ten, hundred in zip(first, ranked, strict=True)]
        scores = scores_of(queries, ranked)
        if index.share:
            scores.details["vectors_alone"] = fmean(map(ndcg, queries, _ranked(index, vectors, queries, 10, 0.0)))
        if named := {place for query in self.queries["train"] for place in query.gains}:
            is_new = np.array([named.isdisjoint(query.gains) for query in queries])
            scores.details["queries_for_new_documents"] = 100 * float(is_new.mean())
            if is_new.any():
                scores.details["on_new_documents"] = float(scores.items[0, is_new].mean())
        return scores

    def prediction_files(self, split: Split) -> list[str]:
        return [f"{split}.tsv"]

    def outputs(self, fitted: Fitted, vectors: Model, device: str) -> Outputs:
        share = json_value(fitted["index"])["share"]
        fields = Fields(
            index=IndexSizes(documents=len(self.documents), passages=len(fitted["passage_vectors"]), bm25_share=share),
            queries={split: len(each) for split, each in self.queries.items()},
        )
        if not self.splits:
            fields.remark("There are no judged queries, so the model has no score. Give task.train for one.")
        if share:
            chooser = "by default" if share == _SHARES[0] else "as dev chose"
            fields.remark(f"BM25 has {share:.0%} of each score, {chooser}, and the vectors have the rest.")
        return Outputs({f"{split}.tsv": self._predictions(fitted, vectors, split) for split in self.splits}, {}, fields)

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        columns = {"text_column": "query", "label_column": None}
        return SavedModel(self.name, vectors, fitted, {"text_names": list(self._text_names)}, self._tokeniser, columns)

    def baselines(self) -> dict[str, BaselineScorer]:
        rankers = {"bm25": usual_bm25, "bm25_our_terms": bm25_on_our_terms, "lsa": lsa}
        given = self.documents, self.queries, self._analyser
        return {name: partial(scores_by, ranker, *given) for name, ranker in rankers.items()} if self.splits else {}

    @cached_property
    def _segment(self) -> Segment:
        return Segment.of(self.documents, self._analyser)

    def _pairs(self) -> list[Pair]:
        """Of a long document, a query is paired with the passage that has most of its rarer terms."""

        @cache
        def passages_in(place: int) -> tuple[list[str], list[set[str]], Counter[str]]:
            passages = passages_of(self.documents[place])
            terms = [set(self._analyser.full_terms(passage)) for passage in passages] if passages[1:] else [set()]
            return passages, terms, Counter(term for each in terms for term in each)

        pairs = []
        for query in self.queries["train"]:
            wanted = set(self._analyser.full_terms(query.text))
            for passages, terms, frequencies in map(passages_in, query.gains):
                overlaps = [math.fsum(1 / frequencies[term] for term in wanted & each) for each in terms]
                pairs.append((query.text, passages[overlaps.index(max(overlaps))]))
        return pairs

    def _predictions(self, fitted: Fitted, vectors: Model, split: Split) -> str:
        queries = self.queries[split]
        found = search(Index.from_arrays(fitted), vectors, [query.text for query in queries], 11)
        rows: list[Sequence[Any]] = [("query id", "rank", "id", "score", "relevance", "query")]
        for query, hits in zip(queries, found, strict=True):
            for rank, hit in enumerate([hit for hit in hits if hit.document != query.own_document][:10], 1):
                relevance = query.gains.get(hit.document, 0)
                rows.append(
                    (query.id, rank, self.documents[hit.document].id, round(hit.score, 6), relevance, query.text)
                )
        return tsv(rows)

    def _sampled_passages(self) -> list[str]:
        sample = self.documents[:: len(self.documents) // _SAMPLED_PASSAGES + 1]
        return [passage for document in sample for passage in passages_of(document) if passage]

    def _share(self, index: Index, vectors: Model) -> float:
        """The best on dev, if it leads the default by more than the standard error of that lead."""
        dev: Sequence[Query] = self.queries["dev"]
        if len(dev) < 2:
            return _SHARES[0]
        found = rankings(index, vectors, [query.text for query in dev], 11, _SHARES)
        scores = np.array(
            [[ndcg(query, _documents(hits)) for hits in each] for query, each in zip(dev, found, strict=True)]
        )
        best = int(scores.mean(axis=0).argmax())
        leads = scores[:, best] - scores[:, 0]
        return _SHARES[best] if leads.mean() > leads.std(ddof=1) / len(leads) ** 0.5 else _SHARES[0]


def _ranked(index: Index, vectors: Model, queries: Sequence[Query], k: int, share: float) -> list[list[int]]:
    """With one more, since a query may find itself."""
    return [_documents(hits) for (hits,) in rankings(index, vectors, [query.text for query in queries], k + 1, [share])]


def _documents(hits: Sequence[Hit]) -> list[int]:
    return [hit.document for hit in hits]
