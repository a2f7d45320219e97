"""The folder that `spacy.load` opens: a tokeniser and vectors, and no trained component."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.vectors.vectors import Vectors

FOLDER = "spacy"
FILES = [f"{FOLDER}/{name}" for name in ("meta.json", "config.cfg", "tokenizer", "vocab/vectors", "vocab/key2row")]
NEEDS_WORDS = "export.format=spacy needs a row for each word, and a distilled model has pieces. Use model2vec."
LOST = (
    "spaCy looks words up as they are written, so each form that the corpus had for a word is a key. Any other word "
    "has no vector there: rare and new words, new numbers, and words that only subwords could compose."
)
_NOT_A_JOINING_HYPHEN = r"(?!(?<=[^\W\d_])[-‐][^\W_]|(?<=\d)[-‐][^\W\d_])"


def spacy_files(vectors: Vectors, forms: Iterable[str]) -> dict[str, bytes]:
    """The content of each file. `forms` are further spellings, which share their words' rows."""
    import spacy

    tokeniser = vectors.tokeniser or Tokeniser("en", keep_hyphens=False)
    pipeline = spacy.blank(tokeniser.language or "xx")
    if not tokeniser.language:
        pipeline.tokenizer = spacy.tokenizer.Tokenizer(pipeline.vocab)
    elif tokeniser.keep_hyphens and (infixes := getattr(pipeline.tokenizer, "infix_finditer", None)):
        pattern = f"{_NOT_A_JOINING_HYPHEN}(?:{infixes.__self__.pattern})"
        pipeline.tokenizer.infix_finditer = re.compile(pattern).finditer
    table = spacy.vectors.Vectors(strings=pipeline.vocab.strings, data=vectors.matrix[:].copy(), name="curriculum")
    for word in [*vectors.words, *forms]:
        if (row := vectors.row(word)) >= 0:
            table.add(pipeline.vocab.strings.add(word), row=row)
    pipeline.vocab.vectors = table
    with tempfile.TemporaryDirectory() as folder:
        pipeline.to_disk(Path(folder, FOLDER))
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
