"""A study on the inputs of a job, for trials that the job itself does not run."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from curriculum.jobs.loading import load_inputs
from curriculum.jobs.parsing import parsed
from curriculum.runtime.workers import Pool
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study


@contextmanager
def study_of(config: Mapping[str, Any], out: Path) -> Iterator[tuple[Study, Recipe]]:
    """With the recipe that a job of this config would begin from. `out` may be resumed."""
    settings, given = parsed(dict(config))
    with Pool(settings.workers) as pool, closing(Store(out)) as store:
        inputs = load_inputs(settings, given, pool).with_features()
        store.bind(inputs.identity)
        yield inputs.study(store), inputs.recipe
