"""A study on the inputs of a job, for trials that the job itself does not run."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from curriculum.jobs.engine.reopening import Reopening
from curriculum.jobs.engine.running import bind, checked_request, load
from curriculum.runtime.workers import Pool
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study


@contextmanager
def study_of(config: Mapping[str, Any], out: Path) -> Iterator[tuple[Study, Recipe]]:
    """With the recipe that a job of this config would begin from. `out` may be resumed."""
    request = checked_request({**config, "out": out})
    with Pool(request.job.settings.workers) as pool:
        inputs = load(request, pool)
        with closing(Store(out)) as store:
            inputs = bind(Reopening.of(store, inputs.provenance.identity), request, inputs, [])
            yield inputs.study(store), inputs.text.recipe
