"""The simplicity features that need tags and trees, from a spaCy pipeline run over our own tokens."""

import importlib.metadata
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus, slices_of
from curriculum.features.annotating import annotated, forgetting, load_pipeline, pipeline_folder
from curriculum.features.family import Columns, Family, Resources
from curriculum.features.settings import SYNTAX
from curriculum.files.listing import files_under
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.compiling import compiled
from curriculum.runtime.progress import progress_bar
from curriculum.runtime.workers import single_threaded

SHARD_TOKENS = 100_000
_VERSION = 2  # a study that began in format 1 keeps version 1, which has spaCy's own parsing loop
# spaCy's English models have their own relations; the others use Universal Dependencies.
_INSIDE_A_NOUN_PHRASE = ("compound", "flat", "fixed")
_AUXILIARY = ("aux", "auxpass")
_PREPOSITION = ("prep", "agent", "dative", "case")


def syntax_of(doc: Any) -> tuple[float, ...]:
    """The features of `SYNTAX` for one annotated paragraph. A phrase is counted by its head word."""
    tags, relations, heads = doc.to_array(("POS", "DEP", "HEAD")).T
    strings = doc.vocab.strings
    kinds = Counter(zip(tags.tolist(), relations.tolist(), strict=True))
    counts = np.array(list(kinds.values())) @ [_counted(strings[tag], strings[relation]) for tag, relation in kinds]
    verbs, nouns, *phrases = counts.tolist()
    return verbs / len(doc), nouns / len(doc), _mean_depth(heads.astype(np.int64)), *phrases


@cache
def _counted(tag: str, relation: str) -> tuple[bool, ...]:
    """Whether a word is a verb, a noun, and the head of a noun, verb or prepositional phrase."""
    verb = tag in ("VERB", "AUX")
    relation = relation.split(":")[0]
    return (
        verb,
        tag in ("NOUN", "PROPN"),
        tag in ("NOUN", "PROPN", "PRON") and relation not in _INSIDE_A_NOUN_PHRASE,
        verb and relation not in _AUXILIARY,
        relation in _PREPOSITION[:2] or (tag == "ADP" and relation in _PREPOSITION),
    )


@compiled
def _mean_depth(to_head: NDArray[np.int64]) -> float:
    """Words on the longest path down from a root, as a mean over the roots."""
    depths = np.zeros_like(to_head)
    for first in range(len(to_head)):
        word, depth = first, 1
        while to_head[word] and depth <= len(to_head):
            word, depth = word + to_head[word], depth + 1
        depths[word] = max(depths[word], depth)
    return depths[to_head == 0].mean()


def _pipeline_identity(resources: Resources) -> object:
    files = [file for file in files_under(pipeline_folder(resources.settings.pipeline)) if file.suffix != ".pyc"]
    return (
        _VERSION,
        importlib.metadata.version("spacy"),
        [resources.corpus.workspace.checksum(file) for file in files],
    )


@dataclass(frozen=True)
class _Shard:
    """A run of paragraphs, annotated and cached as one."""

    corpus: Corpus
    pipeline: str
    key: str
    paragraphs: slice

    def annotate(self) -> Path:
        return self.corpus.workspace.cache.entry("syntax", self.key, self._build)

    def _build(self, folder: Path) -> None:
        pipeline = load_pipeline(self.pipeline)
        corpus = _resident(self.corpus)
        paragraphs = range(self.paragraphs.start, self.paragraphs.stop)
        with single_threaded(), forgetting(pipeline):
            docs = annotated(pipeline, map(corpus.paragraph, paragraphs))
            np.save(folder / "values.npy", np.array([syntax_of(doc) for doc in docs]))


@lru_cache(maxsize=1)
def _resident(corpus: Corpus) -> Corpus:
    """The copy of a corpus that this worker has already loaded the words of."""
    return corpus


def _shards(resources: Resources) -> tuple[list[_Shard], list[_Shard]]:
    """All the corpus's shards, and those that are not in the cache."""
    corpus = resources.corpus
    identity = _pipeline_identity(resources)
    shards = []
    for run in slices_of(corpus.lengths, SHARD_TOKENS):
        # Keyed by content, so that a corpus shares its shards with any longer one that starts alike.
        tokens = corpus.tokens[corpus.offsets[run.start] : corpus.offsets[run.stop]]
        key = fingerprint(identity, tokens, corpus.lengths[run], [corpus.words[token] for token in np.unique(tokens)])
        shards.append(_Shard(corpus, resources.settings.pipeline, key, run))
    return shards, [shard for shard in shards if not corpus.workspace.cache.has("syntax", shard.key)]


def _seconds(resources: Resources) -> float:
    """From timing a few thousand tokens that are spread over the corpus."""
    corpus = resources.corpus
    missing = _shards(resources)[1]
    pipeline = load_pipeline(resources.settings.pipeline)
    sample = [corpus.paragraph(p)[:2000] for p in range(0, len(corpus), max(1, len(corpus.tokens) // 10_000))]
    with single_threaded(), forgetting(pipeline):
        for part in (sample[:1], sample):  # the first warms up
            start = time.perf_counter()
            [syntax_of(doc) for doc in annotated(pipeline, part)]
    tokens = sum(int(corpus.lengths[shard.paragraphs].sum()) for shard in missing)
    return (
        (time.perf_counter() - start)
        / sum(map(len, sample))
        * tokens
        / max(1, min(resources.pool.workers, len(missing)))
    )


def _syntax(resources: Resources) -> Columns:
    shards, missing = _shards(resources)
    with progress_bar("Tagging and parsing", len(missing), "shard") as bar:
        for _ in resources.pool.run(_Shard.annotate, missing):
            bar.update()
    return Columns(np.concatenate([np.load(shard.annotate() / "values.npy") for shard in shards]))


FAMILIES = (
    Family(
        SYNTAX,
        _syntax,
        _pipeline_identity,
        check=lambda resources: load_pipeline(resources.settings.pipeline),
        seconds=_seconds,
    ),
)
