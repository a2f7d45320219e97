"""What a search scores without our vectors: BM25 as bm25s gives it, and LSA as scikit-learn does. All use stems."""

import sys
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from curriculum.stats.scores import Scores
from curriculum.tasks.readers.documents import Document
from curriculum.tasks.retrieval.index import Matrix, best_of
from curriculum.tasks.retrieval.judgements import DEPTH, Queries, scores_of
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.model import Model
from curriculum.vectors.terms import Analyser, stemmer_for, words_of

_LSA_WIDTH = 256


class _Baseline(Task):
    """It reads whole documents, by default with the same terms as our index."""

    def __init__(self, documents: Sequence[Document], queries: Queries, analyser: Analyser) -> None:
        self._documents = documents
        self._queries = queries
        self._analyser = analyser

    @abstractmethod
    def _scores(self, documents: list[list[str]], queries: list[list[str]]) -> Iterator[Matrix]:
        """For each query, the score of each document."""

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        documents = self._terms([f"{document.title} {document.text}" for document in self._documents])
        queries = self._terms([query.text for split in self.splits for query in self._queries[split]])
        ranked = np.array([best_of(scores, DEPTH).documents for scores in self._scores(documents, queries)])
        return dict(zip(self.splits, np.split(ranked, [len(self._queries["dev"])]), strict=True))

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        return scores_of(self._queries[split], fitted[split].tolist())

    def _terms(self, texts: list[str]) -> list[list[str]]:
        return [list(map(sys.intern, filter(None, self._analyser.terms(words_of(text))))) for text in texts]


class Bm25(_Baseline):
    def _scores(self, documents: list[list[str]], queries: list[list[str]]) -> Iterator[Matrix]:
        import bm25s

        retriever = bm25s.BM25()
        retriever.index(documents, show_progress=False)
        return (retriever.get_scores(query) if query else np.zeros(len(documents), np.float32) for query in queries)


class UsualBm25(Bm25):
    """With bm25s's own tokeniser and its short list of English stop words, as published scores have it."""

    def _terms(self, texts: list[str]) -> list[list[str]]:
        import bm25s

        language = self._analyser.language
        options = {
            "stopwords": "en" if language == "en" else list(self._analyser.stop_words),
            "stemmer": stemmer_for(language),
        }
        return list(bm25s.tokenize(texts, **options, return_ids=False, show_progress=False))


class Lsa(_Baseline):
    def _scores(self, documents: list[list[str]], queries: list[list[str]]) -> Iterator[Matrix]:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.feature_extraction.text import TfidfVectorizer

        tfidf = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
        weighted = tfidf.fit_transform(documents)
        svd = TruncatedSVD(min(_LSA_WIDTH, *weighted.shape), random_state=0)
        vectors = unit_rows(svd.fit_transform(weighted))
        return (vectors @ query for query in svd.transform(tfidf.transform(queries)))
