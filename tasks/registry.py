"""The built-in tasks, by the name that `task=` gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from curriculum.files.models import ModelFamily


@dataclass(frozen=True, kw_only=True)
class TaskKind:
    """What is known about a task before its code is imported or its data is read."""

    load: str  # a function of the settings, the tokeniser and the workspace, which gives the task and its files
    version: int = 1  # raise it when the same vectors, data and seed would give another score
    settings: str = "tasks.settings:FileSettings"  # the dataclass of its own keys
    takes: ModelFamily = "vectors"
    takes_plain_text: bool = False  # whether its data is texts without labels
    datasets: tuple[str, ...] = ()  # the first is the default, unless the task has another
    models: tuple[str, ...] = ("mean",)  # the values of `task.model`, its default first
    several_sets: bool = False  # whether dev and test may be lists
    training_text: bool = False  # whether it always has some, which can be folded
    default_folds: int = 0  # in a search over recipes; worth it only where a fit is cheap
    small_table_folds: int = 0  # that score a small table in the place of a split, where nothing is searched
    on_gpu: bool = False
    gains_from_gpu: bool = False  # if it may, a short timing decides, unless `task.device` does
    has_random_baseline: bool = False  # whether random word vectors stand among its baselines
    # What it scores. A search starts from the hyperparameters that won on other tasks of the family.
    family: Literal["words", "texts", "tokens"] | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)  # of other keys, with this task
    reads_own_text: tuple[str, ...] = ()  # its settings, any of which makes corpus=task the default
    with_own_text: Mapping[str, Any] = field(default_factory=dict)  # further defaults, where that is the corpus
    budget: Callable[[int], int | None] = lambda tokens: None  # the default of `plan.tokens`, for a corpus of this size
    answerer: str | None = None  # the class that answers from its saved model
    predictor: str = "serving.predictor:Predictor"  # what `load_model` gives
    packages: tuple[str, ...] = ()  # that its saved model needs, beside the vectors' own


OWN_TASK = "custom"

_UNICODE_WORDS = {"corpus.tokenizer": "unicode"}  # which read any language, and need no spaCy
_SENTIMENT = TaskKind(
    load="tasks.classification.loading:load",
    version=4,
    reads_own_text=("train",),
    with_own_text=_UNICODE_WORDS | {"task.model": "full"},
    settings="tasks.settings:ClassifierSettings",
    datasets=("sst", "banking77"),
    models=("mean", "ngrams", "full"),
    training_text=True,
    default_folds=5,
    has_random_baseline=True,
    family="texts",
    answerer="tasks.classification.answering:ClassAnswerer",
)
_NETWORK = TaskKind(
    load="",
    version=4,
    reads_own_text=("train",),
    settings="tasks.settings:NetworkSettings",
    models=("mean", "full"),
    training_text=True,
    on_gpu=True,
    gains_from_gpu=True,
    has_random_baseline=True,
    family="tokens",
    packages=("cloudpickle", "loky", "numba", "psutil", "spacy", "threadpoolctl", "torch"),
)

TASKS = {
    "similarity": TaskKind(
        load="tasks.similarity.pairs:load",
        version=2,
        datasets=("stsb",),
        several_sets=True,
        has_random_baseline=True,
        family="words",
    ),
    "sentiment": _SENTIMENT,
    "classification": replace(
        _SENTIMENT,
        models=("full", "mean", "ngrams"),
        defaults={"job": "train"},
        reads_own_text=("name",),
        small_table_folds=5,
    ),
    "multilabel": replace(
        _SENTIMENT,
        load="tasks.multilabel.task:load",
        version=1,
        settings="tasks.settings:MultilabelSettings",
        datasets=(),
        models=("full",),
        defaults={"job": "train"},
        small_table_folds=5,
        answerer="tasks.multilabel.answering:LabelsAnswerer",
    ),
    "ner": replace(
        _NETWORK,
        load="tasks.tagging.entities:load",
        datasets=("conll2003", "wnut17", "bc5cdr"),
        answerer="tasks.tagging.answering:EntityAnswerer",
    ),
    "pos": replace(
        _NETWORK,
        load="tasks.tagging.part_of_speech:load",
        datasets=("ewt", "ptb"),
        answerer="tasks.tagging.answering:TagAnswerer",
    ),
    "parse": replace(
        _NETWORK,
        load="tasks.parsing.task:load",
        gains_from_gpu=False,
        datasets=("ewt",),
        answerer="tasks.parsing.answering:ArcAnswerer",
    ),
    "retrieval": TaskKind(
        load="tasks.retrieval.loading:load",
        settings="tasks.settings:RetrievalSettings",
        models=("full", "mean"),
        training_text=True,
        family="texts",
        defaults={"job": "train", "learner.name": "contrastive"},
        version=2,
        reads_own_text=("documents",),
        with_own_text=_UNICODE_WORDS,
        answerer="tasks.retrieval.answering:HitAnswerer",
        predictor="serving.retriever:Retriever",
        packages=("chardet", "markdown-it-py", "pystemmer"),
    ),
    "language_model": TaskKind(
        load="tasks.language.loading:load",
        settings="tasks.settings:TextSettings",
        takes="language model",
        takes_plain_text=True,
        datasets=("bc5cdr", "conll2003", "ewt", "wnut17"),
        training_text=True,
        defaults={
            **_UNICODE_WORDS,
            "learner.name": "transformer",
            "corpus.unit": "record",
            "features.name": "selection",
            "plan.pooled": True,
            "plan.max_repeats": 1,
            "search.space": ("sampling", "sources", "order"),
            "search.proxy": "ngram",
            "search.trials": 4,
        },
        budget=lambda tokens: min(1_000_000, tokens // 4),  # so that there is something to choose
    ),
    OWN_TASK: TaskKind(
        load="tasks.language.loading:load", settings="tasks.settings:TextSettings", takes_plain_text=True
    ),
    "neighbours": TaskKind(load="tasks.similarity.neighbours:load", settings="tasks.settings:ScoringSettings"),
}
NO_TASK = TaskKind(load="")


def tasks_where(test: Callable[[TaskKind], object]) -> str:
    """The names of the tasks that pass a test, for a message."""
    return ", ".join(name for name, kind in TASKS.items() if test(kind))
