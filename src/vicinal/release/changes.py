"""changes.csv: a release against the one before it. What has been withdrawn since is never repeated."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.input_tables import CHANGES
from vicinal.data.tables import Table, Watch
from vicinal.errors import InputError, some
from vicinal.release.causes import PLACES, VALUES, cause_of, differences
from vicinal.release.figures import SAME_VALUE, Figures
from vicinal.release.folders import Release
from vicinal.release.watched import Withdrawals, watched_changes

OWN_KINDS = {
    ("input", "setting", "software"): "A file's hash, a study key or a version",
    ("place_added", "place_removed", "variable_added", "variable_removed"): "One of each",
    ("period_added", "period_removed"): "One of each. Its values are no revisions, and are not listed",
    ("current_period",): "The findings are of another period than in the last release",
    ("value",): "A revised cell of units.csv or, in a dated study, of series.csv. "
    "The largest come first, relative to the variable's median "
    "distance from its median. A fall to a zero that may be a withdrawal comes last, without `old`",
    ("value_withdrawn",): "A cell that no longer has a value. `old` is empty: see "
    "[operations.md](operations.md#releases)",
}


def watches(declared: Iterable[Table]) -> list[tuple[Table, Watch]]:
    """In the order of changes.csv: findings that come and go, then from the coarsest table to the finest."""
    found = [(table, watch) for table in declared for watch in table.watch]
    taken = Counter(kind for kinds in (*OWN_KINDS, *(it.kinds for _, it in found)) for kind in kinds)
    if twice := [kind for kind, count in taken.items() if count > 1]:
        raise InputError(f"changes.csv would have two kinds called {some(twice)}. Rename the watch.")
    return sorted(found, key=lambda pair: (pair[1].finding is None, len(pair[0].keys)))


def changes(
    previous: Release | None,
    tables: Mapping[str, pd.DataFrame],
    provenance: Mapping[str, Any],
    declared: Iterable[Table],
) -> pd.DataFrame:
    """Revised values, new and gone places and variables, what `declared` tables watch, and the causes."""
    watched = watches(declared)
    if previous is None:
        return pd.DataFrame(columns=CHANGES.names, dtype="str")
    found = differences(previous.provenance, provenance)
    old, new = Figures.stored(previous), Figures.of(tables)
    is_stricter = _min_count(provenance["study"]) > _min_count(previous.provenance["study"])
    cells = _cells(old, new, infers_zeros(provenance["study"]), is_stricter)
    withdrawals = Withdrawals(
        _hidden(old, new, cells),
        new.now.index,
        new.now.columns,
        old.now.columns.difference(new.now.columns),
        old.lacking_in(new),
    )
    kinds: list[tuple[str, pd.DataFrame, set[str] | None]] = [
        *_periods(old, new),
        *_figures(old.now, new.now, cells),
    ]
    for table, watch in watched:
        reach = None if watch.settings is None else VALUES | set(watch.settings)
        each = watched_changes(table, watch, previous.path_of(table.name), tables[table.name], withdrawals)
        kinds += [
            (kind, rows if "period" in rows else rows.assign(period=new.current), reach)
            for kind, rows in each
        ]

    names = new.names.combine_first(old.names)
    parts = [pd.DataFrame([asdict(row) for row in found])]
    for kind, rows, reach in kinds:
        named = rows.assign(name=rows["id"].map(names)) if "id" in rows else rows
        parts.append(named.assign(kind=kind, cause=cause_of(reach, found)))
    return pd.concat(
        [part.reindex(columns=CHANGES.names).astype("str").fillna("") for part in parts], ignore_index=True
    )


def infers_zeros(study: Mapping[str, Any]) -> bool:
    """Whether a zero may stand for a mark or an absent row, as a withdrawn small count may."""
    columns = [column for table in study["tables"] for column in (table["columns"] or {}).values()]
    sections = [section for section in (*study["tables"], *columns) if isinstance(section, dict)]
    return any(it.get("zero") or it.get("aggregate") or it.get("no_rows") == "zero" for it in sections)


def _min_count(study: Mapping[str, Any]) -> int:
    return (study.get("confidential") or {}).get("min_count", 0)


def _cells(before: Figures, after: Figures, infers_zeros: bool, is_stricter: bool) -> pd.DataFrame:
    """The revisions of the periods that both have, without the old value of those that are `private`."""
    none = _revisions(after.now[:0], after.now[:0]).assign(period="")
    each = (
        _revisions(*before.periods[period].align(after.periods[period], join="inner")).assign(period=period)
        for period in before.shared_with(after)
    )
    cells = pd.concat([none, *each], ignore_index=True)
    # Any old value of a laxer release may be one that this study would withhold.
    private = cells["new"].isna() | (cells["new"].eq(0) & infers_zeros) | is_stricter
    # The size of a revision would give the hidden value away.
    return cells.assign(old=cells["old"].mask(private), size=cells["size"].mask(private), private=private)


def _hidden(old: Figures, new: Figures, cells: pd.DataFrame) -> pd.DataFrame:
    """id, variable: where an old finding may rest on a value that is no longer given, of whatever period."""
    hidden = cells.loc[cells["private"], ["id", "variable"]]
    if old.current in new.periods:
        return hidden
    gone = old.now.notna()
    if not old.current:
        # Values without a date may be those of any period.
        gone &= np.any([it.reindex_like(gone).isna() for it in new.periods.values()], axis=0)
    rows, columns = np.nonzero(gone.to_numpy())
    return pd.concat([hidden, pd.DataFrame({"id": gone.index[rows], "variable": gone.columns[columns]})])


def _periods(old: Figures, new: Figures) -> Iterator[tuple[str, pd.DataFrame, set[str]]]:
    yield "period_added", pd.DataFrame({"period": new.lacking_in(old)}), VALUES
    yield "period_removed", pd.DataFrame({"period": old.lacking_in(new)}), VALUES
    if old.current and new.current and old.current != new.current:
        move = {"old": old.current, "new": new.current, "period": new.current}
        yield "current_period", pd.DataFrame([move]), VALUES


def _figures(
    before: pd.DataFrame, after: pd.DataFrame, cells: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame, set[str]]]:
    """Each kind of change in the places and their values, its rows, and what can cause it."""
    yield "place_added", pd.DataFrame({"id": after.index.difference(before.index)}), PLACES
    yield "place_removed", pd.DataFrame({"id": before.index.difference(after.index)}), PLACES
    yield "variable_added", pd.DataFrame({"variable": after.columns.difference(before.columns)}), VALUES
    yield "variable_removed", pd.DataFrame({"variable": before.columns.difference(after.columns)}), VALUES
    revised, withdrawn = cells[cells["new"].notna()], cells[cells["new"].isna()]
    yield (
        "value",
        revised.sort_values(["size", "id", "variable", "period"], ascending=[False, True, True, True]),
        VALUES,
    )
    yield "value_withdrawn", withdrawn.sort_values(["id", "variable", "period"]), VALUES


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
