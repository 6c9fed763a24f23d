"""What the report says of zones of change. `sentences` serves any indicator, in any area."""

from dataclasses import replace
from functools import cached_property

from vicinal.analyses.history.chapter import HistoryChapter
from vicinal.analyses.zones.atlas import MOST_ZONES, Atlas, Part
from vicinal.data.codes import Course, Scale
from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Parts, Question
from vicinal.report.content.cells import columns, labels, most_rows, p_cell, sentences
from vicinal.report.document import Block, Cell, Paragraph, Table
from vicinal.report.results import Indicator, Row

# In an indicator's section: after the zones of levels.
CHANGES = 47
COMPARED = (Course.ROSE_MORE, Course.ROSE_LESS, Course.FELL_MORE, Course.FELL_LESS)


class ChangeZonesChapter(Chapter):
    regional = True
    question = Question.CHANGE

    @cached_property
    def atlas(self) -> Atlas:
        return Atlas(self.results, self.say, "change_zones", "change_zone_members")

    def sentences(self, indicator: Indicator, area: Area, known: str = "") -> list[str]:
        """One on the area's largest zone of each course, for at most two courses.

        `known` is the period from which the whole map's change has just been told.
        """
        largest: dict[str, Part] = {}
        for part in self.atlas.parts(indicator, area):
            # The mere edge of a zone says little of a region.
            if 2 * len(part.units) >= min(len(part.members), len(area.units)):
                largest.setdefault(part.row.course, part)
        parts = list(largest.values())[:2]
        return [self.told(indicator, area, it, n > 0 or it.row.start == known) for n, it in enumerate(parts)]

    def findings(self, area: Area) -> Parts[Paragraph]:
        """Those of the indicator whose change opens the account follow it. Else, those of another."""
        shift = self.context[HistoryChapter].leading(area)
        for indicator in self.context.main:
            follows = shift is not None and shift.series.indicator == indicator
            known = shift.period if shift and follows and not area.region else ""
            if told := self.sentences(indicator, area, known):
                yield 95 if follows else 78, Paragraph(sentences(*told))
                return

    def told(self, indicator: Indicator, area: Area, part: Part, again: bool = False) -> str:
        """With `again`, the indicator, the periods and the whole map's figures are not repeated."""
        say, row, atlas = self.say, part.row, self.atlas
        text = say(
            "change_zones.again" if again else "change_zones.claim",
            start=say.date(row.start),
            end=say.date(row.end),
            indicator=labels(say, [indicator]),
            course=self._course(row, "verb"),
            where=atlas.where(part, area),
        )
        timeline = self.context.timeline
        values = timeline.series[indicator.position].values
        ends = (row.start, row.end)
        if any(atlas.tells_few(indicator, part, values[timeline.periods.index(it)], it) for it in ends):
            return f"{text}{atlas.home(part)}."
        value, overall = self._moves(indicator, row, "change_zones.move")
        how = say.messages.get(f"zones.how.{row.formed_as}", "")
        figures = say(
            "zones.figure" if again else "change_zones.figures", value=value, overall=overall, how=how
        )
        return f"{text}{atlas.home(part)}{atlas.within(part)}{figures}."

    def _course(self, row: Row, form: str) -> str:
        text = self.say(f"change_zones.{form}.{row.course}")
        in_proportion = row.scale == Scale.RATIO and row.course in COMPARED
        return self.say("change_zones.in_proportion", course=text) if in_proportion else text

    def _moves(self, indicator: Indicator, row: Row, key: str) -> list[str]:
        """The zone's, and the whole map's."""
        say, measure = self.say, indicator.measure.in_cells
        pairs = (row.value_before, row.value), (row.overall_before, row.overall)
        return [
            say(key, old=say.quantity(old, measure), new=say.quantity(new, measure)) for old, new in pairs
        ]

    def indicator(self, indicator: Indicator, area: Area) -> Parts[Block | str]:
        if not (parts := self.atlas.parts(indicator, area)):
            return
        say, rows = self.say, []
        for part in parts[: most_rows(area, MOST_ZONES)]:
            row = part.row
            own, whole = map(Cell, self._moves(indicator, row, "change_zones.cell"))
            own = replace(own, note=say.messages.get(f"zones.formed.{row.formed_as}", ""))
            course = Cell(self._course(row, "label"))
            rows.append([course, *self.atlas.cells(part, area), own, whole, p_cell(say, row.p_value)])
        heads = [*columns(say, "zone_course"), *self.atlas.heads()]
        heads += columns(say, "#value", "#zone_map", "#zone_p")
        title = say("change_zones.title", start=say.date(row.start), end=say.date(row.end))
        note = sentences(say("change_zones.note"), self.atlas.note(parts, len(rows)))
        if told := self.sentences(indicator, area):
            yield CHANGES, Paragraph(sentences(*told))
        yield CHANGES, Table(heads, rows, title, note, stacked=True)
