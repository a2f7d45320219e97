"""spaCy's own training, on the splits and the vectors of the benchmark `networks`.

It takes either config that `spacy init config` writes for a CPU: the small one for efficiency, with static vectors
switched on, or the large one for accuracy. spaCy gets the gold tokens and sentences, as our networks do, and our vector
for every word of the task, including those made of subwords.
"""

import contextlib
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import spacy
from spacy.cli.init_config import init_config
from spacy.cli.train import train
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from benchmarks.bench import Bench
from benchmarks.full_models import NETWORKS
from benchmarks.measuring import timed
from curriculum.report.tables import Table
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.readers.schemes import to_spans, to_tags
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splitting.splits import Splits
from curriculum.vectors.vectors import Vectors

_COMPONENTS = {"ner": "ner", "pos": "tagger", "parse": "parser"}


def unlabelled(pipeline: Language, sentence: Sentence) -> Doc:
    starts = [True] + [False] * (len(sentence.words) - 1)
    return Doc(pipeline.vocab, list(sentence.words), sent_starts=list(starts))


def labelled(pipeline: Language, sentence: Sentence, task: str) -> Doc:
    words, labels = list(sentence.words), list(sentence.labels)
    if task == "pos":
        return Doc(pipeline.vocab, words, tags=labels)
    if task == "ner":
        return Doc(pipeline.vocab, words, ents=to_tags(to_spans(labels), len(words), "IOB2"))
    heads = [word if head < 0 else head for word, head in enumerate(sentence.heads)]
    relations = ["ROOT" if head < 0 else label for head, label in zip(sentence.heads, labels, strict=True)]
    return Doc(pipeline.vocab, words, heads=heads, deps=relations)


def _answers(documents: Sequence[Doc], task: str) -> set[tuple[object, ...]]:
    if task == "ner":
        return {(n, span.start, span.end, span.label_) for n, doc in enumerate(documents) for span in doc.ents}
    return {(n, word.i, word.tag_ if task == "pos" else word.head.i) for n, doc in enumerate(documents) for word in doc}


def score(predicted: Sequence[Doc], gold: Sequence[Doc], task: str) -> float:
    """F1, which is accuracy where each word has one answer. Unlike in spaCy's scorer, punctuation counts."""
    found, wanted = _answers(predicted, task), _answers(gold, task)
    return 200 * len(found & wanted) / (len(found) + len(wanted))


def _trained(data: Splits, task: str, vectors: Vectors, optimize: str, folder: Path) -> Language:
    blank = spacy.blank("en")
    words = sorted({word for sentence in (*data.train, *data.dev, *data.test) for word in sentence.words})
    blank.vocab.vectors = spacy.vectors.Vectors(strings=blank.vocab.strings, data=vectors.embed(words), keys=words)
    blank.to_disk(folder / "vectors")
    for split, sentences in (("train", data.train), ("dev", data.dev)):
        DocBin(docs=[labelled(blank, sentence, task) for sentence in sentences]).to_disk(folder / f"{split}.spacy")
    init_config(lang="en", pipeline=[_COMPONENTS[task]], optimize=optimize).to_disk(folder / "config.cfg")
    overrides = {
        "paths.train": str(folder / "train.spacy"),
        "paths.dev": str(folder / "dev.spacy"),
        "paths.vectors": str(folder / "vectors"),
        "corpora.train.gold_preproc": True,
        "corpora.dev.gold_preproc": True,
        "components.tok2vec.model.embed.include_static_vectors": True,
    }
    with single_threaded(), contextlib.redirect_stdout(sys.stderr):
        train(folder / "config.cfg", folder, overrides=overrides)
    return spacy.load(folder / "model-best")


def _table(label: str, optimize: str, bench: Bench) -> Iterator[Table]:
    task, dataset = NETWORKS[label]
    loaded: Any = bench.task(name=task, dataset=dataset)
    data: Splits = loaded.data
    with tempfile.TemporaryDirectory() as folder:
        run = timed(partial(_trained, data, task, bench.for_networks, optimize, Path(folder)))
    pipeline, scores = run.result, []
    for sentences in (data.dev, data.test):
        predicted = list(pipeline.pipe(unlabelled(pipeline, sentence) for sentence in sentences))
        scores.append(score(predicted, [labelled(pipeline, sentence, task) for sentence in sentences], task))
    yield Table(label, ["", "dev", "test", "CPU seconds"], [[f"spaCy for {optimize}", *scores, run.seconds]])


conll = partial(_table, "CoNLL-2003", "efficiency")
bc5cdr = partial(_table, "BC5CDR", "efficiency")
pos = partial(_table, "POS", "efficiency")
parse = partial(_table, "UAS", "efficiency")

large_conll = partial(_table, "CoNLL-2003", "accuracy")
large_bc5cdr = partial(_table, "BC5CDR", "accuracy")
