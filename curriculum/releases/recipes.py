"""Brings the content of a `recipe.yaml` up to today's format, so that it means what it meant."""

from typing import Any


def upgraded_recipe(recipe: dict[str, Any], *, on_sample: bool) -> dict[str, Any]:
    if recipe["format"] == 1:
        recipe = _with_fixed_epochs(recipe, on_sample=on_sample)
    if recipe["format"] == 2:  # every digit was then folded by default
        recipe = recipe | {"format": 3, "corpus": {"digits": "fold"} | recipe.get("corpus", {})}
    return recipe


def _with_fixed_epochs(recipe: dict[str, Any], *, on_sample: bool) -> dict[str, Any]:
    """In format 1, unset epochs did not follow the size of the text."""
    embedding = recipe.get("embedding", {})
    learner = recipe.get("learner", {})
    if not (embedding.get("epochs") or learner.get("custom") or learner.get("name") == "distil"):
        embedding = embedding | {"epochs": 20 if on_sample else 1}
    return recipe | {"format": 2, "embedding": embedding}
