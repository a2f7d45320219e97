"""The built-in tasks, by the name that `task=` gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class TaskKind:
    """What is known about a task before its code is imported or its data is read."""

    load: str  # a function of the settings, the tokeniser and the workspace, which gives the task and its files
    version: int = 1  # raise it when the same vectors, data and seed would give another score
    settings: str = "tasks.settings:FileSettings"  # the dataclass of its own keys
    datasets: tuple[str, ...] = ()  # the first is the default, unless the task has another
    models: tuple[str, ...] = ("mean",)  # the values of `task.model`, its default first
    several_sets: bool = False  # whether dev and test may be lists
    training_text: bool = False  # whether it always has some, which can be folded
    default_folds: int = 0  # in a search over recipes; worth it only where a fit is cheap
    small_table_folds: int = 0  # that score a small table in the place of a split, where nothing is searched
    on_gpu: bool = False
    # What it scores. A search starts from the hyperparameters that won on other tasks of the family.
    family: Literal["words", "texts", "tokens"] | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)  # of other keys, with this task
    reads_own_text: tuple[str, ...] = ()  # its settings, any of which makes corpus=task the default
    answerer: str | None = None  # the class that answers from its saved model
    predictor: str = "serving.predictor:Predictor"  # what `load_model` gives
    packages: tuple[str, ...] = ()  # that its saved model needs, beside the vectors' own


_SENTIMENT = TaskKind(
    load="tasks.classification.loading:load",
    version=3,
    settings="tasks.settings:ClassifierSettings",
    datasets=("sst", "banking77"),
    models=("mean", "ngrams", "full"),
    training_text=True,
    default_folds=5,
    family="texts",
    answerer="tasks.classification.answering:ClassAnswerer",
)
_NETWORK = TaskKind(
    load="",
    version=3,
    settings="tasks.settings:NetworkSettings",
    models=("mean", "full"),
    training_text=True,
    on_gpu=True,
    family="tokens",
    packages=("numba", "spacy", "threadpoolctl", "torch"),
)

TASKS = {
    "similarity": TaskKind(load="tasks.similarity.pairs:load", datasets=("stsb",), several_sets=True, family="words"),
    "sentiment": _SENTIMENT,
    "classification": replace(
        _SENTIMENT,
        models=("full", "mean", "ngrams"),
        defaults={"job": "train"},
        reads_own_text=("train", "unlabelled"),
        small_table_folds=5,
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
        reads_own_text=("documents",),
        answerer="tasks.retrieval.answering:HitAnswerer",
        predictor="serving.retriever:Retriever",
        packages=("chardet", "pystemmer"),
    ),
    "neighbours": TaskKind(load="tasks.similarity.neighbours:load", settings="tasks.settings:ScoringSettings"),
}
NO_TASK = TaskKind(load="")


def tasks_where(test: Callable[[TaskKind], object]) -> str:
    """The names of the tasks that pass a test, for a message."""
    return ", ".join(name for name, kind in TASKS.items() if test(kind))
