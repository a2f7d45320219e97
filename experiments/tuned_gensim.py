"""A shipped recipe against tuned gensim: the ladder's text, task model and fresh seeds for both.

    python -m experiments.tuned_gensim LADDER SEEDS OUT

gensim is too slow for a search of its own, so it starts from the recipe's learner and settings, on shuffled text. It
has no position weights and no affixes. Where the recipe has affixes, it tries FastText's n-grams, and none. Its rate is
then halved for as long as that helps. Dev chooses, on the first fresh seed. OUT keeps the trainings.
"""

import logging
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, cast

from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from benchmarks.peers import train_gensim, write_tokens
from curriculum.learners.learner import Learner, Progress, Trained, ignore_progress
from curriculum.learners.settings import Architecture, EmbeddingSettings
from curriculum.plans.plan import Plan
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.study.confirmation import contrast, fresh_seeds, replicate
from curriculum.study.recipe import Recipe
from curriculum.study.trial import Trial
from experiments.studies import study_of


@dataclass(frozen=True)
class Gensim(Learner):
    """It reads the first pass's order in every pass."""

    architecture: Architecture = "cbow"

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        with tempfile.TemporaryDirectory() as folder:
            write_tokens(plan.corpus, plan.order(0), text := Path(folder, "text.txt"))
            return Trained(train_gensim(plan.corpus, self.settings, self.architecture, text, seed).result)


def tuned(ours: EmbeddingSettings, dev: Callable[[EmbeddingSettings], float]) -> EmbeddingSettings:
    plain = replace(ours, subwords="none", positions=False)
    best = max([plain] if ours.subwords == "none" else [plain, replace(plain, subwords="ngrams")], key=dev)
    while dev(slower := replace(best, lr=best.lr / 2)) > dev(best):
        best = slower
    return best


def compared(config: Mapping[str, Any], count: int, out: Path) -> Table:
    seeds = fresh_seeds(seed := config.get("seed", 0), count)
    with study_of(config, out) as (study, ours):
        (task,), tried = study.tasks, dict[EmbeddingSettings, tuple[Trial, float]]()
        shuffled, name = (
            ours.with_curriculum(sampling=0.0).curriculum.control(),
            cast(Architecture, ours.learner.name),
        )

        def dev(settings: EmbeddingSettings) -> float:
            if settings not in tried:
                label = f"gensim, subwords={settings.subwords} lr={settings.lr:g}"
                trial = Trial(
                    Recipe(shuffled, Gensim(settings, "gensim", name), ours.vocabulary),
                    seeds[0],
                    (task,),
                    label,
                    keep=True,
                )
                tried[settings] = trial, study.run([trial])[0].scores[task, "dev"].value
            return tried[settings][1]

        best, _ = tried[tuned(ours.learner.settings, dev)]
        study.test(best, task)
        study.discard([trial for trial, _ in tried.values()])
        sides = {(task, "recipe"): ours, (task, "gensim"): best.recipe}
        runs = replicate(study, sides, dict.fromkeys(("recipe", "gensim"), seeds))
    rows: list[list[Value]] = [
        [label, fmean(run.dev), fmean(scores.value for scores in run.test)]
        for label, run in zip(("recipe", best.label), runs.values(), strict=True)
    ]
    gain = contrast(runs[task, "recipe"], runs[task, "gensim"], seed)
    note = f"Recipe minus gensim, on test: {signed_interval(gain.mean, gain.low, gain.high)}."
    return Table(f"Means over {count} fresh seeds", ["", "dev", "test"], rows, note)


def winner_of(ladder: str) -> dict[str, Any]:
    """The config that trains a ladder's shipped recipe on that ladder's corpus."""
    with initialize_config_module("curriculum.conf", version_base="1.3"):
        values: Any = OmegaConf.to_container(
            compose("config", ["+experiment=ladders", f"ladder={ladder}"]), resolve=True
        )
    return {"job": "train", "recipe": ladder, "corpus": values["corpus"], "task": values["task"]}


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("curriculum").setLevel(logging.INFO)
    print(compared(winner_of(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])).markdown())
