"""One panel of a chart as inline SVG."""

import io
import re
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from vicinal.simulation.layout import Layout

# Series differ in shape as well as colour, for readers who cannot tell the colours apart.
COLOURS = (
    "#1f5a96",
    "#c4490b",
    "#11866f",
    "#e0a100",
    "#8a4fa8",
    "#56b4e9",
    "#1c2733",
    "#d6739f",
    "#7f93a8",
    "#7a7a1a",
)
MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}
MUTED, RULE = "#5b6773", "#e1e5ea"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.size": 9,
    "text.parse_math": False,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}
WIDTH_INCHES = {2: 5.1, 3: 3.5}
LINE_HEIGHT_INCHES = {2: 3.1, 3: 2.5}
ROW_INCHES, ROW_INCHES_PER_SERIES, AXIS_INCHES = 0.16, 0.045, 0.55
ROW_SHARE = 0.72
# Panels with more dots than this repeat their scale at the top.
TALL_PANEL = 30
MARGIN = 0.05
MOST_TICKS = 6
WIDE_RATIO = 15


Styles = dict[str, tuple[str, str]]


def series_styles(layout: Layout, page: list[Layout]) -> Styles:
    """Each series' colour and marker, which it keeps in every chart of the page."""
    alike = [other for other in page if other.chart.series == layout.chart.series]
    names = dict.fromkeys(name for other in alike for name in other.distinct("series"))
    styles = dict(zip(names, zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
    return {name: styles[name] for name in layout.distinct("series")}


def columns(layout: Layout) -> int:
    """How many panels stand side by side on a wide screen."""
    panels = len(layout.panels)
    return 2 if panels in (1, 2, 4) else 3


def panel_svg(layout: Layout, styles: Styles, panel: str, salt: str) -> str:
    """Panels of one chart share their scale. `salt` keeps the identifiers of each apart within a page."""
    rows = layout.rows[layout.rows["panel"] == panel]
    styles = {name: style for name, style in styles.items() if name in set(rows["series"])}
    row_inches = ROW_INCHES + ROW_INCHES_PER_SERIES * len(styles)
    dots_height = AXIS_INCHES + row_inches * len(layout.distinct("x"))
    height = LINE_HEIGHT_INCHES[columns(layout)] if layout.is_line else dots_height
    with matplotlib.rc_context({**STYLE, "svg.hashsalt": salt}):
        figure = Figure(figsize=(WIDTH_INCHES[columns(layout)], height), layout="constrained")
        (_lines if layout.is_line else _dots)(figure.add_subplot(), layout, styles, rows)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    svg = text.getvalue()
    # The page's own style sheet sets the font, and group names would repeat from panel to panel.
    svg = re.sub(r"<style.*?</style>| font-family:[^;\"]*;?|(?<=<g) id=\"[^\"]*\"", "", svg, flags=re.DOTALL)
    return re.sub(r"\s+", " ", svg[svg.index("<svg") :])


def _lines(axes: Axes, layout: Layout, styles: Styles, rows: pd.DataFrame) -> None:
    for series, (colour, marker) in styles.items():
        line = rows[rows["series"] == series].sort_values("x")
        axes.vlines(line["x"], line["low"], line["high"], color=colour, linewidth=1, alpha=0.6)
        axes.plot(line["x"], line["mean"], color=colour, marker=marker, markersize=3.5, linewidth=1.3)
    x = sorted(layout.distinct("x"))
    axes.update_datalim([(x[0], 0), (x[-1], 0)], updatey=False)
    if x[0] > 0 and x[-1] > WIDE_RATIO * x[0]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    if len(x) <= MOST_TICKS:
        axes.set_xticks(x)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.set(xlabel=layout.x_label, ylabel=layout.value_label, yscale=_scale(layout), ylim=_limits(layout))
    _value_ticks(axes.yaxis, layout)
    if layout.chart.reference is not None:
        axes.axhline(layout.chart.reference, color=MUTED, linewidth=0.9, linestyle="--", zorder=1)


def _dots(axes: Axes, layout: Layout, styles: Styles, rows: pd.DataFrame) -> None:
    names = pd.Index(layout.distinct("x"))
    offsets = (np.arange(len(styles)) - (len(styles) - 1) / 2) * ROW_SHARE / len(styles)
    for offset, (series, (colour, marker)) in zip(offsets, styles.items(), strict=True):
        dots = rows[rows["series"] == series]
        y = names.get_indexer(dots["x"]) + offset
        axes.hlines(y, dots["low"], dots["high"], color=colour, linewidth=1.2)
        axes.plot(dots["mean"], y, color=colour, marker=marker, markersize=4, linestyle="none")
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f3f6f9", linewidth=0, zorder=0)
    axes.set_yticks(range(len(names)), names, color="#1c2733")
    axes.set(xlabel=layout.value_label, xscale=_scale(layout), xlim=_limits(layout))
    axes.set_ylim(len(names) - 0.5, -0.5)
    _value_ticks(axes.xaxis, layout)
    axes.tick_params(labeltop=len(rows) > TALL_PANEL)
    if layout.chart.reference is not None:
        axes.axvline(layout.chart.reference, color=MUTED, linewidth=0.9, linestyle="--", zorder=1)


def _scale(layout: Layout) -> str:
    return "log" if layout.chart.log and (layout.rows["mean"] > 0).all() else "linear"


def _limits(layout: Layout) -> tuple[float, float]:
    reference = [] if layout.chart.reference is None else [layout.chart.reference]
    values = np.append(layout.rows[["low", "mean", "high"]].to_numpy(), reference)
    if _scale(layout) == "log":
        # A wide interval may reach almost to 0, and must not stretch the scale.
        low = max(values[values > 0].min(), min([layout.rows["mean"].min(), *reference]) / 2)
        high = np.nanmax(values)
        margin = max(high / low, 2) ** MARGIN
        return low / margin, high * margin
    if layout.chart.percent or not reference:
        values = np.append(values, 0)
    low, high = np.nanmin(values), np.nanmax(values)
    high = high if high > low else low + 1
    return low - MARGIN * (high - low), high + MARGIN * (high - low)


def _value_ticks(axis: Axis, layout: Layout) -> None:
    factor, unit = (100, "%") if layout.chart.percent else (1, "")
    if _scale(layout) == "log":
        low, high = _limits(layout)
        axis.set_major_locator(LogLocator(subs=(1,) if high > WIDE_RATIO**2 * low else (1, 2, 5)))
    else:
        axis.set_major_locator(MaxNLocator(MOST_TICKS, steps=[1, 2, 2.5, 5, 10]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value * factor:,g}{unit}".replace("-", "−")))
    axis.grid(True)
    axis.axes.set_axisbelow(True)
