"""The periods of a dated study, from series.csv, margins.csv and flags.csv."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from vicinal.data.change import change, is_relative
from vicinal.data.codes import Flag
from vicinal.data.periods import times_of
from vicinal.frames import Flags, Floats, Integers
from vicinal.report.measure import Measure
from vicinal.report.results import Indicator, Results, positions_in
from vicinal.report.wording import NO_BREAK, NO_VALUE, Wording


@dataclass(frozen=True)
class Series:
    """One indicator. Arrays are (periods, units), the oldest period first."""

    indicator: Indicator
    values: Floats
    breaks: Flags
    """Where a value cannot be compared with those before it."""
    relative: bool
    covered: list[int]
    """The periods with at least half as many values as the fullest."""

    def of(self, units: Integers) -> Self:
        return replace(self, values=self.values[:, units], breaks=self.breaks[:, units])

    def change(self, start: int, end: int = -1) -> Floats:
        return change(self.values[start], self.values[end], self.relative)

    def broken(self, start: int, end: int = -1) -> Flags:
        return np.asarray(self.breaks[start + 1 : end % len(self.values) + 1].any(axis=0))

    def written(self, say: Wording, size: float, signed: bool = True, with_unit: bool = True) -> str:
        """A change, to two digits: "+3.1%", "−0.4 points" or "+€120"."""
        if not np.isfinite(size):
            return NO_VALUE
        measure = self.indicator.measure.in_cells
        in_points = not self.relative and "%" in self.indicator.measure.unit
        unit = "" if in_points or not with_unit else "%" if self.relative else measure.unit
        text = say.quantity(size if signed else abs(size), Measure(unit, int(signed and abs(size) < 100)))
        text = "+" * bool(signed and size > 0) + text
        if in_points and with_unit:
            # A signed change has a decimal, and in English "1.0" takes the plural.
            return text + NO_BREAK + say("time.points", count=abs(size) + 1e-9 * signed)
        return text


@dataclass(frozen=True)
class Timeline:
    """A study without dates has no periods."""

    results: Results

    @cached_property
    def periods(self) -> list[str]:
        return self.results.periods

    @property
    def has_past(self) -> bool:
        return len(self.periods) > 1

    @cached_property
    def times(self) -> Floats:
        return np.array(times_of(self.periods))

    @cached_property
    def series(self) -> list[Series]:
        """One per indicator."""
        flags = self.results.tables["flags"]
        breaks = np.zeros((len(self.results.indicators), len(self.periods), len(self.results.ids)), bool)
        breaks[self.cells(flags[flags["flag"] == Flag.BREAK])] = True
        series = []
        for name, values in self.spread("series").items():
            indicator, counts = self.results.indicators[name], np.isfinite(values).sum(axis=1)
            relative = is_relative(values, indicator.measure.unit)
            covered = np.flatnonzero(2 * counts >= counts.max()).tolist()
            # The figures of a table without periods hold for all of them, and have no past.
            if all(np.array_equal(row, values[-1], equal_nan=True) for row in values):
                covered = covered[-1:]
            series.append(Series(indicator, values, breaks[indicator.position], relative, covered))
        return series

    def spread(self, name: str) -> dict[str, Floats]:
        """(periods, units) for each indicator that a table like series.csv has."""
        table = self.results.tables[name]
        cells = positions_in(table["period"], self.periods), self.results.units_of(table["id"])
        spread = {}
        for variable in filter(table.columns.__contains__, self.results.indicators):
            spread[variable] = np.full((len(self.periods), len(self.results.ids)), np.nan)
            spread[variable][cells] = table[variable].to_numpy(float)
        return spread

    def cells(self, table: pd.DataFrame) -> tuple[Integers, Integers, Integers]:
        """The indicator, the period and the unit of each row."""
        indicators, units = self.results.cells(table)
        return indicators, positions_in(table["period"], self.periods), units
