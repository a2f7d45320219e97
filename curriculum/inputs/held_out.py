"""Keeps a task's dev and test text out of what a learner reads."""

from collections.abc import Sequence

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.leaks import paragraphs_with
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.progress import log
from curriculum.tasks.task import TaskText
from curriculum.text.copies import copy_key


def paragraphs_to_withhold(corpus: Corpus, tasks: Sequence[TaskText]) -> tuple[int, ...]:
    """The one guard. Every run with a task, or with a recipe that holds text out, passes through it."""
    found = sorted({paragraph for text in tasks for paragraph in _holding(corpus, text)})
    if len(found) == len(corpus):
        raise CurriculumError("Every paragraph of the corpus holds dev or test text. Give other text to train on.")
    if found:
        log.info(
            f"Sentences of dev or test occur in {len(found):,} paragraph(s) of the corpus, such as "
            f"{excerpt(corpus.text(found[0]))}. They are left out of training."
        )
    return tuple(found)


def _holding(corpus: Corpus, text: TaskText) -> Sequence[int]:
    if text.is_indexed and list(corpus.sources) == [corpus.task_source]:
        return []
    found = paragraphs_with(corpus, text.held_out, however_short=not text.is_published)
    if text.is_indexed and corpus.task_source:
        own = range(len(corpus))[corpus.sources[corpus.task_source]]
        return [paragraph for paragraph in found if paragraph not in own]
    if text.is_observed and len(found) > len(corpus) / 2:
        log.warning(
            "Your score reads most of the corpus, so that is taken for its own training text, and none is withheld. "
            "Name the text that it holds out in task.dev and task.test."
        )
        return []
    return found


def lines_for_corpus(text: TaskText) -> list[str]:
    """A task's training texts, without any that dev or test has too."""
    held_out = set() if text.is_indexed else set(map(copy_key, text.held_out))
    return [line for line in text.training if not held_out or copy_key(line) not in held_out]
