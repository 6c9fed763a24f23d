"""Propose the keys of `boundaries`."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import geopandas as gpd
import numpy as np

from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.join.keys import Candidate, map_cells
from vicinal.ingest.maps.boundaries import Map, build_map, own_columns
from vicinal.ingest.maps.overlaps import NestedError
from vicinal.ingest.maps.shapes import PLANAR, NoCrsError, could_be_degrees, usable
from vicinal.ingest.propose.draft import Draft
from vicinal.ingest.sheets.codes import key_cells
from vicinal.ingest.sheets.roles import name_words
from vicinal.study.sources import Boundaries

NAME_WORDS = re.compile(r"name|naam|^nom|^nm$|label|descr|^lib")
REGION_WORDS = re.compile(r"^(reg|rgn|région|state|prov|canton|land$|depart)")
MOST_REGIONS = 120
FEWEST_PER_REGION = 5


def propose_map(
    source: str,
    label: str,
    features: gpd.GeoDataFrame,
    detected: dict[str, Any],
    key: Candidate,
    described: Collection[str] = (),
) -> tuple[Map, Draft]:
    """The map under the proposed keys, and those keys. `described` are the codes that the tables have."""
    columns = map_cells(own_columns(features))
    draft = Draft()
    draft.add("source", source)
    draft.add("id", key.column)
    if key.pattern:
        draft.add("id_pattern", key.pattern, "the part of the cell that is the code")
    if name := _name_column(columns):
        draft.add("name", name)
    if region := _region_column(columns, name):
        draft.add(
            "region",
            region,
            f"a report for each of its {columns[region].filled.sum()} values; remove it for none",
        )
    codes = key_cells([columns[key.column]], key.pattern)
    if repeated := int((np.bincount(codes.index)[codes.filled] > 1).sum()):
        draft.add("dissolve", True, f"CHECK: unites the features that share a code ({repeated:,} codes)")
    while True:
        try:
            return build_map(features, detected, Boundaries(**draft.keys), label), draft
        except NoCrsError:
            if "crs" in draft.keys:
                raise
            _add_crs(draft, features.geometry.to_numpy())
        except NestedError as error:
            if "where" in draft.keys or not (cure := error.nesting.cure(described)):
                raise
            draft.add(
                "where",
                {cure.column: cure.condition},
                f"CHECK: polygons lie inside others; this keeps {cure.kept.sum():,} of {len(cure.kept):,}",
            )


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
        return _wordy(cells) * len(cells.texts) / len(cells.index) * (1.2 if hinted else 1)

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
        if column != name and divides(cells) and any(map(REGION_WORDS.search, name_words(column)))
    ]
    return min(found, key=lambda column: (len(columns[column].texts), -_wordy(columns[column])), default=None)
