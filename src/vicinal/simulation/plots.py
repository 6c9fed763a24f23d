"""The panels of a simulation's chart, drawn with the report's charts."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd

from vicinal.frames import Floats
from vicinal.report import colours
from vicinal.report.charts import svg
from vicinal.report.charts.plot import Axis, Plot, linear, logarithmic, rows
from vicinal.report.wording import Wording
from vicinal.simulation.chart_data import ChartData

COLOURS = (
    *(colours.BLUE, colours.ORANGE, "#11866f", "#e0a100", "#8a4fa8"),
    *("#56b4e9", colours.INK, "#d6739f", colours.DOT, "#7a7a1a"),
)
# A panel's width and height, by how many stand side by side.
SIZES = {2: (480, 290), 3: (345, 250)}
ROW_HEIGHT, HEIGHT_PER_SERIES, AXES_HEIGHT = 14, 4, 62
ROW_SHARE = 0.72
MOST_TICKS = 6
# A design whose values span more than this ratio gets a logarithmic axis.
WIDE_RATIO = 15
DASHED: dict[str, str | float] = {"width": 0.9, "stroke_dasharray": "4 3"}

Styles = dict[str, tuple[str, str]]


def series_styles(data: ChartData, page: list[ChartData]) -> Styles:
    """Each series' colour and marker, which it keeps in every chart of the page."""
    alike = [other for other in page if other.chart.series == data.chart.series]
    names = dict.fromkeys(name for other in alike for name in other.distinct("series"))
    styles = dict(zip(names, zip(cycle(COLOURS), cycle(svg.MARKERS)), strict=False))
    return {name: styles[name] for name in data.distinct("series")}


def columns(data: ChartData) -> int:
    """How many panels stand side by side on a wide screen."""
    return 2 if len(data.panels) in (1, 2, 4) else 3


def panel_svg(say: Wording, data: ChartData, styles: Styles, panel: str) -> str:
    """Panels of one chart share their scale."""
    shown = data.rows[data.rows["panel"] == panel]
    styles = {name: style for name, style in styles.items() if name in set(shown["series"])}
    plot = (_lines if data.is_line else _dots)(say, data, styles, shown)
    return plot.picture(f"{data.chart.title}. {panel}".strip())


def _lines(say: Wording, data: ChartData, styles: Styles, shown: pd.DataFrame) -> Plot:
    design = np.sort(data.distinct("x")).astype(float)
    is_wide = design[0] > 0 and design[-1] > WIDE_RATIO * design[0]
    position = np.log10 if is_wide else np.asarray
    across = (logarithmic if is_wide else linear)(say, data.x_label, position(design))
    if len(design) <= MOST_TICKS:
        across = replace(
            across, title=data.x_label, ticks=[(float(position(x)), say.number(x)) for x in design]
        )
    plot = Plot(across, _value_axis(say, data), *SIZES[columns(data)])
    for level in _reference(data):
        plot.straight(level, 0, colours.MUTED, "", **DASHED)
    for series, (colour, marker) in styles.items():
        line = shown[shown["series"] == series].sort_values("x")
        x, (low, mean, high) = position(line["x"].to_numpy(float)), _estimates(data, line)
        plot.intervals(x, low, high, colour)
        plot.curve(x, mean, colour)
        plot.markers(x, mean, colour, marker)
    return plot


def _dots(say: Wording, data: ChartData, styles: Styles, shown: pd.DataFrame) -> Plot:
    names = data.distinct("x")
    height = AXES_HEIGHT + (ROW_HEIGHT + HEIGHT_PER_SERIES * len(styles)) * len(names)
    plot = Plot(_value_axis(say, data), rows(names), SIZES[columns(data)][0], height)
    for level in _reference(data):
        plot.upright(level, colours.MUTED, **DASHED)
    offsets = (np.arange(len(styles)) - (len(styles) - 1) / 2) * ROW_SHARE / len(styles)
    for offset, (series, (colour, marker)) in zip(offsets, styles.items(), strict=True):
        dots = shown[shown["series"] == series]
        y, (low, mean, high) = pd.Index(names).get_indexer(dots["x"]) + offset, _estimates(data, dots)
        plot.intervals(y, low, high, colour)
        plot.markers(mean, y, colour, marker)
    return plot


def _is_log(data: ChartData) -> bool:
    return data.chart.log and bool((data.rows["mean"] > 0).all())


def _on_axis(data: ChartData, values: Floats) -> Floats:
    values = values * (100 if data.chart.percent else 1)
    return np.log10(np.maximum(values, np.finfo(float).tiny)) if _is_log(data) else values


def _estimates(data: ChartData, shown: pd.DataFrame) -> Floats:
    return _on_axis(data, shown[["low", "mean", "high"]].to_numpy(float).T)


def _reference(data: ChartData) -> Floats:
    return _on_axis(data, np.array([] if data.chart.reference is None else [data.chart.reference]))


def _value_axis(say: Wording, data: ChartData) -> Axis:
    estimates, reference = _estimates(data, data.rows), _reference(data)
    values = np.append(estimates, reference)
    if _is_log(data):
        # A wide interval may reach to 0, and must not stretch the scale.
        floor = np.append(estimates[1], reference).min() - np.log10(2)
        axis = logarithmic(say, data.value_label, np.maximum(values, floor))
    else:
        from_zero = data.chart.percent or not reference.size
        axis = linear(say, data.value_label, np.append(values, 0) if from_zero else values)
    if data.chart.percent:
        return replace(axis, ticks=[(at, say("format.percent", value=label)) for at, label in axis.ticks])
    return axis
