"""Take margins of error from a table's rows to the map's units. They add in quadrature."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vicinal.errors import InputError, some
from vicinal.frames import Floats, Integers
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.join.aggregate import sum_by_code
from vicinal.ingest.join.columns import ColumnReader, declared_columns, rows_where
from vicinal.ingest.join.crosswalk import carry
from vicinal.ingest.join.joined import About, margin_key
from vicinal.ingest.sheets.header import Header
from vicinal.ingest.sheets.numbers import SENTINELS
from vicinal.study.sources import Column

# The American Community Survey's two ways to say that an estimate is controlled, and has no sampling error.
CONTROLLED_NUMBER = -555555555
CONTROLLED = rf"^(\*{{5}}|{CONTROLLED_NUMBER}(\.0*)?)$"


def decoded(cells: Cells, rows: Integers, values: Floats) -> Floats:
    """The margins in `rows`: zero for a controlled estimate, and NaN for any other code."""
    controlled = cells.matching(CONTROLLED) | (cells.numerals.point == CONTROLLED_NUMBER)
    return np.where(controlled[cells.index[rows]], 0, np.where(np.isin(values, SENTINELS), np.nan, values))


def half_widths(given: Sequence[Floats], names: Sequence[str], codes: ArrayLike, origin: str) -> Floats:
    """`given` is one column of margins or standard errors, or a lower and an upper bound."""
    widths = given[0] if len(given) == 1 else (given[1] - given[0]) / 2
    if (wrong := widths < 0).any():
        where, first = some(sorted(set(np.asarray(codes)[wrong]))), [column[wrong][0] for column in given]
        raise InputError(
            f"{origin}: the margin {names[0]!r} is negative for {where}, such as {first[0]:g}. If that "
            "stands for no value, list it under the table's `missing`; if not, choose another column."
            if len(given) == 1
            else f"{origin}: the lower bound {names[0]!r} is above the upper bound {names[1]!r} for {where}, "
            f"such as {first[0]:g} and {first[1]:g}. Write `bounds: [lower, upper]`, or correct those cells."
        )
    return widths


def carry_margins(
    reader: ColumnReader, about: Mapping[str, About], pairs: Iterable[Sequence[str]], label: str
) -> pd.DataFrame:
    """By id and `margin_key`. Each of the study's `pairs` names an estimate, then its margin or bounds."""
    header = Header([tuple(it.labels.split("\n")) for it in about.values()], list(about), label, "")

    def own(reference: str) -> str:
        found = header.candidates(reference) or header.candidates(reference.removesuffix(f" ({label})"))
        readable = [name for at in found if not about[name := header.names[at]].fault]
        return readable[0] if readable else ""

    margins = {}
    for estimate, *names in ([own(reference) for reference in pair] for pair in pairs):
        if all(names):
            margins[margin_key(estimate, names)] = _Margin(reader, about).carried(estimate, names)
    return pd.DataFrame(margins, reader.ids, pd.Index(list(margins), dtype="str"), float)


@dataclass(frozen=True)
class _Margin:
    reader: ColumnReader
    about: Mapping[str, About]

    def carried(self, estimate: str, names: Sequence[str]) -> Floats:
        """`estimate` is "" if it is in another table."""
        reader, sheet = self.reader, self.reader.sheet
        rows = self._rows(estimate or names[0])
        given = [self._beside(rows, name) for name in names]
        codes = sheet.codes.texts.to_numpy(zero_copy_only=False)[sheet.codes.index[rows]]
        widths = half_widths(given, names, codes, sheet.origin)
        if weight := self._column(estimate or names[0]).weight:
            weights = self._read(sheet.header.find(weight, "weight"), rows)
            return self._of_mean(widths, weights, rows)
        zero = self._read(self.about[estimate].position, rows) == 0 if estimate else np.zeros(len(rows), bool)
        largest = np.zeros(reader.codes + 1)
        of_zeros = np.zeros(len(reader.ids))
        with np.errstate(invalid="ignore"):
            np.maximum.at(largest, reader.code[rows[zero]], widths[zero])
            np.maximum.at(of_zeros, reader.routes.unit, largest[reader.routes.code] * reader.routes.share)
        return np.sqrt(self._total(np.where(zero, 0, widths**2), rows, 2, bool(estimate)) + of_zeros**2)

    def _of_mean(self, widths: Floats, weights: Floats, rows: Integers) -> Floats:
        """The weights are taken as exact. A unit made from a single row keeps its margin."""
        mass = self._total(weights, rows, 1)
        spread = np.sqrt(self._total(np.where(weights == 0, 0, weights * widths) ** 2, rows, 2))
        single = self._total(np.ones(len(rows)), rows, 0) == 1
        return np.where(single, self._total(widths, rows, 0), spread / np.where(mass > 0, mass, np.nan))

    def _total(self, terms: Floats, rows: Integers, power: int, no_rows_is_zero: bool = False) -> Floats:
        """By unit, with the crosswalk's shares raised to `power`."""
        reader = self.reader
        by_code = sum_by_code(terms, reader.code[rows], reader.codes, 0.0 if no_rows_is_zero else np.nan)
        return carry(by_code, reader.routes, len(reader.ids), power)

    def _column(self, name: str) -> Column:
        return declared_columns(self.reader.spec).get(name) or Column(column=name)

    def _rows(self, name: str) -> Integers:
        reader = self.reader
        return reader.rows[rows_where(reader.sheet, self._column(name).where, reader.numbers)[reader.rows]]

    def _read(self, position: int, rows: Integers) -> Floats:
        return self.reader.numbers_in(position, rows).values

    def _beside(self, rows: Integers, name: str) -> Floats:
        """A column's margins for the estimates in `rows`. A long table may give them in rows of their own."""
        reader, own, position = self.reader, self._rows(name), self.about[name].position
        values = decoded(reader.sheet.columns[position], own, self._read(position, own))
        marks = reader.marks.get(name, {})
        for mark in [mark for mark in marks if re.match(CONTROLLED, mark)]:
            del marks[mark]
        if np.array_equal(own, rows):
            return values
        keys = [reader.code]
        if max(np.bincount(reader.code[part]).max() for part in (own, rows)) > 1:
            classes = (reader.sheet.columns[at].index for at in sorted(reader.summed_over - {position}))
            keys += [index for index in classes if np.isin(index[own], index[rows]).all()]
        offered, wanted = (pd.MultiIndex.from_arrays([key[part] for key in keys]) for part in (own, rows))
        if offered.has_duplicates or wanted.has_duplicates:
            raise InputError(
                f"{reader.sheet.origin}: no column shows which row of {name!r} belongs to which estimate. "
                "Give both the same `where`, but for the column that tells margins from estimates."
            )
        return np.append(values, np.nan)[offered.get_indexer(wanted)]
