"""The key of a training: a hash of the resolved value of everything that decides its model."""

from collections.abc import Collection, Sequence

from curriculum.runtime.cache import fingerprint
from curriculum.study.recipe import Recipe


def training_key(
    recipe: Recipe, seed: int, *, withheld: Sequence[int] = (), fold_features: Collection[str] = ()
) -> str:
    """`withheld` are the paragraphs that it may not read. `fold_features` are those with other values for folds."""
    values = recipe.values()
    order = values["order"]
    if not isinstance(order, str):
        order = {fold_feature_key(name) if name in fold_features else name: weight for name, weight in order.items()}
    return fingerprint(values | {"order": order}, seed, list(withheld))


def fold_feature_key(name: str) -> str:
    """How a store writes the version of a feature that saw only the part of train which folds never score."""
    return f"{name} (part)"
