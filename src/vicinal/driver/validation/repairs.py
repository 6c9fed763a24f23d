"""From a finding to every value that a decision on it covers, each with its suggested repair."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from vicinal.data.codes import CELL_FAULTS, Fault
from vicinal.frames import Floats, Integers
from vicinal.ingest.pool import Entry
from vicinal.ingest.review.ledger import Figure, Ledger, measured_by, sources_of
from vicinal.release.figures import Figures

# In usual residuals: the most that one counts for, and what another repair must gain over moving whole rows.
LARGEST_MISFIT, CLEARLY_BETTER = 10, 5
LEAST_CHANGE = 1e-3
# The most of an error, and of the figure, by which exchanging two source columns may miss.
LEFT_OVER = 0.25


class Value(NamedTuple):
    figure: Figure
    position: int
    suggested: float | None = None
    """NaN suggests that it be left missing."""


@dataclass(frozen=True)
class Repairs:
    ledger: Ledger
    previous: Figures | None
    near: Integers
    """The nearest places of each."""
    _values: dict[Figure, Floats] = field(default_factory=dict)
    _last_times: dict[Figure, Floats] = field(default_factory=dict)

    def of(self, rows: pd.DataFrame) -> list[Value]:
        """The most telling value comes first."""
        kind = rows["kind"].iloc[0]
        is_moved = kind in (Fault.EXCHANGED_ROWS, Fault.SHIFTED_ROWS)
        rows = rows.drop_duplicates("id") if is_moved else rows
        own = [value for row in rows.itertuples() for value in self._named(row)]
        if is_moved and len(own) == len(rows) > 1:
            own = self._moved_rows(own, rows["expected" if kind == Fault.SHIFTED_ROWS else "suggested_value"])
        elif kind == Fault.EXCHANGED_COLUMNS and len(own) == 1:
            own += self._other_column(own[0])
        elif kind == Fault.COPIED_ROW:
            own += [it for value in own for it in self._copied(value)]
        elif kind in CELL_FAULTS and len(own) == len(rows) > 1:
            own = self._exchanged_sources(own, rows["expected"].to_numpy()) or own
        first: dict[tuple[Figure, int], Value] = {}
        for value in own:
            first.setdefault((value.figure, value.position), value)
        return list(first.values())

    def values(self, figure: Figure) -> Floats:
        if figure not in self._values:
            self._values[figure] = self.ledger.values(figure)
        return self._values[figure]

    def last_time(self, figure: Figure) -> Floats:
        """The last release's value if it was another, or else that of the period before."""
        if figure not in self._last_times:
            now, pool = self.values(figure), self.ledger.pool
            published, name = np.full(len(now), np.nan), self.ledger.name_of(figure)
            if self.previous and name in self.previous.now:
                frames = (self.previous.periods.get(it, pd.DataFrame()) for it in pool.periods)
                published = np.concatenate([it.reindex(pool.units, columns=[name])[name] for it in frames])
            before = np.append(np.full(len(pool.units), np.nan), now)[: len(now)]
            is_revised = np.isfinite(published) & ~np.isclose(published, now, rtol=1e-9, atol=0)
            self._last_times[figure] = np.where(is_revised | np.isnan(before), published, before)
        return self._last_times[figure]

    def _named(self, row: pd.Series) -> list[Value]:
        position = self.ledger.position(row.id, row.period)
        figures = self.ledger.behind(row.variable)
        if row.kind == Fault.MISSING_CODE:
            return [Value(it, position, math.nan) for it in figures]
        is_known = len(figures) == 1 and not math.isnan(row.suggested_value)
        return [Value(it, position, row.suggested_value if is_known else None) for it in figures]

    def _other_column(self, first: Value) -> Iterator[Value]:
        if first.suggested is None:
            return
        for figure in self.ledger.figures.values():
            if figure is not first.figure and np.isclose(
                self.values(figure)[first.position], first.suggested
            ):
                yield Value(figure, first.position, self.values(first.figure)[first.position])
                return

    def _exchanged_sources(self, wrong: list[Value], expected: Floats) -> list[Value]:
        """The two source columns, if any, whose exchange brings every figure near to what is expected."""
        at, figures = wrong[0].position, [it.figure for it in wrong]
        gaps = np.abs([self.values(it)[at] for it in figures] - expected)
        for pair in combinations(dict.fromkeys(it for figure in figures for it in sources_of(figure)), 2):
            way = {it: self.values(other) for it, other in (pair, pair[::-1])}
            left = np.abs([self.ledger.values(it, way)[at] for it in figures] - expected)
            if (left < LEFT_OVER * np.fmin(gaps, np.abs(expected))).all():
                return [Value(it, at, float(values[at])) for it, values in way.items()]
        return []

    def _copied(self, first: Value) -> Iterator[Value]:
        """The variables of its table that repeat, or whose columns do."""
        tables, at = {it.table for it in measured_by(first.figure)}, first.position

        def repeats(figure: Figure) -> bool:
            return bool(np.isclose(self.values(figure)[at], self.last_time(figure)[at], rtol=1e-9, atol=0))

        for figure in self.ledger.figures.values():
            columns = measured_by(figure)
            is_own = figure is not self.ledger.size and all(it.table in tables for it in columns)
            if is_own and (repeats(figure) or all(map(repeats, columns))):
                yield Value(figure, at)

    def _moved_rows(self, telling: list[Value], rightful: pd.Series) -> list[Value]:
        """Rows move in a file, so all the columns of their table move back."""
        ledger, at = self.ledger, np.array([it.position for it in telling])
        donors = self._donors(telling, rightful.to_numpy(), at)
        tables = {entry.table for it in telling for entry in measured_by(it.figure)}
        groups = [*map(sources_of, ledger.figures.values()), *map(ledger.columns_in, ledger.rules)]
        used = dict.fromkeys(it for own in groups for it in own)
        columns = [it for it in used if it.table in tables]
        # A shift leaves a row twice if it has pushed another off the block.
        table = pd.DataFrame(np.column_stack([self.values(it) for it in columns]))
        table["period"] = table.index // len(self.near)
        is_twice = table.duplicated(keep=False).to_numpy()[donors]
        is_lost = is_twice & np.array([it.suggested is None for it in telling]) & (len(at) > 2)

        def moved(figure: Figure) -> Floats:
            values = self.values(figure).copy()
            values[at] = np.where(is_lost | (donors < 0), np.nan, values[donors])
            return values

        counts = [it for it in columns if it is not ledger.size]
        variables = [it for it in ledger.figures.values() if set(measured_by(it)) <= set(counts)]
        ways = [{it: moved(it) for it in figures} for figures in (columns, counts, variables)]
        misfits = [self._misfit(way, at) + CLEARLY_BETTER * number for number, way in enumerate(ways)]
        way, head = ways[int(np.argmin(misfits))], telling[0]
        members = [
            Value(it, position, float(values[position])) for position in at for it, values in way.items()
        ]
        return [head._replace(suggested=self._repaired(head.figure, way)[head.position]), *members]

    def _donors(self, telling: list[Value], rightful: Floats, at: Integers) -> Integers:
        """Whose figures are each member's own, or -1. Among equal values, the nearest that is left."""
        if len(at) == 2:
            return at[::-1]
        fitting = [
            at[np.isclose(self.values(it.figure)[at], right, rtol=1e-9, atol=0) & (at != it.position)]
            for it, right in zip(telling, rightful, strict=True)
        ]
        donors = np.full(len(at), -1)
        for member in np.argsort([len(it) for it in fitting], kind="stable"):
            if len(left := np.setdiff1d(fitting[member], donors)):
                donors[member] = left[np.abs(left - at[member]).argmin()]
        return donors

    def _repaired(self, figure: Figure, way: dict[Figure, Floats]) -> Floats:
        columns = {it: values for it, values in way.items() if isinstance(it, Entry)}
        return way[figure] if figure in way else self.ledger.values(figure, columns)

    def _misfit(self, way: dict[Figure, Floats], at: Integers) -> float:
        """How far the repaired figures lie from last time's, or from their neighbours'."""
        start = at[0] - at[0] % len(self.near)
        period, own, figures = slice(start, start + len(self.near)), at - start, self.ledger.figures.values()

        def frame(values: Callable[[Figure], Floats]) -> pd.DataFrame:
            return pd.DataFrame(np.arcsinh([values(it)[period] for it in figures]).T)

        now, last, repaired = map(frame, (self.values, self.last_time, lambda it: self._repaired(it, way)))
        # Last time tells nothing if it had the same fault.
        is_telling = last.notna().any() & ((now - last).iloc[own].abs() > 0).any(axis=None)
        for column in last.columns[~is_telling]:
            last[column] = pd.DataFrame(repaired[column].to_numpy()[self.near]).median(axis=1)
        usual = (now - last).abs().median().clip(lower=LEAST_CHANGE)
        return float(((repaired - last).iloc[own].abs() / usual).clip(upper=LARGEST_MISFIT).sum().sum())
