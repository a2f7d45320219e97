"""Warnings about how a vocabulary meets a task's words, given before any training."""

from collections import Counter
from collections.abc import Callable, Sequence

from curriculum.runtime.progress import log
from curriculum.vectors.vectors import Vectors

_LOW = 70  # percent of tokens


def warn_of_coverage(
    task: str, counts: Counter[str], vectors: Vectors, spell: Callable[[list[str]], Sequence[str]] = list
) -> None:
    """Warns of a task's words that lack vectors. `spell` gives the forms in which it looks them up."""
    words = [word for word, _ in counts.most_common()]
    missing = [word for word, form in zip(words, spell(words), strict=True) if form not in vectors]
    coverage = 100 * (1 - sum(counts[word] for word in missing) / counts.total())
    if coverage < _LOW:
        rules = vectors.normalisation
        lowercasing = "corpus.lowercase=true, or " if rules and not rules.lowercase else ""
        log.warning(
            f"Low coverage: many words of task={task} are not in the vocabulary. The commonest of them "
            f"are {missing[:5]}. Try {lowercasing}vectors from more text like the task's."
        )
