"""The Triton kernel: on a GPU if there is one, and otherwise under Triton's interpreter."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import curriculum
from benchmarks.gpu import write_tokens
from curriculum.learners.settings import SCHEDULES, DimensionSettings
from curriculum.learners.word2vec import gpu, kernel_check
from curriculum.learners.word2vec import learner as word2vec
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.tasks.readers.pairs import Pair
from curriculum.tasks.similarity.words import Similarity
from tests.conftest import plan_of
from tests.models.test_kernel import random_model

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Triton is built for Linux alone")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def launched(corpus, order, settings):
    """The trained model, and the examples that the kernel drew. One program runs at a time, as autograd will."""
    model, settings = random_model(len(corpus.vocabulary.words), settings, 0.3), replace(settings, device=DEVICE)
    plan = plan_of(corpus, order, np.linspace(0.5, 1.5, len(corpus), dtype=np.float32))
    examples = [each for some in kernel_check.recorded(model, plan, settings, plan.order(0)) for each in some]
    return model.cpu(), examples, plan.tokens


def replayed(corpus, order, settings):
    fused, examples, total = launched(corpus, order, settings)
    plain, start = (random_model(len(corpus.vocabulary.words), settings, 0.3) for _ in range(2))
    kernel_check.replay(plain, examples, settings, total)
    for name in ("inputs", "outputs"):
        assert (getattr(fused, name) - getattr(start, name)).abs().max() > 1e-3
        torch.testing.assert_close(getattr(fused, name), getattr(plain, name), atol=1e-5, rtol=0)
    return examples


@pytest.mark.parametrize(
    ("method", "outputs"),
    [*((name, True) for name in ("plain", *SCHEDULES)), ("nested_dropout", False), ("lambda_growth", False)],
)
def test_kernel_matches_autograd(corpus_of, method, outputs):
    corpus = corpus_of("a b a c d e a f b\nalone\ng h g\n", tokenizer="whitespace")
    dimensions = DimensionSettings(name=method, outputs=outputs)
    examples = replayed(corpus, [2, 1, 0], EmbeddingSettings(dim=12, sample=0, dimensions=dimensions))
    assert [corpus.vocabulary.words[target] for _, target, *_ in examples] == list("ghgabacdeafb")
    assert any(len(set(context)) < len(context) for context, *_ in examples)
    assert any(target in negatives for _, target, negatives, *_ in examples)
    if method.endswith("sweep"):
        assert [stage for *_, stage, _, _ in examples] == [read * 12 // 13 for *_, read in examples]


def test_draws_follow_word2vec_and_windows_cross_segments(corpus_of):
    text = " ".join(np.random.default_rng(0).permutation(list("a" * 324 + "b" * 64 + "c" * 12)))
    corpus, dropout = corpus_of(text, tokenizer="whitespace"), DimensionSettings(name="nested_dropout", beta=0.5)
    settings = EmbeddingSettings(dim=4, window=2, negatives=27, negative_reuse=5, sample=0.02, dimensions=dropout)
    contexts, targets, negatives, stages, _, reads = zip(*replayed(corpus, [0], settings), strict=True)
    assert reads == tuple(sorted(set(reads))) and reads[-1] > 6 * gpu.SEGMENT
    np.testing.assert_allclose(np.bincount(targets) / [324, 64, 12], [0.182, 0.479, 1], rtol=0.3)
    odds = np.array([324, 64, 12]) ** 0.75
    np.testing.assert_allclose(np.bincount(np.ravel(negatives)) / np.size(negatives), odds / odds.sum(), atol=0.05)
    np.testing.assert_allclose(np.bincount(stages) / len(stages), np.array([8, 4, 2, 1]) / 15, atol=0.12)
    radii = Counter()
    for e, context in list(enumerate(contexts))[2:-2]:
        radii[radius := len(context) // 2] += 1
        assert context == [*targets[e - radius : e], *targets[e + 1 : e + 1 + radius]]
    assert set(radii) == {1, 2} and min(radii.values()) > len(targets) / 3


@given(st.lists(st.integers(1, 300), min_size=1, max_size=60), st.integers(2 * gpu.SEGMENT, 1000))
def test_launches_read_each_token_once_in_order_and_within_the_bound(lengths, bound):
    order, lengths = np.arange(len(lengths))[::-1], np.array(lengths)
    segments = gpu.segments_of(order, lengths, 7)
    launches = [segments[launch].tolist() for launch in gpu.launches_of(segments[:, 3], bound)]
    read = [(p, before + at) for each in launches for p, before, start, n in each for at in range(start, start + n)]
    assert read == [(p, 7 + at) for at, p in enumerate(np.repeat(order, lengths[order]))]
    assert all(0 < sum(size for *_, size in launch) <= bound for launch in launches)


def test_only_rows_that_are_used_often_at_once_are_damped():
    settings = EmbeddingSettings(sample=0, window=1, negatives=1, negative_reuse=1)
    gains = gpu.row_gains(np.array([81, 16, 1, 1, 1]), settings, 100)  # odds of 27, 8, 1, 1 and 1 as negatives
    np.testing.assert_allclose(gains[0], [32 / 162, 1, 1, 1, 1], rtol=1e-6)
    np.testing.assert_allclose(gains[1], [32 / (81 + 2700 / 38), 32 / (16 + 800 / 38), 1, 1, 1], rtol=1e-6)


def test_the_backend_trains_every_pass_as_its_launches_do(corpus_of, monkeypatch):
    corpus = corpus_of("a b c d\ne f g\n", tokenizer="whitespace")
    options = {"dim": 4, "sample": 0, "backend": "triton", "device": DEVICE, "lr": 0.5}
    once, twice, frozen = (
        curriculum.train(corpus, "original", embedding=EmbeddingSettings(**options | other)).matrix
        for other in ({"epochs": 1}, {"epochs": 2}, {"epochs": 1, "lr": 1e-9})
    )
    assert np.abs(twice - frozen).sum() > 1.5 * np.abs(once - frozen).sum() > 0
    with pytest.raises(curriculum.CurriculumError, match="plain CBOW alone"):
        curriculum.train(corpus, embedding=EmbeddingSettings(**options), learner="skipgram")
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    with pytest.raises(curriculum.CurriculumError, match="give device=cuda"):
        curriculum.train(corpus, embedding=EmbeddingSettings(backend="triton"))


@pytest.mark.gpu
def test_real_text_gives_vectors_as_good_as_the_cpu_kernels():
    corpus, task = curriculum.load_corpus(), curriculum.TaskSettings(dev="wordsim353")
    settings = EmbeddingSettings(), EmbeddingSettings(backend="triton", device="cuda")
    on_cpu, on_gpu = (curriculum.evaluate(curriculum.train(corpus, embedding=each), task).dev for each in settings)
    assert on_gpu > on_cpu - 5


def test_the_damping_counts_the_programs_that_a_gpu_runs_at_once():
    assert gpu.resident_programs(132, 4) == 264 and gpu.resident_programs(132, 16) == 132  # an H100


COMPILE = r"""
import json, re, subprocess, sys, tempfile, triton
from triton.backends.compiler import GPUTarget
from curriculum.models.word2vec.gpu_kernel import train_segments

names = train_segments.arg_names
for signature, constants, aligned, warps, architecture in json.load(sys.stdin):
    hints = {(names.index(name),): [["tt.divisibility", 16]] for name in aligned}  # as a launch gives them
    source = triton.compiler.ASTSource(train_segments, {name: signature[name] for name in names}, constants, hints)
    kernel = triton.compile(source, GPUTarget("cuda", architecture, 32), {"num_warps": warps})
    with tempfile.NamedTemporaryFile() as cubin:
        cubin.write(kernel.asm["cubin"])
        cubin.flush()
        usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage", cubin.name], text=True)
    ptx = kernel.asm["ptx"]
    print(json.dumps({
        "target": re.search(r"target sm_(\d+)", ptx)[1],
        "registers": int(re.search(r"REG:(\d+)", usage)[1]),
        "spilled": int(re.search(r"STACK:(\d+)", usage)[1]),
        "row loads": sorted(set(re.findall(r"ld\.global\.cg(\.v\d)?", ptx))),
        "adds": sorted(set(re.findall(r"atom\.global\S*?(\.v\d)?\.f32", ptx))),
    }))
"""


def test_kernel_compiles_for_ampere_and_hopper_with_wide_loads_and_few_spills(toy_corpus, tmp_path):
    from triton.runtime.jit import mangle_type

    plan, jobs = plan_of(toy_corpus, [0], np.ones(len(toy_corpus), dtype=np.float32)), []
    cases = [("plain", 100, 90), ("nested_dropout", 100, 80), ("lambda_growth", 100, 90), ("plain", 300, 90)]
    for method, dim, architecture in cases:
        settings = EmbeddingSettings(dim=dim, dimensions=DimensionSettings(name=method))
        update = gpu.GpuUpdate(random_model(len(toy_corpus.vocabulary.words), settings, 1), plan, settings, 0)
        constants = {name: value for name, value in update.arguments.items() if name.isupper()} | {"RECORD": False}
        signature = {name: mangle_type(value) for name, value in update.arguments.items()}
        signature |= {"segments": "*i64", "kept": "*i32", "drawn": "*i32"} | dict.fromkeys(constants, "constexpr")
        aligned = [name for name, kind in signature.items() if kind.startswith("*")]
        aligned += [name for name in ("stride", "dim") if update.arguments[name] % 16 == 0]
        jobs.append((signature, constants, aligned, update.warps, architecture))
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", COMPILE]
    done = subprocess.run(command, input=json.dumps(jobs), env=environment, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    found = list(map(json.loads, done.stdout.splitlines()))
    assert [each["target"] for each in found] == ["90", "80", "90", "90"]
    assert all(each["row loads"] == [".v4"] for each in found)
    assert found[0]["adds"] == found[3]["adds"] == [".v4"]  # only Hopper has wide atomic adds
    assert found[0]["registers"] <= gpu.THREAD_REGISTERS and not any(each["spilled"] for each in found[:3])
    assert found[3]["spilled"] <= 256  # bytes a thread, at width 300


def test_trials_that_train_side_by_side_get_the_scores_of_each_alone(corpus_of, monkeypatch):
    corpus, groups = corpus_of("a b c d\ne f g\n", tokenizer="whitespace"), []
    monkeypatch.setattr(
        word2vec, "side_by_side", lambda *given: groups.append(len(given[0])) or gpu.side_by_side(*given)
    )
    settings = EmbeddingSettings(dim=4, sample=0, backend="triton", device=DEVICE, lr=0.5, weighted_loss=True, epochs=1)
    features = curriculum.compute_features(corpus, ["types"])
    search = curriculum.SearchSettings(name="random", trials=3, batch=3, confirm_seeds=0)
    found = curriculum.find_curriculum(
        corpus, features, lambda vectors: vectors.matrix.sum(), search=search, embedding=settings, workers=1
    )
    assert groups[0] == len({score for _, score in found.trials}) == 2  # one feature has two orders
    for weights, score in found.trials:
        alone = curriculum.train(corpus, features.scores(weights), embedding=settings)
        assert score == pytest.approx(alone.matrix.sum(), abs=1e-3 if DEVICE == "cuda" else 0)


BARE = """
import runpy, sys
for name in "scipy pydantic tqdm loky cloudpickle threadpoolctl xopen chardet yaml psutil tabulate spacy".split():
    sys.modules[name] = None
runpy.run_module("benchmarks", run_name="__main__")
"""


def test_the_benchmark_runs_on_a_token_array_without_the_products_other_packages(corpus_of, tmp_path):
    pairs = [Pair("a", other, rating) for rating, other in enumerate("bcde")]
    write_tokens(tmp_path / "tokens.npz", corpus_of("a b c d e\n" * 3), Similarity({"pairs": pairs}, {}))
    command = [sys.executable, "-c", BARE, "gpu", "--tokens", tmp_path / "tokens.npz"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert not done.returncode, done.stderr
    rows = re.findall(r"\| (one CPU core|torch|triton, 2 at once) \| [\d.]+ \| (-?[\d.]+) \|", done.stdout)
    assert [name for name, _ in rows] == ["one CPU core", "torch", "triton, 2 at once"]
    assert all(float(score) % 20 == 0 for _, score in rows)  # the only values that rho has for four pairs


def test_a_kernel_that_differs_from_autograd_stops_the_run_with_advice(corpus_of, monkeypatch, tmp_path):
    corpus = corpus_of("a b a c d e a f b\ng h g\n", tokenizer="whitespace", cache_dir=tmp_path / "cache")
    settings = EmbeddingSettings(dim=7, sample=0, epochs=1, lr=1e-6, backend="triton", device=DEVICE)
    launch = gpu.GpuUpdate.__call__

    def too_fast(update, segments, **options):
        update.arguments["rate"] = 1.1 * kernel_check._RATE
        return launch(update, segments, **options)

    with monkeypatch.context() as patch, pytest.raises(curriculum.CurriculumError, match=r"differ.*backend=auto"):
        patch.setattr(gpu.GpuUpdate, "__call__", too_fast)
        curriculum.train(corpus, embedding=settings)
    assert curriculum.train(corpus, embedding=settings).dim == 7
