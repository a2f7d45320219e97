"""Reads text once, and leaves it in the cache as a `Corpus`.

Most whitespace-separated chunks repeat. So the text is first stored as chunk ids, each distinct chunk is tokenised
once, and the chunk ids are then expanded to token ids.
"""

import itertools
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.chunking import read_chunks
from curriculum.corpus.corpus import Corpus, SourceFiles, slices_of
from curriculum.corpus.counting import counted
from curriculum.corpus.joining import joined
from curriculum.corpus.settings import TASK, CorpusSettings
from curriculum.corpus.sources import corpus_files, form_of_corpus, paragraph_batches, paragraph_texts
from curriculum.corpus.tokeniser import UNSPACED_LANGUAGES, Tokeniser, spacing, warn_if_unsplit
from curriculum.corpus.vocabulary import write_words
from curriculum.files.listing import Listing
from curriculum.files.workspace import Workspace
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.gathering import gathered
from curriculum.runtime.notes import described, kept_notes, note, unnote, unnoted
from curriculum.runtime.progress import collected_warnings, log
from curriculum.runtime.spilling import as_path
from curriculum.runtime.workers import Pool
from curriculum.text.words import WORDS

_VERSION = 2  # raise it when the same text and settings would give other tokens or another vocabulary
_CHUNKS_PER_JOB = 50_000
_QUEUED_JOBS = 100
_MOST_WORKERS = 8  # one process reads the text, and cannot feed more
_FEW_TOKENS = 2_000_000  # so much English is tokenised sooner than workers could start
_BYTES_PER_TOKEN = 5
_TASK_TEXT = "the task's training text"
_NOTES = "notes.json"
_BLOCK = 2**21
_LOOKED_AT = 200  # paragraphs


def prepare_corpus(
    settings: CorpusSettings,
    workspace: Workspace,
    pool: Pool,
    task_lines: Sequence[str] = (),
    *,
    needs_words: bool = True,
) -> Corpus:
    """`task_lines` are the text of the source `task`. Unless it `needs_words`, no text is too small for `min_count`."""
    if settings.reads_task and not task_lines:
        raise CurriculumError(
            "The corpus is to hold the task's training text, but this job has no task with any. Give a task that has "
            "task.train, or other text."
        )
    if TASK in settings.added and not any(source.is_task for source in settings.sources):
        log.warning(f"corpus.add has your own file or folder {TASK}, and not the task's text. Rename it to get that.")
    files = [  # all are found before any is read
        Listing([Path(as_path(task_lines, TASK))]) if source.is_task else corpus_files(source, workspace)
        for source in settings.sources
    ]
    tokeniser = tokeniser_for(settings, workspace)
    parts = list[Corpus]()
    for name, source, listing in zip(settings.source_names, settings.sources, files, strict=True):
        key = f"corpus.add ({name})" if parts else "corpus"
        with described(key, [_TASK_TEXT]) if source.is_task else listing.described(key):
            its_workspace = replace(workspace, encoding=None) if source.is_task else workspace
            part = _prepared(source, listing.files, tokeniser, its_workspace, pool)
            parts.append(replace(part, workspace=workspace, starts=((name, 0),)))
            if source.is_task:  # the file is one of our own making
                unnote("form", "encoding")
    named = zip(settings.source_names, settings.sources, strict=True)
    task_source = next((name for name, source in named if source.is_task), None)
    corpus = replace(joined(parts) if settings.add else parts[0], task_source=task_source)
    if not needs_words:
        corpus = replace(corpus, min_count=min(corpus.min_count, int(corpus.word_counts.max())))
    return counted(corpus)


def tokeniser_for(settings: CorpusSettings, workspace: Workspace) -> Tokeniser:
    """Segmented text is not split again, and text without spaces is split though no language is named."""
    tokeniser = settings.tokeniser
    if settings.path is None or not tokeniser.needs_spacy:
        return tokeniser
    with unnoted(), collected_warnings(hidden=True):
        found = paragraph_texts(corpus_files(settings, workspace).files, settings, workspace.encoding)
        its_spacing = spacing(itertools.islice(found, _LOOKED_AT))
    if tokeniser.language in UNSPACED_LANGUAGES:
        return Tokeniser(None, tokeniser.keep_hyphens) if its_spacing == "segmented" else tokeniser
    return Tokeniser(tokeniser.language, words=WORDS) if its_spacing == "unsegmented" else tokeniser


def _prepared(
    settings: CorpusSettings, files: list[Path], tokeniser: Tokeniser, workspace: Workspace, pool: Pool
) -> Corpus:
    """One source, still without a vocabulary."""
    checksums = [workspace.checksum(file) for file in files]
    rules = version("spacy") if tokeniser.needs_spacy else None
    form = form_of_corpus(workspace.file(files[0]), settings.text_field)
    note(form=form)
    choices = [settings.max_tokens, settings.text_field, settings.paragraph_words, workspace.encoding, form]
    choices += [settings.skip_bad_rows, settings.unit]
    folder = workspace.cache.entry(
        "corpus",
        fingerprint(_VERSION, checksums, tokeniser, rules, choices),
        lambda target: _build(target, files, settings, workspace.encoding, tokeniser, pool),
    )
    named = tuple(zip(map(str, files), checksums, strict=True))
    origin = SourceFiles(settings, tuple(files), workspace.encoding)
    counting = settings.normalisation, settings.min_count or 1
    corpus = Corpus(folder, folder, tokeniser, *counting, settings.is_sample, named, workspace, origins=(origin,))
    note(**json.loads((folder / _NOTES).read_bytes()))
    note(counts={"paragraphs": len(corpus), "tokens": len(corpus.tokens)}, first=corpus.text(0)[:200])
    warn_if_unsplit(files[0], map(corpus.text, range(min(len(corpus), _LOOKED_AT))), tokeniser)
    if np.median(corpus.lengths) == 1 and corpus.lengths.mean() < 2:
        log.warning(f"{files[0]} has mostly one word a line, so its words have no context. Give a paragraph a line.")
    return corpus


def _build(
    folder: Path, files: list[Path], settings: CorpusSettings, encoding: str | None, tokeniser: Tokeniser, pool: Pool
) -> None:
    first = _TASK_TEXT if settings.is_task else files[0]
    log.info(f"Reading {first}" + (f" and {len(files) - 1} more file(s)" if len(files) > 1 else ""))
    if tokeniser.language != "en":
        tokeniser("a")  # an unknown language fails here, before the text is read
    budget = settings.max_tokens or 2**62
    source = paragraph_batches(files, settings, encoding)
    with kept_notes() as notes:  # so that a run which finds the text in the cache can say how it was read
        chunks = itertools.chain.from_iterable(read_chunks(folder, source, tokeniser, budget, pool.workers))
        spaced = _tokenised(chunks, tokeniser, _tokenising_workers(files, budget, tokeniser, pool))
    write_json(folder / _NOTES, notes)
    if not spaced:
        raise CurriculumError(f"{settings.path or files[0]} is empty. Give text with one paragraph a line.")
    words, pieces, piece_offsets = _numbered(spaced)
    kept = _expand(folder, len(words), pieces, piece_offsets, budget)
    for name in ("chunks.bin", "chunk_counts.bin"):
        (folder / name).unlink()
    os.truncate(folder / "text_offsets.bin", 8 * (kept + 1))
    os.truncate(folder / "text.bin", int(np.fromfile(folder / "text_offsets.bin", np.int64, offset=8 * kept)[0]))
    for name in ("documents.bin", "lines.bin"):
        os.truncate(folder / name, 8 * kept)
    write_words(folder, words)


def _tokenising_workers(files: list[Path], budget: int, tokeniser: Tokeniser, pool: Pool) -> int:
    expected_tokens = min(budget, sum(file.stat().st_size for file in files) // _BYTES_PER_TOKEN)
    is_quick = not tokeniser.language or (tokeniser.language == "en" and expected_tokens <= _FEW_TOKENS)
    return 1 if is_quick else min(pool.workers, _MOST_WORKERS)


def _tokenised(chunks: Iterator[str], tokeniser: Tokeniser, workers: int) -> list[str]:
    """Each chunk's tokens, joined by spaces. Workers split them while the text is still being read."""
    batches = iter(lambda: list(itertools.islice(chunks, _CHUNKS_PER_JOB)), [])
    with Pool(workers, hidden=["torch"]) as pool:  # spaCy imports it
        done = dict(pool.run(tokeniser.tokens_of_each, batches, queued=_QUEUED_JOBS))
    return [tokens for position in range(len(done)) for tokens in done.pop(position)]


def _numbered(spaced: list[str]) -> tuple[list[str], NDArray[np.int32], NDArray[np.int64]]:
    """The surface words, the token ids of all chunks joined, and where each chunk's begin."""
    import pyarrow as pa
    import pyarrow.compute as pc

    split = pc.split_pattern(pa.array(spaced, pa.large_string()), " ")
    encoded = split.flatten().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy(), split.offsets.to_numpy().astype(np.int64)


def _expand(folder: Path, types: int, pieces: NDArray[np.int32], piece_offsets: NDArray[np.int64], budget: int) -> int:
    """Writes the tokens, offsets and counts. Returns how many paragraphs fit the budget."""
    chunk_lengths = np.fromfile(folder / "chunk_counts.bin", np.int64)
    piece_lengths = np.diff(piece_offsets)
    counts = np.zeros(types, dtype=np.int64)
    offsets = [np.zeros(1, dtype=np.int64)]
    with (
        (folder / "chunks.bin").open("rb") as chunk_file,
        (folder / "tokens.bin").open("wb") as token_file,
    ):
        for run in slices_of(chunk_lengths, _BLOCK):
            before = offsets[-1][-1]
            chunks = np.fromfile(chunk_file, dtype=np.int32, count=chunk_lengths[run].sum())
            stops = np.cumsum(
                np.add.reduceat(piece_lengths[chunks], np.cumsum(chunk_lengths[run]) - chunk_lengths[run])
            )
            fitting = stops[before + stops <= budget]
            if len(fitting):
                tokens = gathered(pieces, piece_offsets, chunks)[: fitting[-1]]
                token_file.write(tokens.data)
                counts += np.bincount(tokens, minlength=types)
                offsets.append(before + fitting)
            if len(fitting) < len(stops):
                break
    if len(offsets) == 1:
        raise CurriculumError(f"corpus.max_tokens={budget} is less than the first paragraph. Raise it.")
    counts.tofile(folder / "word_counts.bin")
    np.concatenate(offsets).tofile(folder / "offsets.bin")
    return sum(map(len, offsets)) - 1
