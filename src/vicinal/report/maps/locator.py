"""The small map that shows where a place lies."""

import base64
import io
from functools import lru_cache

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from vicinal.report import colours
from vicinal.report.charts import svg
from vicinal.report.maps.outline import Outline

# In pixels, of the longer side.
SIZE, MARGIN, RADIUS = 360, 14, 11
# Greys.
PAPER, LAND, REGION = 255, 226, 190


class Locator:
    """The whole map in grey with the place's region darker, and the place in a ring."""

    def __init__(self, outline: Outline, regions: np.ndarray) -> None:
        self._outline, self._regions = outline, pd.factorize(pd.Series(regions).replace("", None))[0]
        size = np.maximum(outline.box[2:] - outline.box[:2], 1)
        self._scale = (SIZE - 2 * MARGIN) / size.max()
        self._width, self._height = np.ceil(size * self._scale + 2 * MARGIN).astype(int).tolist()
        image = Image.new("I", (self._width, self._height), -2)
        pen, points = ImageDraw.Draw(image), self._place(outline.vertices)
        rings = zip(
            outline.ring_starts,
            outline.ring_sizes,
            np.repeat(self._regions, outline.ring_counts),
            strict=True,
        )
        # Long rings go first, so that enclaves stay on top.
        for start, length, region in sorted(rings, key=lambda ring: -ring[1]):
            pen.polygon(points[start : start + length].ravel().tolist(), fill=int(region))
        self._pixels = np.asarray(image)
        self._ground = lru_cache(256)(self._drawn)

    def picture(self, unit: int) -> str:
        own = self._outline.take(np.array([unit]))
        rings = np.split(self._place(own.vertices).round(1), own.ring_starts[1:])
        path = "".join("M" + " ".join(map(str, ring.ravel().tolist())) + "z" for ring in rings)
        x, y = self._place(own.anchors[0]).tolist()
        return svg.picture(
            self._width,
            self._height,
            "",
            self._ground(self._regions[unit]),
            svg.element("path", d=path, fill=colours.ORANGE, stroke=colours.ORANGE, stroke_linejoin="round"),
            svg.element("circle", cx=x, cy=y, r=RADIUS, fill="none", stroke=colours.ORANGE, stroke_width=2.5),
        )

    def _place(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points - self._outline.box[:2]) * self._scale + MARGIN)

    def _drawn(self, region: int) -> str:
        greys = np.select(
            [self._pixels == -2, (self._pixels == region) & (region >= 0)], [PAPER, REGION], LAND
        )
        file = io.BytesIO()
        Image.fromarray(greys.astype(np.uint8)).save(file, "png")
        source = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
        frames = (
            svg.element("path", d=f"M{left} {top}H{right}V{bottom}H{left}z", fill="none", stroke=colours.RULE)
            for (left, top), (right, bottom) in self._place(self._outline.frames.reshape(-1, 2, 2))
            .round()
            .tolist()
        )
        return svg.element("image", href=source, width=self._width, height=self._height) + "".join(frames)
