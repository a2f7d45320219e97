"""fastText's own `.bin`, and gensim's `KeyedVectors`."""

import shutil
import struct
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from curriculum.files.opening import open_bytes
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.errors import CurriculumError
from curriculum.vectors.subwords import Subwords
from curriculum.vectors.vectors import Vectors

MAGIC = struct.pack("<i", 793712314)
_VERSION = 12
_NEGATIVE_SAMPLING = 2
_CBOW = 1
_BLOCK = 2**16


def save_fasttext(vectors: Vectors, path: Path) -> None:
    """For looking words up, not for training on: the counts, the output matrix and the settings are stand-ins."""
    subwords = vectors.subwords
    count = len(vectors)
    dim = vectors.dim
    assert subwords and subwords.kind == "ngrams"
    sums, lengths = subwords.sums(vectors.words)
    settings = {  # in the header's order
        "dim": dim,
        "ws": 5,
        "epoch": 1,
        "minCount": 1,
        "neg": 5,
        "wordNgrams": 1,
        "loss": _NEGATIVE_SAMPLING,
        "model": _CBOW,
        "bucket": subwords.buckets,
        "minn": subwords.shortest,
        "maxn": subwords.longest,
        "lrUpdateRate": 100,
        "t": 1e-4,
    }
    with whole_file(path) as stream:
        stream.write(MAGIC + struct.pack("<13id", _VERSION, *settings.values()))
        stream.write(struct.pack("<3i2q", count, count, 0, count * (count + 1) // 2, -1))
        stream.writelines(word.encode() + struct.pack("<xqb", count - row, 0) for row, word in enumerate(vectors.words))
        stream.write(struct.pack("<?2q", False, count + subwords.buckets, dim))
        stream.write((vectors.matrix * (lengths[:, None] + 1) - sums).astype("<f4").tobytes())  # a word's own row
        for start in range(0, subwords.buckets, _BLOCK):
            block = np.zeros((min(_BLOCK, subwords.buckets - start), dim), dtype="<f4")
            used = slice(*np.searchsorted(subwords.keys, [start, start + _BLOCK]))
            block[subwords.keys[used] - start] = subwords.matrix[used]
            stream.write(block.tobytes())
        stream.write(struct.pack("<?2q", False, count, dim) + bytes(4 * count * dim))


def read_fasttext(path: Path) -> Vectors:
    from gensim.models.fasttext import load_facebook_vectors

    try:
        with ExitStack() as stack:
            plain = path if _is_plain(path) else _decompressed(path, Path(stack.enter_context(TemporaryDirectory())))
            return from_keyed_vectors(load_facebook_vectors(str(plain.absolute())))
    except CurriculumError:
        raise
    except Exception as error:  # gensim's reader lets any error through
        raise CurriculumError(
            f"{path} is a fastText model that cannot be read ({error!r}). Give its .vec file, or an unquantised, "
            "unsupervised .bin."
        ) from None


def _is_plain(path: Path) -> bool:
    if not path.is_file():  # a member of an archive
        return False
    with path.open("rb") as stream:
        return stream.read(len(MAGIC)) == MAGIC


def _decompressed(path: Path, folder: Path) -> Path:
    """gensim reads a model's matrices straight from the disk, so it would take compressed bytes for numbers."""
    with open_bytes(path) as source, (folder / "model.bin").open("wb") as target:
        shutil.copyfileobj(source, target)
    return folder / "model.bin"


def from_keyed_vectors(keyed: Any) -> Vectors:
    buckets = getattr(keyed, "bucket", 0)
    subwords = (
        Subwords("ngrams", buckets, keyed.min_n, keyed.max_n, np.arange(buckets), keyed.vectors_ngrams)
        if buckets
        else None
    )
    return Vectors(list(keyed.index_to_key), keyed.vectors, subwords=subwords)
