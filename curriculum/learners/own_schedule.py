"""`dimensions.custom`: a user's function of the width, which gives a `Schedule` or just its rates."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from curriculum.models.word2vec.schedules import Schedule
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.own_code import IN_PYTHON, import_function


class GivenFunction(str):
    """The name of a function that was given in Python, which carries the function to the workers."""

    function: Callable[..., Any]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> Self:
        name = cls(f"{IN_PYTHON}:{getattr(function, '__name__', 'schedule')}")
        name.function = function
        return name


def function_of(reference: str) -> Callable[..., Any]:
    if isinstance(reference, GivenFunction):
        return reference.function
    return import_function(reference, "dimensions.custom")[1]


def own_schedule(reference: str, dim: int, options: dict[str, float]) -> Schedule:
    function = function_of(reference)
    try:
        given = function(dim, **options)
        schedule = given if isinstance(given, Schedule) else Schedule(given)
    except Exception as error:  # the user's code may raise anything
        raise CurriculumError(
            f"dimensions.custom={reference} failed for the width {dim} ({error!r}). Mend it."
        ) from error
    stages = len(schedule.rates)
    shapes = {"rates": (stages, dim), "l1": (dim,), "odds": (stages,)}
    for name, shape in shapes.items():
        array = getattr(schedule, name)
        is_sound = array is None or (array.shape == shape and np.isfinite(array).all() and array.min() >= 0)
        if not is_sound or (name != "l1" and array is not None and not array.any()):
            raise CurriculumError(
                f"dimensions.custom={reference}: its {name} have the shape {list(array.shape)}. They need the shape "
                f"{list(shape)}, and finite values from 0 that are not all 0."
            )
    return schedule if schedule.odds is None else replace(schedule, odds=schedule.odds / schedule.odds.sum())
