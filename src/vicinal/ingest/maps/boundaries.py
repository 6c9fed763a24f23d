"""Read the map: one valid shape per code, with names, regions and the file's own columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from vicinal.data.codes import Reason
from vicinal.errors import InputError, some
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.join.keys import OTHER_NAME, map_cells, other_names
from vicinal.ingest.join.labels import names_by_code
from vicinal.ingest.limits import check_limit
from vicinal.ingest.maps.features import read_features
from vicinal.ingest.maps.margins import united_margins
from vicinal.ingest.maps.overlaps import NestedError, Nesting, nested_pairs
from vicinal.ingest.maps.shapes import coordinate_system, repair, usable
from vicinal.ingest.sheets.amounts import names_a_rate
from vicinal.ingest.sheets.codes import as_texts, concatenated, fold_codes, key_cells, listed
from vicinal.ingest.sheets.filters import kept_rows
from vicinal.ingest.sheets.header import Header, fold_name
from vicinal.ingest.sheets.numbers import NumberFormat, sentinels
from vicinal.study.sources import Boundaries

FIXED = ["name", "region"]
MOST_LEVELS = 8


@dataclass(frozen=True)
class Map:
    shapes: gpd.GeoDataFrame
    """By id: name, region and a valid, non-empty geometry. The CRS is None for `planar`."""
    columns: pd.DataFrame
    """By id: name, region, then the file's own columns as numbers or text."""
    audit: pd.DataFrame
    """id, name, issue: the features that were repaired, united or left out."""
    detected: dict[str, Any]

    def other_names(self) -> pd.DataFrame:
        """id, name: those that differ from the place's own."""
        names = self.columns.melt("name", other_names(self.columns), value_name="other", ignore_index=False)
        kept = names.loc[(names["other"] != "") & (names["other"] != names["name"]), "other"]
        return kept.rename("name").astype("str").reset_index().drop_duplicates().sort_values(["id", "name"])


def read_boundaries(path: Path, spec: Boundaries, label: str, margins: Sequence[Sequence[str]] = ()) -> Map:
    """The map at `path`, sorted by id. `label` names the file in messages.

    `margins` are the study's `margin_pairs`.
    """
    features, detected = read_features(Path(path), spec, label)
    return build_map(features, detected, spec, label, margins)


def own_columns(features: gpd.GeoDataFrame) -> pd.DataFrame:
    """The attributes, each as numbers or as text."""
    columns = {}
    for name, column in features.items():
        if column.dtype.kind in "iuf":
            columns[str(name)] = column
        elif column.dtype == "str":
            columns[str(name)] = column.fillna("")
        elif not isinstance(column, gpd.GeoSeries):
            columns[str(name)] = column.map(str, na_action="ignore").astype("str").fillna("")
    return pd.DataFrame(columns, features.index)


def build_map(
    features: gpd.GeoDataFrame,
    detected: dict[str, Any],
    spec: Boundaries,
    label: str,
    margins: Sequence[Sequence[str]] = (),
) -> Map:
    """`read_boundaries` for features that are already read."""
    own = own_columns(features)
    if not len(own):
        raise InputError(f"{label}: the map has no features. Check `source` and `layer`.")
    units = _identify(own, spec, label)
    check_limit("units", len(units), label)
    shapes = features.geometry.to_numpy()[units.index]
    drawn = usable(shapes)
    if not drawn.any():
        raise InputError(f"{label}: every shape is empty. If the file is cut short, download it again.")
    crs = coordinate_system(shapes[drawn], features.crs, spec.crs, detected.get("format") == "json", label)
    shapes, issues = repair(shapes, drawn, geographic=crs is not None and crs.is_geographic)
    units["issue"] = np.where(units["id"] == "", Reason.NO_CODE.value, issues)
    audit = units.loc[units["issue"] != "", ["id", "name", "issue"]]

    own = own.rename(columns={name: f"{name} (map)" for name in FIXED})
    kept = (units["id"] != "").to_numpy() & ~shapely.is_missing(shapes)
    if not kept.any():
        raise InputError(
            f"{label}: no feature has both a code and an area. Give polygons or points, and check `id`."
        )
    ids = pd.Index(units["id"][kept], dtype="str", name="id")
    columns = pd.concat([units[FIXED], own.loc[units.index], units[other_names(units)]], axis=1)[
        kept
    ].set_axis(ids)
    geometry = pd.Series(shapes[kept], ids)
    if ids.has_duplicates:
        repeated = ids[ids.duplicated()].unique().sort_values()
        columns, geometry = _dissolve(columns, geometry, spec, label, margins)
        united = {
            "id": repeated,
            "name": columns["name"][repeated].to_numpy(),
            "issue": Reason.DISSOLVED.value,
        }
        audit = pd.concat([audit, pd.DataFrame(united)])

    columns = columns.sort_index()
    frame = gpd.GeoDataFrame(columns[FIXED], geometry=geometry.reindex(columns.index).to_numpy(), crs=crs)
    _check_overlaps(frame, columns, spec, label)
    detected = {
        **detected,
        "crs": crs.to_string() if crs else "planar",
        "features": len(own),
        "units": len(frame),
    }
    regions = units["region"][kept & (units["region"] != "")]
    if names := names_by_code(map_cells(own.select_dtypes("str")).values(), regions, regions.nunique()):
        detected["region_names"] = names
    return Map(
        frame, columns, audit.astype("str").sort_values(["id", "issue", "name"], ignore_index=True), detected
    )


def _check_overlaps(frame: gpd.GeoDataFrame, columns: pd.DataFrame, spec: Boundaries, label: str) -> None:
    shapes = frame.geometry.to_numpy()
    pairs = nested_pairs(shapes)
    if pairs is None:
        raise InputError(
            f"{label}: the polygons overlap many times over, so they are not places. Give a map on which "
            "they lie side by side, or keep one layer of them with `where`."
        )
    if len(pairs):
        own = columns.drop(columns=[*FIXED, *other_names(columns)]).rename(
            columns={f"{name} (map)": name for name in FIXED}
        )
        cells, keys = map_cells(own), {fold_name(name) for name in listed(spec.id)}
        # A level has few values. Failing that, codes name the units better than a measure would.
        order = sorted(
            cells, key=lambda name: (min(len(cells[name].texts), MOST_LEVELS), fold_name(name) not in keys)
        )
        spelt = {fold_name(name): name for name in spec.where}
        named = {spelt.get(fold_name(name), name): cells[name] for name in order}
        raise NestedError(Nesting(pairs, frame["name"], shapely.area(shapes), named, spec.where), label)


def _identify(own: pd.DataFrame, spec: Boundaries, label: str) -> pd.DataFrame:
    """The id, name and region of the features that `where` keeps, by their position in the file."""
    header = Header([(name,) for name in own.columns], list(own.columns), label, "")

    def column(reference: str, key: str) -> Cells:
        return map_cells(own.iloc[:, [header.find(reference, f"boundaries.{key}")]]).popitem()[1]

    rows = np.flatnonzero(
        kept_rows(spec.where, column, len(own), NumberFormat([], label, ",").decimal_of, label)
    )
    parts = [column(reference, "id").take(rows) for reference in listed(spec.id)]
    if spec.id_widths:
        parts = [concatenated(parts, spec.id_widths)]

    def cut(cells: list[Cells], key: str) -> Cells:
        if pattern := getattr(spec, f"{key}_pattern"):
            codes = key_cells(cells, None).texts.to_pylist()
            if missed := [code for code in codes if code and not re.search(pattern, code)]:
                raise InputError(
                    f"{label}, column {getattr(spec, key)!r}: `{key}_pattern` does not match "
                    f"{some(sorted(missed))}. Correct the pattern, or leave those features out with `where`."
                )
        return key_cells(cells, pattern)

    units = pd.DataFrame({"id": _by_row(cut(parts, "id"))}, rows)
    units["name"] = _by_row(column(spec.name, "name").take(rows)) if spec.name else ""
    units["region"] = (
        _by_row(cut([column(spec.region, "region").take(rows)], "region")) if spec.region else ""
    )
    for number, reference in enumerate(spec.other_names, 1):
        units[f"{OTHER_NAME}{number}"] = _by_row(column(reference, "other_names").take(rows))
    units["name"] = units["name"].where(units["name"] != "", units["id"])
    if spec.region_names:
        units["region"] = _named_regions(units["region"], spec.region_names, label)
    return units


def _named_regions(regions: pd.Series, names: dict[str, str], label: str) -> pd.Series:
    """Codes match whatever their case and leading zeros. One that is not listed stays."""
    folded = dict(zip(fold_codes(as_texts(list(names))).to_pylist(), names.values(), strict=True))
    alike = pd.Series(fold_codes(as_texts(regions)).to_pylist(), regions.index).map(folded)
    named = regions.map(names).combine_first(alike).where(regions != "")
    if named.isna().all():
        codes = some(sorted(set(regions) - {""})) or "none"
        raise InputError(
            f"{label}: `region_names` names none of the regions ({codes}). "
            "List the codes that the column `region` holds."
        )
    return named.combine_first(regions).astype("str")


def _by_row(cells: Cells) -> pd.api.extensions.ExtensionArray:
    return pd.array(cells.texts.take(cells.index), dtype="str")


def _dissolve(
    columns: pd.DataFrame, geometry: pd.Series, spec: Boundaries, label: str, margins: Sequence[Sequence[str]]
) -> tuple[pd.DataFrame, pd.Series]:
    repeated = columns.index.duplicated(keep=False)
    parts = columns[repeated]
    if not spec.dissolve:
        names = parts["name"].groupby("id").min()
        raise InputError(
            f"{label}, column {spec.id!r}: duplicate codes; several features have "
            f"{some(code if code == name else f'{code} {name}' for code, name in names.items())}. Set "
            "`dissolve: true` if they are parts of one unit, keep one with `where`, or choose another `id`."
        )
    groups = parts.groupby("id")
    united = groups.min().where(groups.nunique(dropna=False) == 1)
    united[FIXED] = groups[FIXED].min()
    numeric = parts.select_dtypes("number").columns
    if spec.aggregate:
        for name in numeric:
            if not names_a_rate([name]):
                values = columns[name].mask(sentinels(columns[name].to_numpy(float, na_value=np.nan)))[
                    repeated
                ]
                united[name] = values.sort_values().groupby("id").sum(skipna=False)
        for name, widths in united_margins(parts[numeric], margins).items():
            united[name] = widths
    united = united.fillna(dict.fromkeys(parts.columns.difference(numeric), ""))
    # A union's vertices depend on the order of its parts, and results must not depend on the file's order.
    shapes = (
        geometry[repeated].groupby("id").agg(lambda part: shapely.union_all(sorted(part, key=shapely.to_wkb)))
    )
    return pd.concat([columns[~repeated], united]), pd.concat([geometry[~repeated], shapes])
