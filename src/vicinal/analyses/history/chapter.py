"""What changed over the last period and over the whole span, and where."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import numpy as np

from vicinal.analyses.history import movers
from vicinal.analyses.history.charts import series_chart
from vicinal.analyses.history.shifts import Shift
from vicinal.frames import Floats
from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Context, Groups, Parts, at
from vicinal.report.content.cells import indicator_cell, sentences
from vicinal.report.document import Beside, Block, Cell, Column, Figure, Heading, Paragraph, Table
from vicinal.report.maps.change import change_classes
from vicinal.report.maps.classes import Classes
from vicinal.report.results import Indicator, Row, rows_of
from vicinal.report.wording import NO_VALUE, user_text

# A finding gives figures for this many indicators.
MAIN_INDICATORS = 3
# Up to this many indicators, head counts are listed too: that a population grew is news.
FEW_INDICATORS = 8
# A longer table goes last, so that it does not bury the rest.
MANY_INDICATORS = 20


class HistoryChapter(Chapter):
    regional = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._known: dict[tuple[str, int], list[Shift]] = {}
        self._classes: dict[tuple[int, int], Classes] = {}

    @cached_property
    def _rows(self) -> dict[tuple[str, str], dict[str, Row]]:
        """By variable and period, then by region."""
        rows: dict[tuple[str, str], dict[str, Row]] = defaultdict(dict)
        table = self.results.tables["regions"]
        for row in rows_of(table.assign(region=table["region"].map(user_text))):
            rows[row.variable, row.period][row.region] = row
        return rows

    @cached_property
    def _groups(self) -> dict[str, Floats]:
        """(indicators, periods) by region."""
        shape = len(self.results.indicators), len(self.results.periods)
        groups: dict[str, Floats] = defaultdict(lambda: np.full(shape, np.nan))
        for (variable, period), rows in self._rows.items():
            cell = self.results.indicators[variable].position, self.results.periods.index(period)
            for region, row in rows.items():
                groups[region][cell] = row.value
        return groups

    def _formed(self, indicator: Indicator) -> str:
        return self._rows[indicator.name, self.results.periods[-1]][""].formed_as

    def shifts(self, indicator: Indicator, area: Area) -> list[Shift]:
        """Over the whole span, then over the last period. One if they are the same, or none."""
        key = area.region, indicator.position
        if key not in self._known:
            series, periods = self.context.timeline.series[indicator.position], self.results.periods
            every = [
                Shift(self.results, self.say, area, series, start, self._rows[indicator.name, periods[start]])
                for start in series.covered
                if start < len(periods) - 1
            ]
            usable = [it for it in every if it.row.compared]
            self._known[key] = usable[:1] + usable[1:][-1:]
        return self._known[key]

    def _listed(self, area: Area) -> list[Indicator]:
        """In the study's order, which is its author's."""
        every = list(self.results.indicators.values())
        listed = every if len(every) <= FEW_INDICATORS else [it for it in every if not it.size_only] or every
        return [it for it in listed if self.shifts(it, area)]

    def _in_order(self, indicator: Indicator, area: Area) -> list[Shift]:
        """The whole span first, unless only the last period is free of breaks."""
        return sorted(self.shifts(indicator, area), key=lambda shift: shift.row.across_breaks)

    def findings(self, area: Area) -> Parts[Paragraph]:
        """One on the whole span and one on the last period, each led by the first indicator."""
        if not (listed := self._listed(area)):
            return
        first, *others = (self.shifts(it, area) for it in listed[:MAIN_INDICATORS])
        for shift in self._in_order(listed[0], area):
            # An indicator with one shift only has it told once.
            alike = [
                it[0] if shift is first[0] else it[-1] for it in others if shift is first[0] or len(it) > 1
            ]
            yield 100, Paragraph(sentences(shift.told(), *(it.in_brief(shift) for it in alike)), shift.lead())

    def overview(self, area: Area) -> Parts[Block]:
        for indicator in self._listed(area)[:1]:
            figure = self._map(self._in_order(indicator, area)[0], area)
            yield 80, replace(figure, name="change", title=f"{indicator.label}. {figure.title}")

    def summary(self, area: Area) -> Parts[Block]:
        say, periods = self.say, self.results.periods
        if not (listed := self._listed(area)):
            return
        # Each column's usual start. An indicator with another names it.
        starts = [it.start for it in reversed(self.shifts(listed[0], area))]
        leading = self._in_order(listed[0], area)[0].start
        heads = [
            Column(say("column.indicator")),
            *(Column(say("history.since_title", start=periods[start]), numeric=True) for start in starts),
            *(Column(say(f"history.{side}", start=periods[leading])) for side in ("highest", "lowest")),
        ]
        rows = []
        for indicator in listed:
            shifts, main = self.shifts(indicator, area), self._in_order(indicator, area)[0]
            cells = map(Shift.cell, (shifts[-1], shifts[0])[-len(starts) :], starts)
            rows.append(
                [indicator_cell(indicator), *cells, *(main.mover_cell(it, leading) for it in (1, -1))]
            )
        has_money = any(it.measure.is_money for it in listed)
        note = sentences(say("history.table_note"), say("history.inflation") * has_money)
        if self.results.study.get("confidential"):
            note = sentences(note, say("coverage.shown_only"))
        if all(cell == Cell(NO_VALUE) for row in rows for cell in row[-2:]):
            heads, rows = heads[:-2], [row[:-2] for row in rows]
        else:
            note = sentences(note, say("history.movers_note"))
        blocks: list[Block] = [
            Heading(say("history.title", end=periods[-1])),
            Table(heads, rows, "", note, True),
        ]
        yield from at(12 if len(listed) > MANY_INDICATORS else 90, *blocks)

    def indicator(self, indicator: Indicator, area: Area) -> Parts[Block]:
        if not (shifts := self._in_order(indicator, area)):
            return
        story: list[Block] = [Paragraph(it.told(), it.lead() + ".") for it in shifts]
        figures = self._groups[area.region][indicator.position]
        chart = series_chart(self.context, self.say, shifts[0].series, area, figures, self._formed(indicator))
        if area.in_print:
            yield from at(44, *story, Beside([[self._map(shifts[0], area)], [chart]]))
        else:
            yield 95, Beside([story, [chart]])

    def _map(self, shift: Shift, area: Area) -> Figure:
        say, series = self.say, shift.series
        key = series.indicator.position, shift.start
        if key not in self._classes:
            classes = change_classes(
                say, series, shift.start if shift.start < len(series.values) - 2 else None
            )
            self._classes[key] = replace(classes, codes=classes.codes[-1])
        title = say("history.map", start=shift.period, end=self.results.periods[-1])
        picture = area.map.picture(area.classes(self._classes[key]), title, say("ui.outside"))
        return Figure(series.indicator.file_name("change"), picture, title)

    def profile(self) -> Parts[Groups]:
        totals = [self._formed(it) == "sum" for it in self.results.indicators.values()]
        yield Groups(dict(self._groups), totals)

    def methods(self) -> Parts[Paragraph]:
        if self.context.timeline.has_past:
            text = self.say("history.methods_text", level=self.say.percent(movers.LEVEL))
            yield 75, Paragraph(text, self.say("history.methods"))
