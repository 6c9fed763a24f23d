"""A document typeset by typst."""

import json
import unicodedata
import warnings
from importlib.resources import files
from typing import Any

import numpy as np
import typst

from vicinal.errors import some
from vicinal.report.charts.svg import text_width
from vicinal.report.document import Document, Figure, Table
from vicinal.report.render.fonts import FAMILIES, fonts_for
from vicinal.report.render.lettering import lifted
from vicinal.report.wording import Wording

STAND_IN = "?"
# Takes the room of a coloured dot.
MARK = "oo"
# In the units of `text_width`: the room across a page, the padding of a cell, and the widest unbroken word.
PAGE_WIDTH, PADDING, WIDEST_WORD = 760, 14, 230
# A longer text takes its turn with the notes.
WIDEST_TEXT = 280


def typeset(document: Document, say: Wording, logo: bytes | None) -> bytes:
    """Characters that no font has become question marks, with a notice on page one and a warning."""
    content = json.dumps(document, default=_fields, ensure_ascii=False)
    fonts, missing = fonts_for(set(content))
    notice = ""
    if missing:
        content = content.translate(dict.fromkeys(map(ord, missing), STAND_IN))
        names = some(unicodedata.name(character, f"U+{ord(character):04X}") for character in missing)
        warnings.warn(f"No font has {names}. Install the Noto fonts to see them in report.pdf.", stacklevel=2)
        notice = say("pdf.missing_fonts")
    extras = {"fonts": FAMILIES, "warning": notice, "logo": logo and list(logo)}
    template = (files("vicinal.report") / "assets/report.typ").read_bytes()
    return typst.compile(
        template, font_paths=fonts, sys_inputs={"report": content, "extras": json.dumps(extras)}
    )


def _fields(block: Any) -> dict[str, Any]:
    if isinstance(block, Figure):
        return vars(block) | lifted(block.svg)
    return vars(block) | {"widths": _widths(block)} if isinstance(block, Table) else vars(block)


def _widths(table: Table) -> list[float]:
    """Room goes first to each column's longest word, then to whole texts, then to their notes.

    Modest needs are met first, so that one long label does not squeeze the other columns.
    """
    needs = np.array([_needs(table, position) for position in range(len(table.columns))]).T + PADDING
    widths = needs[0].copy()
    for wanted in np.maximum.accumulate(needs)[1:]:
        extra = wanted - widths
        for left, column in zip(range(len(extra), 0, -1), np.argsort(extra, kind="stable"), strict=True):
            widths[column] += np.clip((PAGE_WIDTH - widths.sum()) / left, 0, extra[column])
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
