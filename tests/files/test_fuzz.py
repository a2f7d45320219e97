"""Every parser, given a mangled file, either reads it or refuses it in words. FUZZ_RUNS=100000 fuzzes for longer."""

import contextlib
import io
import os
import random

import numpy as np
import pytest

from curriculum import CurriculumError, TaskSettings, load_vectors
from curriculum.corpus.settings import CorpusSettings
from curriculum.corpus.sources import paragraph_texts
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.features import norms, own, titles
from curriculum.files.reading import InputFile
from curriculum.files.runs import read_weights
from curriculum.tasks.readers import brackets, conll, labelled, pairs
from tests.files.saving import SAVINGS, workbook

SETTINGS, SPLIT = TaskSettings(), Tokeniser(None)
CONLLU = b"# newdoc\n1-2\tab" + b"\t_" * 8 + b"\n1\ta\t_\tX\tY\t_\t2\tdet\t_\t_\n2\tb\t_\tX\tY\t_\t0\troot\t_\t_\n\n"
PIECES = [b"\n", b"\r", b"\t", b" ", b",", b";", b'"', b"(", b")", b"#", b"0", b"-1", b"9" * 30, b"\xff", b"\0", b"nan"]
PIECES += ["é".encode(), "²".encode(), "\xa0".encode(), b"{", b"[", b"1e999", b"\\ud800", b"-DOCSTART-", b"_"]


def arrays():
    stream = io.BytesIO()
    np.savez(stream, format=1, words=np.frombuffer(b"a\nb", np.uint8), matrix=np.ones((2, 2)), scales=np.ones((1, 1)))
    return stream.getvalue()


def vectors(file):
    return load_vectors(file.path)


def corpus(file):
    return list(paragraph_texts([file.path], CorpusSettings(paragraph_words=2), None))


def sentences(path):
    return labelled.read_labelled_files([path], SETTINGS, SPLIT)


CASES = {
    "corpus.txt": (corpus, b"one two three four\nfive\n"),
    "corpus.gz": (corpus, SAVINGS["gzip"]("one two\nthree\n")),
    "corpus.jsonl": (corpus, b'{"text": "one\\ntwo"}\n{"text": "three"}\n'),
    "dump.xml": (corpus, b"<mediawiki>\n<page><ns>0</ns><revision><text>a [[b|c]] {{d}}</text></page>\n"),
    "labels.csv": (sentences, b'id,text,label\n1,"good, very",pos\n2,bad,neg\n3,awful,neg\n'),
    "labels.txt": (sentences, b"1 good film\n0 bad film\n1 fine\n"),
    "labels.jsonl": (sentences, b'{"text": "good", "label": 1}\n{"text": "bad", "label": 0}\n'),
    "labels.xlsx": (sentences, workbook([["text", "label"], ["good", 1], ["bad", 1]])),
    "sentiment.txt": (sentences, b"(3 (2 a) (4 b))\n(1 (2 a) (0 c))\n"),
    "trees.mrg": (brackets.read_tagged_trees, b"( (S (NP (DT a) (-NONE- *))\n (VB b)) )\n"),
    "entities.txt": (lambda path: conll.read_entities(path, SETTINGS), b"-DOCSTART- O\n\na B-X\nb I-X\n\nc O\n"),
    "tags.conllu": (lambda path: conll.read_tags(path, SETTINGS), CONLLU),
    "heads.conllu": (lambda path: conll.read_dependencies(path, SETTINGS), CONLLU),
    "pairs.csv": (pairs.read_pairs, b"word1,word2,score\na,b,1.5\nc,d,2\n"),
    "norm.tsv": (lambda path: norms.read_norm(path, norms.AGE), b"Word\tAoA\na\t1.5\nb\tNA\n"),
    "mrc.dct": (lambda path: norms.read_norm(path, norms.IMAGEABILITY), b"1" * 43 + b" " * 8 + b"CAT|k\n"),
    "table.csv": (lambda path: own.read_table(path, 2), b"a,b\n1,2\n3,4.5\n"),
    "titles.txt": (lambda path: titles.title_trie(path, {"a": 0, "b": 1}, SPLIT), b"page_title\nA_b_(c)\nb\n"),
    "vectors.txt": (vectors, b"2 2\na 1 2\nb 3 4.5\n"),
    "vectors.bin": (vectors, b"2 1\na \0\0\x80\x3f\nb \0\0\0\x40\n"),
    "vectors.npz": (vectors, arrays()),
    "result.json": (lambda file: read_weights(file.path), b'{"format": 1, "weights": {"types": 0.5}}'),
}


@pytest.mark.parametrize("name", CASES)
def test_a_mangled_file_is_read_or_refused(tmp_path, name):
    (read, sample), path, rng = CASES[name], tmp_path / name, random.Random(0)
    path.write_bytes(sample)
    assert read(InputFile(path))
    for _ in range(int(os.environ.get("FUZZ_RUNS", 400))):
        data = bytearray(sample)
        for _ in range(rng.randint(1, 4)):
            start, other = rng.randint(0, len(data)), rng.randint(0, len(data))
            piece = rng.choice([b"", rng.choice(PIECES), rng.randbytes(1), data[other : other + 8]])
            data[start : start + rng.choice([0, 1, len(piece), 5, 50])] = piece
        path.write_bytes(data)
        with contextlib.suppress(CurriculumError):
            read(InputFile(path))
