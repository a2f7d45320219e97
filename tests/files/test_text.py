import bz2
import gzip
import io
import lzma
import tarfile
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curriculum import CurriculumError
from curriculum.files.listing import listing_of
from curriculum.files.reading import InputFile
from curriculum.files.text import read_lines
from curriculum.runtime.atomic import whole_file
from tests.files.saving import SAVINGS

LINES = ["Le café était fermé", "", "déjà vu"]


def lines_of(path):
    return [line for _, line in read_lines(path)]


@pytest.mark.parametrize("saving", SAVINGS)
def test_any_saving_reads_as_the_clean_file(input_file, saving):
    assert lines_of(input_file(SAVINGS[saving]("\n".join(LINES) + "\n"))) == LINES


@given(st.lists(st.text("ab é\u2028\x85\x0c😀", min_size=1), min_size=2), st.sampled_from(["\n", "\r\n", "\r"]))
def test_lines_break_at_line_ends_alone(tmp_path_factory, lines, ending):
    path = tmp_path_factory.mktemp("lines") / "file"
    path.write_bytes(ending.join(lines).encode())
    assert lines_of(InputFile(path)) == [unicodedata.normalize("NFC", line) for line in lines]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_found_by_content_and_damage_is_named(input_file, compress):
    data = compress(b"one\ntwo\n" * 50)
    assert lines_of(input_file(data)) == ["one", "two"] * 50
    with pytest.raises(CurriculumError, match=r"cut\.txt is damaged"):
        lines_of(input_file(data[:-12], "cut.txt"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("café\nok\n".encode() + "thé\n".encode("cp1252"), "line 3.*starts as utf-8"),
        (b"a long enough first line of plain text here\n" * 3 + b"\0\n", "line 4.*not a text file"),
    ],
)
def test_an_unclear_encoding_is_refused_at_its_line(input_file, content, message):
    with pytest.raises(CurriculumError, match=message):
        lines_of(input_file(content))


def test_folders_globs_and_archives_expand_in_name_order(write, tmp_path):
    for name in ("texts/b.txt", "texts/a/c.txt", "texts/.DS_Store"):
        write(name, name)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as zipped, tarfile.open(tmp_path / "all.tar.gz", "w:gz") as tarred:
        for name in ("b.txt", "a/c.txt", "__MACOSX/x"):
            zipped.writestr(name, f"texts/{name}")
            entry = tarfile.TarInfo(name)
            entry.size = len(f"texts/{name}")
            tarred.addfile(entry, io.BytesIO(f"texts/{name}".encode()))
    for pattern in ("texts", "texts/**/*.txt", "all.zip", "all.tar.gz", "all.zip/*.txt"):
        assert [lines_of(InputFile(path))[0] for path in listing_of(f"{tmp_path}/{pattern}").files] == [
            "texts/a/c.txt",
            "texts/b.txt",
        ]


def test_an_interrupted_write_leaves_the_old_file_alone(write, input_file, tmp_path):
    path = write("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
