"""Carry a table's units over mergers and splits to the map's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vicinal.errors import InputError, some
from vicinal.frames import Flags, Floats, Integers
from vicinal.ingest.sheets.codes import among, as_texts, match_codes
from vicinal.ingest.sheets.numbers import NumberFormat
from vicinal.ingest.sheets.sheet import Key, open_sheet
from vicinal.study.sources import Crosswalk

ROUNDING = 0.02


@dataclass(frozen=True)
class Transfers:
    """`pairs` has the columns `old`, `new` and the `share` of the old unit that goes there."""

    pairs: pd.DataFrame
    detected: dict[str, Any]


def read_crosswalk(path: Path, spec: Crosswalk, ids: pa.Array, label: str) -> Transfers:
    """The crosswalk's pairs, with shares that sum to one for each old code."""
    wanted = [spec.from_] + ([spec.weight] if spec.weight else [])
    sheet = open_sheet(path, spec, Key([spec.to], ids, study_key="to", fill_down=()), wanted, label)
    old = sheet.column(spec.from_, "from")
    pairs = pd.DataFrame({"old": old.at(slice(None)), "new": sheet.codes.at(slice(None)), "share": np.nan})
    if spec.weight:
        weights = sheet.column(spec.weight, "weight")
        numbers = NumberFormat.of_table([weights], sheet, spec)
        pairs["share"] = numbers.read(weights, np.arange(len(pairs)), sheet.rows, spec.weight).values
    pairs = pairs[pairs["old"] != ""].sort_values(["old", "new", "share"])
    largest = pairs["share"].max()
    # Rows of one pair add up: a crosswalk may list the blocks that an old and a new unit have in common.
    pairs = pairs.groupby(["old", "new"], as_index=False)["share"].sum(skipna=False)
    pairs["share"] = _shares(pairs, largest, spec.weight, sheet.origin)
    return Transfers(pairs[pairs["share"] > 0].reset_index(drop=True), sheet.detected)


def _shares(pairs: pd.DataFrame, largest: float, column: str | None, origin: str) -> pd.Series:
    split = pairs["old"].duplicated(keep=False)
    if column is None and split.any():
        raise InputError(
            f"{origin}: {some(pairs['old'][split].unique())} go to several new codes. "
            "Set `weight` to the column that shares them out."
        )
    weights = pairs["share"]
    totals = weights.groupby(pairs["old"]).transform("sum", min_count=1)
    faulty = (weights < 0) | (split & (weights.isna() | (totals == 0)))
    if faulty.any():
        raise InputError(
            f"{origin}, column {column!r}: the weights of {some(pairs['old'][faulty].unique())} are missing, "
            "negative or all zero. Correct them."
        )
    # Head counts may have any total, but fractions and per cent that miss theirs have lost a row.
    for whole in (1, 100):
        off = (totals / whole - 1).abs() > ROUNDING
        evident = (weights % 1 > 0).any() if whole == 1 else off.mean() < 0.5
        if off.any() and largest <= whole and evident:
            raise InputError(
                f"{origin}, column {column!r}: the weights of {some(pairs['old'][off].unique())} do not sum "
                f"to {whole}. Correct them, or add a row for the rest, with any code that is not on the map."
            )
    return (weights / totals).where(split, 1.0)


def has_new_codes(codes: pa.Array, ids: pa.Array, pairs: pd.DataFrame, origin: str) -> bool:
    """Whether the table is past all of the crosswalk's changes. One absent code alone does not show that."""
    pairs = pairs[among(as_texts(pairs["new"]), ids)]
    old, new = (as_texts(pairs[side]).unique() for side in ("old", "new"))
    retired, fresh = old.filter(~among(old, ids)), new.filter(~among(new, old))
    shared_out = as_texts(pairs["new"][pairs["share"] < 1])
    doubtful = fresh.filter(among(fresh, codes) & among(fresh, shared_out))
    if len(doubtful) and not len(retired):
        raise InputError(
            f"{origin}: it has rows for {some(doubtful.to_pylist())}, to which its crosswalk gives parts of "
            "other units. If the table has the new codes already, remove the `crosswalk`; if not, list each "
            "of these in the crosswalk as going to itself."
        )
    if not len(retired) or among(retired, codes).any():
        return False
    return bool(among(fresh, codes).any()) if len(fresh) else len(retired) > 1


@dataclass(frozen=True)
class Routes:
    """The parts of the map's units. Part i gives `share[i]` of the table's code `code[i]` to unit `unit[i]`.

    `code[i]` is -1 for a part that the crosswalk lists and the table lacks.
    """

    code: Integers
    unit: Integers
    share: Floats
    repaired: Flags
    listed: Flags
    """Whether the crosswalk lists the part. If not, its code went straight to the map."""

    def only(self, kept: Flags) -> "Routes":
        return Routes(*(part[kept] for part in vars(self).values()))

    def one_to_one(self) -> Flags:
        """Whether each part is a whole code of the table and a whole unit."""
        return (self.code >= 0) & (self.share == 1) & (np.bincount(self.unit)[self.unit] == 1)


def route(codes: pa.Array, ids: pa.Array, pairs: pd.DataFrame | None) -> Routes:
    """Where each of the table's distinct `codes` goes among the map's `ids`."""
    direct = match_codes(codes, ids)
    parts = []
    if pairs is not None:
        old_index, old = pd.factorize(pairs["old"])
        new_index, new = pd.factorize(pairs["new"])
        old_of_code = match_codes(codes, as_texts(old))
        listed = np.flatnonzero(old_of_code >= 0)
        direct = np.where(old_of_code >= 0, -1, direct)
        code_of_old = np.full(len(old), -1)
        code_of_old[old_of_code[listed]] = listed
        unit = match_codes(as_texts(new), ids)[new_index]
        parts.append(pairs.assign(code=code_of_old[old_index], unit=unit, listed=True))
    straight = np.flatnonzero(direct >= 0)
    parts.append(pd.DataFrame({"code": straight, "unit": direct[straight], "share": 1.0, "listed": False}))
    table = pd.concat(parts, ignore_index=True)
    table = table[table["unit"] >= 0]
    table = table.take(np.lexsort((table["code"], table["unit"])))

    code, unit, listed = (table[name].to_numpy() for name in ("code", "unit", "listed"))
    spelt, target = codes.take(pa.array(code, mask=code < 0)), ids.take(unit)
    repaired = _unlike(spelt, target)
    if pairs is not None:
        old, new = (as_texts(table[name]) for name in ("old", "new"))
        repaired = np.where(listed, _unlike(spelt, old) | _unlike(new, target), repaired)
    routes = Routes(code, unit, table["share"].to_numpy(), repaired & (code >= 0), listed)
    return (
        routes if pairs is None else _without_superseded(routes, bool((pairs["old"] == pairs["new"]).any()))
    )


def _without_superseded(routes: Routes, lists_unchanged: bool) -> Routes:
    """A unit that the table gives under its new code, and under no old one, lacks no part.

    Where a list of changes alone leads one code to it, it may be an old unit that absorbed that one.
    """
    given, parts, found = (
        np.bincount(routes.unit, flags)
        for flags in (~routes.listed, routes.listed, routes.listed & (routes.code >= 0))
    )
    whole = (given > 0) & (found == 0) & (lists_unchanged | (parts > 1))
    return routes.only(~(routes.listed & whole[routes.unit]))


def _unlike(first: pa.Array, second: pa.Array) -> Flags:
    return np.asarray(pc.not_equal(first, second).fill_null(False))


def carry(values: Floats, routes: Routes, units: int, power: int = 1) -> Floats:
    """Sums each unit's parts. `values` has one entry per code; a missing part makes the sum missing.

    The shares are raised to `power`, which is 2 for variances.
    """
    parts = np.append(values, np.nan)[routes.code] * routes.share**power
    sums = np.bincount(routes.unit, parts, minlength=units)
    return np.where(np.bincount(routes.unit, minlength=units) > 0, sums, np.nan)
