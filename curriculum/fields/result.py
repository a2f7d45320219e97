"""The whole of `result.json`. docs/formats.md says what each field holds."""

from typing import Any

from curriculum.fields.part import DevAndTest, Number
from curriculum.fields.scores import ByLabel, CrossValidation, IndexSizes, Mistake, Sure, Unlabelled, WidestModel
from curriculum.fields.searches import (
    BySeed,
    Compared,
    Confirmed,
    Cost,
    Gain,
    OtherRate,
    ProxyReport,
    RangeTried,
    SecondSeed,
    SweepTable,
    SweptGroup,
    SweptRun,
    Tried,
    TruncationCurves,
)
from curriculum.fields.training import (
    Exported,
    LearningCurve,
    Look,
    Loss,
    PlanDetails,
    PlanRead,
    Predictions,
    Smallest,
    VectorFile,
)


class Fields(DevAndTest):
    format: int = 0
    job: str = ""
    metric: str | None = None
    higher_is_better: bool = True
    details: dict[str, dict[str, Number]] = {}
    baselines: dict[str, DevAndTest] = {}
    remarks: list[str] = []

    # Of a task's model.
    by_label: dict[str, ByLabel] = {}
    mistakes: list[Mistake] = []
    sure: Sure | None = None
    cross_validation: CrossValidation | None = None
    unlabelled: Unlabelled | None = None
    index: IndexSizes | None = None
    queries: dict[str, int] = {}
    saved_model: WidestModel | None = None

    # Of a training.
    order: str = "shuffled"
    weights: dict[str, float] = {}
    order_weights: dict[str, float] = {}
    plan: PlanRead | None = None
    reading: PlanDetails = PlanDetails()
    loss: Loss | None = None
    learning_curves: dict[str, LearningCurve] = {}
    learning_control: str = ""
    vectors: VectorFile | None = None

    # Of a search.
    verdict: str = ""
    scored_by: str = ""
    best_curriculum: str | None = None
    changes: dict[str, Any] | None = None
    trials: list[Tried] = []
    trial_seconds: list[float] = []
    rungs_dev: dict[str, float | None] = {}
    rungs: dict[str, float] = {}
    gains: dict[str, Gain] = {}
    confirmation: Confirmed | None = None
    second_seed: dict[str, SecondSeed] = {}
    dropped: list[str] = []
    skipped: list[str] = []
    costs: dict[str, Cost] = {}
    length_correlation: float | None = None
    profile: dict[str, list[float]] = {}
    other_rates: list[OtherRate] = []
    ranges: dict[str, RangeTried] = {}
    importances: dict[str, float] = {}
    proxy: ProxyReport | None = None
    baseline_recipes: dict[str, str] = {}
    against_baselines: dict[str, Gain] = {}
    edges: dict[str, Any] = {}

    # Of the other jobs.
    tasks: dict[str, Compared] = {}
    seeds: list[int] = []
    contrasts: dict[str, Gain] = {}
    curves: TruncationCurves = {}
    curves_test: TruncationCurves = {}
    curves_by_set: dict[str, TruncationCurves] = {}
    best: dict[int | str, str] = {}
    best_overall: str = ""
    smallest: Smallest | None = None
    export: Exported | None = None
    paragraphs: int | None = None
    text_file: str = "corpus.txt"
    features: dict[str, dict[str, float]] = {}
    predictions: Predictions | None = None
    swept: list[str] = []
    runs: list[SweptRun] = []
    groups: list[SweptGroup] = []
    tables: list[SweepTable] = []
    by_seed: dict[str, BySeed] = {}

    # Of a dry run.
    trainings: int | None = None
    fits: int = 0
    workers: int = 1
    estimated_seconds: float | None = None

    # Where it came from.
    inputs: dict[str, dict[str, Any]] = {}
    seconds: dict[str, float] = {}
    seed: int = 0
    deterministic: bool = True
    calibrated: bool = True
    test_looks: list[Look] = []
    settings: dict[str, Any] = {}
    given: list[str] = []
    checksums: dict[str, str] = {}
    warnings: list[str] = []
    model_sha256: str | None = None
    versions: dict[str, str] = {}

    @property
    def task(self) -> str:
        return str(self.settings.get("task.name", "the task"))

    @property
    def measure(self) -> str:
        """The metric's short name, for an axis."""
        return (self.metric or "score").split(",")[0]

    @property
    def sign(self) -> int:
        """A score times this is higher where it is better."""
        return 1 if self.higher_is_better else -1

    @property
    def unit(self) -> str:
        """What a difference of scores is counted in."""
        return "points" if self.higher_is_better else self.measure

    @property
    def digits(self) -> int:
        """The decimals that a score is shown with."""
        return 2 if self.higher_is_better else 3

    def remark(self, *paragraphs: str) -> None:
        """Adds to the summary."""
        self.remarks = [*self.remarks, *paragraphs]
