"""A simulation, on a CPU, of what running side by side does to the GPU kernel's updates.

It takes the worst case: all programs of a launch are resident and in step, so each one's nth group reads rows that lack
the other programs' nth changes. Within a group, too, no example sees another's change.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit
from numpy.typing import NDArray

from benchmarks.bench import Bench
from curriculum.features.matrix import Features
from curriculum.learners.word2vec import gpu
from curriculum.learners.word2vec.fused import drawn_examples
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.models.word2vec.draws import Examples
from curriculum.plans.curriculum import Curriculum
from curriculum.report.tables import Table, Value
from curriculum.vectors.vectors import corpus_vectors

Array = NDArray[np.float32]


@njit(fastmath=True)
def _launch(rows: Array, changes: Array, gains: Array, drawn: Examples, count: int, run: int, group: int) -> None:
    """`rows` and `changes` are [2, V, D], inputs first. Each program has `run` consecutive examples."""
    dim, touched = rows.shape[2], np.zeros(gains.shape, np.bool_)
    hidden, error = np.zeros(dim, np.float32), np.zeros(dim, np.float32)
    for turn in range(0, run, group):
        for first in range(turn, count, run):
            for e in range(first, min(first + group, first - turn + run, count)):
                hidden[:], error[:], size = 0, 0, drawn.stops[e] - drawn.starts[e] - 1
                for c in range(drawn.starts[e], drawn.stops[e]):
                    share, row = np.float32((c != e) / size), rows[0, drawn.words[c]]
                    for d in range(dim):
                        hidden[d] += share * row[d]
                for k in range(-1, drawn.negatives.shape[1]):
                    word = drawn.words[e] if k < 0 else drawn.negatives[first // group, k]
                    if k < 0 or word != drawn.words[e]:
                        row, change, touched[1, word] = rows[1, word], changes[1, word], True
                        score = np.float32(((k < 0) - 0.5 - np.tanh(row @ hidden / 2) / 2) * drawn.rates[e])
                        for d in range(dim):
                            error[d] += score * row[d]
                            change[d] += score * hidden[d]
                for c in range(drawn.starts[e], drawn.stops[e]):
                    if c != e:
                        change, touched[0, drawn.words[c]] = changes[0, drawn.words[c]], True
                        for d in range(dim):
                            change[d] += error[d]
        for side, word in np.argwhere(touched):
            for d in range(dim):
                rows[side, word, d] += gains[side, word] * changes[side, word, d]
            changes[side, word], touched[side, word] = 0, False


def table(bench: Bench) -> Iterator[Table]:
    corpus, settings = bench.corpus, EmbeddingSettings()
    plan, fused = Curriculum().plan(corpus, Features({}), 0), bench.fused.result
    bound = gpu.in_flight(plan.tokens)
    programs = len(gpu.segments_of(plan.order(0), corpus.lengths, 0)) * bound // plan.tokens
    damped = gpu.row_gains(plan.vocabulary.counts, settings, programs)

    def longest(matrix: Array) -> float:
        return float(np.linalg.norm(matrix[:100], axis=1).max())

    found: list[list[Value]] = [["the CPU kernel", bench.men(fused), longest(fused.matrix)]]
    for name, gains in (("simulated", damped), ("simulated, undamped", np.ones_like(damped))):
        model, _ = Word2Vec(settings).network(plan, 0)
        rows = np.stack([model.inputs.detach().numpy(), model.outputs.detach().numpy()])
        changes = np.zeros_like(rows)
        for drawn, count, _ in drawn_examples(model, plan, settings, 0, bound):
            _launch(rows, changes, gains, drawn, count, -(-count // programs), settings.negative_reuse)
            if not longest(rows[0]) < 1e4:
                found.append([name, "diverged", None])
                break
        else:
            found.append([name, bench.men(corpus_vectors(corpus, rows[0])), longest(rows[0])])
    note = f"{bound:,} tokens in flight, in {programs:,} programs. {np.sum((damped < 1).any(0))} words are damped."
    yield Table("Stale updates", ["", "MEN", "longest vector of the 100 commonest words"], found, note)
