"""Tagging and parsing our own tokens with a spaCy pipeline, without the parts of it that are slow on a CPU."""

import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.features.tag_rules import TagRules
from curriculum.runtime.allocating import keep_freed_memory
from curriculum.runtime.compiling import compiled
from curriculum.runtime.errors import CurriculumError

_UNUSED = ("ner", "lemmatizer", "trainable_lemmatizer", "senter", "entity_ruler", "entity_linker", "textcat", "spancat")
_BATCH = 32  # paragraphs


@cache
def load_pipeline(name: str) -> Any:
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

    class Ops(NumpyOps):
        def maxout(self, values: NDArray[np.float32]) -> tuple[NDArray[np.float32], None]:
            return _largest(np.ascontiguousarray(values)), None  # which piece won matters only in training

    ops = Ops(use_blis=False)  # NumPy's matrix product was over three times as fast as the one spaCy ships
    for _, component in pipeline.pipeline:
        if isinstance(model := getattr(component, "model", None), Model):
            for layer in model.walk():
                layer.ops = ops if isinstance(layer.ops, NumpyOps) else layer.ops
    return pipeline


@contextmanager
def forgetting(pipeline: Any) -> Iterator[None]:
    """Drops the words that are read meanwhile, or the vocabulary would grow without bound."""
    try:
        with pipeline.memory_zone():
            yield
    except BaseException:
        load_pipeline.cache_clear()  # older releases of spaCy leave an interrupted pipeline broken
        raise


@compiled
def _largest(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Over the last of three axes, without a branch."""
    flat, pieces = values.ravel(), values.shape[2]
    best = np.empty(len(flat) // pieces, dtype=np.float32)
    if pieces == 3:  # spaCy's usual number, for which the loop then vectorises
        for unit in range(len(best)):
            best[unit] = max(flat[3 * unit], flat[3 * unit + 1], flat[3 * unit + 2])
    else:
        for unit in range(len(best)):
            best[unit] = flat[pieces * unit : pieces * (unit + 1)].max()
    return best.reshape(values.shape[:2])


def annotated(pipeline: Any, paragraphs: Iterable[list[str]]) -> list[Any]:
    """Each paragraph's words as a spaCy document, with parts of speech and a parse."""
    from spacy.pipeline import AttributeRuler, DependencyParser
    from spacy.tokens import Doc

    keep_freed_memory()
    docs = [Doc(pipeline.vocab, words=words) for words in paragraphs]
    for name, part in pipeline.pipeline:
        last = name == pipeline.pipe_names[-1]
        if last and isinstance(part, AttributeRuler) and (rules := TagRules.of(part)):
            rules.apply(docs)
        elif type(part) is DependencyParser and part.cfg["beam_width"] == 1:
            by_length = sorted(docs, key=len)
            for first in range(0, len(docs), _BATCH):
                _parse(part, by_length[first : first + _BATCH])
        else:
            docs = list(pipeline.pipe(docs, batch_size=_BATCH, disable=set(pipeline.pipe_names) - {name}))
    return docs


def _parse(parser: Any, docs: Sequence[Any]) -> None:
    """spaCy's own loop lets go of the interpreter lock, and then takes it again for every call within a step."""
    going = states = parser.moves.init_batch(docs)
    model = parser.model.predict(docs)
    while going := [state for state in going if not state.is_final()]:
        parser.transition_states(going, model.predict(going))
    parser.set_annotations(docs, states)
    model.clear_memory()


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
