"""What the report says of the whole span: who pulled away or fell behind, the gap, and spots through time."""

import numpy as np

from vicinal.analyses.trends.phrases import CHANGED, MOVED_SPOTS, MOVING, Trends
from vicinal.data.codes import SpotTrend, Trend
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import FILLER, CellNote, Chapter, Context, Field, Parts, PlaceNotes, Question, at
from vicinal.report.content.cells import labels, sentences
from vicinal.report.document import Paragraph
from vicinal.report.maps.layer import Layer
from vicinal.report.results import Indicator

FINDING, PARAGRAPH = 75, 45
TREND_COLOURS = {Trend.PULLING_AWAY: "#b2182b", Trend.FALLING_BEHIND: "#2166ac", Trend.NONE: colours.PLAIN}
SPOT_COLOURS = {
    SpotTrend.LASTING_HOT: "#8c0d25",
    SpotTrend.NEW_HOT: "#e66101",
    SpotTrend.HOT: "#e9a08c",
    SpotTrend.FADING_HOT: "#fee391",
    SpotTrend.LASTING_COLD: "#0b3a75",
    SpotTrend.NEW_COLD: "#1c8fd6",
    SpotTrend.COLD: "#8f9fd0",
    SpotTrend.FADING_COLD: "#b5e8ee",
    SpotTrend.NONE: colours.PLAIN,
}
NOTED = 3


class TrendsChapter(Chapter):
    regional = True
    question = Question.CHANGE

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.trends = Trends(self.results, self.say)

    def findings(self, area: Area) -> Parts[Paragraph]:
        say, trends, shown = self.say, self.trends, self.context.headline
        tested = [it for it in shown if (trends.kinds[it.position, area.units] != Trend.NOT_TESTED).any()]
        counts = {it: np.isin(trends.kinds[it.position, area.units], MOVING).sum() for it in tested}
        # Page one picks among all indicators, so its choice must hold after allowing for their number.
        level = self.results.study["autocorrelation"]["alpha"] / max(len(tested), 1)
        firm = [it for it in tested if (trends.q_values[it.position, area.units] <= level).any()]
        if firm:
            chosen = max(firm, key=counts.__getitem__)
            lead = say("trends.finding", count=counts[chosen], indicator=labels(say, [chosen]))
            yield FINDING, Paragraph(sentences(*trends.moves(chosen, area), *self._whole(area)), lead)
        elif whole := self._whole(area):
            yield FINDING, Paragraph(sentences(*whole), say("trends.finding_whole"))
        elif tested and not any(counts.values()):
            yield FILLER, Paragraph(say("trends.finding_none_text"), say("trends.no_movers").rstrip("."))

    def _whole(self, area: Area) -> list[str]:
        """The surest change of a gap between places, if there is one."""
        rows = {it: self.trends.whole(it) for it in self.context.headline}
        changed = {it: row.gap_p_value for it, row in rows.items() if row.gap in CHANGED}
        return [self.trends.gap(min(changed, key=changed.__getitem__))] if changed and not area.region else []

    def indicator(self, indicator: Indicator, area: Area) -> Parts[Paragraph]:
        trends, slopes = self.trends, self.trends.slopes[indicator.position, area.units]
        if np.isnan(slopes).all() and not trends.broken[indicator.position, area.units].any():
            return
        typical = np.median(slopes[~np.isnan(slopes)]) if np.isfinite(slopes).any() else None
        whole = [sentence(indicator) for sentence in (trends.regions, trends.gap, trends.clustering)]
        whole += trends.changes(indicator)
        text = sentences(
            ""
            if typical is None
            else self.say("trends.typical", slope=trends.amount(indicator, typical, True)),
            *trends.moves(indicator, area),
            *trends.untested(indicator, area),
            *trends.breaks(indicator, area),
            *(() if area.region else whole),
            *trends.spot_counts(indicator, area),
        )
        yield PARAGRAPH, Paragraph(text, self.say("trends.lead"))

    def methods(self) -> Parts[Paragraph]:
        parts = ("slopes", "whole", "spots")
        yield from at(
            55,
            *(
                Paragraph(self.say(f"trends.methods.{it}_text"), self.say(f"trends.methods.{it}"))
                for it in parts
            ),
        )

    def references(self) -> list[str]:
        return self.cited()

    def layers(self) -> Parts[Layer]:
        for name, values, fills in (
            ("trend", self.trends.kinds, TREND_COLOURS),
            ("spot-trend", self.trends.spots, SPOT_COLOURS),
        ):
            if (values != Trend.NOT_TESTED).any():
                legend = {kind: (self.say(f"trends.legend.{kind}"), fill) for kind, fill in fills.items()}
                yield 30, Layer(name, self.say(f"trends.layer.{name}"), values, legend)

    def profile(self) -> Parts[PlaceNotes | CellNote]:
        say, trends, shown = self.say, self.trends, self.context.headline
        texts = np.full(len(self.results.ids), "", dtype=object)
        moving = np.isin(trends.kinds, MOVING)
        for unit in np.flatnonzero(moving.any(axis=0)).tolist():
            own = [it for it in shown if moving[it.position, unit]]
            own.sort(key=lambda it: trends.q_values[it.position, unit])
            texts[unit] = sentences(*(self._note(it, unit) for it in own[:NOTED]))
        yield 40, PlaceNotes(texts)
        for kind in MOVED_SPOTS:
            yield CellNote(say(f"trends.legend.{kind}").lower(), trends.spots == kind)

    def _note(self, indicator: Indicator, unit: int) -> str:
        say, trends, cell = self.say, self.trends, (indicator.position, unit)
        return sentences(
            say(
                f"trends.note.{trends.kinds[cell]}",
                indicator=labels(say, [indicator]),
                slope=trends.amount(indicator, trends.slopes[cell], True),
                typical=trends.amount(indicator, trends.whole(indicator).median_slope, True),
            ),
            say("trends.note.break") if trends.broken[cell] else "",
        )

    def fields(self) -> Parts[Field]:
        trends = self.trends
        for name, it in self.results.indicators.items():
            for suffix, rows in (
                ("slope", trends.slopes),
                ("trend", trends.kinds),
                ("spot_trend", trends.spots),
            ):
                yield 25, Field(f"{name}_{suffix}", rows[it.position])
