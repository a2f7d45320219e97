"""Entities, tags and trees from sentences of rows: which column holds which, and whether it is sound."""

import re
from collections.abc import Callable

from curriculum.files.columns import find_columns
from curriculum.files.reading import InputFile
from curriculum.files.text_tables import listed
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.progress import log
from curriculum.tasks.readers.schemes import is_entity_tag, mixes_schemes
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.readers.tokens import WORD_NAMES, Columns, Token, read_columns
from curriculum.tasks.settings import Column, NetworkSettings

_UPOS = 3
_XPOS = 4
_HEAD = 6
_ENTITY_NAMES = ("ner_tags", "ner", "ner_tag", "entity", "entities")
_POS_NAMES = ("pos", "pos_tags", "pos_tag")
_NUMBERING = re.compile(r"[\d.-]*\d")
_CHUNK = re.compile(r"O|.-(NP|VP|PP|ADVP|ADJP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC)")


def _word_column(settings: NetworkSettings) -> Column:
    return next(iter(listed(settings.text_column)), None)


def _word(columns: Columns, settings: NetworkSettings, is_tag: Callable[[int], bool]) -> tuple[int, list[int]]:
    """The word's column, which is the first that holds neither numbering nor tags, and the others."""
    free = [column for column in range(min(columns.width, 100)) if column != columns.ids and not columns.counts(column)]
    worded = [column for column in free if columns.table.share(column, _NUMBERING.fullmatch) < 0.9]
    first = [column for column in worded if not is_tag(column)][:1] or worded[: len(worded) > 1]
    if not (first or settings.text_column or find_columns(columns.header, WORD_NAMES)):
        raise CurriculumError(
            f"{columns.file} has numbers where its words should be. Add them, or set task.text_column."
        )
    word = columns.table.choose("task.text_column", _word_column(settings), WORD_NAMES, lambda: first)
    return word, [column for column in free if column != word]


def _tagged(columns: Columns, word: int, tag: int, problem_of: Callable[[str], str | None]) -> list[Sentence]:
    def sound(token: Token) -> bool:
        if problem := problem_of(token.cells[tag]):
            columns.file.bad_row(token.line, problem)
        return not problem

    columns.table.note({"word": word, "tag": tag})
    columns.sentences = [list(filter(sound, tokens)) for tokens in columns.sentences]
    return columns.build(
        word, range(tag, tag + 1), lambda tokens: ([token.cells[tag] for token in tokens], []) if tokens else None
    )


def entity_columns(columns: Columns, settings: NetworkSettings) -> tuple[int, int]:
    """The columns of the word and the tag."""
    table = columns.table

    def is_tag(column: int) -> bool:
        return table.share(column, lambda cell: is_entity_tag(cased(cell))) > 0.5

    def fitting() -> list[int]:
        """Not phrase chunks or a column of nothing but O, if there is anything else."""
        tagged = list(filter(is_tag, others))
        return (
            [column for column in tagged if not all(map(_CHUNK.fullmatch, table.values(column)))]
            or tagged[-1:]
            or others[-1:]
        )

    word, others = _word(columns, settings, is_tag)
    return word, table.choose("task.label_column", settings.label_column, _ENTITY_NAMES, fitting)


def read_entities(file: InputFile, settings: NetworkSettings) -> list[Sentence]:
    def problem_of(tag: str) -> str | None:
        if has_types and tag != "O" and len(tag) == 1 and is_entity_tag(tag):
            return f"the tag {tag} has no type, though others have. Write its type after it, as in {tag}-PER."
        if is_entity_tag(tag):
            return None
        if tag.isdigit():
            return f"the tag {tag} is a number, which shows no span. Write the tags' names, such as B-PER."
        problem = f"the tag {excerpt(tag)} is in no known scheme (IOB1, IOB2, IOBES, BILOU or BMES)."
        return f"{problem} Write tags such as O and B-PER, or set task.label_column."

    word, tag = entity_columns(columns := read_columns(file, settings), settings)
    for row in columns.table.rows:
        row.cells[tag] = cased(row.cells[tag])
    has_types = any("-" in cell and is_entity_tag(cell) for cell in columns.table.values(tag))
    sentences = _tagged(columns, word, tag, problem_of)
    if mixes_schemes([sentence.labels for sentence in sentences]):
        log.warning(f"{file}: its tags mix schemes, such as IOB2 and IOBES. Check that they mark the spans you mean.")
    return sentences


def cased(tag: str) -> str:
    """`b-per` and `B_PER` as `B-per` and `B-PER`."""
    if re.fullmatch(r"[bieslumBIESLUM][-_].+", tag):
        return f"{tag[0].upper()}-{tag[2:]}"
    return "O" if tag == "o" else tag


def has_xpos(file: InputFile, settings: NetworkSettings) -> bool:
    columns = read_columns(file, settings)
    return not columns.is_conllu or columns.table.share(_XPOS, "_".__eq__) < 0.5


def tag_columns(columns: Columns, settings: NetworkSettings) -> tuple[int, int]:
    """The columns of the word and the tag."""
    table = columns.table
    kinds = [len(table.values(column)) for column in range(min(columns.width, 100))]
    word, others = _word(
        columns,
        settings,
        lambda column: not columns.is_conllu and 2 * kinds[column] <= max(kinds) and kinds[column] < 100,
    )

    def fitting() -> list[int]:
        """Not lemmas, heads and their relations, or entity and chunk tags, if there is anything else."""
        if columns.is_conllu:
            return [_UPOS if settings.tags == "upos" else _XPOS]
        rows = table.rows[:2000]
        return [
            column
            for column in others
            if sum(row.cells[column][:2].lower() == row.cells[word][:2].lower() for row in rows) <= len(rows) / 2
            and not (table.numeric(column) or (column - 1 in others and table.numeric(column - 1)))
            and table.share(column, lambda cell: cell in ("O", "_", "-") or (is_entity_tag(cell) and "-" in cell)) < 0.9
        ] or others[:1]

    wanted = ("upos",) if settings.tags == "upos" else ("xpos",)
    names = wanted if find_columns(table.header, wanted) else _POS_NAMES
    return word, table.choose("task.label_column", settings.label_column, names, fitting)


def read_tags(file: InputFile, settings: NetworkSettings) -> list[Sentence]:
    word, tag = tag_columns(columns := read_columns(file, settings), settings)
    if columns.table.share(tag, "_".__eq__) > 0.5:
        raise CurriculumError(
            f"{file} has no tags in column {tag + 1}. Set task.tags to upos or xpos, whichever it has."
        )
    return _tagged(
        columns, word, tag, lambda cell: None if cell else "the tag is empty. Fill it in, or remove the row."
    )


def arc_columns(columns: Columns, settings: NetworkSettings) -> tuple[int, range]:
    """The columns of the word, and of the head with any relation.

    The file is CoNLL-U or CoNLL-X, or has the columns word, tag, head and optionally relation, or columns so named.
    """
    numbered = columns.counts(0)
    named = find_columns(columns.header, ["head", "heads"])
    if not (named or (columns.width >= 8 if numbered else columns.width in (3, 4))):
        problem = f"found {columns.width} columns. Give CoNLL-U, or the columns word, tag, head and relation."
        raise at_line(columns.file, columns.sentences[0][0].line, problem)
    word = columns.table.choose("task.text_column", _word_column(settings), WORD_NAMES, lambda: [int(numbered)])
    head = named[0] if named else _HEAD if numbered else 2
    return word, range(head, min(head + 2, columns.width))


def read_dependencies(file: InputFile, settings: NetworkSettings) -> list[Sentence]:
    word, answers = arc_columns(columns := read_columns(file, settings), settings)
    head = answers.start
    labelled = len(answers) > 1
    numbered = columns.counts(0)
    columns.table.note({"word": word, "head": head} | ({"relation": head + 1} if labelled else {}))

    def parse(tokens: list[Token]) -> tuple[list[str], list[int]] | None:
        if fault := _fault(tokens, head, numbered=numbered):
            file.bad_row(*fault)  # a tree cannot do without a word, so its whole sentence is skipped
            return None
        return [token.cells[head + 1] if labelled else "dep" for token in tokens], [
            int(token.cells[head]) - 1 for token in tokens
        ]

    return columns.build(word, answers, parse)


def _fault(tokens: list[Token], head: int, *, numbered: bool) -> tuple[int, str] | None:
    """The line at which a sentence fails to be a tree, and why."""
    for number, (line, cells, _) in enumerate(tokens, 1):
        if numbered and cells[0] != str(number):
            return line, f"expected word {number} but found {excerpt(cells[0])}. Is a blank line missing?"
        if not re.fullmatch(r"[0-9]{1,9}", cells[head]) or int(cells[head]) > len(tokens):
            return (
                line,
                f"the head {excerpt(cells[head])} is out of range. It must be a number from 0 to {len(tokens)}.",
            )
    heads = [int(token.cells[head]) - 1 for token in tokens]
    reached_from = [-1] * len(tokens)
    for start in range(len(heads)):
        word = start
        while word >= 0 and reached_from[word] < 0:
            reached_from[word], word = start, heads[word]
        if word >= 0 and reached_from[word] == start:
            return tokens[word].line, "the heads from this word form a cycle. Mend one of them."
    if len(roots := [word for word, parent in enumerate(heads) if parent < 0]) > 1:
        return tokens[roots[1]].line, "this is the sentence's second root. Attach it to another word."
    return None
