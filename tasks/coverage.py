"""Warnings about how a vocabulary meets a task's words, given before any training."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from curriculum.runtime.progress import log
from curriculum.vectors.vectors import Vectors

_LOW = 70  # percent of tokens
_FREQUENT = 5


def warn_of_coverage(
    task: str, counts: Counter[str], vectors: Vectors, spell: Callable[[list[str]], Sequence[str]] = list
) -> None:
    """Warns of a task's words that lack vectors or share one. `spell` gives the forms in which it looks them up."""
    words = [word for word, _ in counts.most_common()]
    missing = [word for word, form in zip(words, spell(words), strict=True) if form not in vectors]
    coverage = 100 * (1 - sum(counts[word] for word in missing) / counts.total())
    if coverage < _LOW:
        log.warning(
            f"Low coverage: many words of task={task} are not in the vocabulary. The commonest of them "
            f"are {missing[:5]}. Try corpus.lowercase=true, a lower corpus.min_count, or more text."
        )
    if vectors.normalisation and vectors.normalisation.digits == "fold":
        merged: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for word, count in counts.most_common():
            # Words that start with a digit (1990s, 3rd) are numbers, which folding is meant to merge.
            if count >= _FREQUENT and word[0].isalpha() and any(map(str.isdigit, word)):
                merged[vectors.normalisation(word)].setdefault(word.lower(), word)
        if groups := [" and ".join(list(words.values())[:2]) for words in merged.values() if len(words) > 1]:
            log.warning(
                f"Digit folding gives one vector to frequent words of task={task}: {'; '.join(groups[:3])}. "
                "If they differ in meaning, set corpus.digits=keep."
            )
