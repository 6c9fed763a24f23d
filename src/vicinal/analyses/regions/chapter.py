"""The figures of the regions and the whole map, each with how it was formed."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property

import numpy as np

from vicinal.analyses.regions.chart import dot_chart
from vicinal.data.codes import Flag, Formed
from vicinal.data.names import kind_of
from vicinal.frames import Floats
from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Groups, Parts, RegionFigures, Worksheet
from vicinal.report.content import cells
from vicinal.report.content.cells import sentences
from vicinal.report.document import Beside, Block, Cell, Column, Figure, Paragraph, Section, Table
from vicinal.report.results import Indicator, Row, rows_of
from vicinal.report.wording import NO_BREAK, NO_VALUE, user_text

# Up to this many regions get a column each. More are listed in each indicator's section.
MOST_COLUMNS = 5
FEWEST_RANKED = 3
# Of one chart, and of all of them together.
MOST_DOTS, MOST_DOTS_IN_ALL = 60, 5000


class RegionsChapter(Chapter):
    """Other chapters use `overall` and `how`. The region "" is the whole map."""

    regional = True

    @cached_property
    def rows(self) -> dict[tuple[str, str], dict[str, Row]]:
        """By variable and period, then by region."""
        rows: dict[tuple[str, str], dict[str, Row]] = defaultdict(dict)
        table = self.results.tables["regions"]
        for row in rows_of(table.assign(region=table["region"].map(user_text))):
            rows[row.variable, row.period][row.region] = row
        return rows

    @cached_property
    def courses(self) -> dict[str, Floats]:
        """(indicators, periods) by region."""
        shape = len(self.results.indicators), len(self.results.periods)
        courses: dict[str, Floats] = defaultdict(lambda: np.full(shape, np.nan))
        for (variable, period), rows in self.rows.items():
            cell = self.results.indicators[variable].position, self.results.periods.index(period)
            for region, row in rows.items():
                courses[region][cell] = row.value
        return dict(courses)

    def current(self, indicator: Indicator) -> dict[str, Row]:
        return self.rows[indicator.name, self.results.period]

    def formed(self, indicator: Indicator) -> str:
        return self.current(indicator)[""].formed_as

    def is_averaged(self, indicator: Indicator) -> bool:
        return self.formed(indicator) in (Formed.WEIGHTED_MEAN, Formed.MEDIAN)

    def kind(self, indicator: Indicator) -> str:
        """median, quantile or index, if the indicator is known as one and is averaged. Otherwise ""."""
        return self._kinds[indicator.name] if self.is_averaged(indicator) else ""

    def how(self, indicator: Indicator) -> str:
        """A few words to go with any figure of several places, as in "sum of the places"."""
        label, kind = self.results.study.get("population_label"), self.kind(indicator)
        weight = self.say.quoted(user_text(label)) if label else self.say("regions.population")
        how = self.say(f"regions.how.{self.formed(indicator)}", weight=weight)
        return self.say(f"regions.not.{kind}", how=how) if kind else how

    def overall(self, indicator: Indicator, region: str = "") -> str:
        """As in "12.3% ± 0.2 (summed counts over summed bases)", or "" where there is no figure."""
        row = self.current(indicator).get(region)
        return f"{self._figure(indicator, row)} ({self.how(indicator)})" if row and row.n else ""

    @cached_property
    def _kinds(self) -> dict[str, str]:
        rows = rows_of(self.results.tables["variables"])
        return {row.variable: kind_of(row.label, row.variable, getattr(row, "column", "")) for row in rows}

    @cached_property
    def _sizes(self) -> Counter[str]:
        """How many places each has."""
        sizes = Counter(self.results.regions.tolist())
        sizes[""] = len(self.results.ids)
        return sizes

    @cached_property
    def _regions(self) -> list[str]:
        return sorted({region for rows in self.rows.values() for region in rows} - {""})

    @cached_property
    def _censored(self) -> Counter[str]:
        return Counter(name for (name, _), flags in self.results.flags.items() if Flag.CENSORED in flags)

    def _name(self, region: str) -> str:
        return self.say.region(region) if region else self.say("regions.whole")

    def _figure(self, indicator: Indicator, row: Row, in_cell: bool = False) -> str:
        measure = indicator.measure.in_cells if in_cell else indicator.measure
        text = self.say.quantity(row.value, measure)
        if math.isfinite(row.margin):
            text += f"{NO_BREAK}±{NO_BREAK}{self.say.quantity(row.margin, measure.of_margins)}"
        return text

    def _coverage(self, row: Row) -> str:
        """Nothing if every place counts."""
        places = self._sizes[row.region]
        return self.say("regions.some", n=row.n, count=places) if 0 < row.n < places else ""

    def _cell(self, indicator: Indicator, row: Row) -> Cell:
        return Cell(self._figure(indicator, row, True), self._coverage(row), row.value if row.n else None)

    def _ranked(self, indicator: Indicator) -> list[Row]:
        """The regions that have a figure, the highest first."""
        rows = [row for row in self.current(indicator).values() if row.region and row.n]
        return sorted(rows, key=lambda row: -row.value)

    def _line(self, indicator: Indicator, region: str) -> str:
        """The region's figure, the whole map's, and how they are formed."""
        rows, parts = self.current(indicator), []
        if not rows[""].n:
            return ""
        for row in (rows[it] for it in dict.fromkeys([region, ""]) if it in rows):
            figure = self._figure(indicator, row) if row.n else self.say("regions.none")
            text = self.say("regions.named", name=self._name(row.region), figure=figure)
            parts.append(", ".join(filter(None, [text, self._coverage(row)])))
        return f"{' · '.join(parts)} ({self.how(indicator)})"

    def levels(self, indicator: Indicator, area: Area) -> Parts[Paragraph]:
        """The figures that zones are read against. How they are formed is said where it could mislead."""
        say, rows = self.say, self.current(indicator)
        if not (shown := [rows[it] for it in dict.fromkeys([area.region, ""]) if it in rows and rows[it].n]):
            return
        named = (
            say("regions.named", name=self._name(it.region), figure=self._figure(indicator, it))
            for it in shown
        )
        yield 90, Paragraph(sentences(" · ".join(named) + ".", self._standing(indicator, area.region)))
        how = self.how(indicator) if self.is_averaged(indicator) else ""
        if note := "; ".join(filter(None, [how, self._coverage(shown[0])])):
            yield 10, Paragraph(f"{note[0].upper()}{note[1:]}.", note=True)

    def _standing(self, indicator: Indicator, region: str) -> str:
        """Its rank among the regions. Figures that are shown as equal share one."""
        ranked = self._ranked(indicator)
        if not region or len(ranked) < FEWEST_RANKED:
            return ""
        shown = indicator.measure.rounded(np.array([row.value for row in ranked]))
        own = shown[[row.region for row in ranked].index(region)]
        rank, is_shared = 1 + int((shown > own).sum()), (shown == own).sum() > 1
        key = "shared" if is_shared else {1: "first", len(ranked): "last"}.get(rank, "other")
        return self.say(f"regions.rank.{key}", rank=rank, total=len(ranked))

    def indicator(self, indicator: Indicator, area: Area) -> Parts[Block]:
        say = self.say
        if line := self._line(indicator, area.region):
            bounds = say("regions.censored") if self._censored[indicator.name] else ""
            yield 97, Paragraph(sentences(line + ".", bounds))
        if area.region or area.in_print or len(self._regions) <= MOST_COLUMNS or not line:
            return
        ranked, table = self._ranked(indicator), self._listing(indicator)
        if 1 < len(ranked) <= min(MOST_DOTS, MOST_DOTS_IN_ALL / len(self.results.indicators)):
            whole = np.nan if self.formed(indicator) == Formed.SUM else self.current(indicator)[""].value
            picture = dot_chart(say, indicator, ranked, whole)
            chart = Figure(indicator.file_name("regions"), picture, table.title, self._note(indicator))
            yield 20, Beside([[chart], [replace(table, title=say("regions.numbers"))]])
        else:
            yield 20, table

    def _note(self, indicator: Indicator) -> str:
        return self.say("regions.note", how=self.how(indicator))

    def _listing(self, indicator: Indicator) -> Table:
        say, results = self.say, self.results
        listed = self._ranked(indicator) + [it for it in self.current(indicator).values() if not it.n]
        heads = [Column(say("regions.region")), Column(say("regions.figure"), numeric=True)]
        rows = [[Cell(self._name(row.region)), self._cell(indicator, row)] for row in listed]
        if np.isfinite(results.population).any():
            heads.append(cells.population_column(results, say))
            for row, shown in zip(listed, rows, strict=True):
                shown.append(cells.value_cell(say, row.population, results.population_measure))
        title = say("regions.by_region")
        table = cells.listing_table(say, title, heads, rows[: cells.MOST_ROWS], len(rows), "regions")
        return replace(table, note=sentences(self._note(indicator), table.note), stacked=True)

    def sections(self, area: Area) -> Parts[Section]:
        if not self._regions:
            return
        say, results = self.say, self.results
        is_wide = not area.region and len(self._regions) > MOST_COLUMNS
        shown = ["", *([area.region] if area.region else [] if is_wide else self._regions)]
        titles = [*map(self._name, shown), *[say("regions.highest"), say("regions.lowest")] * is_wide]
        rows = []
        for indicator in results.indicators.values():
            name, ranked = cells.indicator_cell(indicator), self._ranked(indicator)
            row = [replace(name, note=" · ".join(filter(None, [name.note, self.how(indicator)])))]
            row += [self._cell(indicator, self.current(indicator)[region]) for region in shown]
            rows.append(row + [self._end(indicator, it) for it in (ranked, ranked[::-1]) if is_wide])
        notes = sentences(
            say("regions.table_note"),
            say("regions.margins", level=say.percent(results.study["confidence"])) if results.margins else "",
            say("coverage.shown_only") if results.study.get("confidential") else "",
            say("regions.rest_in_print" if area.in_print else "regions.rest") if is_wide else "",
        )
        heads = [*cells.columns(say, "indicator"), *(Column(title, numeric=True) for title in titles)]
        yield 70, Section("by-region", say("regions.title"), [Table(heads, rows, "", notes, stacked=True)])

    def _end(self, indicator: Indicator, ranked: list[Row]) -> Cell:
        """The first figure, with every region that has it."""
        if not ranked:
            return Cell(NO_VALUE)
        cell = self._cell(indicator, ranked[0])
        names = self.say.listing(
            (self._name(it.region) for it in ranked if it.value == ranked[0].value), 1, "regions"
        )
        return replace(cell, note=", ".join(filter(None, [names, cell.note])))

    def _beside(self, indicator: Indicator, region: str) -> Cell:
        row = self.current(indicator).get(region)
        if not row or not row.n:
            return Cell(NO_VALUE)
        cell = self._cell(indicator, row)
        return replace(cell, order=None) if row.formed_as == Formed.SUM else cell

    def profile(self) -> Parts[Groups | RegionFigures]:
        every = self.results.indicators.values()
        yield RegionFigures(
            lambda region: [self._beside(it, region) for it in every], list(map(self.how, every))
        )
        if self.context.timeline.has_past:
            totals = [self.formed(it) == Formed.SUM for it in every]
            yield Groups(self.courses, totals, [self.say("regions.lines", how=self.how(it)) for it in every])

    def sheets(self) -> Parts[Worksheet]:
        rows = self.results.tables["regions"][["region", "period", "variable", "value", "margin", "n"]]
        hows = {name: self.how(it) for name, it in self.results.indicators.items()}
        yield (
            90,
            Worksheet(
                "regions", rows.assign(region=rows["region"].map(self._name), how=rows["variable"].map(hows))
            ),
        )

    def methods(self) -> Parts[Paragraph]:
        margins = self.say("regions.methods_margins") if self.results.margins else ""
        yield 76, Paragraph(sentences(self.say("regions.methods_text"), margins), self.say("regions.methods"))
