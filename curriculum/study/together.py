"""A GPU has room for several trainings at once, but takes processes in turns. So one worker trains a group of trials,
and all the workers then fit their tasks."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from curriculum.learners.learner import Trained
from curriculum.runtime.progress import timed
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.study.trial import Work

GROUP = 8


def trained_ahead(works: Iterable[Work], pool: Pool) -> Iterator[Work]:
    """The same work in the same order, with a model wherever the learner could train it in a group."""
    for can_share, run in itertools.groupby(works, _can_share):
        if not can_share:
            yield from run
            continue
        while batch := list(itertools.islice(run, max(GROUP, pool.workers))):
            untasked = [replace(work, evaluators={}) for work in batch]
            groups = [untasked[start : start + GROUP] for start in range(0, len(batch), GROUP)]
            trained = dict(pool.run(_train_group, groups))
            for place, work in enumerate(batch):
                yield replace(work, ahead=trained[place // GROUP][place % GROUP])


def _can_share(work: Work) -> bool:
    return work.trial.recipe.learner.train_together is not None and not work.trial.checkpoints


def _train_group(works: Sequence[Work]) -> list[tuple[Trained, float]]:
    """Each training, with an equal share of the group's seconds."""
    jobs = [(work.learner_here(), work.plan, work.trial.seed) for work in works]
    train_together = jobs[0][0].train_together
    assert train_together
    seconds: dict[str, float] = {}
    with single_threaded(), timed(seconds, "train"):
        trainings = train_together(jobs)
    return [(trained, seconds["train"] / len(works)) for trained in trainings]
