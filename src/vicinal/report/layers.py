"""Everything that is drawn per place, prepared once for the whole map and shared by all reports."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vicinal.frames import Flags, Floats
from vicinal.report import colours
from vicinal.report.charts.indicator import moran_plot
from vicinal.report.charts.joint import distance_plot, distance_powers
from vicinal.report.charts.plot import Plot
from vicinal.report.maps.classes import Classes, named_classes, value_classes
from vicinal.report.results import Results
from vicinal.report.wording import Wording


@dataclass(frozen=True)
class Scatter:
    """A chart without its dots, and one dot's coordinates per unit."""

    plot: Plot
    x: Floats
    y: Floats

    @property
    def is_empty(self) -> bool:
        return not np.isfinite(self.x + self.y).any()


@dataclass(frozen=True)
class Layers:
    """Lists have one item per indicator, in the study's order."""

    results: Results
    say: Wording

    @cached_property
    def values(self) -> Floats:
        return self.rounded(self.results.values)

    def rounded(self, values: Floats) -> Floats:
        """(indicators, units), each row to its indicator's decimals."""
        rows = [it.measure.rounded(values[it.position]) for it in self.results.indicators.values()]
        return np.array(rows).reshape(values.shape)

    @cached_property
    def value_classes(self) -> list[Classes]:
        indicators = self.results.indicators.values()
        return [value_classes(self.say, self.values[it.position], it.measure) for it in indicators]

    @cached_property
    def cluster_classes(self) -> Classes:
        """Its codes are (indicators, units)."""
        return named_classes(self.say, self.results.clusters, colours.CLUSTERS, "cluster")

    @cached_property
    def status_classes(self) -> Classes:
        return named_classes(self.say, self.results.statuses, colours.STATUSES, "status")

    @cached_property
    def too_small(self) -> Flags:
        noise = self.results.tables["noise"]
        flags = np.zeros(self.results.values.shape, dtype=bool)
        flags[self.results.cells(noise[noise["check"] == "too_small"])] = True
        return flags

    @cached_property
    def moran(self) -> list[Scatter]:
        results = self.results
        values, lags = (
            results.local(results.tables["local_moran"][name].to_numpy(float), np.nan)
            for name in ("value", "lag")
        )
        return [
            Scatter(moran_plot(self.say, results, indicator, x, y), x, y)
            for indicator, x, y in zip(results.indicators.values(), values, lags, strict=True)
        ]

    @cached_property
    def distances(self) -> Scatter:
        detections = self.results.detections
        return Scatter(distance_plot(self.say, detections), *distance_powers(detections))
