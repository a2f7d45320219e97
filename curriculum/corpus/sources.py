"""The paragraphs of a corpus's files: text, JSON lines, WikiExtractor output or a MediaWiki dump."""

import hashlib
import html
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from curriculum.corpus.settings import LONGEST_PARAGRAPH, CorpusSettings
from curriculum.files import catalogue
from curriculum.files.download import DataFolder, download, gensim_file
from curriculum.files.opening import expand, plain_suffix
from curriculum.files.tables import find_column, json_record, looks_like_json
from curriculum.files.text import stream_lines
from curriculum.runtime import limits
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.errors import CurriculumError, at_line
from curriculum.runtime.progress import log, progress_bar

Lines = Iterable[tuple[int, str]]
_SAMPLE = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_FILES_PER_PART = 100


class Paragraph(NamedTuple):
    path: Path
    line: int
    text: str
    document: int  # the position of its line, record or page, from 0


def corpus_files(settings: CorpusSettings, data: DataFolder) -> list[Path]:
    if settings.path is not None:
        return expand(settings.path)
    if settings.name == "enwiki2015":
        return [data.find(part, rebuild_enwiki_part) for part in catalogue.ENWIKI_PARTS]
    return [data.find(catalogue.TEXT8) if settings.name == "text8" else gensim_file(_SAMPLE)]


def paragraphs(files: list[Path], settings: CorpusSettings) -> Iterator[Paragraph]:
    """Each line that is not blank. A corpus's only line, and any very long one, is cut into several."""
    found = ((path, line, text) for path in files for line, text in _file_lines(path, settings.text_field))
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


def _file_lines(path: Path, text_field: str) -> Lines:
    lines = itertools.dropwhile(lambda line: not line[1].strip(), stream_lines(path, limits.CORPUS_LINE_CHARS))
    head = list(itertools.islice(lines, 2))
    first, whole = head[0][1].lstrip() if head else "", itertools.chain(head, lines)
    if first.startswith("<doc id="):
        return _extracted_lines(whole)
    if first.startswith(("<mediawiki", "<?xml")) and any("<mediawiki" in text for _, text in head):
        return _dump_lines(path, whole)
    if plain_suffix(path) in (".jsonl", ".ndjson") or looks_like_json(first):
        return _json_lines(path, whole, text_field)
    return itertools.chain(((line, "") for line in range(1, head[0][0] if head else 0)), whole)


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


def _json_lines(path: Path, lines: Lines, field: str) -> Lines:
    for line, text in lines:
        if text.strip():
            record = json_record(path, line, text)
            column = find_column(list(record), [field])
            value = None if column is None else record.get(field, list(record.values())[column])
            if not isinstance(value, str):
                problem = (
                    f"there is no text under {field!r}; the fields are {list(record)[:10]}. Set corpus.text_field."
                )
                raise at_line(path, line, problem)
            yield from ((line, piece) for piece in re.split(r"\r?\n", value))


def _dump_lines(path: Path, lines: Lines) -> Lines:
    """The articles of a dump, without markup. Dumps escape all text, so their tags can be matched as they stand."""
    from gensim.corpora.wikicorpus import filter_wiki

    page: list[str] = []
    start = 0
    for line, text in lines:
        if "<page>" in text:
            page, start = [], line
        page.append(text)
        if "</page>" in text:
            xml, start = "\n".join(page), 0
            body = re.search(r"<text[^>]*(?<!/)>(.*)</text>", xml[max(xml.rfind("<revision>"), 0) :], re.S)
            if body and "<redirect" not in xml and not re.search(r"<ns>(?!0<)", xml):
                plain = re.sub(r"'{2,}", "", filter_wiki(html.unescape(body[1])))
                yield from ((line, piece.strip("=*#:; \t")) for piece in plain.split("\n"))
    if start:
        raise at_line(path, start, "the dump ends inside this page, so it is cut short. Download it again.")


def rebuild_enwiki_part(part: catalogue.DataFile, target: Path) -> None:
    """Joins the published WikiExtractor files of one part of `enwiki2015`, and checks the result."""
    pieces = [target.with_suffix(f".wiki_{number:02d}") for number in range(_FILES_PER_PART)]
    with progress_bar(target.name, len(pieces), "file") as bar:
        for number, piece in enumerate(pieces):
            download(f"{part.url}/wiki_{number:02d}", piece, None)
            bar.update()
    digest = hashlib.sha256()
    try:
        with whole_file(target) as stream:
            for piece in pieces:
                data = "".join(text + "\n" for _, text in _extracted_lines(stream_lines(piece))).encode()
                digest.update(data)
                stream.write(data)
            if digest.hexdigest() != part.checksum:
                raise CurriculumError(f"{part.path}, rebuilt from {part.url}, has the wrong checksum. Try again.")
    finally:
        for piece in pieces:
            piece.unlink()
