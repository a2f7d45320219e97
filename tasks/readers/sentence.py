"""A labelled sentence, whatever file it came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from curriculum.files.reading import InputFile
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.tasks.readers.schemes import Span
from curriculum.vectors.lookup import as_text

Text = str | Sequence[str]  # raw, or already in tokens


class Item(NamedTuple):
    """A text to be labelled."""

    text: Text
    origin: dict[str, Any]  # what joins its answer back to it: its row's other columns, or its file and line


@dataclass(frozen=True, slots=True)
class Sentence:
    words: Sequence[str]
    labels: Sequence[str]  # one for the sentence, or a tag or relation for each word
    heads: Sequence[int] = ()  # from 0; the root's is -1
    document: str | None = None
    frame: Sequence[str] = ()  # the file's own text around the answers, to write predictions in its format
    raw: str = field(default="", compare=False)  # if the file held it as running text
    spans: Sequence[Span] | None = None  # its entities by their characters, if it is still to be segmented
    unfindable: Sequence[str] = ()  # the types of any entities that its tokens cannot express
    contractions: Sequence[tuple[str, tuple[str, ...]]] = ()  # a treebank's multiword tokens, each with its words
    layout: Mapping[str, Any] = field(default_factory=dict, compare=False)  # how its table holds texts and labels

    @property
    def text(self) -> str:
        return self.raw or as_text(self.words)

    def rewritten(self, answers: Iterable[str]) -> str:
        """The sentence as its file has it, with other answers."""
        return "".join(text + answer for text, answer in zip(self.frame, [*answers, ""], strict=True))

    def with_arcs(self, arcs: Iterable[tuple[int, str]]) -> str:
        """The file's sentence with other heads, counted from 1, and with relations if it has a column for them."""
        labelled = len(self.frame) > len(self.words) + 1
        return self.rewritten(cell for head, relation in arcs for cell in (str(head), relation)[: 1 + labelled])


def check_length(file: InputFile, line: int, words: Sequence[str], limit: int = limits.SENTENCE_TOKENS) -> None:
    if len(words) > limit:
        problem = (
            f"this sentence is longer than the limit of {limit:,} tokens. Split it, or add the missing blank lines."
        )
        raise at_line(file, line, problem)
    if max(map(len, words), default=0) > limits.TOKEN_CHARS:
        raise at_line(file, line, f"a token is longer than the limit of {limits.TOKEN_CHARS:,} characters. Remove it.")


def length_fault(text: str) -> str | None:
    """Why a text is too long to be classified or searched for, in training and in use alike."""
    if len(text) > limits.DOCUMENT_CHARS:
        return f"this text is longer than the limit of {limits.DOCUMENT_CHARS:,} characters. Split it."
    chunks = text.split() if len(text) > min(limits.DOCUMENT_TOKENS, limits.TOKEN_CHARS) else []
    if len(chunks) > limits.DOCUMENT_TOKENS:
        return f"this text is longer than the limit of {limits.DOCUMENT_TOKENS:,} tokens. Split it."
    if max(map(len, chunks), default=0) > limits.TOKEN_CHARS:
        return f"a token is longer than the limit of {limits.TOKEN_CHARS:,} characters. Remove it."
    return None


def check_served_length(text: str) -> None:
    if fault := length_fault(text):
        raise CurriculumError(f"{excerpt(text)}: {fault}")
