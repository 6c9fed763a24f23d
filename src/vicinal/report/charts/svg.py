"""The few SVG elements that maps and charts are made of. All text is escaped here."""

from html import escape

from vicinal.frames import Floats
from vicinal.report import colours

FONTS = "'Source Sans Pro', 'Segoe UI', system-ui, sans-serif"
FONT_SIZE = 11
# Widths in font sizes: of most letters, and of those that are much narrower or wider.
LETTER_WIDTH = 0.59
WIDTHS = dict.fromkeys(" .,:;'’!ijlI", 0.28) | dict.fromkeys("frt()-", 0.39) | dict.fromkeys("mwMW%", 0.87)
FIRST_WIDE_LETTER = "\u2e80"
# Paths around a point, by the character that looks like them.
MARKERS = {
    "●": "m-2.8 0a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0-5.6 0",
    "■": "m-2.5-2.5h5v5h-5z",
    "▲": "m0-3.5 3.3 6h-6.6z",
    "◆": "m0-3.5 3.5 3.5-3.5 3.5-3.5-3.5z",
    "▼": "m0 3.5 3.3-6h-6.6z",
}


def element(tag: str, content: str = "", /, **attributes: str | float) -> str:
    """`content` is markup. An underscore in an attribute's name stands for a hyphen."""
    pairs = "".join(
        f' {name.replace("_", "-")}="{escape(value) if isinstance(value, str) else f"{value:.5g}"}"'
        for name, value in attributes.items()
    )
    return f"<{tag}{pairs}>{content}</{tag}>" if content else f"<{tag}{pairs}/>"


def picture(width: float, height: float, description: str, *parts: str) -> str:
    return element(
        "svg",
        "".join(parts),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:.5g} {height:.5g}",
        role="img",
        aria_label=description,
        font_family=FONTS,
        font_size=FONT_SIZE,
        fill=colours.INK,
    )


def text(x: float, y: float, words: str, anchor: str = "start", **attributes: str | float) -> str:
    return element("text", escape(words), x=x, y=y, text_anchor=anchor, **attributes)


def line(points: Floats, colour: str, width: float = 1.5, **attributes: str | float) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())
    return element("polyline", "", points=path, fill="none", stroke=colour, stroke_width=width, **attributes)


def dots(points: Floats, colour: str, radius: float, opacity: float = 1) -> str:
    """One path of round-capped strokes, which is far smaller than a circle each."""
    path = "".join(f"M{x:.5g} {y:.5g}h.01" for x, y in points.round(1).tolist())
    if not path:
        return ""
    return element(
        "path", d=path, stroke=colour, stroke_width=2 * radius, stroke_linecap="round", stroke_opacity=opacity
    )


def markers(points: Floats, colour: str, marker: str) -> str:
    path = "".join(f"M{x:.1f} {y:.1f}{MARKERS[marker]}" for x, y in points.tolist())
    return element("path", d=path, fill=colour)


def text_width(words: str) -> float:
    """A generous guess, since the reader's font is unknown."""
    return FONT_SIZE * sum(
        1 if letter >= FIRST_WIDE_LETTER else WIDTHS.get(letter, LETTER_WIDTH) for letter in words
    )


def shortened(words: str, width: float) -> str:
    """Cut in the middle, since long labels often differ only at their ends."""
    excess = text_width(words) / width
    if excess <= 1:
        return words
    room = int(len(words) / excess) - 1
    return words[: room - room // 3] + "…" + words[len(words) - room // 3 :]


def legend(entries: list[tuple[str, str]], left: float, top: float, width: float) -> tuple[str, float]:
    """Entries of (symbol drawn in a box of 14 by 10, label) in wrapped rows; and their height."""
    x, y, parts = left, top, []
    for symbol, label in entries:
        length = 18 + text_width(label)
        if x > left and x + length > width:
            x, y = left, y + 17
        parts.append(element("g", symbol, transform=f"translate({x:.1f} {y:.1f})"))
        parts.append(text(x + 18, y + 9.5, label))
        x += length + 13
    return "".join(parts), y - top + 17
