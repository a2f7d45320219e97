"""The simplicity features that need no parser."""

from collections.abc import Iterator

import numpy as np

from curriculum.corpus.corpus import Corpus, ranges
from curriculum.features.family import Columns, Family, Resources
from curriculum.features.kneser_ney import Block, KneserNey

_BLOCK_TOKENS = 2**16  # the trie reserves room for a block's worst case


def word_model(corpus: Corpus, order: int) -> KneserNey:
    """Over the training vocabulary."""
    vocabulary = corpus.vocabulary

    def blocks() -> Iterator[Block]:
        return ((vocabulary.rows[tokens], offsets) for tokens, offsets in corpus.blocks(_BLOCK_TOKENS))

    return KneserNey(blocks, len(vocabulary.words), order)


def character_model(corpus: Corpus, order: int) -> KneserNey:
    """Over the surface tokens, each followed by a space."""
    characters = np.frombuffer((" ".join(corpus.words) + " ").encode("utf-32-le"), dtype="<i4")
    lengths = np.fromiter(map(len, corpus.words), dtype=np.int64) + 1
    starts = np.cumsum(lengths) - lengths

    def blocks() -> Iterator[Block]:
        for tokens, offsets in corpus.blocks(_BLOCK_TOKENS):
            sizes = lengths[tokens]
            yield characters[ranges(starts[tokens], sizes)], np.append(0, np.cumsum(sizes))[offsets]

    return KneserNey(blocks, int(characters.max()) + 1, order)


def _word_lm(resources: Resources) -> Columns:
    return _scored(word_model(resources.corpus, resources.settings.word_lm_order), resources.corpus)


def _char_lm(resources: Resources) -> Columns:
    return _scored(character_model(resources.corpus, resources.settings.char_lm_order), resources.corpus)


def _scored(model: KneserNey, corpus: Corpus) -> Columns:
    return Columns(model.mean_log_probabilities(corpus.workspace.cache.root)[:, None])  # /tmp may be memory


def _sentence_length(resources: Resources) -> Columns:
    corpus = resources.corpus
    return Columns((corpus.lengths / np.diff(np.searchsorted(corpus.sentence_starts, corpus.offsets)))[:, None])


FAMILIES = (
    Family(("word_lm",), _word_lm, lambda resources: (resources.corpus.key, resources.settings.word_lm_order)),
    Family(("char_lm",), _char_lm, lambda resources: resources.settings.char_lm_order),
    Family(("sentence_length",), _sentence_length),
)
