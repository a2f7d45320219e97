"""The corpus's own spellings of the words that are stored in another form, such as `p53` for `pDGDG`.

Our lookup needs no list of them, but other programs do.
"""

from collections.abc import Iterable
from pathlib import Path

from curriculum.runtime.atomic import write_text
from curriculum.vectors.vectors import Vectors

FORMS_FILE = "vectors.forms.txt"


def other_forms(vectors: Vectors, surface: Iterable[str]) -> list[str]:
    """The surface words that have a row under another spelling."""
    if not vectors.normalisation:
        return []
    if not vectors.normalisation.lowercase:
        surface = (word for word in surface if not word.isalpha())
    return [word for word in surface if (row := vectors.row(word)) >= 0 and vectors.words[row] != word]


def write_forms(folder: Path, forms: Iterable[str]) -> None:
    write_text(folder / FORMS_FILE, "".join(f"{form}\n" for form in forms))


def read_forms(vector_file: Path) -> list[str] | None:
    """The spellings that a run left beside its vectors, if it did."""
    path = vector_file.with_name(FORMS_FILE)
    return path.read_bytes().decode(errors="replace").split("\n")[:-1] if path.is_file() else None
