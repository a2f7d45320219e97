"""Further trials on the inputs of a finished run, kept in a folder of their own."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from curriculum.jobs.inputs import load_inputs
from curriculum.jobs.parsing import parsed
from curriculum.report.results import read_config
from curriculum.runtime.workers import Pool
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study


@contextmanager
def study_like(run: Path, out: Path) -> Iterator[tuple[Study, Recipe]]:
    """With the recipe that the run began from. It has as many workers as the run had, and `out` may be resumed."""
    settings, given = parsed(read_config(run))
    with Pool(settings.workers) as pool, closing(Store(out)) as store:
        inputs = load_inputs(settings, given, pool).with_features()
        store.bind(inputs.identity)
        yield inputs.study(store), inputs.recipe
