"""What changed over the last period and over the whole span, and where."""

from dataclasses import replace
from functools import cached_property

from vicinal.analyses.history import movers
from vicinal.analyses.history.charts import series_chart
from vicinal.analyses.history.shifts import Shift
from vicinal.analyses.regions.chapter import RegionsChapter
from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Context, Parts, Question, at
from vicinal.report.content.cells import indicator_cell, sentences
from vicinal.report.document import Beside, Block, Cell, Column, Figure, Paragraph, Section, Table
from vicinal.report.maps.change import change_classes
from vicinal.report.maps.classes import Classes
from vicinal.report.maps.static import StaticMap
from vicinal.report.results import Indicator
from vicinal.report.wording import NO_VALUE

# Up to this many indicators, head counts are listed too: that a population grew is news.
FEW_INDICATORS = 8


class HistoryChapter(Chapter):
    regional = True
    question = Question.CHANGE

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._known: dict[tuple[str, int], list[Shift]] = {}
        self._classes: dict[tuple[int, int], Classes] = {}

    @cached_property
    def _regions(self) -> RegionsChapter:
        return self.context[RegionsChapter]

    def shifts(self, indicator: Indicator, area: Area) -> list[Shift]:
        """Over the whole span, then over the last period. One if they are the same, or none."""
        key = area.region, indicator.position
        if key not in self._known:
            series, periods = self.context.timeline.series[indicator.position], self.results.periods
            every = [
                Shift(self.results, self.say, area, series, start, self._regions)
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

    def _main(self, area: Area) -> list[Indicator]:
        return [it for it in self.context.main if self.shifts(it, area)] or self._listed(area)[:1]

    def leading(self, area: Area) -> Shift | None:
        """The change that opens page one's account."""
        return next((self._in_order(it, area)[0] for it in self._main(area)), None)

    def findings(self, area: Area) -> Parts[Paragraph]:
        """The first main indicator's change, the others' in brief, and then its latest change."""
        if not (main := self._main(area)):
            return
        first, *rest = self._in_order(main[0], area)
        yield 100, Paragraph(first.told(), first.lead())
        if others := [self._in_order(it, area)[0].in_brief(first) for it in main[1:]]:
            yield 90, Paragraph(sentences(*others))
        for shift in rest:
            lead = shift.lead(again=len(self.results.indicators) == 1)
            yield 70 if shift.row.across_breaks else 80, Paragraph(shift.told(), lead)

    def overview(self, area: Area) -> Parts[Block]:
        if shift := self.leading(area):
            figure, label = self._map(shift, area, area.small_map), shift.series.indicator.title
            title = f"{label}. {figure.title}" if len(self.context.main) > 1 else figure.title
            yield 80, replace(figure, name="change", title=title)

    def sections(self, area: Area) -> Parts[Section]:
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
            name = indicator_cell(indicator)
            if self._regions.is_averaged(indicator):
                name = replace(name, note=" · ".join(filter(None, [name.note, self._regions.how(indicator)])))
            rows.append([name, *cells, *(main.mover_cell(it, leading) for it in (1, -1))])
        has_money = any(it.measure.is_money for it in listed)
        note = sentences(say("history.table_note"), say("history.inflation") * has_money)
        if self.results.study.get("confidential"):
            note = sentences(note, say("coverage.shown_only"))
        if all(cell == Cell(NO_VALUE) for row in rows for cell in row[-2:]):
            heads, rows = heads[:-2], [row[:-2] for row in rows]
        else:
            note = sentences(note, say("history.movers_note"))
        yield (
            90,
            Section("change", say("history.title", end=periods[-1]), [Table(heads, rows, "", note, True)]),
        )

    def indicator(self, indicator: Indicator, area: Area) -> Parts[Block]:
        if not (shifts := self._in_order(indicator, area)):
            return
        story: list[Block] = [Paragraph(it.told(), it.lead() + ".") for it in shifts]
        chart = self.course(indicator, area)
        if area.in_print:
            yield from at(44, *story, Beside([[self._map(shifts[0], area, area.map)], [chart]]))
        else:
            yield 95, Beside([story, [chart]])

    def course(self, indicator: Indicator, area: Area) -> Figure:
        """Of one that has `shifts`."""
        shift = self._in_order(indicator, area)[0]
        figures, formed = self._regions.courses[area.region][indicator.position], shift.row.formed_as
        chart = series_chart(self.context, self.say, shift.series, area, figures, formed)
        return replace(chart, note=sentences(chart.note, shift.caveat))

    def _map(self, shift: Shift, area: Area, shapes: StaticMap) -> Figure:
        say, series = self.say, shift.series
        key = series.indicator.position, shift.start
        if key not in self._classes:
            classes = change_classes(
                say, series, shift.start if shift.start < len(series.values) - 2 else None
            )
            self._classes[key] = replace(classes, codes=classes.codes[-1])
        title = say("history.map", start=shift.period, end=self.results.periods[-1])
        picture = shapes.picture(area.classes(self._classes[key]), title, say("ui.outside"))
        return Figure(series.indicator.file_name("change"), picture, title)

    def methods(self) -> Parts[Paragraph]:
        if self.context.timeline.has_past:
            text = self.say("history.methods_text", level=self.say.percent(movers.LEVEL))
            yield 75, Paragraph(text, self.say("history.methods"))
