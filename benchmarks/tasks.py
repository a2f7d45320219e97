"""What the tasks cost and score on shuffled-order vectors from the whole corpus."""

from collections.abc import Iterator
from statistics import fmean, stdev
from typing import cast

import torch

from benchmarks.bench import Bench
from benchmarks.measuring import timed
from curriculum.models.parser.network import Parser
from curriculum.report.tables import Table, Value
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.parsing.task import Parsing
from curriculum.tasks.task import ChecksWords
from tests.models.stepwise_parser import stepwise_loss

_TASKS = ("sentiment", "ner", "pos", "parse")
_TRAININGS, _FITS = 133, 43  # Table 2: 13 baselines, and 30 trials for each task
_SEEDS = 5


def cost(bench: Bench) -> Iterator[Table]:
    units = {"training": (bench.fused.seconds, _TRAININGS)} | {
        name: (bench.fit(name).seconds, _FITS) for name in _TASKS
    }
    rows: list[list[Value]] = [
        [name, seconds, bench.passes(seconds), count, bench.passes(seconds * count)]
        for name, (seconds, count) in units.items()
    ]
    rows.append(["Table 2", None, None, None, bench.passes(sum(seconds * count for seconds, count in units.values()))])
    yield Table("Unit costs", ["", "CPU seconds", "passes", "times in Table 2", "passes in Table 2"], rows)
    yield _parser_speed(bench)


def _parser_speed(bench: Bench) -> Table:
    task = bench.task(name="parse")
    assert isinstance(task, Parsing)
    derivations, parser = task.derivations[:320], task.head.network(100)
    assert isinstance(parser, Parser)
    words, inputs = (
        sum(derivation.words for derivation in derivations),
        [torch.randn(derivation.words, 100) for derivation in derivations],
    )

    def batched() -> None:
        for start in range(0, len(derivations), 32):
            parser(torch.cat(inputs[start : start + 32]), derivations[start : start + 32]).backward()

    def stepwise() -> None:
        for vectors, derivation in zip(inputs, derivations, strict=True):
            stepwise_loss(parser, vectors, derivation.steps[:, 2].tolist()).backward()

    with single_threaded():
        slow, fast = timed(stepwise).seconds, timed(batched).seconds
    rows: list[list[Value]] = [
        ["step by step", round(words / slow), 1.0],
        ["batched", round(words / fast), slow / fast],
    ]
    return Table("The parser's loss and gradients", ["", "words/s", "speed"], rows)


def scores(bench: Bench) -> Iterator[Table]:
    vectors = bench.fused.result
    for name in _TASKS[1:]:
        task = bench.task(name=name)
        with single_threaded():
            fits = [task.fit(vectors, seed, "cpu") for seed in range(_SEEDS)]
            dev = [task.score(fitted, vectors, "dev", "cpu") for fitted in fits]
            test = task.score(fits[0], vectors, "test", "cpu").value
        values = [scores.value for scores in dev]
        details = ", ".join(f"{key} {value:.1f}" for key, value in dev[0].details.items())
        header = ["dev mean", "standard deviation", "test, first seed", "dev details, first seed"]
        row: list[Value] = [fmean(values), stdev(values), test, details]
        yield Table(
            f"{name} over {_SEEDS} seeds", header, [row], " ".join(cast(ChecksWords, task).check_words(vectors))
        )
