"""The study's logo as a PNG, so that no script or link in an SVG reaches a report."""

import tempfile
from pathlib import Path

import typst

from vicinal.errors import InputError

# 72 points at this resolution are 240 pixels, enough for a sharp print.
PIXELS_PER_INCH = 240
PAGE = b"""
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#image(read("logo", encoding: none), height: 72pt)
"""


def read_logo(path: Path | None) -> bytes | None:
    if path is None:
        return None
    # In a folder of its own, an SVG can link to no other file.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "logo").write_bytes(path.read_bytes())
        Path(folder, "logo.typ").write_bytes(PAGE)
        try:
            return typst.compile(Path(folder, "logo.typ"), format="png", ppi=PIXELS_PER_INCH)
        except typst.TypstError as error:
            raise InputError(
                f"The logo {path.name} cannot be drawn: {error.message}. "
                "Set `logo` to a PNG, a JPEG, or an SVG file that links to no other file."
            ) from error
