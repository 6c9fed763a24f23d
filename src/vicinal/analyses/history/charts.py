"""An indicator's course in an area."""

import numpy as np
import pandas as pd

from vicinal.frames import Floats
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.charts.plot import Axis, Plot, linear
from vicinal.report.document import Figure
from vicinal.report.timeline import Series
from vicinal.report.wording import Wording

# Letters that fit along the axis, with the room between labels.
LETTERS = 50
BAND = "#dbe9f5"


def series_chart(
    context: Context, say: Wording, series: Series, area: Area, figures: Floats, formed: str
) -> Figure:
    """The area's figure, in the band of its middle places unless it is their total."""
    periods, times, indicator = context.timeline.periods, context.timeline.times, series.indicator
    values = series.values[:, area.units]
    low, high = pd.DataFrame(values.T).quantile([0.25, 0.75]).to_numpy() * (np.nan if formed == "sum" else 1)
    margin = 0.04 * np.ptp(times)
    x = Axis("", times[0] - margin, times[-1] + 2 * margin, _ticks(times, periods))
    plot = Plot(x, linear(say, indicator.measure.unit, np.concatenate([figures, low, high])), height=250)
    counts = np.isfinite(values).sum(axis=1)
    broken = 2 * series.breaks[:, area.units].sum(axis=1) > np.maximum(counts, 1)
    broken[0] = False
    known = np.isfinite(figures)
    # Lines stop at a gap, and at a break that most places have.
    runs = [run[known[run]] for run in np.split(np.arange(len(times)), np.flatnonzero(broken | ~known))]
    runs = [run for run in runs if len(run)]
    for run in runs * bool(np.isfinite(low).any()):
        plot.area(times[run], low[run], high[run], BAND, say("history.band") if run is runs[0] else "")
    for run in runs:
        label = say(f"history.figure.{formed}") if run is runs[0] else ""
        plot.curve(times[run], figures[run], colours.BLUE, label, width=2)
    plot.dots(times, figures, colours.BLUE, radius=2.6)
    for order, at in enumerate(np.flatnonzero(broken)):
        across, up = np.full(2, times[at - 1 : at + 1].mean()), np.array([plot.y.low, plot.y.high])
        plot.curve(
            across, up, colours.INK, "" if order else say("time.break"), width=1, stroke_dasharray="3 3"
        )
    least, most = counts[known].min(), counts.max()
    title = say("history.chart", first=periods[0], last=periods[-1])
    note = say("history.varying", least=least, most=most) if least < most else ""
    return Figure(indicator.file_name("series"), plot.picture(f"{indicator.label}: {title}"), title, note)


def _ticks(times: Floats, periods: list[str]) -> list[tuple[float, str]]:
    """From the current period backwards, those that have room."""
    room, ticks = np.ptp(times) * (len(periods[0]) + 3) / LETTERS, [(times[-1], periods[-1])]
    for time, period in zip(times[::-1], periods[::-1], strict=True):
        if ticks[-1][0] - time >= room:
            ticks.append((time, period))
    return ticks
