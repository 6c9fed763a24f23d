"""The Moran scatterplot and the hair-plot of one indicator."""

from itertools import groupby

import numpy as np

from vicinal.analyses.verdicts.phrases import ROBUST_TESTS
from vicinal.frames import Floats
from vicinal.report import colours
from vicinal.report.charts.plot import Axis, Plot, linear
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import Wording

MOST_SHIFT_TICKS = 3
# Of a p-value, in a hair-plot.
LEAST_MOVE = 0.15


def moran_plot(say: Wording, results: Results, indicator: Indicator, values: Floats, lags: Floats) -> Plot:
    """Axes and lines, without the dots."""
    if indicator.adjustment:
        title = say("chart.standardised")
    else:
        title = f"{indicator.label} ({indicator.measure.unit})" if indicator.measure.unit else indicator.label
    lag = say("chart.neighbours" if results.study["weights"]["style"] == "row" else "chart.lag")
    plot = Plot(linear(say, title, values), linear(say, lag, lags))
    fitted = {
        row.test: row for row in results.rows("autocorrelation", indicator) if np.isfinite(row.intercept)
    }
    robust = [test for test in ROBUST_TESTS if test in fitted][:1]
    if "moran" in fitted:
        row = fitted["moran"]
        label = say("chart.classic_line", slope=say.number(row.statistic, 2))
        plot.straight(row.intercept, row.statistic, colours.ORANGE, label, stroke_dasharray="5 3")
    for test in robust:
        row = fitted[test]
        label = say("chart.robust_line", slope=say.number(row.statistic, 2), test=test.upper())
        plot.straight(row.intercept, row.statistic, colours.INK, label)
    return plot


def hair_plot(say: Wording, results: Results, indicator: Indicator) -> Plot | None:
    """The p-value as one place's value moves: classic Moran's by place, and the reach of rank Moran's."""
    rows = sorted(
        results.rows("hairs", indicator), key=lambda row: (row.test, row.curve, row.id, row.shift_sd)
    )
    # Where no curve leaves its end of the axis, there is nothing to see.
    p_values = [row.p_value for row in rows if np.isfinite(row.p_value)]
    if not p_values or (np.ptp(p_values) < LEAST_MOVE and not any(row.decisive for row in rows)):
        return None
    curves, decisive = {}, set()
    for key, group in groupby(rows, key=lambda row: (row.test, row.curve, row.id)):
        points = list(group)
        curves[key] = np.arcsinh([row.shift_sd for row in points]), np.array([row.p_value for row in points])
        if any(row.decisive for row in points):
            decisive.add(key)
    shifts = _shift_axis(say, max(abs(row.shift_sd) for row in rows))
    ticks = [(p, say.number(p)) for p in (0, 0.25, 0.5, 0.75, 1)]
    plot = Plot(shifts, Axis(say("chart.p_value"), -0.03, 1.03, ticks))
    for test, colour in (("moran", colours.PLAIN), ("rank_moran", colours.PALE_BLUE)):
        if (test, "lowest", "") in curves:
            x, low = curves[test, "lowest", ""]
            plot.area(x, low, curves[test, "highest", ""][1], colour, say(f"chart.reach_{test}"))
    alpha = results.study["autocorrelation"]["alpha"]
    plot.straight(
        alpha, 0, colours.INK, say("chart.level", level=say.percent(alpha)), width=0.8, stroke_dasharray="3 2"
    )
    places = [key for key in curves if key[:2] == ("moran", "place")]
    for key in places:
        plot.curve(*curves[key], colours.ORANGE if key in decisive else colours.DOT, width=0.9)
    named = [key for key in places if key in decisive]
    for key, share in zip(named, np.linspace(0.9, 0.3, len(named)), strict=True):
        shift, p = _along(*curves[key], share)
        plot.dots(np.array([shift]), np.array([p]), colours.INK)
        plot.name(shift, p, results.name_of(key[2]), leftwards=shift > 0)
    return plot


def _along(x: Floats, p: Floats, share: float) -> tuple[float, float]:
    """Where a curve has first made this share of its largest move. Different shares keep names apart."""
    middle = int(np.abs(x).argmin())
    moves = np.nan_to_num(np.abs(p - p[middle]))
    outwards = np.arange(middle, len(x)) if moves.argmax() > middle else np.arange(middle, -1, -1)
    reached = np.maximum.accumulate(moves[outwards])
    across, up = (np.interp(share * moves.max(), reached, values[outwards]) for values in (x, p))
    return float(across), float(up)


def _shift_axis(say: Wording, reach: float) -> Axis:
    """Linear near zero and logarithmic beyond."""
    decades = int(np.log10(max(reach, 1)))
    sizes = 10.0 ** np.arange(decades, 0 if decades else -1, -(1 + decades // (MOST_SHIFT_TICKS + 1)))
    ticks = [(np.arcsinh(shift), say.number(shift)) for shift in np.concatenate([-sizes, [0], sizes])]
    end = 1.03 * np.arcsinh(max(reach, 1))
    return Axis(say("chart.shift"), -end, end, ticks)
