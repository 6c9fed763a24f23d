"""A file as a grid of cells. Each column keeps its distinct cells once, so long tables cost little."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vicinal.frames import Flags, Floats, Integers
from vicinal.ingest.formats.numerals import Numerals, matches, read_numerals

PADDING = " \t\r\n\0\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
LARGEST_EXACT = 2**53


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. Row i holds `texts[index[i]]`, which is trimmed and never null. Texts seldom repeat."""

    index: Integers
    texts: pa.Array
    stored: Floats | None = None
    """For each text, the number that the file stored as a number, or NaN. It needs no decimal mark."""

    @classmethod
    def from_texts(cls, index: Integers, texts: pa.Array, stored: Floats | None = None) -> Self:
        texts = pc.utf8_trim(texts.cast(pa.large_string()).fill_null(""), PADDING)
        if pc.any(pc.ends_with(texts, '"')).as_py():
            # Quotes survive parsing after a space, and in the ="01001" that guards zeros from spreadsheets.
            texts = pc.utf8_trim(pc.replace_substring_regex(texts, '^=?"([^"]*)"$', r"\1"), PADDING)
        return cls(index, texts, stored)

    @classmethod
    def from_arrow(cls, array: pa.Array | pa.ChunkedArray) -> Self:
        """A typed column, as Parquet files and maps have."""
        if isinstance(array, pa.ChunkedArray):
            array = array.combine_chunks()
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        kind = array.type
        if pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
            return cls.from_texts(np.zeros(len(array), np.int32), pa.array([""]))
        if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            array = array.cast(pa.float64())
        elif pa.types.is_timestamp(kind):
            array = pc.replace_substring_regex(array.cast(pa.large_string()), r" 00:00:00(\.0+)?Z?$", "")
        elif not pa.types.is_integer(kind):
            array = array.cast(pa.large_string())
        coded = pc.dictionary_encode(array, null_encoding="encode")
        index, values = coded.indices.to_numpy(), coded.dictionary
        if pa.types.is_large_string(values.type):
            return cls.from_texts(index, values)
        stored = values.to_numpy(zero_copy_only=False).astype(np.float64)
        return cls.from_texts(index, values if pa.types.is_integer(kind) else _spelt(stored), stored)

    @classmethod
    def from_objects(cls, values: Sequence[Any]) -> Self:
        """A column of mixed Python values, as workbooks have."""
        index, distinct = pd.factorize(np.array(values, dtype=object), use_na_sentinel=False)
        stored = np.array([value if type(value) in (int, float) else np.nan for value in distinct], float)
        words = pa.array([_word(value) for value in distinct], pa.large_string())
        return cls.from_texts(index, pc.if_else(np.isnan(stored), words, _spelt(stored)), stored)

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        """A column of Python values that usually have one type. Nested ones are left empty."""
        try:
            return cls.from_arrow(pa.array(values))
        except (pa.ArrowException, OverflowError, UnicodeError):
            return cls.from_objects([_plain(value) for value in values])

    @cached_property
    def numerals(self) -> Numerals:
        """What each text means as a number."""
        return read_numerals(self.texts, self.stored)

    @cached_property
    def filled(self) -> Flags:
        """For each text, whether it is anything but empty."""
        return np.asarray(pc.not_equal(self.texts, ""))

    def matching(self, pattern: str) -> Flags:
        """For each text, whether the regular expression is found in it."""
        return matches(self.texts, pattern)

    def differs(self, rows: Integers, others: Integers) -> bool:
        """Whether some row holds another text than its counterpart in `others`."""
        ours, theirs = self.index[rows], self.index[others]
        apart = np.flatnonzero(ours != theirs)
        parts = (apart[:1], apart) if len(apart) else ()  # The first pair nearly always tells.
        return any(not self.texts.take(ours[at]).equals(self.texts.take(theirs[at])) for at in parts)

    def at(self, rows: Integers | slice) -> list[str]:
        """The texts in some rows."""
        return list(self.texts.take(self.index[rows]).to_pylist())

    def take(self, rows: Integers | slice) -> "Cells":
        """Some rows, with only the texts that occur in them."""
        index = self.index[rows]
        used = np.zeros(len(self.texts), bool)
        used[index] = True
        stored = None if self.stored is None else self.stored[used]
        return Cells((used.cumsum(dtype=np.int32) - 1)[index], self.texts.filter(used), stored)

    def with_point(self) -> "Cells":
        """The column of a format that never groups digits, where 1.234 has one reading."""
        doubtful = self.matching(r"^-?[1-9]\d{0,2}\.\d{3}$")
        if not doubtful.any():
            return self
        stored = np.full(len(self.texts), np.nan) if self.stored is None else self.stored.copy()
        stored[doubtful] = self.texts.filter(doubtful).cast(pa.float64()).to_numpy()
        return Cells(self.index, self.texts, stored)

    def replaced(self, rows: Flags, other: "Cells") -> "Cells":
        """The column with the cells of `other` in the marked rows."""
        if not rows.any():
            return self
        stored = [np.full(len(c.texts), np.nan) if c.stored is None else c.stored for c in (self, other)]
        index = np.where(rows, other.index + len(self.texts), self.index)
        both = Cells(index, pa.concat_arrays([self.texts, other.texts]), np.concatenate(stored))
        return both.take(slice(None))

    def below(self, start: int) -> "Cells":
        """`take` of the rows from `start` on, without a search when the texts above all come first."""
        index = self.index[start:]
        first = int(index.min())
        if self.index[:start].max(initial=-1) >= first:
            return self.take(slice(start, None))
        return Cells(index - first, self.texts[first:], None if self.stored is None else self.stored[first:])

    def under(self, name: str) -> "Cells":
        """The column with a header cell on top."""
        texts = pa.concat_arrays([self.texts, pa.array([name.strip(PADDING)], self.texts.type)])
        stored = None if self.stored is None else np.append(self.stored, np.nan)
        return Cells(np.insert(self.index, 0, len(self.texts)), texts, stored)


@dataclass(frozen=True)
class Described:
    """What a file itself says of one of its columns."""

    kind: Literal["dimension", "label", "measure", "flag", "attribute"] | None = None
    """A label names the codes of a dimension. An attribute, such as the date of an update, splits nothing."""
    label: str = ""
    unit: str = ""
    of: int | None = None
    """The position of the dimension that a label names, or of the measure that a flag qualifies."""
    role: Literal["time", "geo", "metric"] | None = None
    """What a dimension's codes stand for. Those of a metric are different quantities."""
    labels: dict[str, str] = field(default_factory=dict)
    """By a cell's text: the names of a dimension's codes, or the value labels of Stata and SPSS."""
    units: dict[str, str] = field(default_factory=dict)
    """By a dimension's code: the unit of the measure in its rows."""
    missing: tuple[str, ...] = ()
    """The values that the file declares missing. Their cells are already empty."""


Column = tuple[str, Cells, Described]


def label_column(column: Column, position: int) -> list[Column]:
    """The labels of a column of codes as a column, unless they only repeat the codes."""
    name, codes, described = column
    if all(code == label for code, label in described.labels.items()):
        return []
    labels = pa.array([described.labels.get(code, code) for code in codes.texts.to_pylist()], pa.string())
    return [(f"{name} label", Cells.from_texts(codes.index, labels), Described("label", of=position))]


@dataclass(frozen=True, eq=False)
class Grid:
    """Every row of one table in a file, titles and footers included."""

    columns: list[Cells]
    origin: str
    """The file, member and sheet, for messages."""
    detected: dict[str, Any] = field(default_factory=dict)
    widths: Integers | None = None
    """The number of cells that each row of a text file spells out."""
    last_line: str = ""
    """What follows the last line break of a text file."""
    quoted: bool = False
    """Whether a text file holds any quotation mark."""
    described: dict[int, Described] = field(default_factory=dict)
    """By position, the columns of which the file says more than their name."""
    marks: dict[str, str] = field(default_factory=dict)
    """What some marks mean, in words, where the format or the file's metadata says so."""

    @classmethod
    def from_columns(cls, columns: Sequence[Column], origin: str, detected: dict[str, Any]) -> Self:
        """A table whose format names its columns. The names become the first row."""
        described = {at: about for at, (_, _, about) in enumerate(columns) if about != Described()}
        named = [cells.under(name) for name, cells, _ in columns]
        return cls(named, origin, {**detected, "header": [1]}, described=described)

    @property
    def height(self) -> int:
        return len(self.columns[0].index) if self.columns else 0

    def count_filled(self, rows: Integers) -> Integers:
        """The number of cells in each row that are not empty."""
        counts = np.zeros(len(rows), np.int32)
        for column in self.columns:
            counts += column.filled[column.index[rows]]
        return counts


def _spelt(numbers: Floats) -> pa.Array:
    """Numbers as text. Whole ones have no decimals, since they may be codes."""
    whole = (np.abs(numbers) < LARGEST_EXACT) & (numbers == np.trunc(numbers))
    integers = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.large_string())
    return pc.if_else(whole, integers, pa.array(numbers, from_pandas=True).cast(pa.large_string()))


def _plain(value: object) -> object:
    """A value that Arrow can hold: no list, no half of a surrogate pair and no integer beyond a float's."""
    if isinstance(value, str) or (isinstance(value, int) and abs(value) > LARGEST_EXACT):
        return str(value).encode(errors="replace").decode()
    return None if isinstance(value, dict | list) else value


def _word(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None or isinstance(value, float) else str(value)
