"""Tagged data as sentences of rows: a token on each line, a table with sentence ids, or records that hold lists."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from curriculum.files.columns import Table, find_columns, names_in
from curriculum.files.reading import InputFile
from curriculum.files.records import cell_text
from curriculum.files.tables import SEPARATORS, Row, form_of, separator_of, stream_rows
from curriculum.files.text import first_lines, read_lines, split_fields
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.tasks.readers.label_lists import listed_labels
from curriculum.tasks.readers.sentence import Sentence, check_length
from curriculum.tasks.settings import FileSettings

WORD_NAMES = ("word", "token", "form", "tokens", "words")
_SENTENCE_NAMES = ("sentence id", "sent id", "sentence idx", "sentence no", "sentence number", "sent", "sid")
_OTHER_NAMES = ("tag", "tags", "label", "labels", "ner", "ner tag", "ner tags", "entity", "pos", "upos", "xpos", "head")
_HEADED = (*_OTHER_NAMES, "pos tag", "pos tags")
_CONLLU_WIDTH = 10
_HEAD = 20_000
_PRINTED_LIST = re.compile(r"""\[(['"]+)[^'"]+\1(,? |\])""")
_NESTED = re.compile(r'\{".*\}$|\[(".*"|\d+, .*|[\[{].+)\]$')
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # multiword tokens and empty nodes
_MULTIWORD = re.compile(r"^(\d{1,4})-(\d{1,4})\t([^\t]+)", re.M)

Lines = list[tuple[int, str]]


class Token(NamedTuple):
    line: int
    cells: list[str]
    before: str  # the comments and other lines since the last token


@dataclass
class Columns:
    """A file's sentences as rows of cells, all of one width."""

    file: InputFile
    separator: str
    width: int
    header: list[str] = field(default_factory=list)
    ids: int | None = None  # the column that tells sentences apart, where no blank lines do
    sentences: list[list[Token]] = field(default_factory=list)
    documents: list[str | None] = field(default_factory=list)

    @cached_property
    def table(self) -> Table:
        return Table(self.file, self.header, [Row(*token[:2]) for tokens in self.sentences for token in tokens])

    def counts(self, column: int) -> bool:
        """Whether a column numbers the words."""
        numbers = [(token.cells[column], n) for tokens in self.sentences[:200] for n, token in enumerate(tokens)]
        return self.width > 2 and any(
            sum(cell == str(n + first) for cell, n in numbers) > len(numbers) / 2 for first in (0, 1)
        )

    @property
    def is_conllu(self) -> bool:
        return self.width == _CONLLU_WIDTH and self.counts(0)

    def build(
        self, word: int, answers: range, parse: Callable[[list[Token]], tuple[list[str], list[int]] | None]
    ) -> list[Sentence]:
        """Sentences whose labels and heads `parse` reads from the columns `answers`, unless it skips them."""
        sentences = []
        for tokens, document in zip(self.sentences, self.documents, strict=True):
            frame = []
            after = ""
            for _, cells, before in tokens:
                cells = [self._written(cell) for cell in cells]
                frame.append(after + before + "".join(cell + self.separator for cell in cells[: answers.start]))
                frame += [self.separator] * (len(answers) - 1)
                after = "".join(self.separator + cell for cell in cells[answers.stop :]) + "\n"
            if parsed := parse(tokens):
                words = [token.cells[word] for token in tokens]
                ending = after + "\n" if self.ids is None else after
                sentences.append(
                    Sentence(words, *parsed, document, [*frame, ending], contractions=_contractions(tokens, words))
                )
        return sentences

    def _written(self, cell: str) -> str:
        quoted = self.separator in ",;|" and (self.separator in cell or '"' in cell)
        return '"' + cell.replace('"', '""') + '"' if quoted else cell


def _contractions(tokens: list[Token], words: list[str]) -> list[tuple[str, tuple[str, ...]]]:
    found = (each for token in tokens if token.before for each in _MULTIWORD.findall(token.before))
    return [
        (form, tuple(words[int(first) - 1 : int(last)]))
        for first, last, form in found
        if 0 < int(first) < int(last) <= len(words)
    ]


def read_columns(file: InputFile, settings: FileSettings) -> Columns:
    (columns,) = column_blocks(file, settings, None)
    return columns


def column_blocks(file: InputFile, settings: FileSettings, size: int | None) -> Iterator[Columns]:
    """The file in blocks of `size` sentences. Its first lines decide the layout."""
    form = form_of(file)
    has_lists = form == "text" and any(map(_PRINTED_LIST.search, first_lines(file, 3)))
    rest = read_lines(file) if form == "text" and not has_lists else _as_lines(file)
    head = list(itertools.islice(rest, _HEAD))
    data = [text.strip(" \t") for _, text in head if text.strip() and not text.startswith(("#", "-DOCSTART-"))][:2000]
    empty = CurriculumError(f"{file} holds no sentences. Give a token a line, and a blank line after each sentence.")
    if not data:
        raise empty
    separator = separator_of(data)
    spaced = sum(" " in text.replace(f"{separator} ", "") for text in data) > 0.9 * len(data)
    if separator != "\t" and spaced and separator not in data[0].split(" ")[-1]:
        separator = " "
    split = _splitter(separator)
    layout = Columns(file, separator, Counter(len(split(text)) for text in data).most_common(1)[0][0])
    if layout.width < 2:
        first = next(line for line, text in head if text.strip())
        raise at_line(file, first, "expected a word and its tag, with a tab between.")
    if form == "text":
        note(form=f"a token a line, with {SEPARATORS[separator]}")
    head, before = _below_header(layout, head, split, names_in(settings.text_column, settings.label_column))
    sentences = _sentences(layout, itertools.chain(head, rest), split, before)
    if not (block := list(itertools.islice(sentences, size))):
        raise empty
    while block:
        for tokens, _ in block:
            check_length(file, tokens[0].line, [max(token.cells, key=len) for token in tokens])
        yield replace(layout, sentences=[tokens for tokens, _ in block], documents=[name for _, name in block])
        block = list(itertools.islice(sentences, size))


def _as_lines(file: InputFile) -> Iterator[tuple[int, str]]:
    """A table's rows with tabs between their cells. Where cells hold lists, each row is a sentence."""
    rows = (row for row in stream_rows(file) if row.cells)
    head = list(itertools.islice(rows, 100))
    previous = 0
    listed = sorted({column for row in head for column, cell in enumerate(row.cells) if _items(cell)})
    margin = min((next(column for column, cell in enumerate(row.cells) if cell) for row in head), default=0)
    for row in itertools.chain(head, rows):
        lists = [_items(row.cell(column)) for column in listed]
        if not listed:
            if row.line > previous + 1:
                yield row.line, ""
            yield row.line, "\t".join(row.cells[margin:])
        elif not any(lists) and not previous:  # the header
            yield row.line, "\t".join(map(row.cell, listed))
        elif any(_NESTED.match(item) for items in lists for item in items):
            file.bad_row(row.line, "a list holds nested lists or objects. Give flat lists of tokens and of tags.")
        elif len(set(lengths := list(map(len, lists)))) > 1:
            file.bad_row(row.line, f"its lists have the lengths {lengths}. Give a tag for each token.")
        else:
            yield from [*((row.line, "\t".join(cells)) for cells in zip(*lists, strict=True)), (row.line, "")]
        previous = row.line


def _items(cell: str) -> list[str]:
    try:
        items = json.loads(cell) if cell.startswith("[") else []
    except (ValueError, RecursionError):  # as Python or NumPy prints it
        items = (re.match(r"""\[\s*['"\d]""", cell) and listed_labels(cell)) or []
    return [re.sub(r"[\t\r\n]", " ", cell_text(item)) for item in items]


def _splitter(separator: str) -> Callable[[str], list[str]]:
    if separator == " ":
        return split_fields
    if separator == "\t":
        return lambda text: [_unquoted(cell.strip(" ")) for cell in text.strip(" \t").split("\t")]
    mark = re.escape(separator)
    cell = re.compile(rf'(?:^|{mark})( *"(?:[^"]|"")*"(?={mark}|$)|[^{mark}]*)')
    return lambda text: [_unquoted(found.strip(" ")) for found in cell.findall(" " + text.rstrip(separator + " \t"))]


def _unquoted(cell: str) -> str:
    """Undoes a spreadsheet's quoting."""
    return cell[1:-1].replace('""', '"') if len(cell) > 2 and cell[0] == cell[-1] == '"' and cell != '"""' else cell


def _below_header(
    columns: Columns, lines: Lines, split: Callable[[str], list[str]], given: list[str]
) -> tuple[Lines, str]:
    """Finds any header and column of sentence ids. Returns the lines of data, and the header's own."""
    before = ""
    for index, (line, text) in enumerate(lines[:20]):
        cells = split(text)
        has_usual_names = find_columns(cells, WORD_NAMES) and find_columns(cells, _HEADED)
        has_given_names = given and len(cells) > 1 and all(find_columns(cells, [name]) for name in given)
        if text.strip() and (not line or has_usual_names or has_given_names):
            note(skipped=[f"line {n} as a title ({excerpt(title)})" for n, title in lines[:index] if title.strip()])
            columns.header = cells
            columns.width = len(cells)
            lines = lines[index + 1 :]
            before = text + "\n"
            break
    rows = [split(text) for _, text in lines[:2000]]
    if named := find_columns(columns.header, [*_SENTENCE_NAMES, "sentence"]):
        columns.ids = named[0]
    elif columns.width > 2 and all(map(any, rows[:-1])):
        firsts = [cells[0] for cells in rows if len(cells) == columns.width and not cells[0].startswith("#")]
        runs = [value for value, _ in itertools.groupby(filter(None, firsts))]
        columns.ids = 0 if 1 < len(runs) == len(set(runs)) <= len(firsts) / 2 else None
    return lines, before


def _sentences(
    columns: Columns, lines: Iterable[tuple[int, str]], split: Callable[[str], list[str]], before: str
) -> Iterator[tuple[list[Token], str | None]]:
    tokens: list[Token] = []
    document = None
    current = ""
    for line, whole in itertools.chain(lines, [(-1, "")]):
        cells = split(text := whole.strip(" \t"))
        if len(cells) == columns.width - 1 and any(cells) and whole[0] in " \t" and columns.separator in whole[:2]:
            cells = ["", *cells]  # a token that is a space or nothing, or a sentence id that is not repeated
        starts_document = text.startswith("-DOCSTART-") or re.match(r"#\s*newdoc\b", text)
        own_id = "".join(cells[columns.ids :][:1]) if columns.ids is not None else ""
        ends = own_id not in ("", current) if columns.ids is not None and line >= 0 else not any(cells)
        if tokens and (starts_document or ends):
            yield tokens, document
            tokens = []
        current = own_id or current
        if starts_document:
            document = f"{columns.file}:{line}"
            before += text + ("\n" if text.startswith("#") else "\n\n")
        elif _is_comment(text, cells, columns, inside=bool(tokens)) or (
            len(cells) == _CONLLU_WIDTH and _NOT_A_WORD.fullmatch(cells[0])
        ):
            before += text + "\n"
        elif len(cells) != columns.width and any(cells):
            found = f"expected {columns.width} columns but found {len(cells)} in {excerpt(text)}"
            columns.file.bad_row(line, f"{found}. Mend the row; a blank line ends a sentence.")
        elif any(cells) and cells != columns.header:
            tokens.append(Token(line, cells, before))
            before = ""


def _is_comment(text: str, cells: list[str], columns: Columns, *, inside: bool) -> bool:
    """`#` and `#tag` are words too, so a comment must not look like a row."""
    if not text.startswith("#") or inside:
        return False
    return len(cells) != columns.width or re.match(r"# ?\w+( \w+)? = ", text) is not None
