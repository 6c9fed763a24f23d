"""A figure of the report that stands alone."""

import os
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from xml.etree import ElementTree

from vicinal.errors import InputError
from vicinal.files import fingerprint
from vicinal.report import colours
from vicinal.report.charts import svg
from vicinal.report.document import Figure

MARGIN, ZOOM = 10, 1.4
TITLE_SIZE, LEADING = 14, 1.35


@dataclass(frozen=True)
class Picture:
    """`svg` is the whole picture as text, with its title, legend and note. It refers to no other file."""

    title: str
    svg: str = field(repr=False)

    @classmethod
    def of(cls, figure: Figure, title: str, period: str = "") -> Self:
        """The figure between the words that the report sets around it."""
        width, height = map(float, ElementTree.fromstring(figure.svg).attrib["viewBox"].split()[2:])
        heading, top = _lines(title, MARGIN, width, TITLE_SIZE, font_weight=600)
        caption, top = _lines(" · ".join(filter(None, [figure.title, period])), top, width)
        note, bottom = _lines(figure.note, top + MARGIN + height, width, fill=colours.MUTED)
        # Pictures in one notebook share a page, and so their ids.
        own = f"no-result-{fingerprint(figure.svg)}"
        inner = figure.svg.replace(' id="no-result"', f' id="{own}"')
        inner = inner.replace(' clip-path="url(#no-result)"', f' clip-path="url(#{own})"')
        inner = _with(inner, x=MARGIN, y=top + MARGIN, width=width, height=height)
        width, height = width + 2 * MARGIN, bottom + MARGIN
        paper = svg.element("rect", width=width, height=height, fill="#fff")
        whole = svg.picture(width, height, f"{title}: {figure.title}", paper, heading, caption, inner, note)
        return cls(title, _with(whole, width=ZOOM * width, height=ZOOM * height))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to `path`, which ends in .svg."""
        if Path(path).suffix.lower() != ".svg":
            raise InputError(f"{path}: a picture is saved as SVG. End the name in .svg.")
        Path(path).write_text(self.svg, "utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


def _with(picture: str, **box: float) -> str:
    return picture.replace("<svg", "<svg" + "".join(f' {key}="{it:.5g}"' for key, it in box.items()), 1)


def _lines(
    words: str, top: float, width: float, size: float = svg.FONT_SIZE, **style: str | float
) -> tuple[str, float]:
    """Wrapped text, and where it ends."""
    if not words:
        return "", top
    letters = int(len(words) * width * svg.FONT_SIZE / (size * svg.text_width(words)))
    lines, step = textwrap.wrap(words, letters), LEADING * size
    texts = (
        svg.text(MARGIN, top + size + row * step, line, "start", font_size=size, **style)
        for row, line in enumerate(lines)
    )
    return "".join(texts), top + len(lines) * step
