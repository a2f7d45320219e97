"""What was read in a training, how it went, and what was written."""

from typing import Any

from curriculum.fields.part import DevAndTest, Part


class SourceRead(Part):
    tokens: int
    share: float
    repeats: float


class PlanRead(Part):
    tokens: int
    sources: dict[str, SourceRead]
    withheld: int = 0


class NeverRead(Part):
    paragraphs: int
    share: float


class PlanDetails(Part):
    ends: list[list[Any]] = []  # the place and the text of the first and last paragraphs
    sources: dict[str, list[int]] = {}  # the tokens of each in each stretch
    times: list[list[Any]] = []  # the readings and the text of those that are read most, and never
    never: NeverRead | None = None
    lengths: dict[str, list[float]] = {}  # the quartiles of the paragraphs that are read, and of all
    repeats: dict[int | str, float] = {}  # the share of the tokens read, by how often their paragraph is
    ranked: list[list[Any]] = []  # the place, the readings and the text of some from the top, the middle and the bottom


class Loss(Part):
    tokens: list[int]
    value: list[float]


class LearningCurve(Part):
    tokens: list[float]
    dev: list[float]
    dev_by_seed: list[list[float]] = []
    tokens_to_match: float | None = None


class VectorFile(Part):
    file: str | None = None
    words: int | None = None
    dim: int | None = None


class Exported(VectorFile):
    bytes: int = 0
    dtype: str = "float32"
    rotated: bool = False
    subwords: bool = False


class Smallest(Exported, DevAndTest):
    method: str
    keep: float
    full: dict[str, float]  # the scores of the full vectors, by split


class Predictions(Part):
    file: str
    items: int
    seconds: float = 0.0


class Look(Part):
    task: str
    vectors: str
    test: float
