"""From settings to a learner."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from curriculum.files.workspace import Workspace
from curriculum.learners.custom import CustomLearner
from curriculum.learners.learner import Learner
from curriculum.learners.settings import EmbeddingSettings, LearnerSettings
from curriculum.learners.word2vec import Word2Vec
from curriculum.runtime.own_code import checksum_of, import_function


def learner_for(
    settings: LearnerSettings,
    embedding: EmbeddingSettings,
    workspace: Workspace,
    function: Callable[..., Any] | None = None,
    *,
    any_model: bool = False,
) -> Learner:
    if not settings.custom:
        return Word2Vec(
            embedding, settings.name, embedding.init and workspace.checksum(Path(embedding.init).expanduser())
        )
    learn = function or import_function(settings.custom, "learner.custom")[1]
    name = settings.custom.rpartition(":")[2]
    return CustomLearner(embedding, learn, name, name + " " + checksum_of(learn, whole_file=not function), any_model)
