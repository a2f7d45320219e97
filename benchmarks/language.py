"""Choosing a language model's text: scores beside more text and the DSIR library, and how the gain holds with width."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.bench import Bench
from curriculum.features.matrix import Features
from curriculum.fields.result import Fields
from curriculum.files.reading import InputFile
from curriculum.files.runs import RESULT_FILE
from curriculum.files.tables import read_rows
from curriculum.jobs.engine.running import checked_request, load, run_job
from curriculum.learners.language.transformer import Transformer, TransformerSettings
from curriculum.report.plots import Plot
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.results.loading import load_result
from curriculum.runtime.atomic import write_text
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.workers import Pool
from curriculum.study.confirmation import contrast, fresh_seeds, replicate
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.tasks.task import Split

_NAMES = {"bc5cdr": "Medical abstracts", "conll2003": "News", "ewt": "Web text"}
TARGETS = tuple(_NAMES)
_SCARCE = "bc5cdr-from-wikipedia"  # as in +experiment=language_model, whose pool has little that is like the target
_FIGURE = Path(__file__).parents[1] / "docs/language_model.png"
_WIKIPEDIA_TOKENS = 10_000_000
_FILTERS = (0, 25, 50, 100)  # tokens
_SEEDS = fresh_seeds(0, 5)
_WIDE = TransformerSettings(dim=768, batch=64, lr=0.01)


def pool_settings(bench: Bench) -> dict[str, Any]:
    """Wikipedia, clinical trials, film reviews, ObliQA's rules and GoEmotions' comments."""
    data = bench.workspace.data.given

    def write(folder: Path) -> None:
        rows = read_rows(InputFile(Path(f"{data}/sentiment/goemotions/train.tsv.gz")), "\t")
        write_text(folder / "comments.txt", "".join(f"{row.cell(0)}\n" for row in rows))

    added = {
        "trials": f"{data}/corpora/clinical-trials/trials.txt.xz",
        "reviews": f"{data}/corpora/movie_reviews.zip",
        "rules": f"{data}/retrieval/obliqa/corpus.jsonl.gz",
        "comments": str(bench.workspace.cache.entry("benchmark-text", "comments", write) / "comments.txt"),
    }
    return {"name": "enwiki2015", "max_tokens": _WIKIPEDIA_TOKENS, "add": added}


def _values(bench: Bench, target: str) -> dict[str, Any]:
    if target == _SCARCE:
        pool = {"name": "enwiki2015", "max_tokens": 12_000_000}
        return _values(bench, "bc5cdr") | {"corpus": pool, "plan": {"tokens": 400_000}}
    return {"task": {"name": "language_model", "dataset": target}, "corpus": pool_settings(bench), **bench.places}


def folder_of(target: str) -> Path:
    """The searches are kept, since they take long and the other benchmarks start from them."""
    return Path("outputs", "language", target)


def searched(bench: Bench, target: str) -> Fields:
    if (folder_of(target) / RESULT_FILE).exists():
        return load_result(folder_of(target)).data
    return run_job(**_values(bench, target), out=folder_of(target)).data


@contextmanager
def study_of(bench: Bench, target: str, recipe: Path | None = None) -> Iterator[tuple[Study, Recipe]]:
    """A study with the search's corpus, task and withheld text, and the recipe that the settings describe."""
    with Pool() as pool, closing(Store(folder_of(f"{target}-rivals"))) as store:
        inputs = load(
            checked_request(_values(bench, target) | {"job": "train", "recipe": recipe}), pool
        ).with_features()
        yield inputs.study(store), inputs.text.recipe


def trained(study: Study, recipe: Recipe, seeds: Sequence[int], split: Split = "test") -> list[float]:
    trials = [Trial(recipe, seed, ("language_model",), "benchmark", test=split == "test") for seed in seeds]
    return [outcome.scores["language_model", split].value for outcome in study.run(trials)]


def write_records(path: Path, texts: Iterable[str]) -> str:
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return str(path)


def library_weights(pool: str, target: str, folder: Path) -> NDArray[np.float64]:
    """The log importance weights of the `data-selection` library, on one process."""
    from data_selection import HashedNgramDSIR

    dsir = HashedNgramDSIR([pool], [target], str(folder), num_proc=1)
    dsir.fit_importance_estimator("all")
    dsir.compute_importance_weights()
    return np.load(dsir.log_importance_weights_dir / "0.npy")


def _with_library(study: Study, recipe: Recipe) -> tuple[Study, Recipe]:
    """DSIR by the library's weights, with the length filter that is best on dev."""
    corpus = study.corpus
    sample = study.tasks["language_model"].task.text().training

    def weigh(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as name:
            pool = write_records(Path(name, "pool.jsonl"), map(corpus.text, range(len(corpus))))
            weights = library_weights(pool, write_records(Path(name, "target.jsonl"), sample), Path(name, "cache"))
        np.save(folder / "weights.npy", weights)

    folder = corpus.workspace.cache.entry("benchmark-dsir", fingerprint(corpus.text_key, sample), weigh)
    study = replace(study, features=Features({"library": np.load(folder / "weights.npy")}))
    recipes = [recipe.control().with_curriculum(order={"library": 1.0}, shortest=least) for least in _FILTERS]
    study.run([Trial(each, 0, ("language_model",), "benchmark") for each in recipes])
    return study, min(recipes, key=lambda each: trained(study, each, [0], "dev"))


def scores(bench: Bench) -> Iterator[Table]:
    """Test bits per byte on five fresh seeds. The search is the default one. It also draws the README's figure."""
    drawn = {}
    for target in TARGETS:
        found = searched(bench, target)
        with study_of(bench, target) as (study, recipe):
            more = trained(study, recipe.control().with_curriculum(tokens=4 * (recipe.curriculum.tokens or 0)), _SEEDS)
            library = trained(*_with_library(study, recipe), _SEEDS)
        assert found.confirmation and found.proxy
        by_seed = {**found.confirmation.rungs_test, "four times as much": more, "the DSIR library": library}
        rows: list[list[Value]] = [[name, fmean(each), stdev(each)] for name, each in by_seed.items()]
        rows += [[f"{name} {found.baseline_recipes[name]}", each.test, None] for name, each in found.baselines.items()]
        gains = {name: signed_interval(*gain.interval, 3) for name, gain in found.gains.items()}
        note = (
            f"Gains: {gains}. Dropped: {found.dropped}. The proxy's rank correlation: {found.proxy.rank_correlation}."
        )
        yield Table(target, ["", "mean", "standard deviation"], rows, note, digits=".3f")
        drawn[_NAMES[target]] = {
            "Random text": by_seed["default"],
            "Four times as much": more,
            "DSIR": library,
            "curriculum": by_seed["text" if "order" in found.dropped else "order"],
        }
    _FIGURE.write_bytes(Plot("", "", 1.35, partial(_draw, drawn), "", [], [], is_wide=True).png)


def _draw(by_target: Mapping[str, Mapping[str, Sequence[float]]], figure: Any) -> None:
    for axes, (target, by_seed) in zip(figure.subplots(1, len(by_target), sharey=True), by_target.items(), strict=True):
        for name, values in by_seed.items():
            axes.plot(
                values, [name] * len(values), "o", ms=4, alpha=0.6, color="C0" if name == "curriculum" else "gray"
            )
        axes.set(title=target, ylim=(len(by_seed) - 0.5, -0.5))
        axes.grid(axis="y", alpha=0.3)
    figure.supxlabel("Test bits per byte, for each of five seeds. Lower is better", size=8)


def width(bench: Bench) -> Iterator[Table]:
    """The text that the search chose for BC5CDR, read by a transformer eight times as wide, on one seed."""
    searched(bench, TARGETS[0])
    with study_of(bench, TARGETS[0], folder_of(TARGETS[0])) as (study, chosen):
        chosen = replace(chosen, learner=Transformer(_WIDE.resolved(1), "transformer"))
        uniform = replace(chosen, curriculum=replace(chosen.curriculum.unsearched(), sources=None))
        trials = [Trial(each, _SEEDS[0], ("language_model",), "benchmark", test=True) for each in (uniform, chosen)]
        outcomes = study.run(trials)
    row: list[Value] = [outcome.scores["language_model", "test"].value for outcome in outcomes]
    yield Table("Width 768", ["uniform", "chosen", "seconds"], [[*row, outcomes[0].seconds["train"]]], digits=".3f")


def order(bench: Bench) -> Iterator[Table]:
    """The searches' choices for BC5CDR at four million tokens. Dev chooses how the best text is put last."""
    for target in (_SCARCE, TARGETS[0]):
        searched(bench, target)
        with study_of(bench, target, folder_of(target)) as (study, chosen):
            shuffled = chosen.control().with_curriculum(tokens=4_000_000)
            orders = _best_last(shuffled)
            study.run([Trial(each, 0, ("language_model",), "benchmark") for each in (shuffled, *orders.values())])
            dev = {name: trained(study, each, [0], "dev")[0] for name, each in orders.items()}
            best = min(dev, key=dev.__getitem__)
            dev["shuffled"] = trained(study, shuffled, [0], "dev")[0]
            sides = {("language_model", "ordered"): orders[best], ("language_model", "shuffled"): shuffled}
            runs = replicate(study, sides, {name: _SEEDS for _, name in sides})
        gain = contrast(runs["language_model", "ordered"], runs["language_model", "shuffled"], 0)
        row: list[Value] = [best, *gain.sides, signed_interval(gain.mean, gain.low, gain.high, 3)]
        yield Table(target, ["order", "ordered", "shuffled", "gain"], [row], f"Dev: {dev}", digits=".3f")


def _best_last(shuffled: Recipe) -> dict[str, Recipe]:
    assert not isinstance(shuffled.curriculum.order, str)
    worst_first = {name: -weight for name, weight in shuffled.curriculum.order.items()}
    return {
        "the best fifth last": shuffled.with_curriculum(pacing="last"),
        "the most relevant fifth last": shuffled.with_curriculum(pacing="last", order_weights={"task_relevance": 1.0}),
        "sorted": shuffled.with_curriculum(pacing="sorted", order_weights=worst_first),
        "linear": shuffled.with_curriculum(pacing="linear", order_weights=worst_first),
    }
