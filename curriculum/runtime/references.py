"""Registries name their entries as `module:name`, so that a run imports only the ones that it uses."""

import importlib
from typing import Any


def resolve(reference: str) -> Any:
    """Imports the object that a reference such as `tasks.tagging.task:load_entities` names within this package."""
    module, _, name = reference.partition(":")
    return getattr(importlib.import_module(f"curriculum.{module}"), name)
