"""changes.csv: a release against the one before it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from vicinal.release.causes import cause_of, differences
from vicinal.release.csv_tables import read_csv
from vicinal.release.shelf import Release

COLUMNS = ["kind", "variable", "id", "name", "old", "new", "cause"]
PLACE_TEXT = ["id", "name", "region"]
# Sums in another order differ in the last digits, which is no revision.
SAME_VALUE = 1e-12

Tables = Mapping[str, pd.DataFrame]


def stored_units(release: Release) -> pd.DataFrame:
    return read_csv(release.folder / "tables/units.csv", PLACE_TEXT)


def _stored_tables(release: Release) -> Tables:
    tables = release.folder / "tables"
    return {
        "units": stored_units(release),
        "outliers": read_csv(tables / "outliers.csv", ["id", "method", "status", "driver"], only_text=True),
        "verdicts": read_csv(tables / "verdicts.csv", ["variable", "verdict"], only_text=True),
    }


def changes(previous: Release | None, tables: Tables, provenance: Mapping[str, Any]) -> pd.DataFrame:
    """Revised values, new and gone places, variables and outliers, changed verdicts, and their causes."""
    if previous is None:
        return pd.DataFrame(columns=COLUMNS, dtype="str")
    found = differences(previous.provenance, provenance)
    parts = [pd.DataFrame([asdict(row) for row in found])]
    stored = _stored_tables(previous)
    names = pd.concat([tables["units"], stored["units"]]).drop_duplicates("id").set_index("id")["name"]
    for kind, rows in _findings(stored, tables):
        named = rows.assign(name=rows["id"].map(names)) if "id" in rows else rows
        parts.append(named.assign(kind=kind, cause=cause_of(kind.partition("_")[0], found)))
    return pd.concat(
        [part.reindex(columns=COLUMNS).astype("str").fillna("") for part in parts], ignore_index=True
    )


def _findings(old: Tables, new: Tables) -> Iterator[tuple[str, pd.DataFrame]]:
    before, after = (side["units"].set_index("id").drop(columns=["name", "region"]) for side in (old, new))
    yield "place_added", pd.DataFrame({"id": after.index.difference(before.index)})
    yield "place_removed", pd.DataFrame({"id": before.index.difference(after.index)})
    yield "variable_added", pd.DataFrame({"variable": after.columns.difference(before.columns)})
    yield "variable_removed", pd.DataFrame({"variable": before.columns.difference(after.columns)})
    yield "value", _revisions(*before.align(after, join="inner"))

    ours = [side["outliers"].query("method == 'conditional'") for side in (old, new)]
    statuses = _side_by_side(ours[0], ours[1], "id")
    statuses = statuses.rename(columns={"status_old": "old", "status_new": "new"})
    was, now = statuses["old"] == "outlier", statuses["new"] == "outlier"
    yield "outlier_added", statuses[now & ~was].rename(columns={"driver_new": "variable"})
    yield "outlier_removed", statuses[was & ~now].rename(columns={"driver_old": "variable"})

    verdicts = _side_by_side(old["verdicts"], new["verdicts"], "variable")
    verdicts = verdicts.rename(columns={"verdict_old": "old", "verdict_new": "new"})
    yield "verdict", verdicts.dropna(subset=["old", "new"]).query("old != new")


def _side_by_side(old: pd.DataFrame, new: pd.DataFrame, key: str) -> pd.DataFrame:
    return old.merge(new[old.columns], on=key, how="outer", suffixes=("_old", "_new"))


def _revisions(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    old, new = before.to_numpy(float), after.to_numpy(float)
    rows, columns = np.nonzero(~np.isclose(old, new, rtol=SAME_VALUE, atol=0, equal_nan=True))
    cells = {"variable": before.columns[columns], "id": before.index[rows]}
    return pd.DataFrame(cells | {"old": old[rows, columns], "new": new[rows, columns]})
