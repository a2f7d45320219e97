"""Deals sentences into parts, so that copies stay together, documents stay whole and each class has its share."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.normalisation import copy_key
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.seeds import generator
from curriculum.tasks.readers.sentence import Sentence

ClassOf = Callable[[str], str]  # the class that a label stands for, or nothing for one such as an entity tagger's O
_HELD_OUT = 0.1
_ENOUGH_DOCUMENTS = 10


class Groups(NamedTuple):
    """The units that are dealt: each is a text or a document, with its copies."""

    of_sentence: NDArray[np.int64]
    order: list[int]  # by their rarest class, and within that at random
    classes: list[set[str]]


def no_class(label: str) -> str:
    """For labels such as parts of speech, of which every long sentence has many."""
    return ""


def groups_of(documents: Sequence[str | None]) -> NDArray[np.int64]:
    """Each item's document, numbered from 0. Where too few are marked, each item stands alone."""
    numbers: dict[str | None, int] = {}
    groups = np.array([numbers.setdefault(document, len(numbers)) for document in documents], dtype=np.int64)
    return groups if len(numbers) >= _ENOUGH_DOCUMENTS else np.arange(len(documents))


def hold_out(
    sentences: Sequence[Sentence], names: Sequence[str], seed: int, class_of: ClassOf, source: str
) -> dict[str, list[Sentence]]:
    """A seeded tenth for each of `names`, and the rest as train. A class that is too small to split stays in train."""
    groups = _grouped(sentences, class_of, generator(seed, "split"))
    sizes = Counter(name for classes in groups.classes for name in classes)
    in_train: set[str] = set()
    free = []
    for group in groups.order:
        if groups.classes[group] <= in_train and all(sizes[name] > len(names) for name in groups.classes[group]):
            free.append(group)
        else:
            in_train |= groups.classes[group]
    size = min(max(1, round(_HELD_OUT * len(groups.order))), (len(free) - (not in_train)) // len(names))
    if size < 1:
        raise CurriculumError(
            f"{source} has only {len(groups.order)} different text(s), too few of each class to split. Give more."
        )
    count = size * len(names)
    part_of = {free[(2 * n + 1) * len(free) // (2 * count)]: names[n % len(names)] for n in range(count)}
    parts: dict[str, list[Sentence]] = {name: [] for name in ("train", *names)}
    for sentence, group in zip(sentences, groups.of_sentence.tolist(), strict=True):
        parts[part_of.get(group, "train")].append(sentence)
    return parts


def dealt(sentences: Sequence[Sentence], count: int, class_of: ClassOf, seed: int = 0) -> list[list[Sentence]]:
    """Seeded parts of about equal size."""
    groups = _grouped(sentences, class_of, generator(count + seed, "folds"))
    part_of = {group: place % count for place, group in enumerate(groups.order)}
    parts: list[list[Sentence]] = [[] for _ in range(count)]
    for sentence, group in zip(sentences, groups.of_sentence.tolist(), strict=True):
        parts[part_of[group]].append(sentence)
    return parts


def without_copies(sentences: Sequence[Sentence], held_out: Sequence[Sentence]) -> list[Sentence]:
    keys = {copy_key(sentence.text) for sentence in held_out}
    return [sentence for sentence in sentences if copy_key(sentence.text) not in keys]


def _grouped(sentences: Sequence[Sentence], class_of: ClassOf, rng: np.random.Generator) -> Groups:
    documents = groups_of([sentence.document for sentence in sentences]).tolist()
    contents: dict[int, list[bytes]] = {}
    for document, sentence in zip(documents, sentences, strict=True):
        contents.setdefault(document, []).append(copy_key(sentence.text))
    numbers: dict[bytes, int] = {}
    group_of = {document: numbers.setdefault(b"".join(keys), len(numbers)) for document, keys in contents.items()}
    of_sentence = [group_of[document] for document in documents]
    classes: list[set[str]] = [set() for _ in numbers]
    for group, sentence in zip(of_sentence, sentences, strict=True):
        classes[group].update(filter(None, map(class_of, sentence.labels)))
    sizes = Counter(name for each in classes for name in each)
    rarest = [min(((sizes[name], name) for name in each), default=(len(sentences) + 1, "")) for each in classes]
    order = sorted(rng.permutation(len(classes)).tolist(), key=rarest.__getitem__)
    return Groups(np.array(of_sentence, dtype=np.int64), order, classes)
