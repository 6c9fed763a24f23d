"""Charts with a dot per place. On the page, assets/dots.js draws the dots and ties them to the map."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from vicinal.frames import Floats
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.charts.plot import Plot
from vicinal.report.document import Dots, Figure

# Steps per unit of the picture, as in dots.js.
DOT_STEPS = 2


@dataclass(frozen=True)
class DotChart:
    """`plot` has the axes and lines, from the area's own places. `x` and `y` cover all units."""

    plot: Plot
    x: Floats
    y: Floats
    layer: str
    """The name of the map layer that colours the dots."""
    _: KW_ONLY
    row: int = 0
    """The indicator's position, if that layer has a row for each."""
    named: Sequence[int] = ()
    """Units that are named in print."""
    keyed: bool = False

    def figure(self, context: Context, area: Area, name: str, title: str, note: str = "") -> Figure | None:
        """None if no place has a dot."""
        x, y = area.own(self.x), area.own(self.y)
        if not np.isfinite(x + y).any():
            return None
        plot, classes = self.plot.copy(), context.classes[self.layer][self.row]
        for code in range(len(classes.colours)) if self.keyed or area.in_print else ():
            chosen = np.flatnonzero(classes.codes == code) if area.in_print else slice(0)
            colour, label = classes.colours[code], classes.labels[code] * self.keyed
            shade = colours.DOT if colour == colours.PLAIN else colour
            plot.dots(self.x[chosen], self.y[chosen], shade, label, behind=True)
        if not area.in_print:
            points = plot.place(x, y).T
            steps = np.where(np.isfinite(points).all(axis=0), np.rint(DOT_STEPS * points), 0)
            return Figure(
                name, plot.picture(title), title, note, Dots(self.layer, self.row, steps.astype("u2"))
            )
        for unit in self.named:
            plot.name(self.x[unit], self.y[unit], context.results.names[unit])
        return Figure(name, plot.picture(title), title, note)
