"""Several sources as one corpus. Each is tokenised and cached alone, so adding one never reads the others again."""

import itertools
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.vocabulary import write_words
from curriculum.runtime.cache import fingerprint


def joined(parts: Sequence[Corpus]) -> Corpus:
    main = parts[0]
    cache = parts[0].workspace.cache
    folder = cache.entry("corpus", fingerprint([part.text_key for part in parts]), partial(_join, parts))

    firsts = itertools.accumulate(map(len, parts), initial=0)
    return replace(
        main,
        folder=folder,
        checksums=tuple(checksum for part in parts for checksum in part.checksums),
        origins=tuple(origin for part in parts for origin in part.origins),
        starts=tuple((part.starts[0][0], first) for part, first in zip(parts, firsts, strict=False)),
    )


def _join(parts: Sequence[Corpus], folder: Path) -> None:
    ids: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    renumbered = [np.array([ids[word] for word in part.words], dtype=np.int32) for part in parts]
    write_words(folder, ids)
    counts = np.zeros(len(ids), dtype=np.int64)
    with (folder / "tokens.bin").open("wb") as stream:
        for part, numbers in zip(parts, renumbered, strict=True):
            counts[numbers] += part.word_counts
            stream.writelines(numbers[tokens].data for tokens, _ in part.blocks())
    counts.tofile(folder / "word_counts.bin")
    for name in ("text.bin", "documents.bin", "lines.bin"):
        with (folder / name).open("wb") as stream:
            for part in parts:
                with (part.folder / name).open("rb") as source:
                    shutil.copyfileobj(source, stream)
    for name in ("offsets.bin", "text_offsets.bin"):
        lengths = [np.diff(np.fromfile(part.folder / name, dtype=np.int64)) for part in parts]
        np.cumsum(np.concatenate([[0], *lengths])).tofile(folder / name)
