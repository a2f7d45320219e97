"""From settings to a task with its data read and checked."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.workspace import Workspace
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.references import resolve
from curriculum.tasks.readers.locating import SPLITS
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.settings import ScoringSettings
from curriculum.tasks.task import HasLabels, Task


@dataclass(frozen=True)
class LoadedTask:
    evaluator: Evaluator
    checksums: dict[str, str]  # by file
    identity: dict[str, object]  # what the scores depend on, with file contents in the place of paths
    tokeniser: Tokeniser | None = None  # what split its text

    @property
    def task(self) -> Task:
        return self.evaluator.task

    def cut_to(self, dims: Sequence[int]) -> Self:
        """The same task, scored as if `task.dims` had these widths."""
        evaluator = replace(self.evaluator, dims=dims)
        return replace(self, evaluator=evaluator, identity=self.identity | {"dims": tuple(dims)})


def load_task(
    settings: ScoringSettings, tokeniser: Tokeniser, workspace: Workspace, fits_once: bool = False
) -> LoadedTask:
    """`tokeniser` splits the text of labelled sentences, as it split the corpus."""
    needs_split = settings.kind.small_table_folds and not fits_once
    asked = settings.from_keys(settings.given() | {"task.folds": 0}) if needs_split else settings
    task, files = resolve(settings.kind.load)(asked, tokeniser, workspace)
    checksums = {str(path): workspace.checksum(path) for paths in files.values() for path in paths}
    contents = {
        split: fingerprint([checksums[str(path)] for path in files.get(split, [])]) for split in (*SPLITS, *files)
    }
    identity = asdict(settings) | contents | {"dataset": None, "version": settings.kind.version}
    identity.pop("device", None)
    if isinstance(task, HasLabels):
        identity["labels (values)"] = task.labels_key()
    return LoadedTask(Evaluator(task, settings.dims), checksums, identity, tokeniser)
