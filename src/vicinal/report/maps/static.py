"""Maps as SVG, for page one, the PDF and figures/. Very detailed maps hold their shapes as an image."""

import base64
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view

from vicinal.frames import Flags, Floats, Integers
from vicinal.report import colours
from vicinal.report.charts import svg
from vicinal.report.maps.classes import NO_RESULT, OUTSIDE, Classes
from vicinal.report.maps.outline import Outline
from vicinal.report.maps.raster import png

WIDTH, MOST_HEIGHT, MARGIN = 420, 340, 9
# Shapes are drawn on a grid this many times finer than the picture's.
FINENESS = 4
# In steps of that grid; a tenth of a millimetre in print.
TOLERANCE = 2
MOST_VECTOR_UNITS = 5000
HATCH_STEP = 13
PIN_RADIUS = 7.5
INSET_FONT = 7
# A flagged place narrower than this gets a dot, or nobody would see it.
VISIBLE_WIDTH = 2.5
BACKGROUND = "#ffffff"


class StaticMap:
    """Shapes are prepared once; each map then costs little more than choosing colours."""

    def __init__(self, outline: Outline, inset_names: Sequence[str], width: int = WIDTH) -> None:
        self._width = width
        self._outline, self._inset_names = outline, inset_names
        size = np.maximum(outline.box[2:] - outline.box[:2], 1)
        self._scale = min((np.array([1, MOST_HEIGHT / WIDTH]) * width - 2 * MARGIN) / size)
        self._height = round(size[1] * self._scale + 2 * MARGIN)
        self._shift = np.array([self._width, self._height]) / 2 - (outline.box[:2] + size / 2) * self._scale
        self._owners = np.repeat(np.arange(len(outline.anchors)), outline.ring_counts)

    def picture(
        self,
        classes: Classes,
        description: str,
        outside: str = "",
        pins: Sequence[int] = (),
        marked: int | None = None,
    ) -> str:
        """`pins` are numbered from 1. Places of the class `marked` stay visible however small."""
        used = np.flatnonzero(np.bincount(classes.codes)).tolist()
        entries = [self._key(classes, code, outside) for code in used]
        keys, height = svg.legend(entries, 0, self._height + 4, self._width)
        return svg.picture(
            self._width,
            self._height + height + 2,
            description,
            self._shapes(classes),
            self._frames(),
            ""
            if marked is None
            else self._marks(np.flatnonzero(classes.codes == marked), classes.colours[marked]),
            self._pins(pins),
            keys,
        )

    def _shapes(self, classes: Classes) -> str:
        draw = self._vector if len(classes.codes) <= MOST_VECTOR_UNITS else self._raster
        used = np.flatnonzero(np.bincount(classes.codes)).tolist()
        return draw(classes.codes, {code: _fills(classes)[code] for code in used})

    @staticmethod
    def _key(classes: Classes, code: int, outside: str = "") -> tuple[str, str]:
        labels = dict(enumerate(classes.labels)) | {NO_RESULT: classes.no_result, OUTSIDE: outside}
        return _swatch(_fills(classes)[code], hatched=code == NO_RESULT), labels[code]

    def _place(self, points: Integers) -> Floats:
        return points * self._scale + self._shift

    def _rings(self, outline: Outline) -> np.ndarray:
        """Of the map's outline, or of a part of it."""
        ring_of_vertex = np.repeat(np.arange(len(outline.ring_sizes)), outline.ring_sizes)
        return shapely.linearrings(FINENESS * self._place(outline.vertices), indices=ring_of_vertex)

    @cached_property
    def _paths(self) -> np.ndarray:
        """Each unit's path, in relative steps."""
        thinned = shapely.simplify(self._rings(self._outline), TOLERANCE)
        points, rings = shapely.get_coordinates(thinned, return_index=True)
        points = np.rint(points).astype(int)
        steps = np.diff(points, axis=0, prepend=0).ravel().tolist()
        starts = np.flatnonzero(np.diff(rings, prepend=-1, append=-1)).tolist()
        paths = np.full(len(self._outline.anchors), "", dtype=object)
        for owner, start, stop in zip(self._owners, starts, starts[1:], strict=False):
            moves = " ".join(map(str, steps[2 * start + 2 : 2 * stop - 2])).replace(" -", "-")
            paths[owner] += f"M{points[start, 0]} {points[start, 1]}l{moves}z"
        return paths

    def _vector(self, codes: Integers, fills: dict[int, str]) -> str:
        paths = [
            f'<path fill="{fill}"{_border(code)} d="{"".join(self._paths[codes == code])}"/>'
            for code, fill in reversed(fills.items())
        ]
        if NO_RESULT in fills:
            # Real lines, because PDF viewers blur a pattern into a grey that passes for a class.
            reach = FINENESS * (self._width + self._height)
            lines = "".join(f"M{x} 0L0 {x}" for x in range(0, reach, HATCH_STEP))
            area = f'<path d="{"".join(self._paths[codes == NO_RESULT])}"/>'
            paths.append(svg.element("clipPath", area, id="no-result"))
            paths.append(_hatching(lines, clip_path="url(#no-result)"))
        return svg.element(
            "g",
            "".join(paths),
            transform=f"scale({1 / FINENESS})",
            stroke="#fff",
            stroke_width=np.clip(40 / np.sqrt(len(codes)), 0.6, 2.4) * (self._width / WIDTH) ** 2,
            # On so fine a line it looks round, and typst takes a sixth less time.
            stroke_linejoin="bevel",
        )

    @cached_property
    def _pixels(self) -> Integers:
        """The unit at each pixel, or -1. Large rings go first, so that holes and enclaves stay on top."""
        from PIL import Image, ImageDraw

        outline = self._outline
        image = Image.new("I", (self._width * FINENESS, self._height * FINENESS), -1)
        pen = ImageDraw.Draw(image)
        points = (FINENESS * self._place(outline.vertices)).astype(np.float32).ravel()
        areas = outline.ring_areas()
        holes = np.sign(areas) != np.sign(areas[np.abs(areas).argmax()])
        order = np.lexsort([~holes, -np.abs(areas)])
        starts, stops = 2 * outline.ring_starts, 2 * (outline.ring_starts + outline.ring_sizes)
        inks = np.where(holes, -1, self._owners)
        for start, stop, ink in zip(*(it[order].tolist() for it in (starts, stops, inks)), strict=True):
            pen.polygon(points[start:stop].tolist(), fill=ink)
        return np.asarray(image).astype(np.intp)

    @cached_property
    def _stripes(self) -> Flags:
        height, width = self._pixels.shape
        return sliding_window_view(np.arange(height + width - 1) % HATCH_STEP >= HATCH_STEP // 3, width)

    def _raster(self, codes: Integers, fills: dict[int, str]) -> str:
        inks = [BACKGROUND, *(colours.HATCH if code == NO_RESULT else fill for code, fill in fills.items())]
        ink_of_code = np.zeros(OUTSIDE + 1, np.uint8)
        ink_of_code[list(fills)] = np.arange(1, len(inks))
        pixels = np.append(ink_of_code[codes], np.uint8(0)).take(self._pixels)
        if NO_RESULT in fills:
            pixels *= ~((pixels == ink_of_code[NO_RESULT]) & self._stripes)
        source = "data:image/png;base64," + base64.b64encode(png(pixels, inks)).decode()
        return svg.element("image", href=source, width=self._width, height=self._height)

    def _frames(self) -> str:
        parts = []
        for frame, name in zip(self._outline.frames, self._inset_names, strict=True):
            (left, top), (right, bottom) = self._place(frame.reshape(2, 2))
            box = {"x": left, "y": top, "width": right - left, "height": bottom - top}
            parts.append(svg.element("rect", "", **box, fill="none", stroke=colours.RULE, stroke_width=0.7))
            room = (right - left) * 1.15 * svg.FONT_SIZE / INSET_FONT
            label = name if svg.text_width(name) <= room else svg.shortened(name.removesuffix(", …"), room)
            halo: dict[str, Any] = {"stroke": "#fff", "stroke_width": 2, "paint_order": "stroke"}
            parts.append(
                svg.text(left + 2, bottom - 2, label, font_size=INSET_FONT, fill=colours.INK, **halo)
            )
        return "".join(parts)

    def _marks(self, units: Integers, colour: str) -> str:
        boxes = self._outline.boxes[units]
        small = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) * self._scale < VISIBLE_WIDTH
        radius = VISIBLE_WIDTH / (2 if len(self._outline.anchors) <= MOST_VECTOR_UNITS else 3)
        return svg.dots(self._place(self._outline.anchors[units[small]]), colour, radius)

    def _pins(self, units: Sequence[int]) -> str:
        """Numbered discs, each joined to its place and clear of the other discs and places."""
        anchors = self._place(self._outline.anchors[list(units)])
        angles = np.radians(np.arange(-45, 315, 30))
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        offsets = np.vstack([reach * PIN_RADIUS * circle for reach in (2, 3.3, 4.6, 6)])
        taken, stalks, discs = anchors, [], []
        for number, anchor in enumerate(anchors, start=1):
            spots = np.clip(
                anchor + offsets, PIN_RADIUS + 1, np.array([self._width, self._height]) - PIN_RADIUS - 1
            )
            room = np.where(np.arange(len(taken)) < len(anchors), 1.6, 2.2) * PIN_RADIUS
            clearance = (np.linalg.norm(spots[:, None] - taken, axis=2) - room).min(axis=1)
            spot = spots[np.minimum(clearance, 0).argmax()]
            taken = np.vstack([taken, spot])
            stalks.append(svg.line(np.array([anchor, spot]), colours.INK, 0.7))
            discs.append(svg.element("circle", cx=spot[0], cy=spot[1], r=PIN_RADIUS, stroke="#fff"))
            discs.append(
                svg.text(
                    spot[0], spot[1] + 3.3, str(number), "middle", fill="#fff", font_size=9.5, font_weight=600
                )
            )
        return "".join(stalks + discs)


def _fills(classes: Classes) -> dict[int, str]:
    return dict(enumerate(classes.colours)) | {NO_RESULT: "#ffffff", OUTSIDE: colours.OUTSIDE}


def _border(code: int) -> str:
    return f' stroke="{colours.RULE}"' if code in (NO_RESULT, OUTSIDE) else ""


def _swatch(fill: str, hatched: bool) -> str:
    width, height = 14 * FINENESS, 10 * FINENESS
    box = svg.element("rect", width=width, height=height, fill=fill, stroke=colours.RULE, stroke_width=2)
    lines = "".join(
        f"M{min(x, width)} {max(0, x - width)}L{max(0, x - height)} {min(x, height)}"
        for x in range(HATCH_STEP, width + height, HATCH_STEP)
    )
    return svg.element("g", box + _hatching(lines) * hatched, transform=f"scale({1 / FINENESS})")


def _hatching(lines: str, **attributes: str) -> str:
    return svg.element("path", d=lines, stroke=colours.HATCH, stroke_width=HATCH_STEP / 5, **attributes)
