"""An indicator's change in an area, from an earlier period to the current one, and how it is told."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from vicinal.analyses.history import movers
from vicinal.analyses.history.movers import Mover
from vicinal.data.change import change
from vicinal.report.areas import Area
from vicinal.report.content.cells import labels, sentences
from vicinal.report.document import Cell
from vicinal.report.results import Results, Row
from vicinal.report.timeline import Series
from vicinal.report.wording import MINUS, NO_VALUE, Wording

VERBS = {1: "rose", -1: "fell", 0: "went"}
# By the side of the overall change that it lies on, and its own sign.
WORDS = {(1, 1): "rose_most", (-1, 1): "rose_least", (-1, -1): "fell_most", (1, -1): "fell_least"}
# A place further down the list than this did not move most in any sense.
MOST_TRIED = 10


@dataclass(frozen=True)
class Shift:
    """`rows` are those of regions.csv for the indicator and the period `start`, by region."""

    results: Results
    say: Wording
    area: Area
    series: Series
    start: int
    rows: dict[str, Row]

    @property
    def row(self) -> Row:
        return self.rows[self.area.region]

    @property
    def period(self) -> str:
        return self.results.periods[self.start]

    @property
    def size(self) -> float:
        return self._size(self.row)

    def _size(self, row: Row) -> float:
        return float(change(row.then, row.now, self.series.relative))

    @cached_property
    def direction(self) -> int:
        """0 unless the places' own changes bear the overall one out."""
        found = movers.direction(movers.comparable(self.series, self.start)[self.area.units])
        return found if found * self.size > 0 and np.isfinite(self.size) and not self.row.across_breaks else 0

    @cached_property
    def where(self) -> tuple[str, dict[int, Mover]]:
        """What was compared, and those that went furthest. Places stand in where no region differs."""
        if self.row.across_breaks:
            return "", {}
        if len(self.rows) > 2 and not self.area.region and (found := self._regions()):
            return "regions", found
        return "large" if np.isfinite(self.results.population).any() else "places", self._places()

    def _regions(self) -> dict[int, Mover]:
        rows = [row for name, row in self.rows.items() if name and not row.across_breaks]
        members = pd.Series(self.results.regions).groupby(self.results.regions).indices
        sides = movers.region_sides(self.series, self.start, [np.asarray(members[it.region]) for it in rows])
        names = [
            self.say(
                "history.without", name=self.say.region(it.region), place=self.results.name_of(it.left_out)
            )
            if it.left_out
            else self.say.region(it.region)
            for it in rows
        ]
        return movers.extremes(names, np.array([self._size(row) for row in rows]), sides, self.size)

    def _places(self) -> dict[int, Mover]:
        results, units = self.results, self.area.units
        large = movers.sizeable(results.population, units)
        changes = movers.comparable(self.series, self.start)[large]
        witnesses = movers.Witnesses(self.series, self.start, units, results.links)
        sides, order = np.zeros(len(large), int), np.argsort(changes)[: np.isfinite(changes).sum()]
        for side, ranked in ((-1, order), (1, order[::-1])):
            firm = (at for at in ranked[:MOST_TRIED] if witnesses.side(large[at], len(large)) == side)
            sides[list(islice(firm, 1))] = side
        return movers.extremes(results.names[large].tolist(), changes, sides, self.size)

    def lead(self) -> str:
        words = {
            "indicator": labels(self.say, [self.series.indicator]),
            "change": self._amount(),
            "start": self.period,
            "end": self.results.periods[-1],
        }
        return self.say(f"history.lead.{VERBS[self.direction]}", **words | self._figures())

    def told(self, key: str) -> str:
        """The figures, where they moved most, and what to bear in mind."""
        words = {"start": self.period, "change": self.series.written(self.say, self.size)} | self._figures()
        words |= {"indicator": labels(self.say, [self.series.indicator])}
        figures = self.say(f"history.{key}", figure=self.say(f"history.figure.{self.row.formed_as}"), **words)
        return sentences(figures, *(() if key == "other" else [self._where()]), *self.remarks())

    def remarks(self) -> Iterator[str]:
        row, say = self.row, self.say
        if row.breaks:
            flagged = self.series.breaks[self.start + 1 :, self.area.units].sum(axis=1)
            period = self.results.periods[self.start + 1 + flagged.argmax()]
            when = say("history.in" if flagged.max() == flagged.sum() else "history.mostly_in", period=period)
            yield say(
                "history.across" if row.across_breaks else "history.breaks", count=row.breaks, when=when
            )
        if row.left_out:
            yield say("history.left_out", place=self.results.name_of(row.left_out))

    def cell(self) -> Cell:
        say, row, measure = self.say, self.row, self.series.indicator.measure.in_cells
        notes = [f"{say.quantity(row.then, measure)} → {say.quantity(row.now, measure)}"]
        if row.compared < len(self.area.units):
            notes.append(say("history.compared", count=row.compared))
        if row.across_breaks:
            notes.append(say("history.across_note"))
        order = self.size if np.isfinite(self.size) else None
        return Cell(self.series.written(say, self.size), " · ".join(notes), order)

    def mover_cell(self, side: int) -> Cell:
        mover = self.where[1].get(side)
        return Cell(mover.name, self.series.written(self.say, mover.change)) if mover else Cell(NO_VALUE)

    def _amount(self) -> str:
        return self.series.written(self.say, self.size).lstrip("+" + MINUS)

    def _figures(self) -> dict[str, str]:
        measure = self.series.indicator.measure
        return {
            "then": self.say.quantity(self.row.then, measure.in_cells),
            "now": self.say.quantity(self.row.now, measure),
        }

    def _where(self) -> str:
        say, (kind, found) = self.say, self.where
        if not found:
            return ""
        parts = [
            say(
                f"history.where.{WORDS[side, int(np.sign(it.change)) or side]}",
                name=it.name,
                change=self.series.written(say, it.change),
            )
            for side, it in sorted(found.items(), reverse=self.size >= 0)
        ]
        scope = "all" if all(it.is_extreme for it in found.values()) else "firm"
        return say(f"history.among.{kind}_{scope}", where=say.listing(parts))
