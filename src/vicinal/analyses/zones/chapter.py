"""What the report says of zones."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.analyses.noise.chapter import NoiseChapter
from vicinal.analyses.regions.chapter import RegionsChapter
from vicinal.analyses.zones.atlas import MOST_ZONES, Atlas, Part
from vicinal.analyses.zones.ends import doubtful, end
from vicinal.data.codes import Side
from vicinal.data.thresholds import MOST_REGIONS
from vicinal.frames import Flags, Integers
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import CellNotes, Chapter, Field, Parts, Worksheet
from vicinal.report.content.cells import columns, labels, most_rows, p_cell, sentences, value_cell
from vicinal.report.document import Block, Cell, Paragraph, Table
from vicinal.report.maps.layer import Layer
from vicinal.report.maps.small import Landmark
from vicinal.report.results import Indicator

# In an indicator's section.
LEVELS = 48
# Among fewer, that no zone was found says nothing.
FEWEST_PLACES = 4
COLOURS = {Side.HIGH: colours.DIVERGING[-1], Side.LOW: colours.DIVERGING[0], "none": colours.PLAIN}


class ZonesChapter(Chapter):
    regional = True

    @cached_property
    def atlas(self) -> Atlas:
        return Atlas(self.results, self.say, "zones", "zone_members")

    @cached_property
    def own_atlas(self) -> Atlas:
        """The zones that each region has on its own. A region's report tells of these."""
        return Atlas(self.results, self.say, "regional_zones", "regional_zone_members")

    def parts(self, indicator: Indicator, area: Area) -> list[Part]:
        return (self.own_atlas if area.region else self.atlas).parts(indicator, area)

    @cached_property
    def sides(self) -> np.ndarray:
        """(indicators, units): `high`, `low`, `none`, or "" without a value or a neighbour that has one."""
        return self._sides(self.atlas, *self.results.links)

    @cached_property
    def own_sides(self) -> np.ndarray:
        (units, neighbours), regions = self.results.links, self.results.regions
        within = regions[units] == regions[neighbours]
        return self._sides(self.own_atlas, units[within], neighbours[within])

    @cached_property
    def _doubtful(self) -> Flags:
        return doubtful(self.results)

    def _is_searched(self, indicator: Indicator, area: Area) -> bool:
        sides = self.own_sides if area.region else self.sides
        return int(np.count_nonzero(sides[indicator.position, area.units] != "")) >= FEWEST_PLACES

    def _sides(self, atlas: Atlas, units: Integers, neighbours: Integers) -> np.ndarray:
        results = self.results
        sides, reached = np.full(results.values.shape, "", object), {}
        for indicator, own in zip(results.indicators.values(), sides, strict=True):
            known = ~np.isnan(results.values[indicator.position])
            # Indicators often lack the same places.
            if (gaps := known.tobytes()) not in reached:
                reached[gaps] = known & (np.bincount(units[known[neighbours]], minlength=len(known)) > 0)
            own[reached[gaps]] = "none"
            for zone in atlas.whole[indicator.position]:
                own[zone.members] = zone.row.side
        return sides

    def leading(self, indicator: Indicator, area: Area) -> list[Part]:
        """The area's largest zone of each side that has one, the larger first."""
        largest: dict[str, Part] = {}
        for part in self.parts(indicator, area):
            largest.setdefault(part.row.side, part)
        return list(largest.values())

    def told(self, indicator: Indicator, area: Area, part: Part, again: bool = False) -> str:
        """Of any zone in `atlas.parts`. With `again`, the subject is "It"."""
        figures = self._figures(indicator, part)
        return f"{self._claim(indicator, area, part, again)}{figures and self.atlas.within(part)}{figures}."

    def _claim(self, indicator: Indicator, area: Area, part: Part, again: bool = False) -> str:
        say, atlas = self.say, self.atlas
        subject = say("zones.it") if again else say("zones.subject", indicator=labels(say, [indicator]))
        is_extreme = not area.region and self._is_extreme(indicator, part)
        level = say(f"zones.{part.row.side}" + "est" * is_extreme)
        return say("zones.claim", subject=subject, level=level, where=atlas.where(part, area)) + atlas.home(
            part
        )

    def _figures(self, indicator: Indicator, part: Part) -> str:
        """Empty if they would look equal, or tell of a handful of cases."""
        say, row = self.say, part.row
        value, overall = (say.quantity(it, indicator.measure) for it in (row.value, row.overall))
        if value == overall or self.atlas.tells_few(indicator, part, self.results.values[indicator.position]):
            return ""
        how = say.messages.get(f"zones.how.{row.formed_as}", "")
        if hasattr(row, "national"):
            national = say.quantity(row.national, indicator.measure)
            return say("zones.own_figures", value=value, own=overall, overall=national, how=how)
        return say("zones.figures", value=value, overall=overall, how=how)

    def _is_extreme(self, indicator: Indicator, part: Part) -> bool:
        """It holds the map's extreme place, and outdoes every other zone by its figure and by its median."""
        sign, row = 1 if part.row.side == Side.HIGH else -1, part.row
        values = sign * self.results.values[indicator.position]
        if values[part.members].max() <= np.nanmax(np.delete(values, part.members)):
            return False
        median = np.median(values[part.members])
        return all(
            other.row.formed_as == row.formed_as
            and sign * (row.value - other.row.value) > 0
            and median > np.median(values[other.members])
            for other in self.atlas.whole[indicator.position]
            if other.row.side == row.side and other.row.zone != row.zone
        )

    def prominence(self, indicator: Indicator) -> float:
        """The share of the differences between people's places, in ranks, that lies between its zones."""
        results = self.results
        ranks = pd.Series(results.values[indicator.position]).rank(pct=True).to_numpy() - 0.5
        people = np.nan_to_num(results.population) if np.nansum(results.population) else np.ones(len(ranks))
        explained = 0.0
        for zone in self.atlas.whole[indicator.position]:
            if total := people[inside := zone.members].sum():
                explained += np.nansum(people[inside] * ranks[inside]) ** 2 / total
        return explained and explained / np.nansum(people * ranks**2)

    def levels(self, indicator: Indicator, area: Area) -> Iterator[Paragraph | Landmark]:
        say, parts = self.say, self.parts(indicator, area)
        for side in (Side.HIGH, Side.LOW):
            told = telling([it for it in parts if it.row.side == side])
            extremes = [not area.region and self._is_extreme(indicator, it) for it in told]
            for part, is_extreme in zip(told, extremes, strict=True):
                lead = say(f"zones.{side}" + "est" * is_extreme).capitalize()
                text = self.atlas.where(part, area) + self.atlas.home(part)
                if self._figures(indicator, part):
                    value = say.quantity(part.row.value, indicator.measure)
                    text += self.atlas.within(part) + say("zones.figure", value=value)
                    if part.row.formed_as != self.context[RegionsChapter].formed(indicator):
                        text += say.messages.get(f"zones.how.{part.row.formed_as}", "")
                yield Paragraph(text + ".", lead)
                yield Landmark(part.main[0], part.units)
            has_room = len(told) < 2 or len(self.context.main) == 1
            if has_room and not any(extremes) and not self.context[NoiseChapter].is_mostly_chance(indicator):
                yield from end(self.results, say, indicator, area, side, bool(told), self._doubtful)
        if not parts and self._is_searched(indicator, area):
            yield Paragraph(say("zones.no_zone"), note=True)

    def indicator(self, indicator: Indicator, area: Area) -> Parts[Block | str]:
        if not self._is_searched(indicator, area):
            return
        told = [self.told(indicator, area, it, n > 0) for n, it in enumerate(self.leading(indicator, area))]
        yield (
            LEVELS,
            Paragraph(sentences(*told) or self.say("zones.none", indicator=labels(self.say, [indicator]))),
        )
        if parts := self.parts(indicator, area):
            yield LEVELS, self._table(indicator, area, parts)

    def _table(self, indicator: Indicator, area: Area, parts: list[Part]) -> Table:
        say, rows, atlas = self.say, [], self.own_atlas if area.region else self.atlas
        for part in parts[: most_rows(area, MOST_ZONES)]:
            row = part.row
            figures = [row.value, row.overall, *([row.national] if area.region else [])]
            value, *overall = (value_cell(say, it, indicator.measure) for it in figures)
            level = Cell(say(f"zones.{row.side}"), mark=COLOURS[row.side])
            value = replace(value, note=say.messages.get(f"zones.formed.{row.formed_as}", ""))
            rows.append([level, *self.atlas.cells(part, area), value, *overall, p_cell(say, row.p_value)])
        heads = [
            *columns(say, "zone_side"),
            *self.atlas.heads(),
            *columns(say, "#value", *["#zone_region"] * bool(area.region), "#zone_map", "#zone_p"),
        ]
        return Table(heads, rows, say("zones.title"), atlas.note(parts, len(rows)), stacked=True)

    def sheets(self) -> Parts[Worksheet]:
        rows = self.results.tables["zones"]
        told = rows.assign(
            side=rows["side"].map(self.say.codes("sheet.zones")),
            how=rows["formed_as"].map(self.say.codes("sheet.zones")),
        )
        names = [
            "variable",
            "zone",
            "side",
            "name",
            "places",
            "population",
            "value",
            "overall",
            "how",
            "p_value",
        ]
        yield 80, Worksheet("zones", told[names])

    def methods(self) -> Parts[Paragraph]:
        own = self.say("zones.own_method") if 0 < self.results.region_count <= MOST_REGIONS else ""
        yield 85, Paragraph(sentences(self.say("zones.method_text"), own), self.say("zones.method"))

    def references(self) -> list[str]:
        return self.cited()

    def layers(self) -> Parts[Layer]:
        legend = {side: (self.say(f"zones.legend.{side}"), colour) for side, colour in COLOURS.items()}
        in_regions = self.own_sides if self.results.region_count else None
        yield 75, Layer("zones", self.say("zones.title"), self.sides, legend, in_regions=in_regions)

    def profile(self) -> Parts[CellNotes]:
        in_regions = self._notes(self.own_atlas) if self.results.region_count else None
        yield replace(self._notes(self.atlas), in_regions=in_regions)

    def _notes(self, atlas: Atlas) -> CellNotes:
        say, texts, codes = self.say, [], np.zeros(self.results.values.shape, "i4")
        for own, zones in zip(codes, atlas.whole, strict=True):
            for zone in zones:
                row = zone.row
                texts.append(say(f"zones.member.{row.side}", count=row.places, names=atlas.named(row)))
                own[zone.members] = len(texts)
        return CellNotes(texts, codes)

    def fields(self) -> Parts[Field]:
        """Such as `low_2`: the side, and the number in zones.csv."""
        for name, it in self.results.indicators.items():
            texts = self.sides[it.position].copy()
            for zone in self.atlas.whole[it.position]:
                texts[zone.members] = f"{zone.row.side}_{zone.row.zone:.0f}"
            yield 45, Field(f"{name}_zone", texts)


def telling(parts: list[Part]) -> list[Part]:
    """Of one side's zones, the largest and the most extreme. If they are one, the next if half as large."""
    if len(parts) < 2:
        return parts
    largest, runner_up = parts[:2]
    extreme = max(parts, key=lambda it: it.row.value * (1 if it.row.side == Side.HIGH else -1))
    if extreme is not largest:
        return [largest, extreme]
    by_people = np.isfinite(largest.population + runner_up.population)
    sizes = [it.population if by_people else len(it.units) for it in (largest, runner_up)]
    return parts[: 2 if 2 * sizes[1] >= sizes[0] else 1]
