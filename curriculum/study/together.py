"""A GPU has room for several trainings at once, but takes processes in turns. So one worker trains a group of trials,
and all the workers then fit their tasks."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from curriculum.learners.gpu import side_by_side
from curriculum.learners.word2vec import Word2Vec
from curriculum.runtime.progress import collected_warnings, timed
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.study.trial import Outcome, Work, noting_failure
from curriculum.vectors.model import Model

GROUP = 8


def trained_ahead(works: Iterable[Work], pool: Pool) -> Iterator[Work]:
    """The same work in the same order, with a model wherever the Triton kernel could train it in a group."""
    for together, run in itertools.groupby(works, _can_share):
        while together and (batch := list(itertools.islice(run, max(GROUP, pool.workers)))):
            groups = [
                [replace(work, tasks={}) for work in batch[at : at + GROUP]] for at in range(0, len(batch), GROUP)
            ]
            found = itertools.chain.from_iterable(each for _, each in sorted(pool.run(_train, groups)))
            yield from (replace(work, trained=trained) for work, trained in zip(batch, found, strict=True))
        yield from run


def _can_share(work: Work) -> bool:
    return work.trial.recipe.learner.settings.backend == "triton" and not work.trial.points("")


def _train(works: Sequence[Work]) -> list[tuple[Model | None, Outcome]]:
    learners, seconds = [cast(Word2Vec, work.learner_here()) for work in works], dict[str, float]()
    with single_threaded(), timed(seconds, "train"):
        trainings = [each.begin(work.plan, work.trial.seed) for each, work in zip(learners, works, strict=True)]
        side_by_side([training.steps for training in trainings], learners[0].settings.device)
    results: list[tuple[Model | None, Outcome]] = []
    for training in trainings:
        model, outcome = None, Outcome(seconds={"train": seconds["train"] / len(works)})
        with collected_warnings(hidden=True) as warnings, noting_failure(outcome):
            model = training.finished()
        results.append((model, replace(outcome, warnings=list(warnings))))
    return results
