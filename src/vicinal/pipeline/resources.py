"""Threads, memory and time for a job, from the size of the study. Each retry doubles memory and time."""

import math
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from vicinal.files import read_json

BASE_MB = 700
BASE_MINUTES = 10
MOST_THREADS = 8
# A cell is one unit's value of one variable. Below this many, a second thread gains less than a second job.
CELLS_PER_THREAD = 100_000
# A unit's shape and neighbours weigh as much as this many variables.
MAP_CELLS = 10
FILE_BYTES_PER_CELL = 60
SHAPE_FILE = "shape"

Need = Callable[[Any, int], int]


@dataclass(frozen=True)
class Size:
    """A study's cells. Snakemake asks for a job's needs when the job is about to start."""

    cells: Callable[[], float]

    @classmethod
    def of_files(cls, paths: Iterable[Path], together: bool = False) -> Self:
        """Before the study has been read: from its largest file, or from all `together`."""
        cells = (sum if together else max)(map(_unzipped_bytes, paths)) / FILE_BYTES_PER_CELL
        return cls(lambda: cells)

    def once_counted(self, dataset_folder: str) -> Self:
        """From the places and variables, as soon as the `dataset` rule has counted them."""
        path = Path(dataset_folder, SHAPE_FILE)

        def cells() -> float:
            if not path.exists():
                return self.cells()
            places, variables = read_json(path)
            return float(places * (variables + MAP_CELLS))

        return type(self)(cells)

    def times(self, count: Callable[[], int]) -> Self:
        """For a job that holds this many periods."""
        return type(self)(lambda: self.cells() * count())

    def threads(self, wildcards: Any) -> int:
        return min(math.ceil(self.cells() / CELLS_PER_THREAD), MOST_THREADS) or 1

    def megabytes(self, per_million: float = 600) -> Need:
        return self._need(BASE_MB, per_million)

    def minutes(self, per_million: float = 5) -> Need:
        return self._need(BASE_MINUTES, per_million)

    def _need(self, base: float, per_million: float) -> Need:
        def need(wildcards: Any, attempt: int) -> int:
            return math.ceil((base + per_million * self.cells() / 1e6) * 2 ** (attempt - 1))

        return need


def _unzipped_bytes(path: Path) -> int:
    try:
        with zipfile.ZipFile(path) as archive:
            return max((member.file_size for member in archive.infolist()), default=0)
    except (zipfile.BadZipFile, IsADirectoryError):
        return sum(part.stat().st_size for part in path.parent.rglob("*"))
