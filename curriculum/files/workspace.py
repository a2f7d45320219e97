"""Where data is found, how it is read, and where costly results are kept."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from platformdirs import user_cache_dir

from curriculum.files.download import DataFolder
from curriculum.files.opening import stored_file
from curriculum.files.reading import InputFile, check_encoding
from curriculum.runtime.atomic import write_text
from curriculum.runtime.cache import Cache, digest, fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.spilling import temporary_folder

NO_CACHE = "none"  # as `cache_dir`: nothing outlives the program


@dataclass(frozen=True)
class Workspace:
    cache: Cache
    data: DataFolder
    encoding: str | None = None  # of the inputs that are not UTF-8

    def __post_init__(self) -> None:
        check_encoding(self.encoding)

    @classmethod
    def at(cls, data_dir: str | os.PathLike[str] | None, cache_dir: str | os.PathLike[str] | None) -> Self:
        """Fills in `CURRICULUM_DATA`, `CURRICULUM_CACHE` and the user's cache folder for what is not given."""
        data_dir = data_dir or os.environ.get("CURRICULUM_DATA")
        data = Path(data_dir).expanduser().absolute() if data_dir else None
        if data and not data.is_dir():
            raise CurriculumError(f"data_dir={data_dir} is not a folder. Check the path, or leave it out.")
        if cache_dir == NO_CACHE:
            cache_dir = temporary_folder() / "cache"
        cache = (
            Path(cache_dir or os.environ.get("CURRICULUM_CACHE") or user_cache_dir("curriculum"))
            .expanduser()
            .absolute()
        )
        try:
            cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CurriculumError(
                f"cache_dir={cache} cannot be made ({error.strerror}). Name another folder."
            ) from None
        Cache(cache).sweep()
        return cls(Cache(cache), DataFolder(data, cache / "downloads"))

    def file(self, path: str | Path, *, skip_bad_rows: bool = False) -> InputFile:
        """A file that is to be read with this run's options."""
        return InputFile(Path(path).expanduser(), self.encoding, skip_bad_rows)

    def checksum(self, path: Path) -> str:
        """The SHA-256 of a stored file, with a member's name added. It is remembered by the file's size and times."""
        stored = stored_file(path)
        status = stored.stat()
        key = fingerprint(str(stored.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        note = self.cache.entry("digests", key, lambda folder: write_text(folder / "sha256", digest(stored)))
        found = (note / "sha256").read_text()
        return found if stored == path else f"{found}/{path.relative_to(stored).as_posix()}"
