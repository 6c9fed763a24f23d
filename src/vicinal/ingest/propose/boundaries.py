"""Propose the keys of `boundaries`."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from vicinal.errors import InputError, some
from vicinal.frames import Flags
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.join.keys import Candidate, map_cells
from vicinal.ingest.maps.boundaries import FIXED, Map, build_map, own_columns
from vicinal.ingest.maps.overlaps import LONGEST_LIST, NestedError
from vicinal.ingest.maps.shapes import PLANAR, NoCrsError, could_be_degrees, usable
from vicinal.ingest.propose.draft import Draft
from vicinal.ingest.sheets.roles import name_words
from vicinal.study.sources import Boundaries

NAME_WORDS = re.compile(r"name|naam|^nom|^nm$|label|descr|^lib")
REGION_WORDS = re.compile(r"^(reg|rgn|région|state|prov|canton|land$|depart|cntr|country|uf$)")
MOST_REGIONS = 120
FEWEST_PER_REGION = 5


def propose_map(
    source: str,
    label: str,
    features: gpd.GeoDataFrame,
    detected: dict[str, Any],
    key: Candidate,
    described: Collection[str] = (),
    part: Mapping[str, Any] | None = None,
) -> tuple[Map, Draft]:
    """The map under the proposed keys, and those keys.

    `described` are the codes that the tables have, and `part` is a `where` for the area that they cover.
    """
    columns = map_cells(own_columns(features))
    draft = Draft()
    draft.add("source", source)
    draft.add("id", key.id)
    if key.widths:
        draft.add("id_widths", list(key.widths), "the digits of each part")
    if key.pattern:
        draft.add("id_pattern", key.pattern, "the part of the cell that is the code")
    if name := _name_column(columns):
        draft.add("name", name)
    if repeated := _units_in_parts(key, columns.get(name or ""), label):
        draft.add("dissolve", True, f"CHECK: unites the features that share a code ({repeated:,} codes)")
    where, reasons = dict(part or {}), ["the tables have no row for the rest of the map"] if part else []
    cured = False
    while True:
        try:
            area = build_map(features, detected, Boundaries(**draft.keys, where=where), label)
            break
        except NoCrsError:
            if "crs" in draft.keys:
                raise
            _add_crs(draft, features.geometry.to_numpy())
        except NestedError as error:
            if cured or not (cure := error.nesting.cure(described)):
                raise
            where[cure.column], cured = cure.condition, True
            reasons.append("polygons lie inside others")
    if where:
        kept = f"this keeps {len(area.shapes):,} of {len(features):,}"
        draft.add("where", where, f"CHECK: {', and '.join(reasons)}; {kept}")
    columns = _own_cells(area.columns)
    if region := _region_column(columns, name):
        count = columns[region].filled.sum()
        draft.add("region", region, f"a report for each of its {count} values; remove it for none")
        area.shapes["region"] = area.columns["region"] = columns[region].at(slice(None))
    return area, draft


def covered_part(
    places: pd.DataFrame, covered: Flags, needed: float, taken: Collection[str]
) -> dict[str, Any] | None:
    """A `where` whose places are covered well enough, while no other place is covered at all."""
    found = []
    for name, cells in _own_cells(places).items():
        chosen = np.bincount(cells.index, covered) > 0
        kept, others = (sorted(cells.texts.filter(flags).to_pylist()) for flags in (chosen, ~chosen))
        # Among small groups, some would be covered and others not by chance.
        grouped = len(cells.texts) * FEWEST_PER_REGION <= len(places) and cells.filled.all()
        measure = cells.matching(r"^-|\d\.\d").any()
        if (
            grouped
            and kept
            and not measure
            and name not in taken
            and covered[chosen[cells.index]].mean() >= needed
        ):
            values = min(kept, others, key=len)
            rule = values[0] if len(values) == 1 else values
            found.append(
                ((len(values), not names_a_region(name)), {name: rule if values is kept else {"not": rule}})
            )
    return min((it for it in found if it[0][0] <= LONGEST_LIST), key=lambda it: it[0], default=(0, None))[1]


def names_a_region(header: str) -> bool:
    return any(map(REGION_WORDS.search, name_words(header)))


def _own_cells(places: pd.DataFrame) -> dict[str, Cells]:
    return map_cells(places.drop(columns=FIXED).rename(columns={f"{name} (map)": name for name in FIXED}))


def _units_in_parts(key: Candidate, names: Cells | None, label: str) -> int:
    """How many codes several features share. They must not be namesakes, nor have other names."""
    repeated = (np.bincount(key.cells.index) > 1) & key.cells.filled
    if names is not None and repeated.any():
        spellings = pd.Series(names.index).groupby(key.cells.index).nunique().to_numpy()
        if names.texts.equals(key.cells.texts) or np.mean(spellings[repeated] > 1) > 0.5:
            shared = some(key.cells.texts.filter(repeated).to_pylist())
            raise InputError(
                f"{label}: {key.id!r} is the only column to join by, and it has duplicate codes for what "
                f"seem to be different places: {shared}. Use files that share a code for each place, or "
                "write the study by hand with a list of columns as `id`."
            )
    return int(repeated.sum())


def _add_crs(draft: Draft, shapes: np.ndarray) -> None:
    if could_be_degrees(shapes[usable(shapes)]):
        draft.add("crs", "EPSG:4326", "CHECK: the file states none that fits, and it looks like degrees")
    else:
        draft.add("crs", PLANAR, "CHECK: the file states none that fits, so coordinates are taken as metres")


def _wordy(cells: Cells) -> float:
    """The share of features whose cell reads like a name."""
    return float((cells.matching(r"\pL{2}") & ~cells.matching(r"\d{3}"))[cells.index].mean())


def _name_column(columns: Mapping[str, Cells]) -> str | None:
    def merit(name: str) -> float:
        cells = columns[name]
        hinted = any(map(NAME_WORDS.search, name_words(name)))
        # Identifiers such as "parcels.12" have a word too.
        if not hinted and cells.matching(r"\d").all():
            return 0
        # Of a name and its transliteration, every reader of the report can read the second.
        latin = 1 + cells.matching(r"^\P{L}*\p{Latin}{2}").mean() / 2
        abbreviated = 1 - cells.matching(r"^\p{Lu}{2,3}$").mean() / 3
        return (
            latin * abbreviated * _wordy(cells) * len(cells.texts) / len(cells.index) * (1.2 if hinted else 1)
        )

    best = max(columns, key=lambda name: round(merit(name), 2))
    return best if merit(best) > 0.3 else None


def _region_column(columns: Mapping[str, Cells], name: str | None) -> str | None:
    """The coarsest division whose column is named like one. Names go before codes."""

    def divides(cells: Cells) -> bool:
        most = min(MOST_REGIONS, len(cells.index) // FEWEST_PER_REGION)
        return bool(1 < len(cells.texts) <= most and cells.filled.all())

    found = [
        column
        for column, cells in columns.items()
        if column != name and divides(cells) and names_a_region(column)
    ]
    return min(found, key=lambda column: (len(columns[column].texts), -_wordy(columns[column])), default=None)
