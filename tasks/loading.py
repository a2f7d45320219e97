"""From settings to a task with its data read and checked."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.listing import Listing
from curriculum.files.workspace import Workspace
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.references import resolve
from curriculum.tasks.custom.task import FunctionTask, Score, functions_of
from curriculum.tasks.custom.texts import texts_asked_by
from curriculum.tasks.readers.locating import SPLITS
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.settings import ScoringSettings
from curriculum.tasks.task import Task, TaskText
from curriculum.text.copies import Learned


@dataclass(frozen=True)
class LoadedTask:
    evaluator: Evaluator
    text: TaskText
    checksums: dict[str, str]  # by file
    identity: dict[str, object]  # what the scores depend on, with file contents in the place of paths
    tokeniser: Tokeniser | None = None  # what split its text
    for_proxy: Evaluator | None = None  # what scores a quick language model in its place

    @property
    def task(self) -> Task:
        return self.evaluator.task

    def cut_to(self, dims: Sequence[int]) -> Self:
        """The same task, scored as if `task.dims` had these widths."""
        evaluator = replace(self.evaluator, dims=dims)
        return replace(self, evaluator=evaluator, identity=self.identity | {"dims": tuple(dims)})


def load_task(
    settings: ScoringSettings,
    tokeniser: Tokeniser,
    workspace: Workspace,
    fits_once: bool = False,
    learned: Learned | None = None,
) -> LoadedTask:
    """`tokeniser` splits the text of labelled sentences, as it split the corpus. No score counts what a finished
    model has `learned`."""
    needs_split = settings.kind.small_table_folds and not fits_once
    asked = settings.from_keys(settings.given() | {"task.folds": 0}) if needs_split else settings
    task, files = resolve(settings.kind.load)(asked, tokeniser, workspace)
    if learned:
        task = task.unknown_to(learned)
    text = task.text()
    checksums = {str(path): workspace.checksum(path) for listing in files.values() for path in listing.files}
    contents = {
        split: fingerprint([checksums[str(path)] for path in files.get(split, Listing([])).files])
        for split in (*SPLITS, *files)
    }
    identity = asdict(settings) | contents | {"dataset": None, "version": settings.kind.version}
    identity.pop("device", None)
    if text.key:
        identity["labels (values)"] = text.key
    if learned:
        identity["held out (values)"] = fingerprint(text.held_out)
    evaluator = Evaluator(task, settings.dims, may_leave_gpu=settings.kind.on_gpu and not settings.get("device"))
    has_plain_text = settings.kind.takes_plain_text and bool(text.target)
    return LoadedTask(evaluator, text, checksums, identity, tokeniser, evaluator if has_plain_text else None)


def with_own_score(loaded: LoadedTask, settings: ScoringSettings, dev: Score | None, test: Score | None) -> LoadedTask:
    """The user's function scores in the task's place. The task's texts stay what is held out and what is aimed at."""
    reference = settings.get("custom")
    functions = functions_of(reference, dev, test)
    task = FunctionTask(*functions)
    text = loaded.text
    if not (settings.get("dev") or settings.get("test")):
        # A function that a program gives may keep count of its calls, so it gets none but the real ones.
        asked = [] if dev else texts_asked_by(list(filter(None, functions)))
        text = replace(text, held_out=[*text.held_out, *task.text().held_out, *asked], is_observed=True)
    names = [getattr(function, "__qualname__", None) for function in (dev, test)]
    identity = loaded.identity | {"custom": reference.rpartition(":")[2]} | ({"name": names} if dev else {})
    return replace(loaded, evaluator=Evaluator(task, loaded.evaluator.dims), text=text, identity=identity)
