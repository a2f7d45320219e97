"""The simplicity features that need tags and trees, from a spaCy pipeline run over our own tokens."""

import importlib.metadata
import importlib.util
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from curriculum.corpus.corpus import Corpus, runs_of
from curriculum.features.family import Columns, Family, Resources
from curriculum.features.settings import SYNTAX
from curriculum.features.tag_rules import TagRules
from curriculum.files.opening import expand
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import progress_bar
from curriculum.runtime.workers import single_threaded

SHARD_TOKENS = 100_000
_VERSION = 1
_UNUSED = ("ner", "lemmatizer", "trainable_lemmatizer", "senter", "entity_ruler", "entity_linker", "textcat", "spancat")
# spaCy's English models have their own relations; the others use Universal Dependencies.
_INSIDE_A_NOUN_PHRASE = ("compound", "flat", "fixed")
_AUXILIARY = ("aux", "auxpass")
_PREPOSITION = ("prep", "agent", "dative", "case")


def syntax_of(doc: Any) -> tuple[float, ...]:
    """The features of `SYNTAX` for one annotated paragraph. A phrase is counted by its head word."""
    verbs = nouns = noun_phrases = verb_phrases = prepositional_phrases = 0
    for token in doc:
        tag, relation = token.pos_, token.dep_.split(":")[0]
        verb = tag in ("VERB", "AUX")
        verbs += verb
        nouns += tag in ("NOUN", "PROPN")
        noun_phrases += tag in ("NOUN", "PROPN", "PRON") and relation not in _INSIDE_A_NOUN_PHRASE
        verb_phrases += verb and relation not in _AUXILIARY
        prepositional_phrases += relation in _PREPOSITION[:2] or (tag == "ADP" and relation in _PREPOSITION)
    depths = [_depth(token) for token in doc if token.head.i == token.i]
    return (
        verbs / len(doc),
        nouns / len(doc),
        sum(depths) / len(depths),
        noun_phrases,
        verb_phrases,
        prepositional_phrases,
    )


def _depth(root: Any) -> int:
    """Words on the longest path down from a root."""
    depth, level = 0, [root]
    while level:
        depth, level = depth + 1, [child for token in level for child in token.children]
    return depth


@cache
def _pipeline(name: str) -> Any:
    import spacy
    from thinc.api import Model, NumpyOps

    try:
        pipeline = spacy.load(name, exclude=_UNUSED)
    except (OSError, ValueError, ImportError, AttributeError) as error:
        raise CurriculumError(
            f"features.pipeline={name} could not be loaded ({error}). Name a spaCy pipeline."
        ) from None
    if "parser" not in pipeline.pipe_names:
        raise CurriculumError(f"features.pipeline={name} has no parser. Name one that has, such as en_core_web_sm.")
    ops = NumpyOps(use_blis=False)  # NumPy's matrix product was over three times as fast as the one spaCy ships
    for _, component in pipeline.pipeline:
        if isinstance(model := getattr(component, "model", None), Model):
            for layer in model.walk():
                layer.ops = ops if isinstance(layer.ops, NumpyOps) else layer.ops
    return pipeline


def annotated(pipeline: Any, paragraphs: Iterable[list[str]]) -> list[Any]:
    """Each paragraph's words as a spaCy document, with parts of speech and a parse."""
    from spacy.pipeline import AttributeRuler
    from spacy.tokens import Doc

    name, last = pipeline.pipeline[-1]
    rules = TagRules.of(last) if isinstance(last, AttributeRuler) else None
    unparsed = (Doc(pipeline.vocab, words=words) for words in paragraphs)
    docs = list(pipeline.pipe(unparsed, batch_size=32, disable=[name] if rules else []))
    if rules:
        rules.apply(docs)
    return docs


def pipeline_folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    if spec is None or spec.origin is None:
        raise CurriculumError(
            f"The syntax features need the spaCy pipeline {name} (features.pipeline). "
            f"Install it with `python -m spacy download {name}`."
        )
    return Path(spec.origin).parent


def _pipeline_identity(resources: Resources) -> object:
    files = [file for file in expand(str(pipeline_folder(resources.settings.pipeline))) if file.suffix != ".pyc"]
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
        pipeline, corpus = _pipeline(self.pipeline), _resident(self.corpus)
        paragraphs = range(self.paragraphs.start, self.paragraphs.stop)
        with single_threaded(), pipeline.memory_zone():  # or the pipeline's vocabulary grows without bound
            docs = annotated(pipeline, map(corpus.paragraph, paragraphs))
            np.save(folder / "values.npy", np.array([syntax_of(doc) for doc in docs]))


@lru_cache(maxsize=1)
def _resident(corpus: Corpus) -> Corpus:
    """The copy of a corpus that this worker has already loaded the words of."""
    return corpus


def _shards(resources: Resources) -> tuple[list[_Shard], list[_Shard]]:
    """All of them, and those that are not in the cache."""
    corpus, identity, shards = resources.corpus, _pipeline_identity(resources), []
    for run in runs_of(corpus.lengths, SHARD_TOKENS):
        # Keyed by content, so that a corpus shares its shards with any longer one that starts alike.
        tokens = corpus.tokens[corpus.offsets[run.start] : corpus.offsets[run.stop]]
        key = fingerprint(identity, tokens, corpus.lengths[run], [corpus.words[token] for token in np.unique(tokens)])
        shards.append(_Shard(corpus, resources.settings.pipeline, key, run))
    return shards, [shard for shard in shards if not corpus.workspace.cache.has("syntax", shard.key)]


def _seconds(resources: Resources) -> float:
    """From timing a few thousand tokens that are spread over the corpus."""
    corpus, missing, pipeline = resources.corpus, _shards(resources)[1], _pipeline(resources.settings.pipeline)
    sample = [corpus.paragraph(p)[:2000] for p in range(0, len(corpus), max(1, len(corpus.tokens) // 10_000))]
    with single_threaded(), pipeline.memory_zone():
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
        check=lambda resources: _pipeline(resources.settings.pipeline),
        seconds=_seconds,
    ),
)
