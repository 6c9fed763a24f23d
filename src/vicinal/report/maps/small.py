"""Page one's maps of values: zones outlined and named, over a one-line legend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from vicinal.frames import Floats, Integers
from vicinal.report import colours
from vicinal.report.charts import svg
from vicinal.report.maps.classes import NO_RESULT, Classes
from vicinal.report.maps.static import FINENESS, StaticMap

SMALL_WIDTH = 280
# In the picture's units: gaps in a zone up to twice this are closed, and smaller holes are not outlined.
CLOSED, LEAST_HOLE = 1.2, 120
NAME_SIZE, NAME_HEIGHT, WIDEST_NAME = 11, 13, 120


@dataclass(frozen=True)
class Landmark:
    """The `place` is named on the map, and the units of its `zone` are outlined."""

    place: int
    zone: Integers | None = None


class SmallMap(StaticMap):
    def of_values(
        self,
        classes: Classes,
        ticks: Sequence[str],
        description: str,
        landmarks: Sequence[tuple[str, Landmark]],
    ) -> str:
        """`ticks`: the least value of each class in use, then the greatest. Units are the outline's."""
        zones = [self._border(it.zone) for _, it in landmarks if it.zone is not None]
        keys, bottom = self._ramp(classes, ticks), self._height + 30
        if (classes.codes == NO_RESULT).any():
            more, height = svg.legend([self._key(classes, NO_RESULT)], 0, bottom, self._width)
            keys, bottom = keys + more, bottom + height
        parts = self._shapes(classes), self._frames(), *zones, self._names(landmarks), keys
        return svg.picture(self._width, bottom, description, *parts)

    def _border(self, units: Integers) -> str:
        rings = shapely.simplify(self._rings(self._outline.take(units)), FINENESS / 2)
        reach = CLOSED * FINENESS
        grown = shapely.union_all(shapely.buffer(shapely.polygons(rings), reach, quad_segs=1))
        parts = shapely.get_parts(grown.buffer(-reach / 2, quad_segs=1).simplify(FINENESS / 3))
        edges, owners = shapely.get_rings(parts, return_index=True)
        is_outer = np.diff(owners, prepend=-1) > 0
        edges = edges[is_outer | (shapely.area(shapely.polygons(edges)) > LEAST_HOLE * FINENESS**2)]
        path = "".join("M" + " ".join(f"{x:.0f} {y:.0f}" for x, y in it.coords) + "z" for it in edges)
        lines = (
            svg.element("path", d=path, stroke=colour, stroke_width=width * FINENESS)
            for colour, width in (("#fff", 2.2), (colours.ORANGE, 1.1))
        )
        return svg.element(
            "g", "".join(lines), transform=f"scale({1 / FINENESS})", fill="none", stroke_linejoin="round"
        )

    def _names(self, landmarks: Sequence[tuple[str, Landmark]]) -> str:
        """Each beside its place's dot, clear of the other names and dots."""
        anchors = self._place(self._outline.anchors[[it.place for _, it in landmarks]])
        taken = [np.r_[anchor - 4, anchor + 4] for anchor in anchors]
        stalks, plates = [], []
        for (name, _), anchor in zip(landmarks, anchors, strict=True):
            name = svg.shortened(name, WIDEST_NAME)
            half = np.array([svg.text_width(name) * NAME_SIZE / svg.FONT_SIZE + 6, NAME_HEIGHT]) / 2
            middle = self._free(anchor, half, np.array(taken))
            taken.append(np.r_[middle - half, middle + half])
            (x, y), (width, height) = middle - half, 2 * half
            stalks.append(
                svg.line(np.array([anchor, anchor.clip(middle - half, middle + half)]), colours.INK, 0.7)
            )
            stalks.append(svg.element("circle", cx=anchor[0], cy=anchor[1], r=2.2, stroke="#fff"))
            plates.append(
                svg.element("rect", x=x, y=y, width=width, height=height, rx=2, fill="#fff", opacity=0.88)
            )
            plates.append(svg.text(middle[0], middle[1] + 3.7, name, "middle", font_size=NAME_SIZE))
        return "".join(stalks + plates)

    def _free(self, anchor: Floats, half: Floats, taken: Floats) -> Floats:
        """The middle of a name's box: the first that covers least, trying outwards from the map first."""
        size = np.array([self._width, self._height])
        ways = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])
        ways = ways[np.argsort(-ways @ (anchor - size / 2) / np.hypot(*ways.T), kind="stable")]
        spots = np.vstack([anchor + ways * (half + gap) for gap in (10, 24, 38)]).clip(half, size - half)
        shared = np.minimum(spots[:, None] + half, taken[:, 2:]) - np.maximum(
            spots[:, None] - half, taken[:, :2]
        )
        return spots[shared.clip(0).prod(axis=2).sum(axis=1).argmin()]

    def _ramp(self, classes: Classes, ticks: Sequence[str]) -> str:
        """The ends are always labelled, and the steps between them where there is room."""
        used = np.unique(classes.codes[classes.codes < len(classes.colours)])
        top, step = self._height + 3, self._width / len(used)
        parts = [
            svg.element("rect", x=n * step, y=top, width=step, height=7, fill=classes.colours[code])
            for n, code in enumerate(used)
        ]
        style: dict[str, Any] = {"font_size": NAME_SIZE, "fill": colours.MUTED}
        parts += [
            svg.text(0, top + 20, ticks[0], **style),
            svg.text(self._width, top + 20, ticks[-1], "end", **style),
        ]
        left, right = svg.text_width(ticks[0]), self._width - svg.text_width(ticks[-1])
        for n, tick in enumerate(ticks[1:-1], start=1):
            half = svg.text_width(tick) / 2
            if tick and left + 2 < n * step - half and n * step + half < right - 2:
                parts.append(svg.text(n * step, top + 20, tick, "middle", **style))
                left = n * step + half
        return "".join(parts)
