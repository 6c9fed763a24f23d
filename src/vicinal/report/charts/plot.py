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
STRIPE = "#f3f6f9"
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
    is_rows: bool = False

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


def rows(names: list[str]) -> Axis:
    """A vertical axis with one striped row per name, at 0, 1, 2 and so on from the top."""
    return Axis("", len(names) - 0.5, -0.5, list(enumerate(names)), is_rows=True)


def _span(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    margin = max(0.04 * (high - low), 1e-9 * abs(high)) if high > low else abs(high) / 2 or 1.0
    return low - margin, high + margin


class Plot:
    """Marks are added in data coordinates, from the back to the front."""

    def __init__(self, x: Axis, y: Axis, width: float = WIDTH, height: float = HEIGHT) -> None:
        self.x, self.y, self.width, self.height = x, y, width, height
        self.left = (
            min(max(svg.text_width(name) for _, name in y.ticks) + 8, width / 2) if y.is_rows else LEFT
        )
        self.right, self.bottom = width - (WIDTH - RIGHT), height - (HEIGHT - BOTTOM)
        self._marks: list[str] = []
        self._keys: list[tuple[str, str]] = []
        self._labelled: list[tuple[float, float, float]] = []

    def copy(self) -> "Plot":
        other = Plot(self.x, self.y, self.width, self.height)
        other._marks, other._keys = list(self._marks), list(self._keys)
        return other

    def place(self, x: Floats, y: Floats) -> Floats:
        """(n, 2) positions in the picture."""
        across, up = self.x.share(x), self.y.share(y)
        return np.column_stack(
            [self.left + across * (self.right - self.left), self.bottom - up * (self.bottom - TOP)]
        )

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

    def upright(self, x: float, colour: str, **style: str | float) -> None:
        self.curve(np.full(2, x), np.array([self.y.low, self.y.high]), colour, "", **style)

    def area(self, x: Floats, low: Floats, high: Floats, colour: str, label: str = "") -> None:
        """A band, such as the margins around a curve."""
        edge = self.place(np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]]))
        path = " ".join(f"{across:.1f},{up:.1f}" for across, up in edge.tolist())
        self._marks.append(
            svg.element(
                "polygon", points=path, fill=colour, stroke=colour, stroke_width=3, stroke_linejoin="round"
            )
        )
        if label:
            self._keys.append((svg.element("rect", width=14, height=10, fill=colour), label))

    def intervals(self, at: Floats, low: Floats, high: Floats, colour: str) -> None:
        """Error bars, cut at the ends of their axis: along the rows if there are rows, and else upright."""
        axis = self.x if self.y.is_rows else self.y
        ends = np.clip([low, high], axis.low, axis.high)
        bars = np.hstack([self.place(end, at) if self.y.is_rows else self.place(at, end) for end in ends])
        path = "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*bar) for bar in bars if np.isfinite(bar).all())
        self._marks.append(svg.element("path", d=path, stroke=colour, stroke_width=1.2, stroke_opacity=0.7))

    def markers(self, x: Floats, y: Floats, colour: str, marker: str) -> None:
        """Points in one of the shapes of `svg.MARKERS`, which tell series apart without colour."""
        points = self.place(x, y)
        self._marks.append(svg.markers(points[np.isfinite(points).all(axis=1)], colour, marker))

    def dots(
        self, x: Floats, y: Floats, colour: str, label: str = "", radius: float = 2, behind: bool = False
    ) -> None:
        points = self.place(x, y)
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) > MOST_DOTS:
            spots = np.unique(np.rint(points / 2) @ (1, self.width))
            points, radius = 2 * np.column_stack([spots % self.width, spots // self.width]), 1.3
        self._marks.insert(0 if behind else len(self._marks), svg.dots(points, colour, radius, opacity=0.8))
        if label:
            self._keys.append((svg.dots(np.array([[7, 5]]), colour, 3.5), label))

    def name(self, x: float, y: float, name: str, leftwards: bool = False) -> None:
        """A name beside a point, moved up or down if it would cover another, and left out if it must."""
        across, up = self.place(np.array([x]), np.array([y]))[0]
        name = svg.shortened(name, (self.right - self.left) / 2.2)
        width = svg.text_width(name)
        leftwards = leftwards or across + 6 + width > self.right
        left = across - 6 - width if leftwards else across + 6
        for base in up + np.array([3, -5, 11]):
            taken = any(abs(base - b) < 12 and left < z and a < left + width for a, z, b in self._labelled)
            if TOP + 4 < base < self.bottom - 2 and not taken:
                self._labelled.append((left, left + width, base))
                start, anchor = (across - 6, "end") if leftwards else (across + 6, "start")
                self._marks.append(svg.text(start, base, name, anchor))
                return

    def picture(self, description: str) -> str:
        left, right, bottom = self.left, self.right, self.bottom
        across = [(self.place(np.array([at]), np.zeros(1))[0, 0], label) for at, label in self.x.ticks]
        up = [(self.place(np.zeros(1), np.array([at]))[0, 1], label) for at, label in self.y.ticks]
        labels = [svg.text(x, bottom + 17, label, "middle") for x, label in across]
        if self.y.is_rows:
            step = (bottom - TOP) / len(up)
            stripes = "".join(f"M0 {y:.1f}H{right}" for y, _ in up[::2])
            ground = svg.element("path", d=stripes, stroke=STRIPE, stroke_width=step)
            grid = "".join(f"M{x:.1f} {TOP}V{bottom}" for x, _ in across)
            labels += [svg.text(x, TOP - 6, label, "middle") for x, label in across if self.height > HEIGHT]
            labels += [
                svg.text(left - 5, y + 4, svg.shortened(name, left - 5), "end", fill=colours.INK)
                for y, name in up
            ]
        else:
            ground, grid = "", "".join(f"M{left} {y:.1f}H{right}" for y, _ in up)
            labels += [svg.text(left - 5, y + 4, label, "end") for y, label in up]
        labels.append(svg.text(right, bottom + 34, svg.shortened(self.x.title, right), "end"))
        labels.append(svg.text(0, 11, svg.shortened(self.y.title, right)))
        base = f"M{left:.5g} {bottom}H{right}" + "".join(f"M{x:.1f} {bottom}v4" for x, _ in across)
        keys, height = svg.legend(self._keys, 0, self.height + 4, self.width)
        return svg.picture(
            self.width,
            self.height + height + 2,
            description,
            ground,
            svg.element("path", d=grid, stroke=colours.RULE, stroke_width=0.5),
            svg.element("path", d=base, stroke=colours.MUTED, stroke_width=0.8),
            svg.element("g", "".join(labels), fill=colours.MUTED),
            *self._marks,
            keys,
        )
