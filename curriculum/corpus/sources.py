"""The paragraphs of a corpus's files: text, a table's column, JSON, WikiExtractor output or a MediaWiki dump."""

import hashlib
import html
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.settings import LONGEST_PARAGRAPH, CorpusSettings
from curriculum.files import catalogue
from curriculum.files.columns import Table, find_columns
from curriculum.files.download import download, gensim_file
from curriculum.files.listing import Listing, data_files
from curriculum.files.reading import InputFile
from curriculum.files.records import cell_text, records
from curriculum.files.tables import ONE_COLUMN, form_of, read_rows
from curriculum.files.text import bulk_lines, stream_lines
from curriculum.files.text_tables import TEXT_NAMES, text_separator, text_table, too_many_cells
from curriculum.files.workspace import Workspace
from curriculum.runtime import limits
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log

Lines = Iterable[tuple[int, str]]
_SAMPLE = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_FIELD_ADVICE = "Set corpus.text_field, or corpus.skip_bad_rows=true to skip such records."
_FIRST_BATCH = 2  # paragraphs
_BATCH_CHARACTERS = 2**24
RECORD_FORMS = ("table", "workbook", "Parquet", "Arrow", "JSON lines", "JSON array")
_FILES_PER_PART = 100


class ParagraphBatch(NamedTuple):
    """Some paragraphs of one file, none of which is blank."""

    file: InputFile
    file_number: int
    texts: list[str]
    lines: NDArray[np.int64]  # where each is in the file: its line, or else the number of its record
    documents: NDArray[np.int64]  # the position of each one's line, record or page among those of all files, from 0


def corpus_files(settings: CorpusSettings, workspace: Workspace) -> Listing:
    data = workspace.data
    if settings.path is not None:
        return data_files(settings.path, workspace.encoding)
    if settings.name == "enwiki2015":
        return Listing([data.find(part, rebuild_enwiki_part) for part in catalogue.ENWIKI_PARTS])
    return Listing([data.find(catalogue.TEXT8) if settings.name == "text8" else gensim_file(_SAMPLE)])


def paragraph_batches(paths: list[Path], settings: CorpusSettings, encoding: str | None) -> Iterator[ParagraphBatch]:
    """Each line or record that is not blank. A corpus's only one, and any very long line, is cut into several."""
    batches = _batches([InputFile(path, encoding, settings.skip_bad_rows) for path in paths], settings)
    head = list(itertools.islice(batches, 2))
    is_one = sum(len(batch.texts) for batch in head) == 1
    longest = settings.paragraph_words if is_one else LONGEST_PARAGRAPH
    is_long = re.compile(rf"\s*+(?:\S++\s++){{{longest}}}+\S").match
    piece = re.compile(rf"\S++(?:\s++\S++){{0,{settings.paragraph_words - 1}}}+")
    cut = 0
    for batch in itertools.chain(head, batches):
        if max(map(len, batch.texts)) <= 2 * longest or (settings.unit == "record" and not is_one):
            yield batch
            continue
        pieces = [piece.findall(text) if is_long(text) else [text] for text in batch.texts]
        counts = list(map(len, pieces))
        cut += sum(count > 1 for count in counts)
        texts = list(itertools.chain.from_iterable(pieces))
        yield batch._replace(texts=texts, lines=batch.lines.repeat(counts), documents=batch.documents.repeat(counts))
    if cut:
        log.info(
            f"Cut {cut} long line(s) into paragraphs of {settings.paragraph_words:,} words (corpus.paragraph_words)."
        )


def paragraph_texts(paths: list[Path], settings: CorpusSettings, encoding: str | None) -> Iterator[str]:
    return (text for batch in paragraph_batches(paths, settings, encoding) for text in batch.texts)


def _batches(files: Iterable[InputFile], settings: CorpusSettings) -> Iterator[ParagraphBatch]:
    """They start small, for whoever wants only the first lines, and grow to about `_BATCH_CHARACTERS`."""
    document = -1
    size = _FIRST_BATCH
    for number, file in enumerate(files):
        found = iter(_file_lines(file, settings))
        last_line = -1
        while pairs := list(itertools.islice(found, size)):
            numbers, texts = zip(*pairs, strict=True)
            lines = np.array(numbers)
            documents = document + np.cumsum(np.diff(lines, prepend=last_line) != 0)
            document, last_line = int(documents[-1]), int(lines[-1])
            size = max(min(4 * size, len(texts) * _BATCH_CHARACTERS // (sum(map(len, texts)) + len(texts))), 1)
            filled = [place for place, text in enumerate(texts) if text.strip(" \t\r\n\f\v")]
            if filled:
                yield ParagraphBatch(file, number, [texts[place] for place in filled], lines[filled], documents[filled])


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


def _file_lines(file: InputFile, settings: CorpusSettings) -> Lines:
    text_field = settings.text_field
    form = form_of_corpus(file, text_field)
    if form in RECORD_FORMS:
        texts = _column(file, text_field) if form in ("table", "workbook") else _field(file, form, text_field)
        if settings.unit == "record":
            return texts
        return ((line, piece) for line, text in texts for piece in re.split(r"\r?\n", text))
    lines = bulk_lines(file, limits.CORPUS_LINE_CHARS)
    if form == "WikiExtractor output":
        return ((line, _unescaped(text)) for line, text in _extracted_lines(lines))
    return lines if form == "text" else _dump_lines(file, lines, translate="not English" in form)


def _unescaped(text: str) -> str:
    """Whole entities only: `html.unescape` would also change the `&para` of a URL."""
    return re.sub(r"&(?:amp;)?(#?\w{1,30};)", lambda entity: html.unescape(f"&{entity[1]}"), text).replace("\n", " ")


def corpus_table(file: InputFile, field: str) -> Table:
    names = [field, *TEXT_NAMES]
    return text_table(file, read_rows(file, text_separator(file, names)), names, [field])


def _column(file: InputFile, field: str) -> Lines:
    table = corpus_table(file, field)
    column = table.choose("corpus.text_field", field, [], list) if table.width > 1 else 0
    table.note({"text": column})
    for position, row in enumerate(table.rows):
        if len(table.header) > 1 and (problem := too_many_cells(table, row)):
            file.bad_row(row.line, problem)
            continue
        yield position + 1, row.cell(column)


def _field(file: InputFile, form: str, field: str) -> Lines:
    has_text = False
    for line, record in records(file, form, limits.CORPUS_LINE_CHARS):
        if isinstance(record, dict):
            if has_text and isinstance(text := record.get(field), str):
                yield line, text.replace("\0", " ")
                continue
            names = list(record)
            if not (found := [field] if field in record else [names[n] for n in find_columns(names, [field])]):
                file.bad_row(line, f"there is no text under {field!r}; the fields are {names[:10]}. {_FIELD_ADVICE}")
                continue
            if not has_text:
                note(columns={"text": found[0]}, left_out=[name for name in names if name != found[0]])
            has_text = True
            record = record[found[0]]
        if isinstance(record, list) and all(isinstance(token, str) for token in record):
            record = " ".join(record)
        if not isinstance(record, str) and cell_text(record):
            file.bad_row(line, f"expected text but found {excerpt(cell_text(record))}. {_FIELD_ADVICE}")
        yield line, record.replace("\0", " ") if isinstance(record, str) else ""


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
