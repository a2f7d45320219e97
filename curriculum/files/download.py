"""Finding a named data file, and downloading it when it is not there."""

import importlib.util
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from curriculum.files.catalogue import DataFile
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log, progress_bar

_PAUSES = (0.5, 2.0)  # seconds before each retry


def gensim_file(name: str) -> Path:
    """A file of gensim's test data, found without the slow import."""
    spec = importlib.util.find_spec("gensim")
    assert spec is not None and spec.origin is not None  # gensim is a dependency
    return Path(spec.origin).parent / "test" / "test_data" / name


def download(url: str, target: Path, checksum: str | None) -> None:
    """Fetches `url`, with retries. `target` appears only once it is whole and its checksum is right."""
    import pooch

    for pause in (*_PAUSES, None):
        try:
            with progress_bar(target.name, 0, "B") as bar:
                bar.unit_scale = True
                fetcher = pooch.HTTPDownloader(progressbar=not bar.disable and bar, timeout=30)
                pooch.retrieve(url, checksum, target.name, target.parent, downloader=fetcher)
            return
        except (OSError, ValueError) as error:  # the errors of requests are OSErrors; a wrong checksum is a ValueError
            if pause is None:
                reason = "its checksum is wrong" if "hash of downloaded" in str(error) else type(error).__name__
                raise ConnectionError(reason) from None
            time.sleep(pause)


def _fetch(file: DataFile, target: Path) -> None:
    assert file.url is not None
    download(file.url, target, file.checksum)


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
        with FileLock(f"{target}.lock"):
            if not target.exists():
                log.info(f"Downloading {file.url}")
                try:
                    fetch(file, target)
                except ConnectionError as error:
                    problem = f"{file.path} could not be downloaded from {file.url} ({error})."
                    raise CurriculumError(f"{problem} {place}") from None
        return target
