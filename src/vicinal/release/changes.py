"""changes.csv: a release against the one before it. What has been withdrawn since is never repeated."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from vicinal.release.causes import cause_of, differences
from vicinal.release.csv_tables import read_csv
from vicinal.release.folders import Release

COLUMNS = ["kind", "variable", "id", "name", "old", "new", "cause"]
PLACE_TEXT = ["id", "name", "region"]
# Sums in another order differ in the last digits, which is no revision.
SAME_VALUE = 1e-12
PATTERNS = ["clustered", "dispersed"]
# The columns that are compared, beside the values.
FINDINGS = {
    "outliers": ["id", "method", "status", "driver"],
    "verdicts": ["variable", "verdict", "strength"],
    "local_moran": ["id", "variable", "rank_cluster"],
}

Tables = Mapping[str, pd.DataFrame]


def stored_units(release: Release) -> pd.DataFrame:
    return read_csv(release.folder / "tables/units.csv", PLACE_TEXT)


def _stored_tables(release: Release) -> Tables:
    tables = release.folder / "tables"
    findings = {
        name: read_csv(tables / f"{name}.csv", text, only_text=True) for name, text in FINDINGS.items()
    }
    return findings | {"units": stored_units(release)}


def changes(previous: Release | None, tables: Tables, provenance: Mapping[str, Any]) -> pd.DataFrame:
    """Revised values, new and gone places, variables and outliers, changed findings, and their causes."""
    if previous is None:
        return pd.DataFrame(columns=COLUMNS, dtype="str")
    found = differences(previous.provenance, provenance)
    parts = [pd.DataFrame([asdict(row) for row in found])]
    stored = _stored_tables(previous)
    names = pd.concat([tables["units"], stored["units"]]).drop_duplicates("id").set_index("id")["name"]
    for kind, rows in _findings(stored, tables, _infers_zeros(provenance["study"])):
        named = rows.assign(name=rows["id"].map(names)) if "id" in rows else rows
        parts.append(named.assign(kind=kind, cause=cause_of(kind.partition("_")[0], found)))
    return pd.concat(
        [part.reindex(columns=COLUMNS).astype("str").fillna("") for part in parts], ignore_index=True
    )


def _infers_zeros(study: Mapping[str, Any]) -> bool:
    """Whether a zero may stand for a mark or an absent row, as a withdrawn small count may."""
    columns = [column for table in study["tables"] for column in (table["columns"] or {}).values()]
    sections = [section for section in (*study["tables"], *columns) if isinstance(section, dict)]
    return any(it.get("zero") or it.get("aggregate") or it.get("no_rows") == "zero" for it in sections)


def _findings(old: Tables, new: Tables, infers_zeros: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    before, after = (side["units"].set_index("id").drop(columns=["name", "region"]) for side in (old, new))
    yield "place_added", pd.DataFrame({"id": after.index.difference(before.index)})
    yield "place_removed", pd.DataFrame({"id": before.index.difference(after.index)})
    yield "variable_added", pd.DataFrame({"variable": after.columns.difference(before.columns)})
    yield "variable_removed", pd.DataFrame({"variable": before.columns.difference(after.columns)})
    cells = _revisions(*before.align(after, join="inner"))
    withdrawn = cells["new"].isna()
    private = withdrawn | (cells["new"].eq(0) & infers_zeros)
    cells["old"] = cells["old"].mask(private)
    # The size of a revision would give the hidden value away.
    cells["size"] = cells["size"].mask(private)
    yield "value", cells[~withdrawn].sort_values(["size", "id", "variable"], ascending=[False, True, True])
    yield "value_withdrawn", cells[withdrawn].sort_values(["id", "variable"])

    ours = [side["outliers"].query("method == 'conditional'") for side in (old, new)]
    statuses = _side_by_side(ours[0], ours[1], "id")
    statuses = statuses.rename(columns={"status_old": "old", "status_new": "new"})
    was, now = statuses["old"] == "outlier", statuses["new"] == "outlier"
    # That a value stood out says much about it, and one that is gone has not become ordinary.
    still_shown = statuses["id"].isin(after.index) & ~statuses["id"].isin(cells.loc[private, "id"])
    yield "outlier_added", statuses[now & ~was].rename(columns={"driver_new": "variable"})
    yield "outlier_removed", statuses[was & ~now & still_shown].rename(columns={"driver_old": "variable"})

    verdicts = _side_by_side(old["verdicts"], new["verdicts"], "variable")
    lasting = verdicts.query("verdict_old == verdict_new and verdict_new in @PATTERNS")
    yield "verdict", _unequal(verdicts, "verdict")
    yield "strength", _unequal(lasting, "strength")
    moves = _clusters(old["local_moran"], new["local_moran"])
    hidden = pd.MultiIndex.from_frame(cells.loc[private, ["id", "variable"]])
    yield "cluster", moves[~pd.MultiIndex.from_frame(moves[["id", "variable"]]).isin(hidden)]


def _unequal(both: pd.DataFrame, column: str) -> pd.DataFrame:
    both = both.rename(columns={f"{column}_old": "old", f"{column}_new": "new"})
    return both.dropna(subset=["old", "new"]).query("old != new")


def _clusters(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Places that were tested both times. One variable at a time, since the tables are long."""
    before, after = (side[side["rank_cluster"] != "not_tested"].groupby("variable") for side in (old, new))
    parts = [
        _unequal(
            _side_by_side(rows[["id", "rank_cluster"]], after.get_group(name), "id"), "rank_cluster"
        ).assign(variable=str(name))
        for name, rows in before
        if name in after.indices
    ]
    return pd.concat(parts) if parts else pd.DataFrame(columns=["id", "variable"])


def _side_by_side(old: pd.DataFrame, new: pd.DataFrame, key: str) -> pd.DataFrame:
    return old.merge(new[old.columns], on=key, how="outer", suffixes=("_old", "_new"))


def _revisions(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Their `size` is measured by how far the variable's values lie from their median."""
    old, new = before.to_numpy(float), after.to_numpy(float)
    rows, columns = np.nonzero(~np.isclose(old, new, rtol=SAME_VALUE, atol=0, equal_nan=True))
    cells = pd.DataFrame({"variable": before.columns[columns], "id": before.index[rows]})
    cells = cells.assign(old=old[rows, columns], new=new[rows, columns])
    # The smaller spread, since a wild value on either side would widen its own yardstick.
    spread = np.fmin(_spread(before), _spread(after))
    size = (cells["new"] - cells["old"]).abs() / spread[columns]
    return cells.assign(size=size)


def _spread(values: pd.DataFrame) -> np.ndarray:
    """Where most places share a value, the others give the scale."""
    deviations = (values - values.median()).abs()
    return deviations.where(deviations > 0).median().to_numpy(float)
