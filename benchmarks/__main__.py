"""Runs benchmarks by name, and prints their tables as Markdown."""

import argparse
import importlib
import logging
import platform
import re
from functools import cache
from pathlib import Path
from typing import Any

TIMED = {
    "language-models": "scale.language_models",
    "choosing": "language_speed.choosing",
    "nanogpt": "language_speed.against_nanogpt",
    "billion": "scale.billion",
    "features": "features.cost",
    "annotation": "features.annotation",
    "commands": "commands.speed",
    "interfaces": "interfaces.speed",
    "limit": "limit.table",
    "threads": "threads.speed",
    "serving": "serving.against_model2vec",
    "indexing": "help_box.scale",
    "contrastive": "retrieval.training",
    "many-classes": "full_models.scale",
    "nearest": "neighbours.search",
}
UNTIMED = {
    "headlines": "headlines.scores",
    "multilabel": "multilabel.scores",
    "small-tables": "sure.small_tables",
    "real-messages": "sure.real_messages",
    "added": "help_box.added",
    "accents": "help_box.accents",
    "chosen-text": "language.scores",
    "chosen-order": "language.order",
    "wide": "language.width",
    "long-sentences": "scale.long_sentences",
    "thread-scores": "threads.scores",
    "classifiers": "full_models.classifiers",
    "few-labels": "few_labels.scores",
    "rounds": "few_labels.order",
    "strays": "few_labels.robustness",
    "retrieval": "retrieval.scores",
    "retrieval-rivals": "retrieval.rivals",
    "retrieval-searches": "retrieval.searches",
    "retrieval-short": "retrieval.short_vectors",
    "networks": "full_models.networks",
    "spacy-conll": "spacy_training.conll",
    "spacy-bc5cdr": "spacy_training.bc5cdr",
    "spacy-pos": "spacy_training.pos",
    "spacy-parse": "spacy_training.parse",
    "spacy-large-conll": "spacy_training.large_conll",
    "spacy-large-bc5cdr": "spacy_training.large_bc5cdr",
    "staleness": "staleness.table",
    "calibration": "calibration.table",
    "few-seeds": "calibration.by_seeds",
    "noise-feature": "calibration.noise_feature",
    "distilling": "distilling.against_model2vec",
    "optimisers": "optimisers.against_random",
    "rotations": "rotations.table",
    "neighbours": "neighbours.rotations",
}


def main() -> None:
    known = TIMED | UNTIMED | {"gpu": ""}
    parser = argparse.ArgumentParser("python -m benchmarks", description="Run the timed ones on an idle Linux machine.")
    parser.add_argument("names", nargs="*", help=f"default: the timed ones. Choose from {', '.join(known)}")
    parser.add_argument("--data-dir", help="default: CURRICULUM_DATA")
    parser.add_argument("--cache-dir", help="default: CURRICULUM_CACHE, or the user's cache folder")
    parser.add_argument(
        "--tokens", type=Path, default="outputs/tokens.npz", help="for gpu; it is made if it is missing"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(known)}")
    logging.disable(logging.WARNING)
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{model[1] if model else platform.machine()}, Python {platform.python_version()}\n")

    @cache
    def bench() -> Any:
        from benchmarks.bench import Bench
        from curriculum.files.workspace import Workspace

        return Bench(Workspace.at(options.data_dir, options.cache_dir))

    for name in options.names or TIMED:
        if name == "gpu":
            from benchmarks import gpu

            if not options.tokens.exists():
                gpu.write_tokens(options.tokens, bench().corpus, bench().task(dev="men"))
            parts = gpu.run(options.tokens)
        else:
            module, function = known[name].split(".")
            parts = (
                table.markdown() for table in vars(importlib.import_module(f"benchmarks.{module}"))[function](bench())
            )
        for part in parts:
            print(part, flush=True)


if __name__ == "__main__":
    main()
