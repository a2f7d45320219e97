"""A teacher's vectors by their text, in shards that appear whole, so that a search pays once for each sentence."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import DamagedArrays, read_arrays, write_arrays
from curriculum.runtime.cache import fingerprint

_HASH_BYTES = 16


class VectorCache:
    """Any number of processes may add to one folder. Vectors are kept as float16, which halves the disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._places: dict[bytes, tuple[Path, int]] = {}
        self._indexed: set[Path] = set()

    @classmethod
    @cache
    def at(cls, folder: Path) -> "VectorCache":
        """The one of this process."""
        return cls(folder)

    def missing(self, texts: Iterable[str]) -> list[str]:
        """The distinct texts that have no vector yet."""
        self._index()
        return [text for text in dict.fromkeys(texts) if _hash(text) not in self._places]

    def add(self, texts: Sequence[str], vectors: NDArray[np.floating]) -> None:
        hashes = np.frombuffer(b"".join(map(_hash, texts)), np.uint8).reshape(-1, _HASH_BYTES)
        shard = self._folder / f"{fingerprint(hashes)}.npz"
        write_arrays(shard, {"hashes": hashes, "vectors": vectors.astype(np.float16)})

    def vectors(self, texts: Sequence[str], dim: int) -> NDArray[np.float32]:
        self._index()
        by_shard: defaultdict[Path, list[tuple[int, int]]] = defaultdict(list)
        for place, text in enumerate(texts):
            shard, row = self._places[_hash(text)]
            by_shard[shard].append((place, row))
        found = np.empty((len(texts), dim), np.float32)
        for shard, pairs in by_shard.items():
            places, rows = np.array(pairs).T
            found[places] = read_arrays(shard)["vectors"][rows]
        return found

    def _index(self) -> None:
        shards = set(self._folder.glob("*.npz"))
        if self._indexed - shards:  # the cache has been cleared
            self._places.clear()
            self._indexed.clear()
        for shard in sorted(shards - self._indexed):
            try:
                hashes = read_arrays(shard)["hashes"]
            except (DamagedArrays, KeyError):
                shard.unlink(missing_ok=True)
                continue
            for row, digest in enumerate(hashes):
                self._places.setdefault(digest.tobytes(), (shard, row))
            self._indexed.add(shard)


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=_HASH_BYTES).digest()
