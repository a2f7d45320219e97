"""Stores a corpus's text, and numbers its whitespace-separated chunks. Arrow splits and counts, on all the workers."""

import itertools
from array import array
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.sources import Paragraph
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.text import split_words
from curriculum.runtime import limits
from curriculum.runtime.errors import at_line
from curriculum.runtime.progress import progress_bar

_BATCH_CHARACTERS = 2**24
_MOST_THREADS = 8  # one thread reads the lines, and cannot feed more


class Chunked(NamedTuple):
    chunks: list[str]  # the distinct ones, in the order in which they first occur
    ids: NDArray[np.int32]  # of all the paragraphs' chunks, joined
    lengths: NDArray[np.int64]  # by paragraph


def read_chunks(
    folder: Path, source: Iterator[Paragraph], tokeniser: Tokeniser, budget: int, workers: int
) -> tuple[list[str], NDArray[np.int64], NDArray[np.int64]]:
    """Stores the text and its chunk ids. Returns the distinct chunks, and each paragraph's chunk count and place.

    It stops at the paragraph that brings the chunks up to the `budget` of tokens, since a chunk is at least one token.
    """
    numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    lengths = [np.zeros(0, np.int64)]
    documents = array("q")
    sizes = array("q", [0])
    running: deque[tuple[Future[Chunked], int]] = deque()  # each batch with its characters, which bound its chunks
    threads = min(workers, _MOST_THREADS)
    left = budget
    with (
        (folder / "chunks.bin").open("wb") as chunk_file,
        (folder / "text.bin").open("wb") as text_file,
        ThreadPoolExecutor(threads) as executor,
        progress_bar("Reading", None, " words") as bar,
    ):
        while True:
            room = min(left - sum(characters for _, characters in running), _BATCH_CHARACTERS)
            batch = _taken(source, room) if len(running) <= threads else []
            if batch:
                texts = [paragraph.text for paragraph in batch]
                running.append((executor.submit(chunked, texts, tokeniser), sum(map(len, texts))))
                sizes.extend(text_file.write(text.encode()) for text in texts)
                documents.extend(paragraph.document for paragraph in batch)
                continue
            if not running:
                break
            done = running.popleft()[0].result()
            chunk_file.write(np.fromiter(map(numbers.__getitem__, done.chunks), np.int32)[done.ids].data)
            lengths.append(done.lengths)
            left -= len(done.ids)
            bar.update(len(done.ids))
    (folder / "documents.bin").write_bytes(documents)
    return list(numbers), np.concatenate(lengths), np.cumsum(sizes)


def chunked(texts: list[str], tokeniser: Tokeniser) -> Chunked:
    """What `Tokeniser.chunks` gives for each text."""
    import pyarrow as pa
    import pyarrow.compute as pc

    at_spaces = pc.utf8_split_whitespace if tokeniser.language else pc.ascii_split_whitespace
    parts = []
    for are_spaces, run in itertools.groupby(texts, str.isspace):
        if are_spaces:  # a paragraph of nothing but no-break spaces is a chunk
            parts.append(pa.array(map(tokeniser.chunks, run), pa.list_(pa.large_string())))
        else:
            parts.append(at_spaces(pa.array(list(run), pa.large_string())))
    split = pa.concat_arrays(parts)
    encoded = split.flatten().dictionary_encode()
    chunks = encoded.dictionary.to_pylist()
    ids = encoded.indices.to_numpy()
    offsets = split.offsets.to_numpy()
    if "" in chunks:  # Arrow finds one before a leading space and after a trailing one
        empty = chunks.index("")
        del chunks[empty]
        offsets = offsets - np.flatnonzero(ids == empty).searchsorted(offsets)
        ids = ids[ids != empty]
        ids -= ids > empty
    return Chunked(chunks, ids, np.diff(offsets).astype(np.int64))


def _taken(source: Iterator[Paragraph], characters: int) -> list[Paragraph]:
    """The next paragraphs, up to the first that reaches so many characters."""
    batch = []
    while characters > 0 and (paragraph := next(source, None)):
        text = paragraph.text
        if len(text) > limits.TOKEN_CHARS and max(map(len, split_words(text))) > limits.TOKEN_CHARS:
            problem = f"a token is longer than the limit of {limits.TOKEN_CHARS:,} characters. Remove or split it."
            raise at_line(paragraph.file, paragraph.line, problem)
        batch.append(paragraph)
        characters -= len(text)
    return batch
