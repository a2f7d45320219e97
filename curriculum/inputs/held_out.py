"""Keeps a task's dev and test text out of what a learner reads."""

from collections.abc import Sequence

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.leaks import paragraphs_with
from curriculum.corpus.normalisation import copy_key
from curriculum.corpus.settings import TASK
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.progress import log
from curriculum.tasks.task import HasText, Task


def paragraphs_to_withhold(corpus: Corpus, tasks: Sequence[HasText]) -> tuple[int, ...]:
    sentences = [sentence for task in tasks for sentence in task.held_out_text()]
    found = paragraphs_with(corpus, sentences, [item for task in tasks for item in task.held_out_items()])
    if corpus.has_task_text and any(map(_indexes_its_text, tasks)):
        own = range(len(corpus))[corpus.sources[TASK]]
        found = tuple(paragraph for paragraph in found if paragraph not in own)
    if len(found) == len(corpus):
        raise CurriculumError("Every paragraph of the corpus holds dev or test text. Give other text to train on.")
    if found:
        log.info(
            f"Sentences of dev or test occur in {len(found):,} paragraph(s) of the corpus, such as "
            f"{excerpt(corpus.text(found[0]))}. They are left out of training."
        )
    return found


def lines_for_corpus(task: HasText) -> list[str]:
    """A task's training texts, without any that dev or test has too."""
    if _indexes_its_text(task):
        return task.training_lines()
    held_out = {copy_key(" ".join(sentence)) for sentence in task.held_out_text()}
    return [line for line in task.training_lines() if copy_key(line) not in held_out]


def _indexes_its_text(task: HasText) -> bool:
    return isinstance(task, Task) and task.indexes_its_text
