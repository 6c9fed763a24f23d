"""Sentences on the trends of one indicator."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.data.codes import Growth, Scale, Span, SpotTrend, Trend, Verdict
from vicinal.frames import Flags, Floats, Integers
from vicinal.report.areas import Area
from vicinal.report.content.cells import NAMED_VALUES, labels, sentences
from vicinal.report.measure import Measure
from vicinal.report.results import Indicator, Results, Row
from vicinal.report.wording import NO_BREAK, Wording

MOVING = (Trend.PULLING_AWAY, Trend.FALLING_BEHIND)
CHANGED = (Growth.GREW, Growth.SHRANK)
MOVED_SPOTS = (SpotTrend.NEW_HOT, SpotTrend.FADING_HOT, SpotTrend.NEW_COLD, SpotTrend.FADING_COLD)
LEAST_IN_A_REGION = 5
# A region is not named for a drift below this share of the largest.
SLIGHT = 0.25


@dataclass(frozen=True)
class Trends:
    """Arrays are (indicators, units)."""

    results: Results
    say: Wording

    @cached_property
    def kinds(self) -> np.ndarray:
        return self.results.column("trends", "trend", Trend.NOT_TESTED)

    @cached_property
    def spots(self) -> np.ndarray:
        return self.results.column("trends", "hot_spot_trend", SpotTrend.NOT_TESTED)

    @cached_property
    def slopes(self) -> Floats:
        return self.results.column("trends", "slope")

    @cached_property
    def gains(self) -> Floats:
        return self.results.column("trends", "relative_slope")

    @cached_property
    def q_values(self) -> Floats:
        return self.results.column("trends", "q_value", 1.0)

    @cached_property
    def broken(self) -> Flags:
        return self.results.column("trends", "has_break")

    @cached_property
    def reasons(self) -> np.ndarray:
        return self.results.column("trends", "reason")

    def whole(self, indicator: Indicator) -> Row:
        return self.results.rows("convergence", indicator)[0]

    def amount(self, indicator: Indicator, value: float, signed: bool = False) -> str:
        """A difference between two values. That of percentages is in points."""
        unit = indicator.measure.in_cells.unit
        text = self.say.quantity(value, Measure("" if "%" in unit else unit))
        text = "+" * bool(signed and value > 0) + text
        return text + NO_BREAK + self.say("trends.points") if "%" in unit else text

    def movers(self, indicator: Indicator, area: Area, kind: Trend) -> Integers:
        """The fastest first."""
        units = area.units[self.kinds[indicator.position, area.units] == kind]
        return units[np.argsort(-np.abs(self.gains[indicator.position, units]), kind="stable")]

    def moves(self, indicator: Indicator, area: Area) -> Iterator[str]:
        say, results = self.say, self.results
        for kind in MOVING:
            units = self.movers(indicator, area, kind)
            # The first few are named.
            units = units[np.argsort(results.few_cases()[indicator.position, units], kind="stable")]
            if len(units):
                yield say(f"trends.{kind}", places=say.listing(results.names[units], NAMED_VALUES, "trends"))
                region, count = Counter(results.regions[units].tolist()).most_common(1)[0]
                # A region is named where it holds most of them, and more than its share.
                is_marked = count / len(units) > max(0.5, 2 * np.mean(results.regions == region))
                if region and not area.region and count > NAMED_VALUES and is_marked:
                    yield say("trends.in_region", count=count, region=say.region(region))

    def regions(self, indicator: Indicator) -> str:
        """The regions that gained and lost most, if the changes cluster: else chance would pick them."""
        say, rows = self.say, self.results.rows("change_clusters", indicator)
        found = {(row.span, row.test, row.verdict) for row in rows}
        gains = pd.Series(self.gains[indicator.position]).groupby(self.results.regions)
        medians = gains.median()[gains.count() >= LEAST_IN_A_REGION].drop("", errors="ignore")
        if (
            Span.WHOLE,
            "rank_moran",
            Verdict.CLUSTERED,
        ) not in found or not medians.min() < 0 < medians.max():
            return ""
        is_ratio = self.whole(indicator).scale == Scale.RATIO
        ends = {"up": medians.idxmax(), "down": medians.idxmin()}
        sizes = medians.abs()
        return sentences(
            *(
                say(
                    f"trends.region_{side}",
                    region=say.region(str(name)),
                    size=say.quantity(sizes[name], Measure("%"))
                    if is_ratio
                    else self.amount(indicator, sizes[name]),
                )
                for side, name in ends.items()
                if sizes[name] >= SLIGHT * sizes.max()
            )
        )

    def untested(self, indicator: Indicator, area: Area) -> Iterator[str]:
        """Where nothing was found, or nothing could be; and the breaks."""
        say, cells = self.say, (indicator.position, area.units)
        kinds = self.kinds[cells]
        if not np.isin(kinds, MOVING).any() and (kinds == Trend.NONE).any():
            yield say("trends.no_movers")
        if reasons := Counter(self.reasons[cells][kinds == Trend.NOT_TESTED].tolist()):
            yield say("trends.untested", count=reasons.total(), reason=say.listing(map(say.reason, reasons)))

    def breaks(self, indicator: Indicator, area: Area) -> Iterator[str]:
        if count := self.broken[indicator.position, area.units].sum():
            yield self.say("trends.breaks", count=count)

    def gap(self, indicator: Indicator) -> str:
        say, row = self.say, self.whole(indicator)
        if row.gap == Growth.NOT_TESTED:
            return ""
        ends = row.gap_start, row.gap_end
        places = 2 + (max(ends) < 1.1)
        before, after = (
            say.number(gap, places) if row.scale == Scale.RATIO else self.amount(indicator, gap)
            for gap in ends
        )
        return say(
            f"trends.gap_{row.scale}",
            indicator=labels(say, [indicator]),
            change=say(f"trends.gap.{row.gap}"),
            **{"before": before, "after": after, "start": row.start, "end": row.end},
        )

    def clustering(self, indicator: Indicator) -> str:
        say, row = self.say, self.whole(indicator)
        if row.clustering not in CHANGED:
            return ""
        before, after = (say.number(it, 2) for it in (row.clustering_start, row.clustering_end))
        return say(
            f"trends.clustering_{row.clustering}",
            indicator=labels(say, [indicator]),
            **{"before": before, "after": after, "start": row.start, "end": row.end},
        )

    def changes(self, indicator: Indicator) -> Iterator[str]:
        rows = self.results.rows("change_clusters", indicator)
        spans = {
            (row.start, row.end): row
            for span in (Span.WHOLE, Span.LAST)
            for row in rows
            if (row.span, row.test) == (span, "rank_moran") and row.verdict != Verdict.NOT_TESTED
        }
        for (start, end), row in spans.items():
            moran = self.say.number(row.statistic, 2)
            yield self.say(f"trends.changes.{row.verdict}", start=start, end=end, moran=moran)

    def spot_counts(self, indicator: Indicator, area: Area) -> Iterator[str]:
        say, counts = self.say, Counter(self.spots[indicator.position, area.units].tolist())
        for side in ("hot", "cold"):
            found = {age: counts[f"{age}_{side}"] for age in ("lasting", "new")} | {"other": counts[side]}
            if parts := [
                say(f"trends.spots.{age}_ones", count=count) for age, count in found.items() if count
            ]:
                yield say(f"trends.spots.{side}", counts=say.listing(parts))
            if faded := counts[f"fading_{side}"]:
                yield say(f"trends.spots.faded_{side}", count=faded)
