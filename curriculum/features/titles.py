"""Conventionalisation: how many runs of a paragraph's tokens are Wikipedia titles, whatever their case."""

import itertools
import re
from array import array
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.features.family import Columns, Family, Resources
from curriculum.features.trie import Trie, count_matches, insert
from curriculum.files.reading import InputFile
from curriculum.files.text import first_lines, read_lines

_QUALIFIER = re.compile(r"(?<=.)[_ ]\([^()]*\)$")  # Mercury_(planet)
_BATCH = 100_000


def _titles(file: InputFile) -> Iterator[list[str]]:
    for line, text in read_lines(file):
        title = text.rpartition("\t")[2]  # some dumps put the namespace first
        if not (line == 1 and title == "page_title"):
            yield (_QUALIFIER.sub("", title) if title.endswith(")") else title).replace("_", " ").split()


def title_trie(file: InputFile, symbols: dict[str, int], tokeniser: Tokeniser) -> Trie:
    """The titles whose words are all in `symbols`. The list is streamed, and no other title is ever held."""

    @lru_cache(maxsize=2**20)
    def tokenised(chunk: str) -> list[int | None]:
        return [symbols.get(token.lower()) for token in tokeniser.tokens(chunk)]

    trie = Trie()
    titles = _titles(file)
    while batch := list(itertools.islice(titles, _BATCH)):
        joined = array("i")
        offsets = array("q", [0])
        for chunks in batch:
            if ids := _symbols_of(chunks, symbols, tokenised):
                joined.extend(ids)
                offsets.append(len(joined))
        trie.reserve(len(joined))
        trie.size = insert(trie.nodes, trie.slots, trie.counts, trie.size, np.asarray(joined), np.asarray(offsets), 1)
    return trie


def _symbols_of(chunks: list[str], symbols: dict[str, int], tokenised: Callable[[str], list[int | None]]) -> list[int]:
    ids = []
    for chunk in chunks:
        for symbol in [symbols.get(chunk.lower())] if chunk.isalnum() else tokenised(chunk):
            if symbol is None:
                return []
            ids.append(symbol)
    return ids


def _conventionalisation(resources: Resources) -> Columns:
    corpus = resources.corpus
    symbols: dict[str, int] = {}
    folded = np.array([symbols.setdefault(word.lower(), len(symbols)) for word in corpus.words], dtype=np.int32)
    trie = title_trie(resources.lexicon("titles"), symbols, corpus.tokeniser)
    counts = np.concatenate(
        [
            count_matches(trie.nodes, trie.slots, trie.counts, folded[tokens], offsets)
            for tokens, offsets in corpus.blocks()
        ]
    )
    return Columns(counts[:, None].astype(np.float64), {"paragraphs_with_a_title": 100 * float(np.mean(counts > 0))})


FAMILIES = (
    Family(
        ("conventionalisation",),
        _conventionalisation,
        lexicons=("titles",),
        check=lambda resources: first_lines(resources.lexicon("titles"), 1),
    ),
)
