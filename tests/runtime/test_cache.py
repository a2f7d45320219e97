import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock

from curriculum.files.workspace import Workspace
from curriculum.runtime.compiling import compiled


@pytest.mark.parametrize("damage", ["halved", "emptied", "zeroed", "deleted"])
def test_a_damaged_entry_is_remade(job, tmp_path, damage):
    arguments = "job=export", "weights={quadratic_entropy:1}", "export.dim=4", "cache_dir=cache"
    job(*arguments, out="first")
    cached = [path for path in (tmp_path / "cache").glob("*/*/*") if path.name != "manifest.json"]
    assert {"text.bin", "tokens.bin", "rows.npy", "values.npy", "sha256"} <= {path.name for path in cached}
    for path in cached:
        content = path.read_bytes()
        path.write_bytes({"halved": content[: len(content) // 2], "zeroed": bytes(len(content))}.get(damage, b""))
        if damage == "deleted":
            path.unlink()
    job(*arguments)
    for name in ("corpus.txt", "vectors.txt"):
        assert (tmp_path / "run" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()


def test_a_copied_entry_is_not_remade(tmp_path):
    Workspace.at(None, tmp_path / "one").cache.entry("kind", "key", lambda folder: (folder / "a").write_text("a"))
    shutil.copytree(tmp_path / "one", tmp_path / "two", copy_function=shutil.copyfile)
    assert Workspace.at(None, tmp_path / "two").cache.has("kind", "key")


def test_a_killed_runs_half_built_entry_is_removed_and_a_live_ones_is_not(write, tmp_path):
    killed, live = (write("half", f"corpus/{name}.partial/text.bin") for name in ("killed", "live"))
    with FileLock(tmp_path / "corpus/live.lock"):
        Workspace.at(None, tmp_path)
    assert live.exists() and not killed.parent.exists()


def test_training_works_where_compiled_code_cannot_be_cached(toy_arguments, tmp_path):
    # Permissions do not bind root, so the one place that numba may use is put under a file.
    environment = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator", "XDG_CACHE_HOME": f"{os.devnull}/cache"}
    command = [sys.executable, "-m", "curriculum.run", *toy_arguments, "job=train", f"out={tmp_path}"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.stdout.startswith("Trained 50 vectors"), done.stderr


def test_compiled_code_is_cached_under_the_source_of_what_it_borrows(write):
    def name_given(source):
        def kernel():
            return 1

        module = type(os)("borrowed")
        module.__file__ = str(write(source, "borrowed.py"))
        return compiled(kernel, module).__qualname__

    assert name_given("a = 1") == name_given("a = 1") != name_given("a = 2")
