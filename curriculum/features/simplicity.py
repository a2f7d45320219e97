"""The simplicity features that need no parser."""

from collections.abc import Callable, Iterator

import numpy as np

from curriculum.corpus.corpus import ranges
from curriculum.features.family import Columns, Family, Resources
from curriculum.features.kneser_ney import Block, KneserNey

_BLOCK_TOKENS = 2**16  # the trie reserves room for a block's worst case


def _scored(blocks: Callable[[], Iterator[Block]], symbols: int, order: int) -> Columns:
    return Columns(KneserNey(blocks(), symbols, order).mean_log_probabilities(blocks())[:, None])


def _word_lm(resources: Resources) -> Columns:
    """Over the training vocabulary."""
    vocabulary = resources.corpus.vocabulary

    def blocks() -> Iterator[Block]:
        return ((vocabulary.rows[tokens], offsets) for tokens, offsets in resources.corpus.blocks(_BLOCK_TOKENS))

    return _scored(blocks, len(vocabulary.words), resources.settings.word_lm_order)


def _char_lm(resources: Resources) -> Columns:
    """Over the surface tokens, each followed by a space."""
    words = resources.corpus.words
    characters = np.frombuffer((" ".join(words) + " ").encode("utf-32-le"), dtype="<i4")
    lengths = np.fromiter(map(len, words), dtype=np.int64) + 1
    starts = np.cumsum(lengths) - lengths

    def blocks() -> Iterator[Block]:
        for tokens, offsets in resources.corpus.blocks(_BLOCK_TOKENS):
            sizes = lengths[tokens]
            yield characters[ranges(starts[tokens], sizes)], np.append(0, np.cumsum(sizes))[offsets]

    return _scored(blocks, int(characters.max()) + 1, resources.settings.char_lm_order)


def _sentence_length(resources: Resources) -> Columns:
    corpus = resources.corpus
    return Columns((corpus.lengths / np.diff(np.searchsorted(corpus.sentence_starts, corpus.offsets)))[:, None])


FAMILIES = (
    Family(("word_lm",), _word_lm, lambda resources: (resources.corpus.key, resources.settings.word_lm_order)),
    Family(("char_lm",), _char_lm, lambda resources: resources.settings.char_lm_order),
    Family(("sentence_length",), _sentence_length),
)
