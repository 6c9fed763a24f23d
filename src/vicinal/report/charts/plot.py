"""A pair of axes with marks on it."""

import math
from dataclasses import dataclass

import numpy as np

from vicinal.frames import Floats
from vicinal.report import colours
from vicinal.report.charts import svg
from vicinal.report.wording import Wording

WIDTH, HEIGHT = 420, 290
LEFT, RIGHT, TOP, BOTTOM = 56, 406, 22, 250
TICKS = 5
# The ticks within a power of ten, for axes that span fewer powers than this.
LOG_TICKS = ((0.7, (1, 1.2, 1.5, 2, 3, 4, 6, 8)), (2.2, (1, 2, 5)), (math.inf, (1,)))
# Beyond this many, dots that fall on the same spot are drawn once.
MOST_DOTS = 2000


@dataclass(frozen=True)
class Axis:
    """Runs from `low` to `high`. Ticks are (position, label); `linear` and `logarithmic` choose them."""

    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def share(self, values: Floats) -> Floats:
        return (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)


def linear(say: Wording, title: str, values: Floats) -> Axis:
    """Round ticks over the finite values."""
    low, high = _span(values)
    power = 10.0 ** math.floor(math.log10((high - low) / TICKS))
    step = next(power * size for size in (1, 2, 5, 10) if (high - low) / (power * size) <= TICKS + 1)
    positions = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    places = max(0, -math.floor(math.log10(step) + 1e-9))
    labels = [say.number(position, places if places < 7 else None) for position in positions]
    if max(map(len, labels)) > len("1,000,000"):
        scale = 10.0 ** (3 * math.floor(math.log10(np.abs(positions).max()) / 3))
        title = f"{title} (× {say.number(scale)})"
        labels = [say.number(position / scale) for position in positions]
    return Axis(title, low, high, list(zip(positions, labels, strict=True)))


def logarithmic(say: Wording, title: str, powers: Floats) -> Axis:
    """For values given as powers of ten."""
    low, high = _span(powers)
    decades = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / (TICKS + 1)))
    multiples = next(multiples for widest, multiples in LOG_TICKS if high - low < widest)
    positions = [decade + math.log10(multiple) for decade in decades for multiple in multiples]
    return Axis(title, low, high, [(at, say.number(10.0**at)) for at in positions if low <= at <= high])


def _span(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    margin = max(0.04 * (high - low), 1e-9 * abs(high)) if high > low else abs(high) / 2 or 1.0
    return low - margin, high + margin


class Plot:
    """Marks are added in data coordinates, from the back to the front."""

    def __init__(self, x: Axis, y: Axis) -> None:
        self.x, self.y = x, y
        self._marks: list[str] = []
        self._keys: list[tuple[str, str]] = []
        self._labelled: list[tuple[float, float, float]] = []

    def copy(self) -> "Plot":
        other = Plot(self.x, self.y)
        other._marks, other._keys = list(self._marks), list(self._keys)
        return other

    def place(self, x: Floats, y: Floats) -> Floats:
        """(n, 2) positions in the picture."""
        across, up = self.x.share(x), self.y.share(y)
        return np.column_stack([LEFT + across * (RIGHT - LEFT), BOTTOM - up * (BOTTOM - TOP)])

    def curve(self, x: Floats, y: Floats, colour: str, label: str = "", **style: str | float) -> None:
        points = self.place(x, y)
        style = {"stroke_linejoin": "round", **style}
        self._marks.append(svg.line(points[np.isfinite(points).all(axis=1)], colour, **style))  # type: ignore[arg-type]
        if label:
            self._keys.append((svg.line(np.array([[0, 5], [14, 5]]), colour, **style), label))  # type: ignore[arg-type]

    def straight(self, intercept: float, slope: float, colour: str, label: str, **style: str | float) -> None:
        """The part of a line that lies within the axes."""
        ends = np.array([self.x.low, self.x.high])
        if slope:
            with np.errstate(over="ignore"):  # a nearly level line leaves the axes at infinity
                ends = np.clip(np.sort((np.array([self.y.low, self.y.high]) - intercept) / slope), *ends)
        if ends[0] < ends[1]:
            self.curve(ends, intercept + slope * ends, colour, label, **style)

    def area(self, x: Floats, low: Floats, high: Floats, colour: str, label: str) -> None:
        edge = self.place(np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]]))
        path = " ".join(f"{across:.1f},{up:.1f}" for across, up in edge.tolist())
        self._marks.append(
            svg.element(
                "polygon", points=path, fill=colour, stroke=colour, stroke_width=3, stroke_linejoin="round"
            )
        )
        self._keys.append((svg.element("rect", width=14, height=10, fill=colour), label))

    def dots(
        self, x: Floats, y: Floats, colour: str, label: str = "", radius: float = 2, behind: bool = False
    ) -> None:
        points = self.place(x, y)
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) > MOST_DOTS:
            spots = np.unique(np.rint(points / 2) @ (1, WIDTH))
            points, radius = 2 * np.column_stack([spots % WIDTH, spots // WIDTH]), 1.3
        self._marks.insert(0 if behind else len(self._marks), svg.dots(points, colour, radius, opacity=0.8))
        if label:
            self._keys.append((svg.dots(np.array([[7, 5]]), colour, 3.5), label))

    def name(self, x: float, y: float, name: str, leftwards: bool = False) -> None:
        """A name beside a point, moved up or down if it would cover another, and left out if it must."""
        across, up = self.place(np.array([x]), np.array([y]))[0]
        name = svg.shortened(name, (RIGHT - LEFT) / 2.2)
        width = svg.text_width(name)
        leftwards = leftwards or across + 6 + width > RIGHT
        left = across - 6 - width if leftwards else across + 6
        for base in up + np.array([3, -5, 11]):
            taken = any(abs(base - b) < 12 and left < z and a < left + width for a, z, b in self._labelled)
            if TOP + 4 < base < BOTTOM - 2 and not taken:
                self._labelled.append((left, left + width, base))
                start, anchor = (across - 6, "end") if leftwards else (across + 6, "start")
                self._marks.append(svg.text(start, base, name, anchor))
                return

    def picture(self, description: str) -> str:
        across = self.place(np.array([at for at, _ in self.x.ticks]), np.zeros(len(self.x.ticks)))[:, 0]
        up = self.place(np.zeros(len(self.y.ticks)), np.array([at for at, _ in self.y.ticks]))[:, 1]
        grid = "".join(f"M{LEFT} {y:.1f}H{RIGHT}" for y in up)
        base = f"M{LEFT} {BOTTOM}H{RIGHT}" + "".join(f"M{x:.1f} {BOTTOM}v4" for x in across)
        labels = [
            *(svg.text(x, BOTTOM + 17, t, "middle") for x, (_, t) in zip(across, self.x.ticks, strict=True)),
            *(svg.text(LEFT - 5, y + 4, t, "end") for y, (_, t) in zip(up, self.y.ticks, strict=True)),
            svg.text(RIGHT, BOTTOM + 34, svg.shortened(self.x.title, RIGHT), "end"),
            svg.text(0, 11, svg.shortened(self.y.title, RIGHT)),
        ]
        keys, height = svg.legend(self._keys, 0, HEIGHT + 4, WIDTH)
        return svg.picture(
            WIDTH,
            HEIGHT + height + 2,
            description,
            svg.element("path", d=grid, stroke=colours.RULE, stroke_width=0.5),
            svg.element("path", d=base, stroke=colours.MUTED, stroke_width=0.8),
            svg.element("g", "".join(labels), fill=colours.MUTED),
            *self._marks,
            keys,
        )
