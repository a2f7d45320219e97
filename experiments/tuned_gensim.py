"""gensim beside a finished ladder: the same shuffled text, task model and fresh seeds.

    python -m experiments.tuned_gensim RUN [SEEDS]

gensim is too slow to search over, so it takes its settings from the ladder's own trials on shuffled text. It has no
affixes and no position weights. If the best trial has those, gensim tries FastText's n-grams in their place, and also
the best trial that it can copy exactly. Dev chooses, on the first fresh seed.
The trainings are kept in RUN/gensim.
"""

import logging
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from benchmarks.peers import train_gensim, write_tokens
from curriculum.corpus.corpus import Corpus
from curriculum.learners.settings import Architecture, EmbeddingSettings
from curriculum.plans.plan import Plan
from curriculum.report.results import read_config, read_result
from curriculum.study.confirmation import fresh_label, replicate
from curriculum.study.recipe import Recipe
from curriculum.study.trial import Trial
from curriculum.vectors.packing import packed, unpacked
from curriculum.vectors.vectors import Vectors
from experiments.studies import study_of

FOLDER = "gensim"
Changes = dict[str, Any]  # settings that are not the default, by key


@dataclass(frozen=True)
class Gensim:
    """A learner for one pass."""

    settings: EmbeddingSettings
    name: Architecture

    def later(self) -> dict[str, object]:
        return {"learner": f"gensim {self.name}", "embedding.subwords": self.settings.subwords}

    def check(self, corpus: Corpus) -> None:
        pass

    def train(self, corpus: Corpus, plan: Plan, seed: int) -> Vectors:
        with tempfile.TemporaryDirectory() as folder:
            write_tokens(corpus, plan.order(0), text := Path(folder, "text.txt"))
            return train_gensim(corpus, self.settings, self.name, text, seed).result

    def arrays(self, model: Any) -> dict[str, NDArray[Any]]:
        return packed(model)

    def load(self, corpus: Corpus, arrays: Mapping[str, NDArray[Any]]) -> Vectors:
        return unpacked(arrays)


def candidates(trials: Sequence[Mapping[str, Any]]) -> list[Changes]:
    """The nearest that gensim has to the best trial on shuffled text, and the best that it has exactly."""

    def nearest(changes: Changes) -> Changes:
        kept = {key: value for key, value in changes.items() if key != "embedding.positions"}
        return {key: "ngrams" if value == "affixes" else value for key, value in kept.items()}

    sound = [t for t in trials if t["stage"] != "curriculum" and t["dev"] is not None and not t["collapsed"]]
    ranked = [trial["changes"] for trial in sorted(sound, key=lambda trial: -trial["dev"])]
    near, exact = nearest(ranked[0]), next(changes for changes in ranked if nearest(changes) == changes)
    return [near] if near == exact else [near, exact]


def main(run: Path, count: int | None = None) -> None:
    result = read_result(run)
    task, seeds = result["settings"]["task.name"], result["confirmation"]["seeds"][:count]
    with study_of(read_config(run), run / FOLDER) as (study, default):
        recipes = {}
        for changes in candidates(result["trials"]):
            own = {key.removeprefix("embedding."): value for key, value in changes.items() if key != "learner"}
            learner = Gensim(replace(default.learner.settings, **own), changes.get("learner", "cbow"))
            label = " ".join(f"{key}={value}" for key, value in changes.items()) or "default"
            recipes[label] = Recipe(default.curriculum.control(), learner)
        tried = [Trial(recipe, seeds[0], (task,), label, keep=True) for label, recipe in recipes.items()]
        dev = [outcome.scores[task, "dev"].value for outcome in study.run(tried)]
        best = tried[dev.index(max(dev))]
        study.test(replace(best, label=fresh_label(FOLDER, 1)), task)
        study.discard(tried)
        replicate(study, {(task, FOLDER): best.recipe}, {FOLDER: seeds})
    print(f"gensim took {best.label}")


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("curriculum").setLevel(logging.INFO)
    main(Path(sys.argv[1]), *map(int, sys.argv[2:3]))
