"""A user's own functions: finding them by name, and noticing when they change."""

import ast
import functools
import importlib
import inspect
import runpy
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError

IN_PYTHON = "<Python>"  # the source of a function that was passed as an object


def import_function(reference: str, setting: str) -> tuple[str, Callable[..., Any]]:
    """The name and function of `package.module:function` or `file.py:function`."""
    source, _, name = reference.rpartition(":")
    if source == IN_PYTHON:
        raise CurriculumError(f"{name} was a function given in Python. Name its file in {setting}.")
    try:
        function = (runpy.run_path(source) if source.endswith(".py") else vars(importlib.import_module(source)))[name]
        inspect.signature(function)
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise CurriculumError(
            f"{setting}: {reference} could not be loaded ({error!r}). Write it as file.py:function or "
            "package.module:function."
        ) from error
    return name, function


def checksum_of(function: Callable[..., Any], *, whole_file: bool) -> str:
    """Covers the code, but not its comments or layout, and the plain values and neighbouring functions that it uses."""
    file = Path(getattr(getattr(function, "__code__", None), "co_filename", ""))
    return fingerprint(
        ast.dump(ast.parse(file.read_bytes())) if whole_file and file.is_file() else _described(function, set())
    )


def _described(value: Any, seen: set[int]) -> object:
    if isinstance(value, str | int | float | Path | None):
        return repr(value)
    if id(value) in seen:
        return None
    seen = seen | {id(value)}
    if isinstance(value, functools.partial):
        return [_described(part, seen) for part in (value.func, value.args, value.keywords)]
    if isinstance(value, tuple | dict):  # a list is more often a log than a setting
        return [_described(part, seen) for part in (value.items() if isinstance(value, dict) else value)]
    if not inspect.isfunction(value):
        return type(value).__qualname__
    try:
        code = ast.dump(ast.parse(textwrap.dedent(inspect.getsource(value))))
    except (OSError, SyntaxError):
        code = value.__code__.co_code.hex() + repr([c for c in value.__code__.co_consts if not inspect.iscode(c)])
    used = inspect.getclosurevars(value)
    near = {
        name: each
        for name, each in {**used.globals, **used.nonlocals}.items()
        if getattr(each, "__module__", value.__module__) == value.__module__
    }
    return [
        code,
        *(_described(part, seen) for part in (value.__defaults__, value.__kwdefaults__, dict(sorted(near.items())))),
    ]
