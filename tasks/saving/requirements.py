"""The packages that a saved model needs to predict, besides ours without its dependencies."""

from collections.abc import Sequence
from importlib.metadata import version

from curriculum.tasks.registry import NO_TASK, TASKS
from curriculum.vectors.model import Model

_ALWAYS = ("filelock", "numpy", "platformdirs", "pydantic", "pyyaml", "regex", "scipy", "tqdm", "xopen")


def requirements_of(task: str, vectors: Model, others: Sequence[str]) -> str:
    """The text of `requirements.txt`, with the versions that the model was scored under."""
    names = {*_ALWAYS, *TASKS.get(task, NO_TASK).packages, *vectors.packages, *others}
    return "".join(f"{name}=={version(name).partition('+')[0]}\n" for name in sorted(names))
