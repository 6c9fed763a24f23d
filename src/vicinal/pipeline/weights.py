"""A study's neighbours, for the weights step and for `vicinal check`."""

from pathlib import Path
from typing import Any

import pandas as pd
from geopandas import GeoSeries

from vicinal.errors import some
from vicinal.ingest.sheets.codes import as_texts, match_codes
from vicinal.weights.adjacency import Adjacency
from vicinal.weights.contiguity import contiguity, has_polygons
from vicinal.weights.ground import ground_points
from vicinal.weights.rules import build_adjacency, other_rules


def study_neighbours(
    spec: dict[str, Any], geometry: GeoSeries, points: pd.DataFrame, gal: Path | None
) -> tuple[Adjacency, dict[str, Adjacency]]:
    """The neighbours that a study's `weights` ask for, and those of the other rules."""
    rule = {key: spec[key] for key in ("rule", "tolerance_m", "k")} | spec["links"]
    rule["match"] = lambda codes, known: match_codes(as_texts(codes), as_texts(known))  # as in a join
    if spec["rule"] in ("queen", "rook") and has_polygons(geometry):
        rule["touching"] = contiguity(geometry, ["queen", "rook"], spec["tolerance_m"])
    chosen = build_adjacency(geometry, points, **rule, distance_m=spec["distance_m"], gal_path=gal)
    return chosen, other_rules(geometry, points, **rule)


def check_neighbours(spec: dict[str, Any], gal: Path | None, geometry: GeoSeries) -> list[str]:
    """The lines of `vicinal check`. It raises whatever the weights step would."""
    chosen, _ = study_neighbours(spec, geometry, ground_points(geometry), gal)
    counts = chosen.counts
    lines = [f"Neighbours by `{spec['rule']}`: {counts.min():,} to {counts.max():,} per unit"]
    if len(islands := chosen.ids[counts == 0]):
        lines.append(f"  units without one ({len(islands):,}): {some(islands, 30)}")
    return lines
