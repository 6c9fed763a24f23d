"""PC-Axis files, in their first language.

pyaxis, the one library, splits a symbol such as "( )" in two, ignores KEYS and builds every row before its
size can be checked. It also prints to standard output and sets up the root logger.
"""

import codecs
import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vicinal.errors import InputError
from vicinal.ingest.formats.cells import PADDING, Cells, Described, Grid
from vicinal.ingest.formats.cube import Dimension, cube_grid, cube_size, scattered
from vicinal.ingest.formats.encoding import decoded, detect_encoding
from vicinal.ingest.formats.files import damaged

QUOTED = r'"[^"]*"'
STATEMENT = re.compile(
    rf'[\s;]*([\w-]+)\s*(\[[^\]]*\])?\s*(?:\(((?:{QUOTED}|[^")])*+)\))?\s*=((?:{QUOTED}|[^";]+)*+);'
)
DATA = re.compile(r"[\s;]*DATA\s*=", re.IGNORECASE)
CODE_PAGE = re.compile(rb'CODEPAGE\s*=\s*"([\w-]+)"')
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"

Keywords = dict[tuple[str, ...], list[str]]


def pcaxis_grid(content: bytes | bytearray, encoding: str | None, origin: str) -> Grid:
    """The file's cube."""
    encoding = encoding or _encoding(content)
    keywords, data = _keywords(decoded(content, encoding, origin), origin)
    stub = keywords.get(("STUB",), [])
    dimensions = [_dimension(name, keywords, origin) for name in stub + keywords.get(("HEADING",), [])]
    if not dimensions:
        raise damaged(origin, "PC-Axis", "it has neither STUB nor HEADING")
    size = cube_size(dimensions, origin)
    keyed = any(key[0] == "KEYS" for key in keywords)
    # Without the last semicolon, only the count of whole values shows that none is lost.
    if not data.rstrip(PADDING).endswith(";") and (keyed or data[-1:] not in PADDING + '"'):
        raise damaged(origin, "PC-Axis", "it ends without a semicolon")
    values = _values(data, origin)
    if keyed:
        values = _keyed(values, dimensions, len(stub), keywords, origin)
    if len(values.index) != size:
        raise damaged(origin, "PC-Axis", f"it has {len(values.index):,} values for {size:,} cells")
    units = {unit for dimension in dimensions for unit in dimension.described.units.values()}
    units = units or {_text(keywords, "UNITS")}
    label = _text(keywords, "CONTENTS") or _text(keywords, "TITLE")
    measure = Described("measure", label, units.pop() if len(units) == 1 else "")
    grid = cube_grid(
        dimensions, ("value", values, measure), None, origin, format="PC-Axis", encoding=encoding
    )
    return replace(grid, marks={"-": _dash(keywords)})


def _dash(keywords: Keywords) -> str:
    """The format stores nil as "-". A file may put words to it, or show missing values with a dash too."""
    if any(_text(keywords, f"DATASYMBOL{number}") == "-" for number in range(1, 7)):
        return "not available"
    shown = _text(keywords, "DATASYMBOLNIL")
    return shown if re.search(r"[^\W\d]{3}", shown) else "nil"


def _encoding(content: bytes | bytearray) -> str:
    """The declared code page, unless an editor has since saved the file in or out of Unicode."""
    guess, declared = detect_encoding(content), CODE_PAGE.search(content)
    try:
        name = codecs.lookup(declared[1].decode()).name if declared else guess
        b"".decode(name)
    except LookupError:
        return guess
    return guess if guess.startswith("utf") or name.startswith("utf") else name


def _keywords(text: str, origin: str) -> tuple[Keywords, str]:
    """The first language's values by keyword and arguments, and the text of DATA."""
    keywords: Keywords = {}
    at = 0
    while not (data := DATA.match(text, at)):
        statement = STATEMENT.match(text, at)
        if not statement:
            line = text.count("\n", 0, len(text) - len(text[at:].lstrip())) + 1
            raise damaged(origin, "PC-Axis", f"line {line} starts no whole keyword, and DATA has not begun")
        name, language, arguments, values = statement.groups()
        if not language:
            keywords[name.upper(), *_list(arguments or "")] = _list(values) or [values.strip()]
        at = statement.end()
    return keywords, text[data.end() :]


def _list(text: str) -> list[str]:
    """Quoted texts between commas. A long one is written in several pieces."""
    items = re.findall(rf"(?:{QUOTED}\s*)+", text)
    return ["".join(item.split('"')[1::2]).strip() for item in items]


def _text(keywords: Keywords, *key: str) -> str:
    return " ".join(keywords.get(key, ()))


def _dimension(name: str, keywords: Keywords, origin: str) -> Dimension:
    values = keywords.get(("VALUES", name))
    if values is None:
        raise damaged(origin, "PC-Axis", f"{name!r} has no VALUES")
    codes = keywords.get(("CODES", name), values)
    if len(codes) != len(values):
        raise damaged(origin, "PC-Axis", f"{name!r} has {len(codes)} CODES for {len(values)} VALUES")
    labels = dict(zip(codes, values, strict=True))
    units = {code: unit for code, label in labels.items() if (unit := _text(keywords, "UNITS", label))}
    if name == _text(keywords, "CONTVARIABLE"):
        return Dimension(name, codes, Described("dimension", name, role="metric", labels=labels, units=units))
    role: Any = "time" if ("TIMEVAL", name) in keywords else "geo" if ("MAP", name) in keywords else None
    return Dimension(name, codes, Described("dimension", name, role=role, labels=labels))


def _values(data: str, origin: str) -> Cells:
    """Numbers and quoted texts, between spaces, commas or semicolons."""
    pieces = data.split('"')
    if len(pieces) % 2 == 0:
        raise damaged(origin, "PC-Axis", "a quotation mark in DATA is not closed")
    # Separators inside quotes are set aside as private characters, so that one split finds every value.
    separators, private = " \t\r\n,;\x1a", "".join(map(chr, range(0xE000, 0xE007)))
    hidden = {piece: piece.translate(str.maketrans(separators, private)) for piece in set(pieces[1::2])}
    pieces[1::2] = [f' "{hidden[piece]}" ' for piece in pieces[1::2]]
    spaced = "".join(pieces).replace(",", " ").replace(";", " ").replace("\x1a", " ").strip()
    coded = pc.ascii_split_whitespace(pa.array([spaced], pa.large_string())).flatten().dictionary_encode()
    texts = coded.dictionary
    stored = pc.if_else(pc.match_substring_regex(texts, NUMBER), texts, None).cast(pa.float64())
    for stand_in, separator in zip(private, separators, strict=True):
        texts = pc.replace_substring(texts, stand_in, separator)
    return Cells.from_texts(coded.indices.to_numpy(), texts, stored.to_numpy(zero_copy_only=False))


def _keyed(cells: Cells, dimensions: list[Dimension], stubs: int, keywords: Keywords, origin: str) -> Cells:
    """With KEYS, each row starts with its categories in the stub, and rows may be left out."""
    shape = [len(dimension.codes) for dimension in dimensions]
    width = math.prod(shape[stubs:])
    if len(cells.index) % (stubs + width):
        raise damaged(origin, "PC-Axis", "a row of DATA is not whole")
    table = np.arange(len(cells.index)).reshape(-1, stubs + width)
    rows = np.zeros(len(table), np.int64)
    for axis, dimension in enumerate(dimensions[:stubs]):
        by_code = _text(keywords, "KEYS", dimension.name).upper() == "CODES"
        keys = dimension.codes if by_code else keywords["VALUES", dimension.name]
        found = pc.index_in(cells.texts, pa.array(keys, cells.texts.type)).fill_null(-1).to_numpy()
        found = found[cells.index[table[:, axis]]]
        if (found < 0).any() or len(set(keys)) < len(keys):
            raise damaged(origin, "PC-Axis", f"a row of DATA names no single category of {dimension.name!r}")
        rows = rows * shape[axis] + found
    if len(np.unique(rows)) < len(rows):
        raise InputError(f"{origin}: two rows of DATA have the same keys. Remove one.")
    positions = (rows[:, None] * width + np.arange(width)).ravel()
    return scattered(cells.take(table[:, stubs:].ravel()), positions, math.prod(shape))
