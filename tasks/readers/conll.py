"""Files with a token on each line: CoNLL columns and CoNLL-U."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from curriculum.files.text import read_lines, split_words
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.tasks.readers.sentence import Sentence, check_length
from curriculum.tasks.schemes import is_entity_tag
from curriculum.tasks.settings import Column, TaskSettings

_UPOS, _XPOS, _HEAD = 3, 4, 6
_CONLLU_WIDTH = 10
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # multiword tokens and empty nodes


class Token(NamedTuple):
    line: int
    cells: list[str]
    before: str  # the comments and other lines since the last token


@dataclass
class Columns:
    """A file's sentences as rows of cells, all of one width."""

    path: Path
    separator: str
    width: int
    sentences: list[list[Token]] = field(default_factory=list)
    documents: list[str | None] = field(default_factory=list)

    @property
    def numbered(self) -> bool:
        """Whether the first column counts the words, so that the second holds them."""
        counting = sum(token.cells[0] == str(n) for tokens in self.sentences for n, token in enumerate(tokens, 1))
        return self.width > 2 and counting > sum(map(len, self.sentences)) / 2

    @property
    def is_conllu(self) -> bool:
        return self.width == _CONLLU_WIDTH and self.numbered

    def share(self, column: int, test: Callable[[str], bool]) -> float:
        return sum(test(token.cells[column]) for tokens in self.sentences for token in tokens) / sum(
            map(len, self.sentences)
        )

    def column(self, choice: Column, setting: str, default: int) -> int:
        if choice is None:
            choice = default + 1
        if not isinstance(choice, int) or choice > self.width:
            raise CurriculumError(
                f"task.{setting}={choice}: {self.path} has columns 1 to {self.width}. Give one of those."
            )
        return choice - 1

    def build(
        self, word: int, answers: range, parse: Callable[[list[Token]], tuple[list[str], list[int]]]
    ) -> list[Sentence]:
        """Sentences whose labels and heads `parse` reads from the columns `answers`."""
        sentences = []
        for tokens, document in zip(self.sentences, self.documents, strict=True):
            frame, after = [], ""
            for _, cells, before in tokens:
                frame.append(after + before + "".join(cell + self.separator for cell in cells[: answers.start]))
                frame += [self.separator] * (len(answers) - 1)
                after = "".join(self.separator + cell for cell in cells[answers.stop :]) + "\n"
            words = [token.cells[word] for token in tokens]
            sentences.append(Sentence(words, *parse(tokens), document, [*frame, after + "\n"]))
        return sentences


def read_columns(path: Path) -> Columns:
    lines = [(line, text.strip(" \t")) for line, text in read_lines(path)]
    data = [text for _, text in lines if text and not text.startswith(("#", "-DOCSTART-"))][:2000]
    empty = CurriculumError(f"{path} holds no sentences. Give a token a line, and a blank line after each sentence.")
    if not data:
        raise empty
    separator = next((mark for mark in "\t ;," if sum(mark in text for text in data) > len(data) / 2), " ")
    split = _splitter(separator)
    width = Counter(len(split(text)) for text in data).most_common(1)[0][0]
    if width < 2:
        raise at_line(
            path, next(line for line, text in lines if text), "expected a word and its tag, with a tab between."
        )
    columns = Columns(path, separator, width)
    for tokens, document in _sentences(columns, lines, split):
        check_length(path, tokens[0].line, [max(token.cells, key=len) for token in tokens])
        columns.sentences.append(tokens)
        columns.documents.append(document)
    if not columns.sentences:
        raise empty
    return columns


def _splitter(separator: str) -> Callable[[str], list[str]]:
    if separator == " ":
        return split_words
    if separator == "\t":
        return lambda text: [_unquoted(cell.strip(" ")) for cell in text.split("\t")]
    cell = re.compile(rf'(?:^|{separator})("(?:[^"]|"")*"(?={separator}|$)|[^{separator}]*)')
    return lambda text: [_unquoted(found.strip(" ")) for found in cell.findall(text.rstrip(separator))]


def _unquoted(cell: str) -> str:
    """Undoes a spreadsheet's quoting."""
    return cell[1:-1].replace('""', '"') if len(cell) > 2 and cell[0] == cell[-1] == '"' and cell != '"""' else cell


def _sentences(
    columns: Columns, lines: list[tuple[int, str]], split: Callable[[str], list[str]]
) -> Iterator[tuple[list[Token], str | None]]:
    tokens: list[Token] = []
    before, document = "", None
    for line, text in [*lines, (0, "")]:
        cells = split(text)
        starts_document = text.startswith("-DOCSTART-") or re.match(r"#\s*newdoc\b", text)
        if tokens and (starts_document or not any(cells)):
            yield tokens, document
            tokens = []
        if starts_document:
            document = f"{columns.path}:{line}"
            before += text + ("\n" if text.startswith("#") else "\n\n")
        elif _is_comment(text, cells, columns, inside=bool(tokens)) or (
            len(cells) == _CONLLU_WIDTH and _NOT_A_WORD.fullmatch(cells[0])
        ):
            before += text + "\n"
        elif any(cells):
            if len(cells) != columns.width or not all(cells):
                found = f"expected {columns.width} columns but found {sum(map(bool, cells))} in {excerpt(text)}"
                raise at_line(columns.path, line, f"{found}. Mend the row; a blank line ends a sentence.")
            tokens.append(Token(line, cells, before))
            before = ""


def _is_comment(text: str, cells: list[str], columns: Columns, *, inside: bool) -> bool:
    """`#` and `#tag` are words too, so a comment must not look like a row."""
    if not text.startswith("#") or inside:
        return False
    return len(cells) != columns.width or re.match(r"# ?\w+( \w+)? = ", text) is not None


def read_entities(path: Path, settings: TaskSettings) -> list[Sentence]:
    columns = read_columns(path)
    word = columns.column(settings.text_column, "text_column", int(columns.numbered))
    tagged = [column for column in range(word + 1, columns.width) if columns.share(column, is_entity_tag) > 0.5]
    tag = columns.column(settings.label_column, "label_column", tagged[-1] if tagged else columns.width - 1)

    def parse(tokens: list[Token]) -> tuple[list[str], list[int]]:
        for line, cells, _ in tokens:
            if not is_entity_tag(cells[tag]):
                problem = f"the tag {excerpt(cells[tag])} is in no known scheme (IOB1, IOB2, IOBES or BILOU)."
                raise at_line(path, line, f"{problem} Write tags such as O and B-PER, or set task.label_column.")
        return [token.cells[tag] for token in tokens], []

    return columns.build(word, range(tag, tag + 1), parse)


def has_xpos(path: Path) -> bool:
    columns = read_columns(path)
    return not columns.is_conllu or columns.share(_XPOS, "_".__eq__) < 0.5


def read_tags(path: Path, settings: TaskSettings) -> list[Sentence]:
    columns = read_columns(path)
    word = columns.column(settings.text_column, "text_column", int(columns.numbered))
    default = (_UPOS if settings.tags == "upos" else _XPOS) if columns.is_conllu else min(word + 1, columns.width - 1)
    tag = columns.column(settings.label_column, "label_column", default)
    if columns.share(tag, "_".__eq__) > 0.5:
        raise CurriculumError(
            f"{path} has no tags in column {tag + 1}. Set task.tags to upos or xpos, whichever it has."
        )
    return columns.build(word, range(tag, tag + 1), lambda tokens: ([token.cells[tag] for token in tokens], []))


def read_dependencies(path: Path, settings: TaskSettings) -> list[Sentence]:
    """CoNLL-U or CoNLL-X, or the columns word, tag, head and optionally relation."""
    columns = read_columns(path)
    numbered = columns.numbered
    if not (columns.width >= 8 if numbered else columns.width in (3, 4)):
        problem = f"found {columns.width} columns. Give CoNLL-U, or the columns word, tag, head and relation."
        raise at_line(path, columns.sentences[0][0].line, problem)
    head, labelled = _HEAD if numbered else 2, columns.width > 3

    def parse(tokens: list[Token]) -> tuple[list[str], list[int]]:
        for number, (line, cells, _) in enumerate(tokens, 1):
            if numbered and cells[0] != str(number):
                raise at_line(
                    path, line, f"expected word {number} but found {excerpt(cells[0])}. Is a blank line missing?"
                )
            if not re.fullmatch(r"[0-9]{1,9}", cells[head]) or int(cells[head]) > len(tokens):
                problem = (
                    f"the head {excerpt(cells[head])} is out of range. It must be a number from 0 to {len(tokens)}."
                )
                raise at_line(path, line, problem)
        heads = [int(token.cells[head]) - 1 for token in tokens]
        _check_tree(path, tokens, heads)
        return [token.cells[head + 1] if labelled else "dep" for token in tokens], heads

    return columns.build(int(numbered), range(head, head + 1 + labelled), parse)


def _check_tree(path: Path, tokens: list[Token], heads: list[int]) -> None:
    reached_from = [-1] * len(heads)
    for start in range(len(heads)):
        word = start
        while word >= 0 and reached_from[word] < 0:
            reached_from[word], word = start, heads[word]
        if word >= 0 and reached_from[word] == start:
            raise at_line(path, tokens[word].line, "the heads from this word form a cycle. Mend one of them.")
    if len(roots := [word for word, head in enumerate(heads) if head < 0]) > 1:
        raise at_line(path, tokens[roots[1]].line, "this is the sentence's second root. Attach it to another word.")
