"""`weights_from=`: an earlier study's weights, with the features that they weigh."""

from dataclasses import replace
from pathlib import Path

from curriculum.config.settings import RunSettings
from curriculum.features.settings import FeatureSettings
from curriculum.files.runs import read_config, read_result, read_weights
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log


def with_earlier_weights(settings: RunSettings) -> RunSettings:
    """The study's `features.` keys are taken where this run leaves them unset. Its other settings are only named."""
    run = Path(settings.weights_from or "").expanduser()
    weights = read_weights(run)
    recorded = read_result(run).get("settings", {})
    theirs = {key.removeprefix("features."): value for key, value in recorded.items() if key.startswith("features.")}
    theirs = FeatureSettings(**theirs | read_config(run).get("features", {})).changed()
    taken = {key: value for key, value in theirs.items() if key not in ("name", "names", *settings.features.changed())}
    if "table" in taken and read_config(run)["corpus"].get("path") != settings.corpus.path:
        raise CurriculumError(
            f"weights_from={run} weighs the columns of features.table={taken['table']}, which describes that study's "
            "corpus. Give features.table= for this one."
        )
    if taken:
        log.info(f"From weights_from={run}: " + " ".join(f"features.{key}={value}" for key, value in taken.items()))
    ours = settings.training.resolved(1).in_key()
    if settings.training.by_key().get("embedding.epochs") is None:  # they follow each corpus's size
        ours.pop("embedding.epochs", None)
    ours |= {
        f"corpus.{key}": getattr(settings.corpus, key) for key in ("tokenizer", "lowercase", "digits", "min_count")
    }
    if recorded.get("search.space", ["order"]) != ["order"]:
        log.warning(f"weights_from={run} takes only the weights of that search's recipe. recipe={run} takes all of it.")
    if others := [f"{key}={recorded[key]}" for key, value in ours.items() if recorded.get(key, value) != value]:
        log.warning(f"weights_from={run} learned its weights with {' '.join(others)}. Give those too for its vectors.")
    return replace(settings, weights=weights, weights_from=None, features=replace(settings.features, **taken))
