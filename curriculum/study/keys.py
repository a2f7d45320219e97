"""The key of a training: a hash of everything that decides its model.

It is derived from the recipe's fields, so a new setting needs no entry here. A setting at its default adds nothing,
which keeps the keys in stored studies valid. A field's default must therefore never change.
"""

from collections.abc import Collection, Sequence

from curriculum.runtime.cache import fingerprint
from curriculum.study.recipe import Recipe

# Stored studies hold these in every key, whatever their values, and in this nesting. The lists never grow.
_EMBEDDING = "dim window negatives negative_reuse sample lr lr_schedule epochs backend batch_size device weighted_loss"
_DIMENSIONS = "name beta gamma outputs"


def training_key(
    recipe: Recipe, seed: int, *, withheld: Sequence[int] = (), fold_features: Collection[str] = ()
) -> str:
    """`withheld` are the paragraphs that it may not read. `fold_features` are those with other values for folds."""
    values = recipe.values()
    embedding = {name: values.pop(f"embedding.{name}") for name in _EMBEDDING.split()}
    embedding["dimensions"] = {name: values.pop(f"dimensions.{name}") for name in _DIMENSIONS.split()}
    order = values.pop("order")
    if not isinstance(order, str):
        order = {fold_feature_key(name) if name in fold_features else name: weight for name, weight in order.items()}
    described = {"order": order, "share": values.pop("share"), "embedding": embedding, "seed": seed}
    defaults = {setting.key: setting.default for setting in recipe.settings()}
    described |= {key: value for key, value in values.items() if value != defaults[key]}
    if withheld:
        described["withheld"] = list(withheld)
    return fingerprint(described)


def fold_feature_key(name: str) -> str:
    """How a store writes the version of a feature that saw only the part of train which folds never score."""
    return f"{name} (part)"
