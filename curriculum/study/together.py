"""A GPU has room for several trainings at once, but takes processes in turns. So one worker trains a group of trials,
and all the workers then fit their tasks."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from curriculum.learners.learner import Trained
from curriculum.learners.word2vec.gpu import side_by_side
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.runtime.progress import timed
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.study.trial import Work

GROUP = 8


def trained_ahead(works: Iterable[Work], pool: Pool) -> Iterator[Work]:
    """The same work in the same order, with a model wherever the Triton kernel could train it in a group."""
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
    learner = work.trial.recipe.learner
    return isinstance(learner, Word2Vec) and learner.backend == "triton" and not work.trial.checkpoints


def _train_group(works: Sequence[Work]) -> list[tuple[Trained, float]]:
    """Each training, with an equal share of the group's seconds."""
    learners = [cast(Word2Vec, work.learner_here()) for work in works]
    seconds: dict[str, float] = {}
    with single_threaded(), timed(seconds, "train"):
        trainings = [each.begin(work.plan, work.trial.seed) for each, work in zip(learners, works, strict=True)]
        side_by_side([training.steps for training in trainings], learners[0].settings.device)
    return [(training.so_far(), seconds["train"] / len(works)) for training in trainings]
