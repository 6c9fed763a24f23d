"""What the printed profile of one place holds. assets/profile.typ sets it."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd

from vicinal.frames import Floats, Integers
from vicinal.report import colours
from vicinal.report.chapter import Comparison, Context, Groups, Peers, RegionFigures
from vicinal.report.charts.svg import FONT_SIZE, text_width
from vicinal.report.content.cells import own_value, population_column, sentences
from vicinal.report.document import Cell
from vicinal.report.maps.locator import Locator
from vicinal.report.maps.outline import Outline
from vicinal.report.profiles import Profiles
from vicinal.report.results import Indicator
from vicinal.report.wording import NO_VALUE, user_text

# What a page has room for. Of many indicators, the report's main ones get this many rows.
MOST_INDICATORS, MAIN_INDICATORS = 16, 5
MOST_NEIGHBOURS, MOST_NAMED, MOST_PEERS = 9, 30, 5
LONGEST_LABEL, LONGEST_SHORT_LABEL, LONGEST_NAME, LONGEST_HEAD = 160, 60, 120, 34
FLAGGED = "*"
# In font sizes. typst would take twice as long to find the columns' widths itself.
NOTE_SIZE, WIDEST_NOTE, NARROWEST = 0.85, 10, 2.6
# The PDF's letters are this much narrower than `text_width` guesses.
NARROWING = 0.85
LONG_WORD = re.compile(r"\w{24,}")


class PrintedProfiles:
    """`page` gives plain lists and texts, of which none is markup."""

    def __init__(self, context: Context, outline: Outline) -> None:
        self.context, self.results, self.say = context, context.results, context.say
        self.profiles, self.locator = Profiles(context), Locator(outline, context.results.regions)
        self._indicators = list(self.results.indicators.values())
        self._figures = cache(self._figures_of)
        # A value appears again on the pages of its neighbours.
        self._bare = lru_cache(100_000)(self._bare_value)

    def page(self, unit: int) -> dict[str, Any]:
        results, say, shown = self.results, self.say, self._telling(unit)
        name = results.tables["units"]["name"].iat[unit]
        neighbours = self._neighbours(unit)
        common = self._common_notes(unit, shown)
        return {
            "language": say.language,
            "study": _cut(say.given(results.study["title"], "document.title"), LONGEST_NAME),
            "organisation": _cut(user_text(results.study["organisation"] or ""), LONGEST_NAME),
            "name": _cut(user_text(name or results.ids[unit]), LONGEST_NAME),
            "facts": " · ".join(filter(None, self._facts(unit))),
            "remarks": sentences(
                self.profiles.remarks[unit], *(say("profile.every", note=it) for it in common)
            ),
            "choice": self._choice(shown),
            "map": self.locator.picture(unit),
            "values": self._values(unit, shown, common),
            "others": self._others(unit, shown, neighbours[:MOST_NEIGHBOURS]),
            "lines": list(self._lines(unit, neighbours)),
            "notes": sentences(*self._notes(shown)),
            "release": self._release,
        }

    @cached_property
    def _release(self) -> str:
        made = self.results.provenance
        return self.say("printed.release", date=self.say.date(made["created"][:10]), id=made["release"])

    def _facts(self, unit: int) -> Iterator[str]:
        results, say = self.results, self.say
        yield _cut(say.region(results.regions[unit]), LONGEST_NAME)
        yield f"{say('ui.code')} {user_text(results.ids[unit])}"
        if math.isfinite(people := results.population[unit]):
            title = population_column(results, say).title
            yield f"{title} {say.quantity(people, results.population_measure)}"
        yield results.data_date and say("document.date", date=say.date(results.data_date))

    @cached_property
    def _extremeness(self) -> Floats:
        """(indicators, units): how far a rank is from the middle. Sizes and absent values come last."""
        ranks = pd.DataFrame(self.results.values.T).rank()
        far = (ranks / (ranks.count() + 1) - 0.5).abs().to_numpy().T
        return np.nan_to_num(far - np.array([[it.size_only] for it in self._indicators]), nan=-2)

    def _telling(self, unit: int) -> list[Indicator]:
        """In the study's order, after the one that matters most for the place."""
        first = [at for at in [int(self.profiles.foremost[unit])] if at >= 0]
        chosen = list(range(len(self._indicators)))
        if len(chosen) > MOST_INDICATORS:
            main = [it.position for it in self.context.headline[:MAIN_INDICATORS]]
            extreme = np.argsort(-self._extremeness[:, unit], kind="stable").tolist()
            chosen = sorted(list(dict.fromkeys(first + main + extreme))[:MOST_INDICATORS])
        return [self._indicators[at] for at in dict.fromkeys(first + chosen)]

    def _choice(self, shown: list[Indicator]) -> str:
        total = len(self._indicators)
        return self.say("printed.choice", shown=len(shown), total=total) if len(shown) < total else ""

    def _common_notes(self, unit: int, shown: list[Indicator]) -> list[str]:
        """Those that hold for every indicator, and are said once."""
        common = self.profiles.notes(shown[0].position, unit) if len(shown) > 1 else []
        for it in self._indicators:
            common = common and [note for note in common if note in self.profiles.notes(it.position, unit)]
        return common

    def _figures_of(self, region: str) -> list[Sequence[Cell]]:
        return [it.cells(region) for it in self.profiles.all(RegionFigures)]

    @cached_property
    def _members(self) -> dict[Any, Any]:
        return pd.Series(self.results.regions).groupby(self.results.regions).indices

    def _values(self, unit: int, shown: list[Indicator], common: list[str]) -> dict[str, Any]:
        """A cell is a text and its note."""
        results, say, comparisons = self.results, self.say, self.profiles.all(Comparison)
        region, has_past = results.regions[unit], self.context.timeline.has_past
        areas = ({region: say("profile.region")} if region else {}) | {"": say("profile.whole")}
        figures = [(title, cells) for area, title in areas.items() for cells in self._figures(area)]
        heads = [say("column.indicator"), say("profile.place"), *(it.title for it in comparisons)]
        heads += [*(title for title, _ in figures), say("printed.rank")]
        rows: list[dict[str, Any]] = []
        for it in shown:
            at = it.position
            notes = [note for note in self.profiles.notes(at, unit) if note not in common]
            cells = [
                (_cut(it.label, LONGEST_LABEL), "; ".join(filter(None, [it.measure.long_unit, *notes]))),
                (own_value(results, say, it, unit, in_cell=True), ""),
                *((say.quantity(other.values[at, unit], it.measure.in_cells), "") for other in comparisons),
                *((cells[at].text, cells[at].note) for _, cells in figures),
                self._rank(at, unit),
            ]
            rows.append({"cells": cells} | (self._series(it, unit) if has_past else {}))
        span = say("time.span", first=results.periods[0], last=results.period) if has_past else ""
        widths = [
            max(
                _width(head.split()) * 1.1,
                *(max(_width([text]), NOTE_SIZE * min(_width([note]), WIDEST_NOTE)) for text, note in cells),
            )
            for head, *cells in list(zip(heads, *(row["cells"] for row in rows), strict=True))[1:]
        ]
        widths += [NOTE_SIZE * _width(row["first"] for row in rows) + 0.5] if has_past else []
        return {"heads": heads, "widths": widths, "span": span, "rows": rows}

    def _rank(self, indicator: int, unit: int) -> tuple[str, str]:
        say, region = self.say, self.results.regions[unit]
        rank, total = self.profiles.rank(indicator, unit)
        if not rank:
            return NO_VALUE, ""
        text = say("format.of", part=rank, total=total)
        if not region or self.results.region_count < 2:
            return text, ""
        rank, total = self.profiles.rank(indicator, unit, self._members[region])
        return text, say("printed.rank_in", rank=rank, total=total)

    def _series(self, indicator: Indicator, unit: int) -> dict[str, Any]:
        """Lines as points in a unit square, and the first value in words. A gap or a break parts a line."""
        timeline, at = self.context.timeline, indicator.position
        series = timeline.series[at]
        own, region = series.values[:, unit], self.results.regions[unit]
        known = np.flatnonzero(np.isfinite(own))
        if len(series.covered) < 2 or not len(known):
            return {"lines": [], "first": ""}
        courses = {
            colour: groups.values[area][at]
            for groups in self.profiles.all(Groups)
            for area, colour in ({region: colours.BLUE} | {"": colours.DOT}).items()
            if area in groups.values and not groups.are_totals[at]
        } | {colours.ORANGE: own}
        low, high = np.nanmin([*courses.values()]), np.nanmax([*courses.values()])
        across = (timeline.times - timeline.times[0]) / np.ptp(timeline.times)
        lines = []
        for colour, values in courses.items():
            up = (values - low) / (high - low) if high > low else values * 0 + 0.5
            points, present = np.column_stack([across, 1 - up]).round(3), np.isfinite(values)
            parts = np.cumsum(~present | (series.breaks[:, unit] & (values is own)))
            lines += [(colour, points[present & (parts == it)].tolist()) for it in np.unique(parts[present])]
        value = self.say.quantity(own[known[0]], indicator.measure.in_cells)
        return {
            "lines": lines,
            "first": self.say("printed.first", period=timeline.periods[known[0]], value=value),
        }

    def _neighbours(self, unit: int) -> Integers:
        """The most populous first."""
        units, neighbours = self.results.links
        own = neighbours[slice(*np.searchsorted(units, [unit, unit + 1]))]
        return own[np.argsort(-self.results.population[own], kind="stable")]

    def _peers(self, unit: int) -> Iterator[tuple[Peers, Integers]]:
        for peers in self.profiles.all(Peers):
            if len(units := peers.units[peers.units[:, unit] >= 0, unit]):
                yield peers, units

    def _bare_value(self, indicator: int, unit: int) -> str:
        results, it = self.results, self._indicators[indicator]
        value = results.values[indicator, unit]
        is_flagged = math.isfinite(value) and (it.name, results.ids[unit]) in results.flags
        return self.say.quantity(value, it.measure.of_margins) + FLAGGED * is_flagged

    def _others(self, unit: int, shown: list[Indicator], neighbours: Integers) -> dict[str, Any] | None:
        """A column per place, in titled groups."""
        groups = [(self.say("profile.neighbours"), neighbours)] * bool(len(neighbours))
        groups += [(it.title.rstrip(": \u00a0"), units[:MOST_PEERS]) for it, units in self._peers(unit)]
        if not groups:
            return None
        places = [unit, *(other for _, units in groups for other in units.tolist())]
        rows = [
            [_cut(it.with_unit, LONGEST_SHORT_LABEL), *(self._bare(it.position, other) for other in places)]
            for it in shown
        ]
        is_flagged = any(text.endswith(FLAGGED) for row in rows for text in row[1:])
        return {
            "groups": [(title, len(units)) for title, units in groups],
            "heads": [_cut(name, LONGEST_HEAD) for name in self.results.names[places]],
            "widths": [max(NARROWEST, _width(texts)) for texts in list(zip(*rows, strict=True))[1:]],
            "rows": rows,
            "note": self.say("printed.flagged", mark=FLAGGED) if is_flagged else "",
        }

    def _lines(self, unit: int, neighbours: Integers) -> Iterator[str]:
        results, say = self.results, self.say
        if not len(neighbours):
            yield say("profile.island")
        elif len(rest := neighbours[MOST_NEIGHBOURS:]):
            names = (_cut(name, LONGEST_SHORT_LABEL) for name in results.names[rest])
            yield say("printed.more_neighbours", names=say.listing(names, MOST_NAMED, "neighbours"))
        for peers, _ in self._peers(unit):
            differences = [
                peers.difference.format(
                    indicator=_cut(it.label, LONGEST_LABEL),
                    value=own_value(results, say, it, unit),
                    theirs=say.quantity(theirs, it.measure),
                )
                for at, theirs in zip(peers.indicators[:, unit], peers.values[:, unit], strict=True)
                if at >= 0
                for it in [self._indicators[at]]
            ]
            if differences:
                yield sentences(peers.title, *differences)

    def _notes(self, shown: list[Indicator]) -> Iterator[str]:
        results, say = self.results, self.say
        if any(it.name in results.margins for it in shown):
            yield say("profile.margins", level=say.percent(results.study["confidence"]))
        yield from (it.note for it in self.profiles.all(Comparison))
        yield say("profile.rank_note")
        for figures in self.profiles.all(RegionFigures):
            rows: dict[str, list[str]] = {}
            for row, it in enumerate(shown, 1):
                rows.setdefault(figures.formed[it.position], []).append(str(row))
            hows = (how if len(rows) == 1 else f"{how} [{', '.join(its)}]" for how, its in rows.items())
            yield say("profile.formed", how=" · ".join(hows))
        if self.context.timeline.has_past:
            yield say("printed.lines" if results.region_count else "printed.lines_without_regions")


def _width(texts: Iterable[str]) -> float:
    return max(map(_text_width, texts), default=0) * NARROWING / FONT_SIZE


_text_width = lru_cache(10_000)(text_width)


def _cut(text: str, most: int) -> str:
    """In the middle, since long labels often differ only at their ends. A very long word may break."""
    if len(text) > most:
        text = f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"
    return LONG_WORD.sub(lambda word: "\u200b".join(wrap(word[0], 12)), text)
