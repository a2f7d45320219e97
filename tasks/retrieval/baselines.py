"""What a search scores without our vectors: BM25 as bm25s gives it, and LSA as scikit-learn does. All use stems."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from curriculum.stats.scores import Scores
from curriculum.tasks.readers.documents import Document
from curriculum.tasks.retrieval.judgements import DEPTH, Queries, scores_of
from curriculum.tasks.retrieval.ranking import best_of
from curriculum.tasks.retrieval.segment import Matrix
from curriculum.tasks.task import Split
from curriculum.text.terms import Analyser, imported_bm25s, stemmer_for
from curriculum.vectors.lookup import unit_rows

_LSA_WIDTH = 256


Ranker = Callable[[Sequence[str], Sequence[str], Analyser], Iterator[Matrix]]  # each query's score for each document


def scores_by(
    ranker: Ranker, documents: Sequence[Document], queries: Queries, analyser: Analyser
) -> dict[Split, Scores]:
    """A baseline reads whole documents."""
    texts = [f"{document.title} {document.keywords} {document.text}" for document in documents]
    asked = [query.text for split in ("dev", "test") for query in queries[split]]
    ranked = [best_of(scores, DEPTH + 1).tolist() for scores in ranker(texts, asked, analyser)]
    dev = len(queries["dev"])
    return {"dev": scores_of(queries["dev"], ranked[:dev]), "test": scores_of(queries["test"], ranked[dev:])}


def usual_bm25(documents: Sequence[str], queries: Sequence[str], analyser: Analyser) -> Iterator[Matrix]:
    """With bm25s's own tokeniser and its short list of English stop words, as published scores have it."""
    options = {
        "stopwords": "en" if analyser.language == "en" else list(analyser.stop_words),
        "stemmer": stemmer_for(analyser.language),
    }
    tokenize = partial(imported_bm25s().tokenize, **options, return_ids=False, show_progress=False)
    return _bm25(tokenize(list(documents)), tokenize(list(queries)))


def bm25_on_our_terms(documents: Sequence[str], queries: Sequence[str], analyser: Analyser) -> Iterator[Matrix]:
    return _bm25(list(map(analyser.full_terms, documents)), list(map(analyser.full_terms, queries)))


def lsa(documents: Sequence[str], queries: Sequence[str], analyser: Analyser) -> Iterator[Matrix]:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    tfidf = TfidfVectorizer(analyzer=analyser.full_terms, sublinear_tf=True, dtype=np.float32)
    weighted = tfidf.fit_transform(documents)
    svd = TruncatedSVD(min(_LSA_WIDTH, *weighted.shape), random_state=0)
    vectors = unit_rows(svd.fit_transform(weighted))
    return (vectors @ query for query in svd.transform(tfidf.transform(queries)))


def _bm25(documents: list[list[str]], queries: list[list[str]]) -> Iterator[Matrix]:
    retriever = imported_bm25s().BM25()
    retriever.index(documents, show_progress=False)
    return (retriever.get_scores(query) if query else np.zeros(len(documents), np.float32) for query in queries)
