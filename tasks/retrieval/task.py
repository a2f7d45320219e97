"""Retrieval, scored by nDCG@10 through the index that `predict` uses."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.cells import tsv
from curriculum.stats.confusion import Confusion
from curriculum.stats.scores import Scores
from curriculum.tasks.readers.documents import Document
from curriculum.tasks.retrieval.baselines import Bm25, Lsa, UsualBm25
from curriculum.tasks.retrieval.index import Index, encoded
from curriculum.tasks.retrieval.judgements import DEPTH, Queries, Query, ndcg, scores_of
from curriculum.tasks.retrieval.passages import passages_of
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.task import Examples, Fitted, Split, Task
from curriculum.vectors.model import Model
from curriculum.vectors.terms import Analyser

_SHARES = (0.4, 0.1, 0.25, 0.55, 0.7, 0.85)  # of BM25; the first is the default
_SAMPLED_PASSAGES = 20_000


class Retrieval(Task):
    name = "retrieval"
    metric = "nDCG@10"
    indexes_its_text = True
    has_random_baseline = False

    def __init__(self, documents: Sequence[Document], queries: Queries, model: str, tokeniser: Tokeniser) -> None:
        self.documents = documents
        self.queries = queries
        self.splits = ("dev", "test") if queries["dev"] else ()
        self._model = model
        self._tokeniser = tokeniser

    def training_lines(self) -> list[str]:
        return [passage for document in self.documents for passage in passages_of(document) if passage]

    def training_text(self) -> list[Sequence[str]]:
        """The training queries if there are any, since relevant text is text like theirs."""
        texts = [query.text for query in self.queries["train"]] or self._sampled_passages()
        return [text.split() for text in texts]

    def held_out_text(self) -> list[Sequence[str]]:
        return [text.split() for text in self.held_out_items()]

    def held_out_items(self) -> list[str]:
        return [query.text for split in self.splits for query in self.queries[split]]

    def training_pairs(self) -> list[tuple[str, str]]:
        train = self.queries["train"]
        return [(query.text, " ".join(passages_of(self.documents[place]))) for query in train for place in query.gains]

    def labels_key(self) -> str:
        """Ids may be the names of files, which no checksum covers."""
        return fingerprint([document.id for document in self.documents])

    def examples(self, vectors: Model) -> Examples:
        return Examples(encoded(vectors, self._sampled_passages()))

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        passages = [passage for document in self.documents for passage in passages_of(document)]
        index = replace(self._terms, vectors=encoded(vectors, passages))
        return replace(index, share=self._share(index, vectors) if self._model == "full" else 0.0).arrays()

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        index = Index.from_arrays(fitted)
        queries = self.queries[split]
        found = index.rankings(vectors, [query.text for query in queries], DEPTH, [index.share, 0.0])
        rankings, alone = ([hits.documents.tolist() for hits in each] for each in zip(*found, strict=True))
        scores = scores_of(queries, rankings)
        if index.share:
            scores.details["vectors_alone"] = fmean(map(ndcg, queries, alone))
        if named := {place for query in self.queries["train"] for place in query.gains}:
            is_new = np.array([named.isdisjoint(query.gains) for query in queries])
            scores.details["queries_for_new_documents"] = 100 * float(is_new.mean())
            if is_new.any():
                scores.details["on_new_documents"] = float(scores.items[0, is_new].mean())
        return scores

    def remarks(self, fitted: Fitted) -> list[str]:
        said = (
            [] if self.splits else ["There are no judged queries, so the model has no score. Give task.train for one."]
        )
        if share := float(fitted["share"]):
            chooser = "by default" if share == _SHARES[0] else "as dev chose"
            said.append(f"BM25 has {share:.0%} of each score, {chooser}, and the vectors have the rest.")
        return said

    def fields(self, fitted: Fitted, vectors: Model) -> dict[str, Any]:
        sizes = {"documents": len(self.documents), "passages": len(fitted["passage_vectors"])}
        queries = {split: len(each) for split, each in self.queries.items()}
        return {"index": sizes | {"bm25_share": float(fitted["share"])}, "queries": queries}

    def prediction_files(self, split: Split) -> list[str]:
        return [f"{split}.tsv"]

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        queries = self.queries[split]
        found = Index.from_arrays(fitted).search(vectors, [query.text for query in queries], 10)
        rows: list[Sequence[Any]] = [("query id", "rank", "id", "score", "relevance", "query")]
        for query, hits in zip(queries, found, strict=True):
            for rank, (place, score) in enumerate(zip(hits.documents.tolist(), hits.scores.tolist(), strict=True), 1):
                rows.append(
                    (query.id, rank, self.documents[place].id, round(score, 6), query.gains.get(place, 0), query.text)
                )
        return {f"{split}.tsv": tsv(rows)}

    def confusion(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Confusion:
        return Confusion()

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        return SavedModel(
            self.name, vectors, fitted, {}, self._tokeniser, {"text_column": "query", "label_column": None}
        )

    def baselines(self) -> dict[str, Task]:
        given = self.documents, self.queries, Analyser.of(self._tokeniser.language)
        return {"bm25": UsualBm25(*given), "bm25_our_terms": Bm25(*given), "lsa": Lsa(*given)}

    @cached_property
    def _terms(self) -> Index:
        ids = [document.id for document in self.documents]
        return Index.of(Analyser.of(self._tokeniser.language), ids, list(map(passages_of, self.documents)))

    def _sampled_passages(self) -> list[str]:
        sample = self.documents[:: len(self.documents) // _SAMPLED_PASSAGES + 1]
        return [passage for document in sample for passage in passages_of(document) if passage]

    def _share(self, index: Index, vectors: Model) -> float:
        """The best on dev, if it leads the default by more than the standard error of that lead."""
        dev: Sequence[Query] = self.queries["dev"]
        if len(dev) < 2:
            return _SHARES[0]
        found = index.rankings(vectors, [query.text for query in dev], 10, _SHARES)
        scores = np.array(
            [[ndcg(query, hits.documents.tolist()) for hits in each] for query, each in zip(dev, found, strict=True)]
        )
        best = int(scores.mean(axis=0).argmax())
        leads = scores[:, best] - scores[:, 0]
        return _SHARES[best] if leads.mean() > leads.std(ddof=1) / len(leads) ** 0.5 else _SHARES[0]
