"""Input past a limit is refused in a process that could not hold it."""

import gzip
import subprocess
import sys
import zipfile

import pytest

SCRIPT = """
import resource, sys
from pathlib import Path
import psutil
from curriculum import CurriculumError, load_vectors, TaskSettings
from curriculum.api import load_corpus
from curriculum.files.reading import InputFile
from curriculum.tasks.readers import brackets, conll, pairs

readers = {
    "vectors": lambda file: load_vectors(file.path),
    "pairs": pairs.read_pairs,
    "trees": brackets.read_tagged_trees,
    "entities": lambda path: conll.read_entities(path, TaskSettings()),
    "corpus": lambda file: load_corpus(file.path, tokenizer="whitespace", workers=1),
}
cap = psutil.Process().memory_info().vms + 700 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        readers[path.name.split("-")[0]](InputFile(path))
    except CurriculumError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on address space")
def test_each_limit_is_refused_clearly_under_a_memory_cap(write, tmp_path):
    repeats = 1000  # members of a gzip file follow each other
    cases = {
        "pairs-line": (b"a" * 2**23, "line 1: the line is longer than the limit"),
        "corpus-bomb.gz": (gzip.compress(b"a" * 2**20) * repeats, "expands past the limit"),
        "pairs-bomb.gz": (gzip.compress(b"a b 1\n" * 2**18) * repeats, "expands past the limit"),
        "entities-bomb.gz": (gzip.compress(b"a O\n\n" * 2**18) * repeats, "expands past the limit"),
        "trees-bomb.gz": (gzip.compress(b"(A a)\n" * 2**18) * repeats, "expands past the limit"),
        "pairs-rows.gz": (gzip.compress(b"a b 1\n" * 2**18) * 60, "limit of 1,048,576 rows"),
        "corpus-token": (b"a b\n" + b"a" * 200_000, "line 2: a token is longer than the limit"),
        "entities-sentence": (b"a O\n" * 3000, "line 1: this sentence is longer than the limit"),
        "trees-deep": (b"(A " * 100_000, "line 1: the tree nests past the limit"),
        "vectors-wide": (b"1 999999999999\na 1\n", "the limit is"),
        "vectors-many.bin": (b"40000000 300\na " + bytes(1200), "breaks off at word 2"),
    }
    for name, (content, _) in cases.items():
        write(content, name)
    with zipfile.ZipFile(tmp_path / "pairs-book.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.writestr("xl/workbook.xml", bytes(2**27 + 1))
    cases["pairs-book.xlsx"] = (None, "expands past the limit")
    printed = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    for name, message in zip(sorted(cases), printed.stdout.splitlines(), strict=True):
        assert name in message and cases[name][1] in message
