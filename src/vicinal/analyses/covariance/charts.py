"""Charts over all indicators: correlations and their spectrum."""

import numpy as np
import pandas as pd

from vicinal.frames import Floats
from vicinal.report import colours
from vicinal.report.charts import svg
from vicinal.report.charts.plot import WIDTH, Axis, Plot, logarithmic
from vicinal.report.wording import Wording

# Smaller eigenvalues are drawn at this floor, since the axis is logarithmic.
LEAST_EIGENVALUE = 1e-6
CORRELATION_BREAKS = (-0.7, -0.4, -0.15, 0.15, 0.4, 0.7)
MOST_LABELLED, MOST_PRINTED = 32, 16
LABEL_WIDTH = 150
RANK_TICKS = 5


def spectrum(say: Wording, eigenvalues: pd.DataFrame, law: pd.DataFrame) -> str:
    """Eigenvalues from the largest down, over their law for independent places. Signals are ringed."""

    def powers(values: pd.Series) -> Floats:
        return np.log10(np.maximum(values.to_numpy(float), LEAST_EIGENVALUE))

    count = len(eigenvalues)
    sample, cleaned, noise = powers(eigenvalues["sample"]), powers(eigenvalues["cleaned"]), powers(law["x"])
    ranks = np.unique(np.linspace(1, count, RANK_TICKS).round())
    floor = -count - 0.04 * count - 0.3
    plot = Plot(
        logarithmic(say, say("chart.eigenvalue"), np.concatenate([sample, cleaned, noise])),
        Axis(
            say("chart.component"), floor, -0.7 + 0.03 * count, [(-rank, say.number(rank)) for rank in ranks]
        ),
    )
    if len(law):
        # Per unit of the logarithmic axis, so that areas keep their meaning.
        heights = np.nan_to_num((law["density"] * law["x"]).to_numpy(float))
        top = floor + (count - 1) * heights / heights.max()
        plot.area(noise, np.full(len(law), floor), top, colours.PLAIN, say("chart.noise_law"))
    radius = 4 if count <= MOST_LABELLED else 2
    if (signal := eigenvalues["signal"].to_numpy(bool)).any():
        heights = -eigenvalues["rank"].to_numpy(float)[signal]
        plot.dots(sample[signal], heights, colours.INK, say("chart.signal"), radius + 2)
    plot.dots(sample, -eigenvalues["rank"].to_numpy(float), colours.ORANGE, say("chart.sample"), radius)
    plot.dots(
        cleaned, -eigenvalues["rank"].to_numpy(float), colours.BLUE, say("chart.cleaned"), 0.65 * radius
    )
    return plot.picture(say("figure.spectrum"))


def correlation_grid(say: Wording, matrix: Floats, labels: list[str]) -> str:
    """A coloured square per pair. Rows are named and columns numbered while there is room."""
    count = len(labels)
    labelled = count <= MOST_LABELLED
    left, top = (LABEL_WIDTH, 14) if labelled else (0, 0)
    side = min(40, (WIDTH - left) / count if labelled else 300 / count)
    classes = np.digitize(matrix, CORRELATION_BREAKS)
    np.fill_diagonal(classes, -1)
    fills = dict(enumerate(colours.DIVERGING)) | {-1: colours.RULE}
    size = "h.94v.94h-.94z" if labelled else "h1v1h-1z"
    squares = [
        svg.element(
            "path", fill=fill, d="".join(f"M{x} {y}{size}" for y, x in np.argwhere(classes == code).tolist())
        )
        for code, fill in fills.items()
        if (classes == code).any()
    ]
    parts = [svg.element("g", "".join(squares), transform=f"translate({left} {top}) scale({side:.4f})")]
    font = min(10.5, 0.85 * side)
    for position, label in enumerate(labels if labelled else []):
        middle = (position + 0.47) * side
        name = svg.shortened(label, (left - 22) * svg.FONT_SIZE / font)
        number = str(position + 1)
        parts.append(svg.text(left - 20, top + middle + font / 3, name, "end", font_size=font))
        parts.append(
            svg.text(left - 4, top + middle + font / 3, number, "end", font_size=font, fill=colours.MUTED)
        )
        parts.append(svg.text(left + middle, top - 4, number, "middle", font_size=font, fill=colours.MUTED))
    for row, column in np.argwhere(classes >= 0).tolist() if count <= MOST_PRINTED else []:
        ink = "#fff" if abs(matrix[row, column]) >= CORRELATION_BREAKS[-1] else colours.INK
        x, y = left + (column + 0.47) * side, top + (row + 0.47) * side + font / 4
        value = say.number(matrix[row, column], 1)
        parts.append(svg.text(x, y, value, "middle", font_size=min(font, 0.42 * side), fill=ink))
    bottom = top + count * side + 10
    return svg.picture(WIDTH, bottom + 26, say("figure.correlation"), *parts, _scale(say, left or 10, bottom))


def _scale(say: Wording, left: float, top: float) -> str:
    step = 34
    boxes = [
        svg.element("rect", x=left + step * position, y=top, width=step, height=8, fill=fill)
        for position, fill in enumerate(colours.DIVERGING)
    ]
    edges = [
        svg.text(
            left + step * position, top + 21, say.number(edge), "middle", font_size=10, fill=colours.MUTED
        )
        for position, edge in enumerate((-1, *CORRELATION_BREAKS, 1))
    ]
    return "".join(boxes + edges)
