"""The paragraphs of a corpus's files: text, a table's column, JSON, WikiExtractor output or a MediaWiki dump."""

import hashlib
import html
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from curriculum.corpus.settings import LONGEST_PARAGRAPH, CorpusSettings
from curriculum.files import catalogue
from curriculum.files.columns import find_columns
from curriculum.files.download import DataFolder, download, gensim_file
from curriculum.files.opening import expand
from curriculum.files.reading import InputFile
from curriculum.files.records import cell_text, records
from curriculum.files.tables import ONE_COLUMN, form_of, read_rows
from curriculum.files.text import stream_lines
from curriculum.files.text_tables import TEXT_NAMES, text_separator, text_table, too_many_cells
from curriculum.runtime import limits
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log

Lines = Iterable[tuple[int, str]]
_SAMPLE = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_FILES_PER_PART = 100


class Paragraph(NamedTuple):
    file: InputFile
    line: int
    text: str
    document: int  # the position of its line, record or page, from 0


def corpus_files(settings: CorpusSettings, data: DataFolder) -> list[Path]:
    if settings.path is not None:
        files = expand(settings.path)
        given = Path(settings.path).expanduser()
        if not given.is_dir() or not (runs := [file.parent for file in files if file.name == "study.sqlite"]):
            return files
        log.warning(f"{runs[0]} is a run's out= folder inside corpus.path, so it is not read as text.")
        if files := [file for file in files if not any(map(file.is_relative_to, runs))]:
            return files
        raise CurriculumError(
            f"corpus.path={given} is a run's out= folder. Name the text's own file, or keep out= apart."
        )
    if settings.name == "enwiki2015":
        return [data.find(part, rebuild_enwiki_part) for part in catalogue.ENWIKI_PARTS]
    return [data.find(catalogue.TEXT8) if settings.name == "text8" else gensim_file(_SAMPLE)]


def paragraphs(paths: list[Path], settings: CorpusSettings, encoding: str | None) -> Iterator[Paragraph]:
    """Each line that is not blank. A corpus's only line, and any very long one, is cut into several."""
    files = (InputFile(path, encoding) for path in paths)
    found = ((file, line, text) for file in files for line, text in _file_lines(file, settings.text_field))
    lines = (
        Paragraph(*piece, document)
        for document, (_, pieces) in enumerate(itertools.groupby(found, lambda piece: piece[:2]))
        for piece in pieces
        if piece[2].strip(" \t\r\n\f\v")
    )
    head = list(itertools.islice(lines, 2))
    cut = 0
    for paragraph in itertools.chain(head, lines):
        longest = settings.paragraph_words if len(head) == 1 else LONGEST_PARAGRAPH
        if len(paragraph.text) > 2 * longest and re.match(rf"\s*+(?:\S++\s++){{{longest}}}+\S", paragraph.text):
            cut += 1
            for piece in re.finditer(rf"\S++(?:\s++\S++){{0,{settings.paragraph_words - 1}}}+", paragraph.text):
                yield paragraph._replace(text=piece[0])
        else:
            yield paragraph
    if cut:
        log.info(
            f"Cut {cut} long line(s) into paragraphs of {settings.paragraph_words:,} words (corpus.paragraph_words)."
        )


def form_of_corpus(file: InputFile, text_field: str) -> str:
    form = form_of(file, limits.CORPUS_LINE_CHARS)
    if form != "text":
        return form
    filled = (text.lstrip() for _, text in stream_lines(file, limits.CORPUS_LINE_CHARS) if text.strip())
    head = list(itertools.islice(filled, 20)) or [""]
    if head[0].startswith("<doc id="):
        return "WikiExtractor output"
    if head[0].startswith(("<mediawiki", "<?xml")) and any("<mediawiki" in text for text in head[:2]):
        return (
            "MediaWiki dump"
            if re.search(r'xml:lang="(?!en")', "".join(head[:2])) is None
            else "MediaWiki dump, not English"
        )
    if file.suffix in (".csv", ".tsv"):
        if any(find_columns(re.split(r"[\t;|,]", text), [text_field]) for text in head):
            return "table"
        if text_field == "text" and text_separator(file, TEXT_NAMES) == ONE_COLUMN:
            return "table"
        problem = f"{file} has no column named {text_field!r}; it starts with {excerpt(head[0])}. Set corpus.text_field"
        if text_field != "text":
            raise CurriculumError(f"{problem} to one that it has.")
        log.warning(f"{problem} if it is a table. Its lines were read whole, as plain text.")
    return "text"


def _file_lines(file: InputFile, text_field: str) -> Lines:
    form = form_of_corpus(file, text_field)
    lines = stream_lines(file, limits.CORPUS_LINE_CHARS)
    if form == "text":
        return lines
    if form == "WikiExtractor output":
        return ((line, _unescaped(text)) for line, text in _extracted_lines(lines))
    if form.startswith("MediaWiki"):
        return _dump_lines(file, lines, translate="not English" in form)
    texts = _column(file, text_field) if form in ("table", "workbook") else _field(file, form, text_field)
    return ((line, piece) for line, text in texts for piece in re.split(r"\r?\n", text))


def _unescaped(text: str) -> str:
    """Whole entities only: `html.unescape` would also change the `&para` of a URL."""
    return re.sub(r"&(?:amp;)?(#?\w{1,30};)", lambda entity: html.unescape(f"&{entity[1]}"), text).replace("\n", " ")


def _column(file: InputFile, field: str) -> Lines:
    names = [field, *TEXT_NAMES]
    table = text_table(file, read_rows(file, text_separator(file, names)), names, [field])
    column = table.choose("corpus.text_field", field, [], list) if table.width > 1 else 0
    table.note({"text": column})
    for position, row in enumerate(table.rows):
        if len(table.header) > 1 and (problem := too_many_cells(table, row)):
            raise at_line(file, row.line, problem)
        yield position + 1, row.cell(column)


def _field(file: InputFile, form: str, field: str) -> Lines:
    for line, record in records(file, form, limits.CORPUS_LINE_CHARS):
        if isinstance(record, dict):
            names = list(record)
            if not (found := [field] if field in record else [names[n] for n in find_columns(names, [field])]):
                raise at_line(
                    file, line, f"there is no text under {field!r}; the fields are {names[:10]}. Set corpus.text_field."
                )
            note(columns={"text": found[0]}, left_out=[name for name in names if name != found[0]])
            record = record[found[0]]
        if isinstance(record, list) and all(isinstance(token, str) for token in record):
            record = " ".join(record)
        if not isinstance(record, str) and cell_text(record):
            raise at_line(
                file, line, f"expected text but found {excerpt(cell_text(record))}. Mend it, or set corpus.text_field."
            )
        yield line, record if isinstance(record, str) else ""


def _extracted_lines(lines: Lines) -> Lines:
    """WikiExtractor's output without its tags and title lines. It is not well-formed XML."""
    title_next = False
    for line, text in lines:
        if text.startswith("<doc id="):
            title_next = True
        elif title_next:
            title_next = False
        elif text.strip(" \t") not in ("", "</doc>"):
            yield line, text


def _dump_lines(file: InputFile, lines: Lines, *, translate: bool) -> Lines:
    """The articles of a dump, without markup. Dumps escape all text, so their tags can be matched as they stand."""
    from gensim.corpora.wikicorpus import filter_wiki

    page: list[str] = []
    start = 0
    english = {r"[^\[\]|:\n]{1,30}(?=:[^\[\]|\n]{1,300}\.(?:jpe?g|png|svg|gif|tiff?|og[gva]|webm|pdf)\s*[|\]])": "File"}
    for line, text in lines:
        if not start and (space := re.search(r'<namespace key="(6|14)"[^>]*>([^<]+)<', text)):
            english[re.escape(space[2])] = "File" if space[1] == "6" else "Category"
        if "<page>" in text:
            page = []
            start = line
        page.append(text)
        if "</page>" in text:
            xml = "\n".join(page)
            start = 0
            body = re.search(r"<text[^>]*(?<!/)>(.*)</text>", xml[max(xml.rfind("<revision>"), 0) :], re.S)
            if body and "<redirect" not in xml and not re.search(r"<ns>(?!0<)", xml):
                markup = html.unescape(body[1])
                for local, name in english.items() if translate else ():  # gensim knows the English names alone
                    markup = re.sub(rf"\[\[\s*{local}\s*:", f"[[{name}:", markup, flags=re.I)
                plain = re.sub(r"'{2,}", "", filter_wiki(markup))
                yield from ((line, piece.strip("=*#:; \t")) for piece in plain.split("\n"))
    if start:
        raise at_line(file, start, "the dump ends inside this page, so it is cut short. Download it again.")


def rebuild_enwiki_part(part: catalogue.DataFile, target: Path) -> None:
    """Joins the published WikiExtractor files of one part of `enwiki2015`, and checks the result."""
    pieces = [target.with_suffix(f".wiki_{number:02d}") for number in range(_FILES_PER_PART)]
    for number, piece in enumerate(pieces):
        download(f"{part.url}/wiki_{number:02d}", piece, None)
    digest = hashlib.sha256()
    try:
        with whole_file(target) as stream:
            for piece in pieces:
                data = "".join(text + "\n" for _, text in _extracted_lines(stream_lines(InputFile(piece)))).encode()
                digest.update(data)
                stream.write(data)
            if digest.hexdigest() != part.checksum:
                raise CurriculumError(f"{part.path}, rebuilt from {part.url}, has the wrong checksum. Try again.")
    finally:
        for piece in pieces:
            piece.unlink()
