"""The scores of a task's baselines. They depend on no training, so runs share them through the cache.

A spare worker imports this module to score them meanwhile, so it leaves PyTorch out.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from curriculum.fields.part import DevAndTest
from curriculum.report.baselines import BASELINE_NAMES
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import Cache
from curriculum.runtime.progress import collected_warnings, log
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.task import BaselineScorer


@dataclass(frozen=True)
class CachedBaseline:
    name: str
    score: BaselineScorer
    cache: Cache
    key: str

    def scores(self) -> DevAndTest:
        """A baseline that fails has no scores. The run's own are worth more than it."""
        try:
            folder = self.cache.entry("baselines", self.key, self._write)
            return DevAndTest.model_validate_json((folder / "scores.json").read_bytes())
        except Exception as error:
            log.warning(f"The baseline {self.name} was skipped: {str(error) or type(error).__name__}.")
            return DevAndTest(dev=None, test=None)

    def _write(self, folder: Path) -> None:
        log.info(f"Scoring a baseline: {BASELINE_NAMES.get(self.name, self.name)}")
        with single_threaded():
            scores = self.score()
        test = scores["test"].value if "test" in scores else None
        write_json(folder / "scores.json", {"dev": scores["dev"].value, "test": test})


def fill_cache(baselines: Iterable[CachedBaseline]) -> None:
    with collected_warnings(hidden=True):
        for baseline in baselines:
            baseline.scores()
