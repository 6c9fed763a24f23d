"""A document typeset by typst."""

import base64
import json
import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape
from importlib.resources import files
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

import numpy as np
import typst

from vicinal.errors import some
from vicinal.report import colours
from vicinal.report.charts.svg import text_width
from vicinal.report.document import Beside, Document, Figure, Table
from vicinal.report.maps.raster import as_pdf
from vicinal.report.render.fonts import FAMILIES, fonts_for
from vicinal.report.render.lists import for_print
from vicinal.report.wording import Wording

TEMPLATE = "report.typ"
STAND_IN = "?"
PAGES_AT_ONCE = 500
PAGE = re.compile(rb"/Type\s*/Page\b")
REMEDY = "To see them in print, install the extra vicinal[fonts], or the Noto fonts of your system."
# The PDF's letters are small and narrow, so at this size they still fit the room that figures leave.
LABEL_SIZE = 12.5
TEXT = re.compile(r"<text [^>]*>([^<]*)</text>")
RASTER = re.compile(r'<image href="data:image/png;base64,([^"]*)"[^>]*>')
# Anything but the Latin letters, punctuation and signs that the report itself uses.
OTHER_SCRIPT = re.compile(r"[^\x20-\u017f\u2010-\u2026\u202f€−≤]")
# Takes the room of a coloured dot.
MARK = "oo"
# In the units of `text_width`: the room across a page, the padding of a cell, and the widest unbroken word.
PAGE_WIDTH, PADDING, WIDEST_WORD = 760, 14, 230
# A longer text takes its turn with the notes.
WIDEST_TEXT = 280


def typeset(document: Document, say: Wording, logo: bytes | None) -> bytes:
    """Characters that no font has become question marks, with a notice on page one and a warning."""
    sources = {TEMPLATE: (files("vicinal.report") / "assets" / TEMPLATE).read_bytes()}
    content = json.dumps(document, default=lambda block: _fields(block, say, sources), ensure_ascii=False)
    with _fonts(content) as (fonts, stand_ins), TemporaryDirectory() as root:
        for name, source in sources.items():
            Path(root, name).write_bytes(source)
        content, notice = content.translate(stand_ins), say("pdf.missing_fonts") if stand_ins else ""
        extras = {"fonts": FAMILIES, "warning": notice, "logo": logo and list(logo)}
        inputs = {"report": content, "extras": json.dumps(extras)}
        return typst.compile(Path(root, TEMPLATE), font_paths=fonts, sys_inputs=inputs)


def typeset_profiles(pages: Iterator[dict[str, Any]], say: Wording) -> Iterator[bytes]:
    """A PDF for each page of `PrintedProfiles`. Only a batch of them is in memory."""
    template = (files("vicinal.report") / "assets/profile.typ").read_bytes()
    texts = (json.dumps(_in_print(page, say), ensure_ascii=False) for page in pages)
    while batch := list(islice(texts, PAGES_AT_ONCE)):
        with _fonts("".join(batch)) as (fonts, stand_ins):
            for page in batch:
                printable = page.translate(stand_ins)
                extras = {"fonts": FAMILIES, "warning": say("pdf.missing_fonts") * (printable != page)}
                for shrunk in (False, True):
                    inputs = {"page": printable, "extras": json.dumps(extras | {"shrunk": shrunk})}
                    pdf = typst.compile(template, font_paths=fonts, sys_inputs=inputs)
                    if len(PAGE.findall(pdf)) == 1:
                        break
                yield pdf


def _in_print(part: Any, say: Wording) -> Any:
    if isinstance(part, dict):
        return {key: _in_print(inner, say) for key, inner in part.items()}
    if isinstance(part, list | tuple):
        return [_in_print(inner, say) for inner in part]
    return for_print(say, part) if isinstance(part, str) else part


@contextmanager
def _fonts(content: str) -> Iterator[tuple[typst.Fonts, dict[int, str]]]:
    """The fonts, and what to print for the characters that they lack."""
    with fonts_for(set(content)) as (fonts, missing):
        if missing:
            names = some(unicodedata.name(character, f"U+{ord(character):04X}") for character in missing)
            warnings.warn(f"No font has {names}. {REMEDY}", stacklevel=2)
        yield fonts, dict.fromkeys(map(ord, missing), STAND_IN)


def _fields(block: Any, say: Wording, sources: dict[str, bytes], room: float = PAGE_WIDTH) -> dict[str, Any]:
    """A figure's files are added to `sources`."""
    texts = {name: it for name, it in vars(block).items() if isinstance(it, str) and name != "svg"}
    fields = vars(block) | {name: for_print(say, text) for name, text in texts.items()}
    if isinstance(block, Figure):
        return fields | _lifted(block.svg, sources)
    if isinstance(block, Beside) and block.shares:
        rooms = (PAGE_WIDTH * share / sum(block.shares) for share in block.shares)
        pairs = zip(block.columns, rooms, strict=True)
        return fields | {
            "columns": [[_fields(it, say, sources, room) for it in column] for column, room in pairs]
        }
    return fields | {"widths": _widths(block, room)} if isinstance(block, Table) else fields


def _lifted(picture: str, sources: dict[str, bytes]) -> dict[str, Any]:
    """The names of the `svg` and of any `raster` under it, `labels` in other scripts, and its own size.

    typst sets the labels over the figure, since inside an SVG it draws boxes for one that mixes scripts.
    """
    labels = []

    def lift(match: re.Match[str]) -> str:
        if not OTHER_SCRIPT.search(match[1]):
            return match[0]
        given = ElementTree.fromstring(match[0]).attrib
        labels.append(
            {
                "text": unescape(match[1]),
                "x": float(given["x"]),
                "y": float(given["y"]),
                "anchor": given["text-anchor"],
                "size": float(given.get("font-size", LABEL_SIZE)),
                "fill": given.get("fill", colours.INK),
            }
        )
        return ""

    face = f'font-family="{FAMILIES[0]}" font-size="{LABEL_SIZE}"'
    picture = re.sub(r'font-family="[^"]*" font-size="[^"]*"', face, picture, count=1)
    view = picture.partition('viewBox="')[2].partition('"')[0]
    width, height = map(float, view.split()[2:])
    name, raster = f"{len(sources)}.svg", None
    if found := RASTER.search(picture):
        raster, picture = f"{name}.pdf", picture[: found.start()] + picture[found.end() :]
        sources[raster] = as_pdf(base64.b64decode(found[1]))
    sources[name] = TEXT.sub(lift, picture).encode()
    return {"svg": name, "raster": raster, "labels": labels, "width": width, "height": height}


def _widths(table: Table, room: float) -> list[float]:
    """Room goes first to each column's longest word, then to whole texts, then to their notes.

    Modest needs are met first, so that one long label does not squeeze the other columns.
    """
    needs = np.array([_needs(table, position) for position in range(len(table.columns))]).T + PADDING
    widths = needs[0].copy()
    for wanted in np.maximum.accumulate(needs)[1:]:
        extra = wanted - widths
        for left, column in zip(range(len(extra), 0, -1), np.argsort(extra, kind="stable"), strict=True):
            widths[column] += np.clip((room - widths.sum()) / left, 0, extra[column])
    return widths.tolist()


def _needs(table: Table, position: int) -> list[float]:
    column, cells = table.columns[position], [row[position] for row in table.rows]
    texts = [MARK * bool(cell.mark) + cell.text for cell in cells]
    words = texts if column.numeric else [word for text in texts for word in text.split(" ")]
    whole = [
        cell.note if table.stacked else f"{text} {cell.note}" for text, cell in zip(texts, cells, strict=True)
    ]
    longest = [
        max(map(text_width, items), default=0) for items in (words + column.title.split(" "), texts, whole)
    ]
    return [
        min(WIDEST_WORD, longest[0]),
        max(min(WIDEST_TEXT, longest[1]), text_width(column.title) / 2),
        max(longest[1:]),
    ]
