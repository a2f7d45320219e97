"""Runs benchmarks by name, and prints their tables as Markdown."""

import argparse
import logging
import platform
import re
from pathlib import Path

from benchmarks import (
    calibration,
    features,
    learners,
    neighbours,
    predicting,
    rotations,
    scale,
    search,
    staleness,
    tasks,
    training,
)
from benchmarks.bench import Bench
from curriculum.files.workspace import Workspace

TIMED = {
    "preparing": training.preparing,
    "training": training.speed,
    "variants": training.variants,
    "schedules": training.schedules,
    "scaling": training.scaling,
    "language-models": scale.language_models,
    "billion": scale.billion,
    "task-cost": tasks.cost,
    "features": features.cost,
    "annotation": features.annotation,
    "overhead": search.overhead,
    "workers": search.workers,
    "plans": search.plans,
    "learners": learners.speed,
    "predicting": predicting.speed,
    "nearest": neighbours.search,
}
UNTIMED = {
    "backends": training.backends,
    "staleness": staleness.table,
    "task-scores": tasks.scores,
    "calibration": calibration.table,
    "few-seeds": calibration.by_seeds,
    "noise-feature": calibration.noise_feature,
    "rotations": rotations.table,
    "neighbours": neighbours.rotations,
    "learner-scores": learners.scores,
    "fasttext-scores": learners.fasttext,
}


def main() -> None:
    known = TIMED | UNTIMED
    parser = argparse.ArgumentParser("python -m benchmarks", description="Run the timed ones on an idle Linux machine.")
    parser.add_argument("names", nargs="*", help=f"default: the timed ones. Choose from {', '.join(known)}")
    parser.add_argument("--data-dir", help="default: CURRICULUM_DATA")
    parser.add_argument("--cache-dir", help="default: CURRICULUM_CACHE, or the user's cache folder")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(known)}")
    logging.disable(logging.WARNING)
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{model[1] if model else platform.machine()}, Python {platform.python_version()}\n")
    bench = Bench(Workspace.at(options.data_dir, options.cache_dir))
    for name in options.names or TIMED:
        for table in known[name](bench):
            print(table.markdown(), flush=True)


if __name__ == "__main__":
    main()
