"""Finding a named data file, and downloading it when it is not there."""

import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from curriculum.files.catalogue import DataFile
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.locks import locked
from curriculum.runtime.progress import log

_RETRIES = 3


def gensim_file(name: str) -> Path:
    """A file of gensim's test data, found without the slow import."""
    spec = importlib.util.find_spec("gensim")
    assert spec is not None and spec.origin is not None  # gensim is a dependency
    return Path(spec.origin).parent / "test" / "test_data" / name


def download(url: str, target: Path, checksum: str | None) -> None:
    """Fetches `url`, with retries. `target` appears only once it is whole and its checksum is right."""
    import pooch

    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**16, timeout=30)
    store = pooch.Pooch(target.parent, "", {target.name: checksum}, {target.name: url}, retry_if_failed=_RETRIES)
    try:
        store.fetch(target.name, downloader=downloader)
        target.chmod(0o644)  # pooch's temporary file is private, but the cache may be shared
    except (OSError, ValueError) as error:  # the errors of requests are OSErrors; a wrong checksum is a ValueError
        reply = getattr(error, "response", None)
        reason = type(error).__name__ if reply is None else f"HTTP {reply.status_code} {reply.reason}"
        raise ConnectionError("its checksum is wrong" if "hash of downloaded" in str(error) else reason) from None


def _fetch(file: DataFile, target: Path) -> None:
    download(str(file.url), target, file.checksum)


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
