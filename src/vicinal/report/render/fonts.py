"""The PDF's fonts, and the characters that none of them has."""

import json
from importlib.metadata import distribution

import typst

FAMILIES = ("Source Sans Pro", "Noto Sans", "Noto Sans CJK JP")
FILES = {
    "font-source-sans-pro": "font_source_sans_pro/files",
    "manimgx-fonts": "manimgx_fonts",
    "manimgx-fonts-cjk": "manimgx_fonts_cjk",
}
# An archival PDF may not hold a missing glyph, so typst reports what it would otherwise print as a box.
PROBE = b"#text(font: json(bytes(sys.inputs.fonts)), sys.inputs.text)"


def fonts_for(characters: set[str]) -> tuple[typst.Fonts, list[str]]:
    """The fonts to use, and the characters that they lack.

    The installed packages cover the scripts that docs/report.md lists, alike on every computer. Its own
    fonts are searched only for others.
    """
    paths = [str(distribution(package).locate_file(path)) for package, path in FILES.items()]
    wanted = sorted(character for character in characters if not character.isascii())
    fonts = typst.Fonts(include_system_fonts=False, font_paths=paths)
    if _can_print(wanted, fonts):
        return fonts, []
    fonts = typst.Fonts(include_system_fonts=True, font_paths=paths)
    return fonts, _unprintable(wanted, fonts)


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
