"""The packages that a saved model needs to predict, besides ours without its dependencies."""

from importlib.metadata import version

from curriculum.tasks.registry import NO_TASK, TASKS
from curriculum.vectors.model import Arrays, Model

_ALWAYS = ("filelock", "numpy", "platformdirs", "pydantic", "pyyaml", "scipy", "tqdm", "xopen")


def requirements_of(task: str, vectors: Model, weights: Arrays) -> str:
    """The text of `requirements.txt`, with the versions that the model was scored under."""
    names = {*_ALWAYS, *TASKS.get(task, NO_TASK).packages, *vectors.packages}
    if "ngrams" in weights:
        names.add("spacy")
    return "".join(f"{name}=={version(name).partition('+')[0]}\n" for name in sorted(names))
