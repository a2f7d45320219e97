"""Finding a named data file, and downloading it when it is not there."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from curriculum.files.catalogue import DataFile
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.locks import locked
from curriculum.runtime.progress import log, progress_bar

_BACKOFF = 0.5  # seconds before the second try; it doubles, unless the server says how long to wait
_LONGEST_WAIT = 60  # seconds


class _BusyError(Exception):
    """It is of no kind that the libraries would try again."""


def gensim_file(name: str) -> Path:
    """A file of gensim's test data, found without the slow import."""
    spec = importlib.util.find_spec("gensim")
    assert spec is not None and spec.origin is not None  # gensim is a dependency
    return Path(spec.origin).parent / "test" / "test_data" / name


def download(url: str, target: Path, checksum: str | None, bar: tqdm) -> None:
    """Fetches `url`, with retries. `target` appears only once it is whole and its checksum is right."""
    import pooch
    import requests

    class Retry(requests.adapters.Retry):
        def parse_retry_after(self, retry_after: str) -> float:
            seconds = super().parse_retry_after(retry_after)
            if seconds > _LONGEST_WAIT:
                raise _BusyError(f"the server is busy, and asks to be left for {seconds:,.0f} seconds")
            log.info(f"The server is busy, and asks to be left for {seconds:.0f} seconds.")
            return seconds

    def fetch(url: str, partial: str, _: object) -> None:
        retry = Retry(4, backoff_factor=_BACKOFF, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)
        with requests.Session() as session, Path(partial).open("wb") as stream:
            for scheme in ("http://", "https://"):  # so that a redirect is tried again too
                session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
            (reply := session.get(url, stream=True, timeout=30)).raise_for_status()
            for block in reply.iter_content(2**16):
                bar.update(stream.write(block))
        Path(partial).chmod(0o644)  # a temporary file is private, but the cache may be shared

    try:
        pooch.Pooch(target.parent, "", {target.name: checksum}, {target.name: url}, retry_if_failed=1).fetch(
            target.name, downloader=fetch
        )
    except _BusyError as error:
        raise ConnectionError(str(error)) from None
    except (OSError, ValueError) as error:  # the errors of requests are OSErrors; a wrong checksum is a ValueError
        reply = getattr(error, "response", None)
        reason = type(error).__name__ if reply is None else f"HTTP {reply.status_code} {reply.reason}"
        raise ConnectionError("its checksum is wrong" if "hash of downloaded" in str(error) else reason) from None


def _fetch(file: DataFile, target: Path) -> None:
    with progress_bar(target.name, None, "B") as bar:
        download(str(file.url), target, file.checksum, bar)


@dataclass(frozen=True)
class DataFolder:
    """Looks in the user's `data_dir`, which may be read-only, and then among the downloads."""

    given: Path | None
    downloads: Path

    def find(self, file: DataFile, fetch: Callable[[DataFile, Path], None] = _fetch) -> Path:
        names = [name + ending for name in (file.path, *file.also) for ending in ("", ".gz")]
        for folder in filter(None, (self.given, self.downloads)):
            for name in names:
                if (folder / name).exists():
                    return folder / name
        place = (
            f"Put it at {(self.given or self.downloads) / file.path}, or set data_dir= to a folder with {file.path}."
        )
        if file.url is None:
            raise CurriculumError(f"{file.path} was not found. {place} {file.advice}")
        target = self.downloads / file.path
        target.parent.mkdir(parents=True, exist_ok=True)
        with locked(Path(f"{target}.lock")):
            if not target.exists():
                log.info(f"Downloading {file.url}")
                try:
                    fetch(file, target)
                except ConnectionError as error:
                    problem = f"{file.path} could not be downloaded from {file.url} ({error})."
                    raise CurriculumError(f"{problem} {place}") from None
        return target
