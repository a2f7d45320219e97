"""Where data is found and where costly results are kept."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from curriculum.cache import Cache
from curriculum.errors import CurriculumError
from curriculum.files.download import DataFolder


@dataclass(frozen=True)
class Workspace:
    cache: Cache
    data: DataFolder

    @classmethod
    def at(cls, data_dir: str | os.PathLike[str] | None, cache_dir: str | os.PathLike[str] | None) -> Self:
        """Fills in `CURRICULUM_DATA`, `CURRICULUM_CACHE` and the user's cache folder for what is not given."""
        data_dir = data_dir or os.environ.get("CURRICULUM_DATA")
        data = Path(data_dir).expanduser().absolute() if data_dir else None
        if data and not data.is_dir():
            raise CurriculumError(f"data_dir={data_dir} is not a folder. Check the path, or leave it out.")
        default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "curriculum"
        cache = Path(cache_dir or os.environ.get("CURRICULUM_CACHE") or default).expanduser().absolute()
        try:
            cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CurriculumError(
                f"cache_dir={cache} cannot be made ({error.strerror}). Name another folder."
            ) from None
        return cls(Cache(cache), DataFolder(data, cache / "downloads"))
