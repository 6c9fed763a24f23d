"""The folders of a dated study's periods, which are known only once its tables have been read.

The checkpoint `periods` leaves each period's Dataset in work/, in a folder named after its content, and lists
them in its own. A job that reads one period thus keeps its key while the others change.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from vicinal.files import read_json, remove_at_once

INDEX_FILE = "index"
PERIOD_FOLDER = "period"
# Below this many cells a period takes less time than starting a job, so a few years share one.
SMALL_CELLS = 100_000
SHARED_YEARS = 5


@dataclass
class Periods:
    listing: Path
    """The checkpoint's folder."""
    checkpoint: Callable[..., Any]
    dry: bool = False

    def mend(self) -> None:
        """Have the checkpoint run again if a folder that it lists is gone."""
        if self.listing.exists() and not self._is_whole():
            remove_at_once(self.listing)

    def folders(self) -> list[str]:
        """Oldest first."""
        return [str(self.listing.with_name(name)) for name in self._index["folders"].values()]

    def count(self) -> int:
        return len(self.folders())

    def latest(self) -> list[str]:
        return self.folders()[-1:]

    def earlier(self) -> dict[str, list[str]]:
        """By job, the folders of the periods before the latest. The calendar parts them, not their number."""
        jobs: dict[str, list[str]] = {}
        for period, folder in zip(list(self._index["folders"])[:-1], self.folders(), strict=False):
            if self._index["cells"] < SMALL_CELLS:
                first = int(period[:4]) // SHARED_YEARS * SHARED_YEARS
                period = f"{first}_{first + SHARED_YEARS - 1}"
            jobs.setdefault(period, []).append(folder)
        return jobs

    @cached_property
    def _index(self) -> dict[str, Any]:
        if not self._is_whole():
            if self.dry:
                # It cannot wait, so it shows every rule that might run, with one job for all earlier periods.
                return {"cells": SMALL_CELLS, "folders": dict.fromkeys(["each", "latest"], self.listing.name)}
            # Raises, which tells Snakemake to ask again once the checkpoint has run.
            self.checkpoint(key=self.listing.name.rpartition("-")[2])
        return dict(read_json(self.listing / INDEX_FILE))

    def _is_whole(self) -> bool:
        path = self.listing / INDEX_FILE
        return path.exists() and all(
            self.listing.with_name(name).exists() for name in read_json(path)["folders"].values()
        )
