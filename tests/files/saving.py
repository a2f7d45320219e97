"""The ways in which people save one and the same text or table."""

import csv
import gzip
import io
import unicodedata
from functools import partial

import openpyxl

SAVINGS = {
    "clean": str.encode,
    "bom": partial(str.encode, encoding="utf-8-sig"),
    "utf-16": partial(str.encode, encoding="utf-16"),
    "utf-16 without a bom": partial(str.encode, encoding="utf-16-be"),
    "windows": partial(str.encode, encoding="cp1252"),
    "mac": lambda text: text.replace("\n", "\r").encode("mac_roman"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def delimited(rows, separator=",", **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return stream.getvalue()


def workbook(rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def tables(header, rows):
    """File contents by file name."""
    table, width = [header, *rows], len(header)
    commas = [[str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in table]
    return {f"{name}.csv": save(delimited(table)) for name, save in SAVINGS.items()} | {
        "tabs.tsv": delimited(table, "\t"),
        "bars.txt": delimited(table, "|"),
        "decimal commas.csv": delimited(commas, ";"),
        "quoted decimal commas.csv": delimited(commas),
        "hint.csv": "sep=;\n" + delimited(table, ";"),
        "all quoted.csv": delimited(table, quoting=csv.QUOTE_ALL),
        "shouting.csv": delimited([[f" {name.upper()}" for name in header], *rows]),
        "title.csv": "Our data for 2020\n\n" + delimited(table),
        "fenced.csv": f"```csv\n{delimited(table)}```\n",
        "padded title.csv": delimited([["Our data"] + [""] * (width - 1), *table]),
        "blank rows.csv": delimited([header, [], rows[0], [""] * width, *rows[1:], []]),
        "spare columns.csv": delimited([["", *row, "", ""] for row in table]),
        "book.xlsx": workbook([["Our data"], [], *table]),
    }
