"""Legends and charts from a region's own places. The whole map's would tell the values of other places."""

from dataclasses import dataclass, replace
from functools import cached_property

from vicinal.frames import Floats
from vicinal.report.areas import Area
from vicinal.report.charts.indicator import moran_plot
from vicinal.report.charts.joint import distance_plot
from vicinal.report.layers import Layers, Scatter
from vicinal.report.maps.classes import Classes, value_labels


@dataclass(frozen=True)
class RegionalLayers(Layers):
    """Value classes and dots are those of the drawn units. A class keeps its national colour."""

    whole: Layers
    area: Area

    @cached_property
    def value_classes(self) -> list[Classes]:
        found = []
        for indicator, national in zip(
            self.results.indicators.values(), self.whole.value_classes, strict=True
        ):
            classes, shown = (
                self.area.classes(national),
                self.whole.values[indicator.position, self.area.drawn],
            )
            labels = value_labels(self.say, shown, classes.codes, len(classes.colours), indicator.measure)
            found.append(replace(classes, labels=labels))
        return found

    @cached_property
    def moran(self) -> list[Scatter]:
        dots = map(self._own_dots, self.whole.moran)
        return [
            Scatter(moran_plot(self.say, self.results, indicator, x, y), x, y)
            for indicator, (x, y) in zip(self.results.indicators.values(), dots, strict=True)
        ]

    @cached_property
    def distances(self) -> Scatter:
        plot = distance_plot(self.say, self.results.detections.iloc[self.area.units])
        return Scatter(plot, *self._own_dots(self.whole.distances))

    def _own_dots(self, scatter: Scatter) -> tuple[Floats, Floats]:
        return self.area.own(scatter.x), self.area.own(scatter.y)
