"""Labels that typst sets over a figure. Inside an SVG it draws boxes for a label that mixes scripts."""

import re
from html import unescape
from typing import Any
from xml.etree import ElementTree

from vicinal.report import colours
from vicinal.report.charts.svg import FONT_SIZE

TEXT = re.compile(r"<text [^>]*>([^<]*)</text>")
# Anything but the Latin letters, punctuation and signs that the report itself uses.
OTHER_SCRIPT = re.compile(r"[^\x20-\u017f\u2010-\u2026\u202f€−≤]")


def lifted(picture: str) -> dict[str, Any]:
    """The `svg` without its labels in other scripts, those `labels`, and the `width` of its coordinates."""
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
                "size": float(given.get("font-size", FONT_SIZE)),
                "fill": given.get("fill", colours.INK),
            }
        )
        return ""

    view = picture.partition('viewBox="')[2].partition('"')[0]
    return {"svg": TEXT.sub(lift, picture), "labels": labels, "width": float(view.split()[2])}
