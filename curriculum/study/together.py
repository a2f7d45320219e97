"""A GPU has room for several trainings at once, but takes processes in turns. So one process for each GPU trains a
group of trials, and all the workers then fit their tasks."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from curriculum.runtime.devices import gpus_in
from curriculum.runtime.progress import collected_warnings, timed
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.study.trial import Ahead, Work

GROUP = 8


def trained_ahead(works: Iterable[Work], pool: Pool) -> Iterator[Work]:
    """The same work in the same order, with a model wherever the learner could train it in a group."""
    for device, run in itertools.groupby(works, _shared_device):
        if device is None:
            yield from run
            continue
        trainers = pool if pool.is_remote else pool.beside(max(gpus_in(device), 1))
        while batch := list(itertools.islice(run, GROUP * trainers.width)):
            if len(batch) == 1:  # a free worker trains it on its own GPU, and this process goes on supplying others
                yield batch[0]
                continue
            count = min(trainers.width, len(batch))
            groups = [[replace(work, evaluators={}) for work in batch[start::count]] for start in range(count)]
            trained = dict(trainers.run(_train_group, groups))
            for place, work in enumerate(batch):
                yield replace(work, ahead=trained[place % count][place // count])


def _shared_device(work: Work) -> str | None:
    learner = work.trial.recipe.learner
    return learner.settings.device if learner.train_together and not work.trial.checkpoints else None


def _train_group(works: Sequence[Work]) -> list[Ahead]:
    """Each training, with an equal share of the group's seconds."""
    jobs = [(work.learner_here(), work.plan, work.trial.seed) for work in works]
    train_together = jobs[0][0].train_together
    assert train_together
    seconds: dict[str, float] = {}
    with single_threaded(), timed(seconds, "train"), collected_warnings(hidden=True) as warnings:
        trainings = train_together(jobs)
    return [Ahead(trained, seconds["train"] / len(works), list(warnings)) for trained in trainings]
