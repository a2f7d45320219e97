"""What each release stored still opens. Add a folder for a new release, and never change the files of an old one."""

import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent


@pytest.fixture
def stored(tmp_path):
    """Copies a release's files to the folder in which the command line runs."""
    return lambda release: shutil.copytree(STORED / str(release), tmp_path, dirs_exist_ok=True)


def leaves(value, path=()):
    """Each value inside nested dicts and lists, by the keys that lead to it."""
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, part in parts for key, leaf in leaves(part, (*path, name)).items()}
