"""An indicator's change in an area, from an earlier period to the current one, and how it is told."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd

from vicinal.analyses.history import movers
from vicinal.analyses.history.movers import Mover
from vicinal.analyses.regions.chapter import RegionsChapter
from vicinal.data.change import change
from vicinal.data.codes import Formed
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
    results: Results
    say: Wording
    area: Area
    series: Series
    start: int
    regions: RegionsChapter

    @cached_property
    def rows(self) -> dict[str, Row]:
        """Those of regions.csv for the indicator and the period `start`, by region."""
        return self.regions.rows[self.series.indicator.name, self.period]

    @property
    def caveat(self) -> str:
        """For a median, quartile or index, what its figure is and is not."""
        indicator = self.series.indicator
        return self.say("history.caveat", how=self.regions.how(indicator)) * bool(
            self.regions.kind(indicator)
        )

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
        found = movers.direction(movers.comparable(self.series.of(self.area.units), self.start))
        return found if found * self.size > 0 and np.isfinite(self.size) and not self.row.across_breaks else 0

    @cached_property
    def where(self) -> dict[int, Mover]:
        """By side, what went furthest. A place stands in where no region differs."""
        if self.row.across_breaks:
            return {}
        found = self._regions() if len(self.rows) > 2 and not self.area.region else {}
        return found if len(found) == 2 else self._places() | found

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
        return movers.extremes(
            "regions", names, np.array([self._size(row) for row in rows]), sides, self.size
        )

    def _places(self) -> dict[int, Mover]:
        results, area, series = self.results, self.area, self.series.of(self.area.units)
        population = results.population[area.units]
        large, witnesses = movers.sizeable(population), movers.Witnesses(series, self.start)
        few = results.few_cases() | results.few_cases(results.periods[self.start])
        few = few[series.indicator.position, area.units]
        changes = np.where(few, np.nan, movers.comparable(series, self.start))[large]
        # The links within the area, as positions among its units.
        units, neighbours = (np.cumsum(area.inside)[it[area.inside[area.links[1]]]] - 1 for it in area.links)
        sides, order = np.zeros(len(large), int), np.argsort(changes)[: np.isfinite(changes).sum()]
        for side, ranked in ((-1, order), (1, order[::-1])):
            for at in ranked[:MOST_TRIED]:
                if witnesses.side(large[at], neighbours[units == large[at]], len(large)) == side:
                    sides[at] = side
                    break
        kind = "large" if np.isfinite(population).any() else "places"
        return movers.extremes(kind, results.names[area.units[large]].tolist(), changes, sides, self.size)

    def lead(self, again: bool = False) -> str:
        """With `again`, the indicator goes unnamed."""
        words = {
            "indicator": labels(self.say, [self.series.indicator]),
            "change": self._amount(),
            "start": self.period,
            "end": self.results.periods[-1],
        }
        return self.say(
            f"history.{'again' if again else 'lead'}.{VERBS[self.direction]}", **words | self._figures()
        )

    def told(self) -> str:
        """What follows the lead: the figures, where they moved most, and what to bear in mind."""
        is_own = self.area.region and self.row.formed_as in (Formed.RATE, Formed.RATIO)
        figure = self.say(f"history.figure.{'region' if is_own else self.row.formed_as}")
        opening = self._sentence("figures" if self.direction else "plain", figure=figure)
        return sentences(opening, self._national(), self.caveat, *self._where(), *self.remarks())

    def _national(self) -> str:
        """Beside a region's change, if the whole map's is comparable."""
        whole = self.rows[""]
        if not self.area.region or whole.across_breaks or not np.isfinite(size := self._size(whole)):
            return ""
        return self.say("history.national", change=self.series.written(self.say, size))

    def in_brief(self, after: "Shift") -> str:
        start = "" if after.start == self.start else "_since"
        indicator = self.series.indicator
        how = f" ({self.regions.how(indicator)})" * self.regions.is_averaged(indicator)
        return sentences(self._sentence("brief" + start, how=how), self._national(), *self.remarks())

    def _sentence(self, key: str, **words: str) -> str:
        words |= {"start": self.period, "change": self.series.written(self.say, self.size), **self._figures()}
        return self.say(f"history.{key}", indicator=labels(self.say, [self.series.indicator]), **words)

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

    def cell(self, usual_start: int) -> Cell:
        say, row, measure = self.say, self.row, self.series.indicator.measure.in_cells
        notes = [f"{say.quantity(row.then, measure)} → {say.quantity(row.now, measure)}"]
        if row.compared < len(self.area.units):
            notes.append(say("history.compared", count=row.compared))
        if row.across_breaks:
            notes.append(say("history.across_note"))
        order = self.size if np.isfinite(self.size) else None
        return Cell(self._in_column(self.size, usual_start), " · ".join(notes), order)

    def mover_cell(self, side: int, usual_start: int) -> Cell:
        mover = self.where.get(side)
        return Cell(mover.name, self._in_column(mover.change, usual_start)) if mover else Cell(NO_VALUE)

    def _in_column(self, size: float, usual_start: int) -> str:
        text = self.series.written(self.say, size)
        return text if self.start == usual_start else self.say("history.own", change=text, start=self.period)

    def _amount(self) -> str:
        return self.series.written(self.say, self.size).lstrip("+" + MINUS)

    def _figures(self) -> dict[str, str]:
        measure = self.series.indicator.measure
        return {
            "then": self.say.quantity(self.row.then, measure.in_cells),
            "now": self.say.quantity(self.row.now, measure),
        }

    def _where(self) -> Iterator[str]:
        """A sentence on regions, and one on places. Each starts with the side that the whole moved to."""
        say = self.say
        ordered = sorted(self.where.items(), key=lambda it: (it[1].kind != "regions", -it[0] * self.size))
        for kind, group in groupby(ordered, lambda it: it[1].kind):
            found = dict(group)
            parts = [
                say(
                    f"history.where.{WORDS[side, int(np.sign(it.change)) or side]}",
                    name=it.name,
                    change=self.series.written(say, it.change),
                )
                for side, it in found.items()
            ]
            scope = "all" if all(it.is_extreme for it in found.values()) else "firm"
            yield say(f"history.among.{kind}_{scope}", where=say.listing(parts))
