"""A table of zones as one report sees it: each zone cut to the area, and named after its places there."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from babel.numbers import format_compact_decimal

from vicinal.data.names import UNIVERSES, spaced_words
from vicinal.data.small_counts import FEW
from vicinal.frames import Floats, Integers
from vicinal.report.areas import Area
from vicinal.report.content.cells import number_cell, population_column, value_cell
from vicinal.report.document import Cell, Column
from vicinal.report.results import Indicator, Results, Row
from vicinal.report.wording import Wording, user_text
from vicinal.zoning.names import Gazetteer

NAMES = 2
MOST_ZONES = 10
MILLION = 1e6
# A label that can follow a number, such as "Households" or "Expected deaths".
PLURAL = re.compile(r"[^\W\d_][a-zà-ÿ]+( [a-zà-ÿ]+)?(?<!s)s")


@dataclass(frozen=True)
class Part:
    """The `units` of a zone that lie in an area. The figures in `row` are those of all its `members`."""

    row: Row
    members: Integers
    units: Integers
    main: Integers
    population: float

    @property
    def is_cut(self) -> bool:
        return len(self.units) < len(self.members)


@dataclass(frozen=True)
class Atlas:
    results: Results
    say: Wording
    zones: str
    members: str
    """The names of the two tables."""

    @cached_property
    def numbers(self) -> Floats:
        """(indicators, units): each place's zone, or NaN."""
        return self.results.column(self.members, "zone", np.nan).astype(np.float32)

    @cached_property
    def _gazetteer(self) -> Gazetteer:
        return Gazetteer(self.results.tables["units"].set_index("id"), self.results.population)

    @cached_property
    def whole(self) -> list[list[Part]]:
        """Per indicator, its zones in the order of the table."""
        results = self.results
        return [
            [self._part(row, members[row.zone]) for row in results.rows(self.zones, indicator)]
            for indicator, members in zip(
                results.indicators.values(), map(_members, self.numbers), strict=True
            )
        ]

    def _part(self, row: Row, members: Integers, units: Integers | None = None) -> Part:
        units = members if units is None else units
        first = [unit for unit in self._first_places(row) if unit in units]
        others = units[(units[:, None] != first).all(axis=1)]
        main = self._gazetteer.main_places(np.concatenate([np.array(first, int), others]), NAMES)
        return Part(row, members, units, main, self.results.population[units].sum())

    def _first_places(self, row: Row) -> list[int]:
        ids = self.results.ids
        return [cast(int, ids.get_loc(code)) for code in (row.first_id, row.second_id) if code in ids]

    def parts(self, indicator: Indicator, area: Area) -> list[Part]:
        """Those with the most people first, or else with the most places."""
        parts = self.whole[indicator.position]
        if area.region:
            own = _members(self.numbers[indicator.position, area.units])
            present = ((it, area.units[own[it.row.zone]]) for it in parts if it.row.zone in own)
            parts = [
                it if len(units) == len(it.members) else self._part(it.row, it.members, units)
                for it, units in present
            ]
        by_people = all(np.isfinite(part.population) for part in parts)
        return sorted(parts, key=lambda part: -(part.population if by_people else len(part.units)))

    def name(self, part: Part, area: Area) -> str:
        """A region's own report does not repeat the region."""
        say, gazetteer = self.say, self._gazetteer
        if area.region or not gazetteer.has_regions:
            return say.listing(self.results.names[part.main])
        return gazetteer.name(part.main, lambda names: say.listing(map(user_text, names)), say.region)

    def named(self, row: Row) -> str:
        """A whole zone, after its first places."""
        return self.say.listing(self.results.names[self._first_places(row)])

    def where(self, part: Part, area: Area) -> str:
        """ "in 86 places around Mons and La Louvière" """
        return self.say("zones.where", count=len(part.units), names=self.name(part, area))

    def home(self, part: Part) -> str:
        """ ", home to 1 million people", or "". A population with its own label may be of other things."""
        say, people = self.say, part.population
        if not people >= FEW:
            return ""
        study, people = self.results.study, float(f"{people:.3g}")
        column = spaced_words(study["population"] or "")
        size = say.number(people)
        if people >= MILLION:
            size = format_compact_decimal(people, format_type="long", locale=say.locale, fraction_digits=1)
        if label := study["population_label"] or (column if UNIVERSES.fullmatch(column) else ""):
            if PLURAL.fullmatch(label):
                key = "zones.counted" if people < MILLION else "zones.counted_millions"
                return say(key, things=label.lower(), size=size)
            return say(
                "zones.size", label=user_text(label.lower() if label[1:].islower() else label), size=size
            )
        return say("zones.home" if people < MILLION else "zones.home_millions", people=size)

    def within(self, part: Part) -> str:
        """Says whose figures follow, where the area holds only a part of the zone."""
        return self.say("zones.within", total=len(part.members)) if part.is_cut else ""

    def tells_few(self, indicator: Indicator, part: Part, values: Floats, period: str = "") -> bool:
        """Whether the zone's figure, or the whole map's, could give away a handful of cases."""
        few, has_cases = self.results.few_cases(period)[indicator.position], np.nan_to_num(values) != 0
        return any(
            0 < has_cases[units].sum() < FEW and few[units][has_cases[units]].all()
            for units in (part.members, slice(None))
        )

    def heads(self) -> list[Column]:
        heads = [Column(self.say("column.zone")), Column(self.say("column.zone_places"), numeric=True)]
        return heads + [population_column(self.results, self.say)] * self._has_people

    def cells(self, part: Part, area: Area) -> list[Cell]:
        say, results = self.say, self.results
        name = Cell(self.name(part, area), place=results.ids[part.main[0]])
        places = number_cell(say, len(part.units))
        if part.is_cut:
            places = Cell(say("format.of", part=len(part.units), total=len(part.members)), order=places.order)
        return [name, places] + [
            value_cell(say, part.population, results.population_measure)
        ] * self._has_people

    def note(self, parts: list[Part], shown: int) -> str:
        """Under a table of the first `shown`."""
        say, file = self.say, f"tables/{self.zones}.csv"
        notes = [say("zones.note"), *[say("zones.cut_note")] * any(it.is_cut for it in parts[:shown])]
        if len(parts) > shown:
            notes.append(say("table.more", shown=shown, total=len(parts), file=file))
        return " ".join(notes)

    @cached_property
    def _has_people(self) -> bool:
        return bool(np.isfinite(self.results.population).any())


def _members(numbers: Floats) -> dict[float, Integers]:
    """The positions of each number but NaN."""
    order = np.flatnonzero(~np.isnan(numbers))
    order = order[np.argsort(numbers[order], kind="stable")]
    distinct, starts = np.unique(numbers[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))
