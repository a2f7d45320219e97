import gzip
import hashlib
import lzma
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from curriculum import CurriculumError
from curriculum.corpus import sources
from curriculum.files import catalogue
from curriculum.files.catalogue import DataFile
from curriculum.files.download import DataFolder

BODY = b"some data\n" * 100
CHECKSUM = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """Answers each request with the next of `replies`: a status, a body, and the length to claim."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = server.replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.send_header("Location", "/moved")
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/set"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_download_is_retried_shows_progress_and_happens_once(server, tmp_path, caplog):
    caplog.set_level("INFO", "curriculum")
    server.replies = [(503, b"", 0), (200, BODY[:50], len(BODY)), (200, BODY, len(BODY))]
    for _ in range(2):
        assert DataFolder(None, tmp_path).find(DataFile("a/set.txt", server.url, CHECKSUM)).read_bytes() == BODY
    assert caplog.text.count("Downloading http") == 1


def test_a_wrong_checksum_leaves_no_file(server, tmp_path):
    server.replies = [(200, b"other", 5)] * 4
    with pytest.raises(CurriculumError, match="checksum is wrong"):
        DataFolder(None, tmp_path).find(DataFile("set.txt", server.url, CHECKSUM))
    assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == []


def test_offline_names_the_file_its_url_and_its_place(server, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/set"
        with pytest.raises(
            CurriculumError, match=f"set.txt could not be downloaded from {url}.*{tmp_path}/mine/set.txt"
        ):
            DataFolder(tmp_path / "mine", tmp_path).find(DataFile("set.txt", url, CHECKSUM))


def test_licensed_data_is_never_downloaded_and_an_open_set_is_offered(tmp_path):
    for file, offer in ((catalogue.CONLL2003[0], "wnut17"), (catalogue.PENN_TREEBANK, "ewt")):
        with pytest.raises(CurriculumError, match=f"Put it at {tmp_path}.*task.dataset={offer}"):
            DataFolder(None, tmp_path).find(file)


def test_enwiki_is_rebuilt_byte_for_byte_from_its_source(server, data, tmp_path, monkeypatch):
    source = gzip.decompress((data / "corpora/formats/wiki_00.gz").read_bytes())
    with lzma.open(data / "corpora/enwiki-2015/part-1.txt.xz") as part:
        start = part.read(len(source))
    last = source.removesuffix(b"</doc>\n").rstrip(b"\n").rpartition(b"\n")[2]
    expected = start[: start.rindex(last) + len(last) + 1]
    monkeypatch.setattr(sources, "_FILES_PER_PART", 1)
    server.replies = [(200, source, len(source))]
    file = DataFile("part.txt", server.url, hashlib.sha256(expected).hexdigest())
    assert DataFolder(None, tmp_path).find(file, sources.rebuild_enwiki_part).read_bytes() == expected


def test_pinned_checksums_are_those_of_the_real_files(data, tmp_path):
    lexicons = [catalogue.LEXICONS[name] for name in ("aoa", "concreteness", "mrc")]
    for file in (
        catalogue.SST,
        *catalogue.STSB,
        *catalogue.BANKING77,
        *catalogue.WNUT17,
        *catalogue.EWT,
        *catalogue.SIMILARITY.values(),
        *lexicons,
    ):
        path = DataFolder(data, tmp_path).find(file)
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert hashlib.sha256(content).hexdigest() == file.checksum
        assert file.url in (data / "README.md").read_text()


def test_a_busy_server_is_tried_again_and_a_refusal_gives_its_status(server, tmp_path):
    server.replies = [(429, b"", 0), (200, BODY, len(BODY)), *[(404, b"", 0)] * 4]
    path = DataFolder(None, tmp_path).find(DataFile("set.txt", server.url, CHECKSUM))
    assert path.stat().st_mode & 0o444 == 0o444
    with pytest.raises(CurriculumError, match="HTTP 404 Not Found"):
        DataFolder(None, tmp_path).find(DataFile("other.txt", server.url, CHECKSUM))


def test_the_target_of_a_redirect_is_tried_again(server, tmp_path):
    server.replies = [(302, b"", 0), *[(503, b"", 0)] * 3, (200, BODY, len(BODY))]
    assert DataFolder(None, tmp_path).find(DataFile("set.txt", server.url, CHECKSUM)).read_bytes() == BODY
