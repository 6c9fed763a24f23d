"""The regions of one indicator, from the highest to the lowest."""

import numpy as np

from vicinal.report import colours
from vicinal.report.charts import plot
from vicinal.report.results import Indicator, Row
from vicinal.report.wording import Wording

ROW_HEIGHT, AXES_HEIGHT = 15, 62


def dot_chart(say: Wording, indicator: Indicator, rows: list[Row], whole: float) -> str:
    """With their margins, and a line at the `whole` map's figure unless that is NaN."""
    values, margins = np.array([(row.value, row.margin) for row in rows]).T
    low, high, at = values - margins, values + margins, np.arange(len(rows), dtype=float)
    x = plot.linear(say, indicator.measure.unit, np.concatenate([values, low, high, [whole]]))
    y = plot.rows([say.region(row.region) for row in rows])
    chart = plot.Plot(x, y, height=AXES_HEIGHT + ROW_HEIGHT * len(rows))
    if np.isfinite(whole):
        ends, label = np.array([y.low, y.high]), say("regions.whole")
        chart.curve(np.full(2, whole), ends, colours.INK, label, width=1, stroke_dasharray="3 3")
    chart.intervals(at, low, high, colours.BLUE)
    chart.dots(values, at, colours.BLUE, radius=3.2)
    return chart.picture(f"{indicator.label}: {say('regions.by_region')}")
