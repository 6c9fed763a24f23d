"""What the report says of chance."""

import math
from functools import cached_property

import numpy as np

from vicinal.analyses.noise.phrases import has_margins
from vicinal.report.areas import Area
from vicinal.report.chapter import CellNote, Chapter, Parts
from vicinal.report.content.cells import sentences
from vicinal.report.document import Paragraph
from vicinal.report.results import Indicator, Row, rows_by_variable

SHARES = ("chance_share", "margin_share")


class NoiseChapter(Chapter):
    def levels(self, indicator: Indicator, area: Area) -> Parts[Paragraph]:
        if self.is_mostly_chance(indicator):
            yield 40, Paragraph(self._share(self._shares[indicator.name]), note=True)

    def indicator(self, indicator: Indicator, area: Area) -> Parts[str]:
        for row in self._checks[indicator.name]:
            if row.check in SHARES and math.isfinite(row.value):
                yield self._share(row)
            elif row.check == "too_small_total" and row.warning:
                yield self.say("noise.too_small", count=row.value, total=row.n)
            elif row.check == "gaussian_p" and row.warning:
                yield self.say("noise.gaussian", rate=self.say.percent(row.value))

    def methods(self) -> Parts[Paragraph]:
        counts = self.say("methods.counts_text") if self.results.has_counts else ""
        margins = self.say("methods.margins_text") if has_margins(self.results) else ""
        yield (
            60,
            Paragraph(
                sentences(counts, margins, self.say("methods.gaussian_text")), self.say("methods.noise")
            ),
        )

    def references(self) -> list[str]:
        return self.cited("counts") if self.results.has_counts else []

    def profile(self) -> Parts[CellNote]:
        table, few = self.results.tables["noise"], np.zeros(self.results.values.shape, dtype=bool)
        few[self.results.cells(table[table["check"] == "too_small"])] = True
        yield CellNote(self.say("noise.few_events"), few)

    def is_mostly_chance(self, indicator: Indicator) -> bool:
        return indicator.name in self._shares and self._shares[indicator.name].warning

    @cached_property
    def _checks(self) -> dict[str, list[Row]]:
        """Those about a whole indicator."""
        table = self.results.tables["noise"]
        return rows_by_variable(table[table["id"] == ""])

    @cached_property
    def _shares(self) -> dict[str, Row]:
        rows = (row for rows in self._checks.values() for row in rows)
        return {row.variable: row for row in rows if row.check in SHARES and math.isfinite(row.value)}

    def _share(self, row: Row) -> str:
        say, low, high = self.say, round(100 * row.low), round(100 * row.high)
        source = "sampling" if row.check == "margin_share" else "chance"
        if high < 1:
            return say(f"noise.no_{source}")
        top = say("format.percent", value=high)
        return say(
            f"noise.{source}_share", share=top if low == high else say("format.range", low=low, high=top)
        )
