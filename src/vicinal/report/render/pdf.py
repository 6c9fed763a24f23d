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
from vicinal.report.document import Document, Table
from vicinal.report.render.fonts import FAMILIES, fonts_for
from vicinal.report.wording import Wording

STAND_IN = "?"
# In the units of `text_width`: the room across a page, the padding of a cell, and the widest unbroken word.
PAGE_WIDTH, PADDING, WIDEST_WORD = 740, 14, 230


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
    return vars(block) | {"widths": _widths(block)} if isinstance(block, Table) else vars(block)


def _widths(table: Table) -> list[float]:
    """Every column gets room for its longest word or number; what is left goes to those that would wrap."""
    least, most = [], []
    for position, column in enumerate(table.columns):
        cells = [row[position] for row in table.rows]
        words = [word for cell in cells for word in ([cell.text] if column.numeric else cell.text.split(" "))]
        least.append(min(WIDEST_WORD, max(map(text_width, [*words, *column.title.split(" ")]))))
        most.append(
            max(
                least[-1],
                *(text_width(f"{cell.text} {cell.note}") for cell in cells),
                text_width(column.title) / 2,
            )
        )
    needed, wanted = np.array(least) + PADDING, np.array(most) - least
    spare = max(0, PAGE_WIDTH - needed.sum())
    return (needed + wanted * min(1, spare / max(wanted.sum(), 1))).tolist()
