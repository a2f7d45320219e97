"""A user's own functions: finding them by name, and noticing when they change."""

import ast
import importlib
import inspect
import runpy
import textwrap
from collections.abc import Callable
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


def checksum_of(function: Callable[..., Any]) -> str:
    """Covers the function's own source, without comments or layout. Only running it shows any other change."""
    try:
        return fingerprint(ast.dump(ast.parse(textwrap.dedent(inspect.getsource(function)))))
    except (OSError, SyntaxError, TypeError):  # typed at a prompt, or not a plain function
        return ""
