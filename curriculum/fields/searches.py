"""What searches, contrasts and sweeps find."""

from collections.abc import Sequence
from typing import Any

from curriculum.fields.part import DevAndTest, Part
from curriculum.fields.training import LearningCurve


class Gain(DevAndTest):
    """One side's gain over another on test. In a table of contrasts, the first row has only its scores."""

    mean: float = 0.0
    low: float = 0.0
    high: float = 0.0
    p_value: float | None = None
    holm_p_value: float | None = None
    verdict: str = ""
    detectable: float = 0.0
    detectable_floor: float = 0.0
    seed_variance: float = 0.0
    item_variance: float = 0.0
    limited_by_test_set: bool = False
    differences: list[float] = []  # by seed
    sides: list[float] = []
    dropped: bool = False

    @property
    def is_measured(self) -> bool:
        return "mean" in self.model_fields_set

    @property
    def interval(self) -> tuple[float, float, float]:
        return self.mean, self.low, self.high

    @property
    def cells(self) -> list[float | None]:
        return [*self.interval] if self.is_measured else [None] * 3

    @property
    def verdict_in_words(self) -> str:
        return self.verdict.replace("_", " ")


class Confirmed(Gain):
    against: str = "default"
    seeds: list[int] = []
    rungs_test: dict[str, list[float]] = {}
    winner_test: list[float] = []
    shuffled_test: list[float] = []
    winner_dev: list[float] = []
    shuffled_dev: list[float] = []
    fixed_orders_dev: dict[str, float] = {}
    best_fixed_order: str = ""
    against_best_fixed_order: Gain | None = None
    calibrated: bool = True


class Tried(Part):
    weights: dict[str, float] = {}
    dev: float | None = None
    error: str | None = None
    order_weights: dict[str, float] = {}
    stage: str = "order"
    changes: dict[str, Any] = {}
    collapsed: bool = False


class SecondSeed(Part):
    lead: float
    noise: float


class Cost(Part):
    train_seconds: float
    bytes: int | None


class OtherRate(Part):
    lr: float
    dev: float | None


class RangeTried(Part):
    ticks: dict[str, float]
    values: list[Any]
    places: list[float]  # from -1 to 1


class Compared(Part):
    """One task's tables of Tsvetkov et al."""

    orders: dict[str, DevAndTest]
    weights: dict[str, dict[str, float]]
    trials: dict[str, list[Tried]]
    length_correlations: dict[str, float | None]
    best_group: str
    correlations: dict[str, float | None]
    conditions: dict[str, DevAndTest]
    differences: dict[str, Gain]
    holm_p_value: float | None = None
    controls: dict[str, str]
    verdict: str
    ends: list[list[Any]] = []
    baselines: dict[str, DevAndTest] = {}


class SweptRun(DevAndTest):
    """Its further fields are the values of the swept keys, as they are a group's."""

    run: str
    verdict: str | None = None


class SweptGroup(DevAndTest):
    name: str = ""
    runs: str
    seeds: int
    dev_low: float | None = None
    dev_high: float | None = None
    test_low: float | None = None
    test_high: float | None = None


TruncationCurves = dict[str, dict[int | str, float]]  # by method and k, which JSON makes a string


class BySeed(Part):
    dev: list[float]
    curves: list[TruncationCurves]
    curves_test: list[TruncationCurves] = []
    learning_curves: list[LearningCurve]


def is_papers_search(space: Sequence[str], *, chooses_text: bool) -> bool:
    """Whether a search is that of Tsvetkov et al.: for an order of the whole text, and for nothing else."""
    return list(space) == ["order"] and not chooses_text


class Ranked(Part):
    """A recipe that both the proxy and the learner scored on dev."""

    name: str
    proxy: float
    learner: float


class ProxyReport(Part):
    learner: str
    trials: int
    seconds: float
    rank_correlation: float | None
    ranked: list[Ranked]


class SweepTable(Part):
    """Runs with one task and one test set."""

    name: str
    metric: str | None
    higher_is_better: bool
    groups: list[str]  # in the sweep's own order
    leaders: list[str]  # the best on dev, and those that it does not lead by more than noise
