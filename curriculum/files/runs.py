"""Reading what an earlier run left in its folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from curriculum.files.reading import InputFile
from curriculum.files.text import read_lines
from curriculum.runtime.errors import CurriculumError, newer_format

RESULT_FORMAT = 2
RESULT_FILE = "result.json"
CONFIG_FILE = "config.yaml"
STUDY_FILE = "study.sqlite"


def read_config(run: Path) -> dict[str, Any]:
    """The settings of a run, or none if they were not kept with its result."""
    path = (run if run.is_dir() else run.parent) / CONFIG_FILE
    try:
        return dict(yaml.safe_load(path.read_bytes())) if path.exists() else {}
    except (yaml.YAMLError, TypeError, ValueError):
        raise CurriculumError(f"{path} is not the config of a run. Restore it, or remove it.") from None


def read_result(run: Path) -> dict[str, Any]:
    """The result in a run's folder, or in the result file itself."""
    path = run / RESULT_FILE if run.is_dir() else run
    try:
        result = json.loads("\n".join(line for _, line in read_lines(InputFile(path))))
        newer = result["format"] > RESULT_FORMAT
    except (ValueError, KeyError, TypeError, RecursionError):
        raise CurriculumError(f"{path} is not the result of a run. Name a folder that a run has finished in.") from None
    if newer:
        raise newer_format(path, result["format"], RESULT_FORMAT)
    return result


def read_weights(run: Path) -> dict[str, float]:
    weights = read_result(run).get("weights")
    if not (
        isinstance(weights, dict) and weights and all(isinstance(value, int | float) for value in weights.values())
    ):
        raise CurriculumError(f"weights_from={run} holds no weights. Name the folder of a finished search.")
    return weights


def by_key(config: Mapping[str, Any]) -> dict[str, Any]:
    """The values of a run's config, by their dotted keys."""
    values: dict[str, Any] = {}
    for name, value in config.items():
        is_group = isinstance(value, dict) and name != "weights"
        values |= {f"{name}.{key}": each for key, each in value.items()} if is_group else {name: value}
    return values
