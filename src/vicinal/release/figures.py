"""A release's values by period, in the form in which two releases are compared."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.input_tables import SERIES, UNITS
from vicinal.release.csv_tables import read_csv
from vicinal.release.folders import Release

# Sums in another order differ in the last digits, which is no revision.
SAME_VALUE = 1e-12


@dataclass(frozen=True)
class Figures:
    names: pd.Series
    """Those of the places, by id."""
    periods: dict[str, pd.DataFrame]
    """Oldest first: by id, the population and the variables. A study without dates has the one period ""."""

    @classmethod
    def of(cls, tables: Mapping[str, pd.DataFrame]) -> Self:
        units, series = tables[UNITS.name].set_index("id"), tables.get(SERIES.name)
        now = units.drop(columns=["name", "region"])
        if series is None or series.empty:
            return cls(units["name"], {"": now})
        parts = series.set_index("id").groupby("period")
        return cls(units["name"], {str(period): rows.reindex_like(now) for period, rows in parts})

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Self:
        every = (*dataset.earlier, dataset)
        periods = {it.period: it.table().drop(columns=["name", "region"]) for it in every}
        return cls(dataset.places["name"], periods)

    @classmethod
    def stored(cls, release: Release) -> Self:
        return cls.of({table.name: read_csv(release.path_of(table.name), table) for table in (UNITS, SERIES)})

    @property
    def current(self) -> str:
        return max(self.periods)

    @property
    def now(self) -> pd.DataFrame:
        return self.periods[self.current]

    def at(self, cells: pd.DataFrame) -> np.ndarray:
        """The value for each id, period and variable, or NaN."""
        values = np.full(len(cells), np.nan)
        for (period, name), rows in cells.groupby(["period", "variable"]).indices.items():
            if period in self.periods and name in self.now:
                values[rows] = self.periods[period][name].reindex(cells["id"].iloc[rows])
        return values

    def same_as(self, other: "Figures", cells: pd.DataFrame) -> np.ndarray:
        """Whether both have a value for each id, period and variable, and the same."""
        return np.isclose(self.at(cells), other.at(cells), rtol=SAME_VALUE, atol=0)

    def shared_with(self, other: "Figures") -> list[str]:
        return [period for period in self.periods if period in other.periods]

    def lacking_in(self, other: "Figures") -> list[str]:
        return [period for period in self.periods if period and period not in other.periods]
