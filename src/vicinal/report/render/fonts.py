"""The PDF's fonts, and the characters that none of them has."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

import typst

# typst's, matplotlib's, and the one whose forms Chinese characters take. Any other font may fill a gap.
FAMILIES = ("Libertinus Serif", "DejaVu Sans", "Noto Sans CJK JP")
# The packages of the `fonts` extra.
EXTRA = ("manimgx_fonts", "manimgx_fonts_cjk")
# An archival PDF may not hold a missing glyph, so typst reports what it would otherwise print as a box.
PROBE = b"#text(font: json(bytes(sys.inputs.fonts)), sys.inputs.text)"


@contextmanager
def fonts_for(characters: set[str]) -> Iterator[tuple[typst.Fonts, list[str]]]:
    """The fonts to use, and the characters that they lack.

    The fonts of Python packages are alike on every computer. Its own are searched only for what those lack.
    """
    wanted = sorted(character for character in characters if not character.isascii())
    matplotlib = Path(str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")))
    extra = [str(Path(spec.origin).parent) for spec in map(find_spec, EXTRA) if spec and spec.origin]
    # typst reads whole folders, and matplotlib's also holds a font that has a box for every character.
    with tempfile.TemporaryDirectory() as folder:
        for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
            shutil.copyfile(matplotlib / name, Path(folder, name))
        fonts = typst.Fonts(include_system_fonts=False, font_paths=[folder, *extra])
        if not _can_print(wanted, fonts):
            fonts = typst.Fonts(include_system_fonts=True, font_paths=[folder, *extra])
        yield fonts, _unprintable(wanted, fonts)


def _can_print(characters: list[str], fonts: typst.Fonts) -> bool:
    inputs = {"fonts": json.dumps(FAMILIES), "text": " ".join(characters)}
    try:
        typst.compile(PROBE, font_paths=fonts, sys_inputs=inputs, pdf_standards="a-2b", timestamp=0)
    except typst.TypstError:
        return False
    return True


def _unprintable(characters: list[str], fonts: typst.Fonts) -> list[str]:
    if _can_print(characters, fonts):
        return []
    if len(characters) == 1:
        return characters
    half = len(characters) // 2
    return _unprintable(characters[:half], fonts) + _unprintable(characters[half:], fonts)
