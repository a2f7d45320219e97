"""Stores a corpus's text, and numbers its whitespace-separated chunks. Arrow splits and counts, on all the workers."""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import LINE_BITS
from curriculum.corpus.sources import ParagraphBatch
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.text import split_fields
from curriculum.runtime import limits
from curriculum.runtime.errors import at_line
from curriculum.runtime.progress import progress_bar

_STORED = ("chunks", "chunk_counts", "text", "documents", "lines")
_MOST_THREADS = 8  # one thread reads the lines, and cannot feed more


class Chunked(NamedTuple):
    chunks: list[str]  # the distinct ones, in the order in which they first occur
    ids: NDArray[np.int32]  # of all the paragraphs' chunks, joined
    lengths: NDArray[np.int64]  # by paragraph


def read_chunks(
    folder: Path, source: Iterator[ParagraphBatch], tokeniser: Tokeniser, budget: int, workers: int
) -> Iterator[list[str]]:
    """Stores the text and its chunk ids, and yields the chunks that are new as it goes, in the order of their ids.

    It stops at the batch that brings the chunks up to the `budget` of tokens, since a chunk is at least one token.
    """
    numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    sizes = [np.zeros(1, np.int64)]
    running: deque[tuple[Future[Chunked], int]] = deque()  # each batch with its characters, which bound its chunks
    threads = min(workers, _MOST_THREADS)
    left = budget
    with ExitStack() as stack:
        stored = {name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in _STORED}
        executor = stack.enter_context(ThreadPoolExecutor(threads))
        bar = stack.enter_context(progress_bar("Reading", None, " words"))
        while True:
            has_room = len(running) <= threads and left > sum(characters for _, characters in running)
            if has_room and (batch := next(source, None)):
                _check_tokens(batch)
                running.append((executor.submit(chunked, batch.texts, tokeniser), sum(map(len, batch.texts))))
                encoded = list(map(str.encode, batch.texts))
                stored["text"].write(b"".join(encoded))
                sizes.append(np.fromiter(map(len, encoded), np.int64))
                stored["documents"].write(batch.documents.astype(np.int64).data)
                stored["lines"].write((batch.lines + (batch.file_number << LINE_BITS)).astype(np.int64).data)
                continue
            if not running:
                break
            done = running.popleft()[0].result()
            known = len(numbers)
            ids = np.fromiter(map(numbers.__getitem__, done.chunks), np.int32)
            stored["chunks"].write(ids[done.ids].data)
            stored["chunk_counts"].write(done.lengths.data)
            yield list(itertools.compress(done.chunks, (ids >= known).tolist()))
            left -= len(done.ids)
            bar.update(len(done.ids))
    np.cumsum(np.concatenate(sizes)).tofile(folder / "text_offsets.bin")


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


def _check_tokens(batch: ParagraphBatch) -> None:
    if max(map(len, batch.texts)) <= limits.TOKEN_CHARS:
        return
    for text, line in zip(batch.texts, batch.lines.tolist(), strict=True):
        if len(text) > limits.TOKEN_CHARS and max(map(len, split_fields(text))) > limits.TOKEN_CHARS:
            problem = f"a token is longer than the limit of {limits.TOKEN_CHARS:,} characters. Remove or split it."
            raise at_line(batch.file, line, problem)
