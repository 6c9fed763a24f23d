"""The periods behind the explorer, for assets/time.js."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.codes import Flag
from vicinal.frames import Floats
from vicinal.report.areas import Area
from vicinal.report.chapter import Context, Groups
from vicinal.report.content.cells import flag_words
from vicinal.report.maps.change import change_classes
from vicinal.report.maps.classes import Classes, value_classes
from vicinal.report.render.packing import folded, shortened

# Of places x indicators x periods. Beyond it, a page leaves out the oldest periods.
MOST_VALUES = 6_000_000
CHANGES = SINCE_PREVIOUS, SINCE_FIRST = "since-previous", "since-first"


@dataclass(frozen=True)
class Past:
    """Arrays are (periods, units), one per indicator."""

    context: Context
    groups: list[Groups]

    def packed(self, area: Area) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Its part of the header, and its arrays."""
        timeline, say = self.context.timeline, self.context.say
        kept = slice(-max(2, MOST_VALUES // max(1, len(area.drawn) * len(timeline.series))), None)
        arrays: dict[str, np.ndarray] = {}
        indicators = []
        for at, series in enumerate(timeline.series):
            measure = series.indicator.measure
            shown = measure.rounded(series.values[kept, area.drawn])
            arrays |= _ranked(f"past:values:{at}", shown)
            if (margins := self._margins.get(series.indicator.name)) is not None:
                arrays |= _ranked(f"past:margins:{at}", measure.rounded(margins[kept, area.drawn]))
            if (marks := self._flags[0][at][kept, area.drawn]).any():
                arrays[f"past:flags:{at}"] = marks
            layers = {name: area.classes(replace(it, codes=it.codes[kept])) for name, it in self._layers[at]}
            if area.region:
                layers["values"] = area.value_classes(say, shown, measure)
            arrays |= {f"past:layer:{name}:{at}": it.codes for name, it in layers.items()}
            indicators.append(
                {
                    "legends": {name: it.legend for name, it in layers.items()},
                    "first": timeline.periods[series.covered[0]],
                }
                | self._of_groups(area, at, kept)
            )
        periods = timeline.periods[kept]
        header = {
            "periods": periods,
            "times": timeline.times[kept].tolist(),
            "text": say.group("past"),
            "note": say("time.capped", period=periods[0]) if periods != timeline.periods else "",
            "flags": self._flags[1],
            "indicators": indicators,
        }
        return header, arrays

    def _of_groups(self, area: Area, at: int, kept: slice) -> dict[str, Any]:
        say, measure = self.context.say, self.context.timeline.series[at].indicator.measure

        def listed(values: Floats) -> list[float | None]:
            return [value if np.isfinite(value) else None for value in measure.rounded(values[kept]).tolist()]

        for groups in self.groups:
            names = [name for name in groups.values if name and area.region in ("", name)]
            return {
                "whole": listed(groups.values[""][at]),
                "regions": [[say.region(name), listed(groups.values[name][at])] for name in names],
                "areTotals": bool(groups.are_totals[at]),
                "formed": groups.notes[at],
            }
        return {"regions": []}

    @cached_property
    def _layers(self) -> list[list[tuple[str, Classes]]]:
        say = self.context.say
        return [
            [
                ("values", value_classes(say, it.indicator.measure.rounded(it.values), it.indicator.measure)),
                (SINCE_PREVIOUS, change_classes(say, it, None)),
                (SINCE_FIRST, change_classes(say, it, it.covered[0])),
            ]
            for it in self.context.timeline.series
        ]

    @cached_property
    def _margins(self) -> dict[str, Floats]:
        return self.context.timeline.spread("margins")

    @cached_property
    def _flags(self) -> tuple[np.ndarray, list[tuple[str, bool]]]:
        """Each cell's position among the combinations of flags; and their words, and if they hold a break."""
        results, timeline = self.context.results, self.context.timeline
        table, shape = (
            results.tables["flags"],
            (len(timeline.series), len(timeline.periods), len(results.ids)),
        )
        codes, combinations = np.zeros(shape, "i4"), [list[str]()]
        for flag, rows in table.groupby("flag", observed=True):
            cells = timeline.cells(rows)
            positions, before = pd.factorize(codes[cells])
            codes[cells] = len(combinations) + positions
            combinations += [[*combinations[code], str(flag)] for code in before]
        words = ["; ".join(flag_words(self.context.say, flag) for flag in it) for it in combinations]
        return codes, [(text, Flag.BREAK in it) for text, it in zip(words, combinations, strict=True)]


def _ranked(name: str, shown: Floats) -> dict[str, np.ndarray]:
    """The distinct values, and each period's step in rank, which is small and so compresses well."""
    distinct, ranks = np.unique(shown, return_inverse=True)
    steps = np.diff(ranks.reshape(shown.shape), axis=0, prepend=0)
    return {f"{name}:distinct": shortened(distinct), name: folded(steps).astype("i4")}
