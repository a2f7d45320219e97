"""The settings under `export.`."""

from dataclasses import dataclass
from typing import Literal

from curriculum.runtime.settings import Count, Name, Settings
from curriculum.vectors.table import Precision


@dataclass(frozen=True, kw_only=True)
class ExportSettings(Settings):
    """How `job=export` shrinks vectors."""

    prefix = "export."
    dim: Count | None = None
    max_words: Count | None = None
    dtype: Precision = "float32"
    format: Literal["text", "binary", "array", "model2vec", "spacy"] = "text"
    rotation: Name | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.format in ("binary", "spacy") and self.dtype != "float32":
            raise self.refusal("dtype", f"export.format={self.format} holds only float32, so use export.format=array")
        if self.format == "model2vec" and self.dtype == "int8":
            raise self.refusal("dtype", "model2vec's format has no scale for each row, so use float16")
