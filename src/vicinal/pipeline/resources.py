"""Threads, memory and time for a job, from the size of the study. Each retry doubles memory and time."""

import math
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vicinal.files import read_json

BASE_MB = 700
BASE_MINUTES = 10
MOST_THREADS = 8
# A cell is one unit's value of one variable. Below this many, a second thread gains less than a second job.
CELLS_PER_THREAD = 100_000
# A unit's shape and neighbours weigh as much as this many variables.
MAP_CELLS = 10
FILE_BYTES_PER_CELL = 60


@dataclass(frozen=True)
class Load:
    """What a job needs per million cells. Snakemake calls the methods when the job is about to start."""

    cells: Callable[[], float]
    megabytes: float = 600
    minutes: float = 5
    threaded: bool = False

    def threads(self, wildcards: Any) -> int:
        return min(math.ceil(self.cells() / CELLS_PER_THREAD), MOST_THREADS) or 1 if self.threaded else 1

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        return self._scaled(BASE_MB, self.megabytes, attempt)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return self._scaled(BASE_MINUTES, self.minutes, attempt)

    def _scaled(self, base: float, per_million: float, attempt: int) -> int:
        return math.ceil((base + per_million * self.cells() / 1e6) * 2 ** (attempt - 1))


def cells_in_files(paths: Iterable[Path]) -> Callable[[], float]:
    """The size of a study that has not been read yet, from its largest file."""
    cells = max(map(_unzipped_bytes, paths)) / FILE_BYTES_PER_CELL
    return lambda: cells


def _unzipped_bytes(path: Path) -> int:
    try:
        with zipfile.ZipFile(path) as archive:
            return max((member.file_size for member in archive.infolist()), default=0)
    except (zipfile.BadZipFile, IsADirectoryError):
        return sum(part.stat().st_size for part in path.parent.rglob("*"))


def cells_in_study(units_folder: str, until_read: Callable[[], float]) -> Callable[[], float]:
    """The size of a study, once the `units` rule has counted it."""
    path = Path(units_folder, "size.json")

    def cells() -> float:
        if not path.exists():
            return until_read()
        size = read_json(path)
        return float(size["units"] * (size["variables"] + MAP_CELLS))

    return cells
