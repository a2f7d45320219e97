"""The key of a training: a hash of the resolved value of everything that decides its model."""

from collections.abc import Collection, Mapping

from curriculum.runtime.cache import fingerprint
from curriculum.study.recipe import Recipe


def training_key(recipe: Recipe, seed: int, *, withheld: str = "", fold_features: Collection[str] = ()) -> str:
    """`withheld` is a hash of the paragraphs that it may not read. `fold_features` have other values for folds."""
    values = recipe.values()
    for key in ("order", "plan.order_weights"):
        if isinstance(weights := values[key], Mapping):
            values[key] = {fold_feature_key(name) if name in fold_features else name: weights[name] for name in weights}
    return fingerprint(values, seed, withheld)


def fold_feature_key(name: str) -> str:
    """How a store writes the version of a feature that saw only the part of train which folds never score."""
    return f"{name} (part)"
