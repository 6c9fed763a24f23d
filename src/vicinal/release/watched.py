"""The findings that tables ask to have watched, in one release against another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from vicinal.data.tables import Column, Table, Watch
from vicinal.release.csv_tables import columns_of, read_csv


@dataclass(frozen=True)
class Withdrawals:
    """What an old finding must not tell of. That a value stood out says much about it."""

    cells: pd.DataFrame
    """id, variable: the values that are hidden since the last release."""
    places: pd.Index
    variables: pd.Index
    """Those of the new release."""
    gone_variables: pd.Index
    gone_periods: Sequence[str] = ()

    def of_cell(self, keys: pd.DataFrame) -> pd.Series:
        cells = pd.MultiIndex.from_frame(keys.reindex(columns=["id", "variable"], fill_value=""))
        return pd.Series(cells.isin(pd.MultiIndex.from_frame(self.cells)), keys.index)

    def touch(self, keys: pd.DataFrame) -> pd.Series:
        """A finding on a place that is not about one variable may rest on any of its values."""
        about = keys.reindex(columns=["id", "variable", "period"], fill_value="")
        on_all = about["id"].isin(self.cells["id"]) & ~about["variable"].isin(self.variables)
        gone = ~about["id"].isin(self.places) | about["variable"].isin(self.gone_variables)
        gone |= about["period"].isin(self.gone_periods)
        return self.of_cell(keys) | on_all | (gone & ("id" in keys))


def compared_columns(table: Table, *watches: Watch) -> list[str]:
    """The columns that these watches read."""
    read = {name for it in watches for name in (*table.keys, it.column, it.variable, *it.where, *it.same)}
    return [name for name in table.names if name in read]


def watched_changes(
    table: Table, watch: Watch, stored: Path, now: pd.DataFrame, withdrawals: Withdrawals
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each kind of change with its rows. There are none if the `stored` file predates the watched columns."""
    names = compared_columns(table, watch)
    if not stored.exists() or not set(names) <= set(columns_of(stored)):
        return
    # Compared as they are written, since the other release may have declared other types.
    as_text = Table(table.name, table.meaning, [Column(name, str) for name in names])
    written = pa.Table.from_pandas(now[names], preserve_index=False)
    written = written.cast(pa.schema(dict.fromkeys(names, pa.large_string())))
    old, new = (
        _chosen(side, watch) for side in (read_csv(stored, as_text, names), written.to_pandas().fillna(""))
    )
    keys = list(table.keys)
    pairs = pd.concat(_differing(old, new, [*keys, *watch.same], watch), ignore_index=True)

    def shown(rows: pd.Series, side: str) -> pd.DataFrame:
        variable = pairs.get(f"{watch.variable}_{side}", pairs.get(watch.variable))
        return pairs.filter(["id", "old", "new", "period"]).assign(variable=variable)[rows]

    if watch.finding is None:
        yield watch.kind, shown(~withdrawals.touch(pairs[keys]), "new")
    else:
        added, removed = watch.kinds
        yield added, shown(pairs["new"].eq(watch.finding) & ~withdrawals.of_cell(pairs[keys]), "new")
        yield removed, shown(pairs["old"].eq(watch.finding) & ~withdrawals.touch(pairs[keys]), "old")


def _chosen(rows: pd.DataFrame, watch: Watch) -> pd.DataFrame:
    for name, words in watch.where.items():
        rows = rows[rows[name].isin([str(word) for word in words])]
    return rows


def _differing(old: pd.DataFrame, new: pd.DataFrame, on: list[str], watch: Watch) -> Iterator[pd.DataFrame]:
    """The rows whose `old` and `new` differ. A finding can also come or go with its row."""
    for before, after in _by_variable(old, new) if {"id", "variable"} <= set(on) else [(old, new)]:
        both = before.merge(
            after, "inner" if watch.finding is None else "outer", on, suffixes=("_old", "_new")
        )
        both = both.assign(old=both[f"{watch.column}_old"], new=both[f"{watch.column}_new"])
        yield both[both["old"] != both["new"]].sort_values(on)


def _by_variable(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """One at a time, since such tables are long. The first pair is empty, so that there always is one."""
    before, after = (side.groupby("variable").indices for side in (old, new))
    for name in [None, *sorted(before.keys() | after.keys())]:
        yield old.take(before.get(name, [])), new.take(after.get(name, []))
