"""The settings under `corpus.`."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field

from curriculum.corpus.normalisation import Digits, Normalisation
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.listing import root_of
from curriculum.runtime.settings import Count, Name, Settings
from curriculum.text.words import WORDS

Named = Literal["sample", "enwiki2015", "text8", "task"]
TASK = "task"  # the source that holds the task's own training text
_PUBLIC = ("sample", "enwiki2015", "text8")
LONGEST_PARAGRAPH = 100_000  # words; a longer line is cut


@dataclass(frozen=True, kw_only=True)
class CorpusSettings(Settings):
    """Which text to read and how. What is None takes a named corpus's preset, or else the paper's value."""

    prefix = "corpus."
    name: Named = "sample"
    path: Name | None = None
    add: tuple[Name, ...] | dict[str, Name] | Name = ()  # as a mapping, it gives each source its name
    tokenizer: Literal["spacy", "unicode", "whitespace"] | None = None
    language: str = "en"
    lowercase: bool | None = None
    digits: Digits | None = None
    hyphens: Literal["keep", "split"] = "keep"
    min_count: Count | None = None
    max_tokens: Count | None = None
    text_field: Name = "text"
    unit: Literal["line", "record"] = "line"
    skip_bad_rows: bool = False
    paragraph_words: Annotated[int, Field(ge=2, le=LONGEST_PARAGRAPH)] = 1000

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "add", (self.add,) if isinstance(self.add, str) else self.add)
        if self.path is not None and self.name == TASK:
            raise self.refusal("path", "corpus=task would replace it. To read both, give corpus.add=[task] instead")
        has_own_text = self.path is not None or any(name not in _PUBLIC for name in (self.name, *self.added))
        presets = {
            "digits": "rare" if has_own_text else "fold",
            "tokenizer": "whitespace" if self.path is None and self.name == "text8" else "spacy",
            "lowercase": self.is_sample or self.is_task,
            "min_count": 3 if self.is_sample else 2 if self.is_task else 10,
        }
        for name, preset in presets.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, preset)
        if self.tokenizer == "unicode" and self.hyphens != "keep":
            raise self.refusal("hyphens", "corpus.tokenizer=unicode always splits at them, so leave it out")
        names = self.source_names if self.add else []
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise self.refusal("add", f"two sources would both be called {twice}. Name them, as in {{NAME:PATH}}")

    @property
    def added(self) -> list[str]:
        """The further sources' paths, or their names if they are built in."""
        return list(self.add.values() if isinstance(self.add, dict) else self.add)

    @property
    def source_names(self) -> list[str]:
        names = [source.source_name for source in self.sources]
        return [names[0], *self.add] if isinstance(self.add, dict) else names

    @property
    def sources(self) -> list[Self]:
        """The settings of each source alone. All are read by the main one's rules, but `max_tokens` cuts only that."""
        main = replace(self, add=())
        places: list[dict[str, Any]] = [
            {"name": entry, "path": None} if _is_a_name(entry) else {"name": "sample", "path": entry}
            for entry in self.added
        ]
        return [main, *(replace(main, max_tokens=None, **place) for place in places)]

    @property
    def source_name(self) -> str:
        """A glob is called after its folder, and a link keeps its own name."""
        if self.path is None:
            return self.name
        return Path(os.path.abspath(root_of(self.path))).name.lstrip(".").partition(".")[0]  # noqa: PTH100

    @property
    def is_sample(self) -> bool:
        return self.path is None and self.name == "sample"

    @property
    def is_task(self) -> bool:
        return self.path is None and self.name == TASK

    @property
    def reads_task(self) -> bool:
        return any(source.is_task for source in self.sources)

    @property
    def tokeniser(self) -> Tokeniser:
        if self.tokenizer == "unicode":
            return Tokeniser(self.language, words=WORDS)
        if self.tokenizer == "whitespace":
            return Tokeniser(None, self.hyphens == "keep")
        return Tokeniser(self.language, self.hyphens == "keep", whole_characters=True)

    @property
    def normalisation(self) -> Normalisation:
        return Normalisation(bool(self.lowercase), self.digits or "fold", dotless_i=self.language in ("tr", "az"))


def _is_a_name(entry: str) -> bool:
    """A user's own file or folder that is called `task` comes first."""
    return entry in get_args(Named) and not (entry == TASK and Path(entry).exists())


@dataclass(frozen=True, kw_only=True)
class VocabularySettings(Settings):
    """The words that a recipe trains, where they are not the corpus's own. Features and items keep the corpus's."""

    prefix = "corpus."
    lowercase: bool | None = None
    min_count: Count | None = None
