"""The columns of the map and of all tables, under names that tell them apart."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason
from vicinal.data.flags import Texts, united
from vicinal.errors import InputError, some, suggestion
from vicinal.frames import Flags, Floats
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.join.joined import About, Joined
from vicinal.ingest.join.keys import map_cells, other_names
from vicinal.ingest.sheets.codes import as_texts
from vicinal.ingest.sheets.header import Header, fold_name, position_of
from vicinal.ingest.sheets.margin_names import plainly_names_error
from vicinal.ingest.sheets.numbers import NumberFormat, TextColumnError
from vicinal.ingest.sheets.roles import non_measure
from vicinal.ingest.timeline import Timeline

MAP = "map"


@dataclass(eq=False)
class Entry:
    """One column. `values` is None if it could not be read, and `about.fault` then says why."""

    name: str
    table: str
    values: Floats | None
    about: About
    combined: Flags
    """The units that the table's crosswalk merged or split."""
    absent: Flags
    """The units that have no value because some of their rows are absent."""
    margins: pd.DataFrame | None = None
    """Its table's `Joined.margins`."""
    flags: Texts | None = None
    """The publisher's, for each unit, if it has any."""
    delivered: Floats | None = None
    """The values as they were read, if a review has changed any."""
    confirmed: tuple[int, ...] = ()
    """The positions of the values that a review has confirmed."""

    @property
    def full_name(self) -> str:
        return f"{self.name} ({self.table})"

    def same_as(self, other: "Entry") -> bool:
        if self.values is None or other.values is None:
            return False
        return np.array_equal(self.values, other.values, equal_nan=True)


class Pool:
    """Finds columns by the names that a study gives.

    A column runs through all periods, oldest first, so that whatever is decided of it is decided once.
    """

    def __init__(self, places: pd.DataFrame, timeline: Timeline, origin: str) -> None:
        self.origin, self.units, self.periods = origin, places.index, timeline.periods
        self.ids = self.units
        if self.periods[-1]:
            self.ids = pd.Index(pd.concat([self.units.to_series() + f" in {it}" for it in self.periods]))
        self.map_cells = map_cells(places.drop(columns=["name", "region", *other_names(places)]))
        tables = zip(timeline.current, timeline.tables, strict=True)
        self.entries = [entry for table in tables for entry in _table_entries(*table, places.index)]
        own = _map_entries(self.map_cells, places, alone=not timeline.tables)
        self.entries += [_repeated(entry, len(self.periods)) for entry in own]
        self._by_name: dict[str, list[Entry]] = {}
        for entry in self.entries:
            for name in (entry.name, entry.full_name):
                self._by_name.setdefault(fold_name(name), []).append(entry)
        labels = [tuple(entry.about.labels.split("\n")) for entry in self.entries]
        self._header = Header(labels, [entry.name for entry in self.entries], origin, "")

    def has(self, reference: str) -> bool:
        return bool(self._fitting(reference))

    def find(self, reference: str, key: str, also: Iterable[str] = ()) -> Entry:
        """The column that `reference` names. A name given under `columns` goes before a file's own.

        `also` are other names to suggest.
        """
        found = self._fitting(reference)
        if not found:
            readable = [*(entry.name for entry in self.entries if entry.values is not None), *also]
            tables = some(dict.fromkeys(entry.table for entry in self.entries))
            raise InputError(
                f"{self.origin}: there is no column {reference!r} (`{key}`) in {tables}. "
                f"{suggestion(reference, readable)} A table with `columns` only offers the names given there."
            )
        found = [entry for entry in found if entry.about.declared] or found
        found = [entry for entry in found if entry.about.role != Reason.TEXT] or found[:1]
        if not all(found[0].same_as(other) for other in found[1:]):
            raise InputError(
                f"{self.origin}: {reference!r} (`{key}`) fits {len(found)} columns that differ. Write one of "
                f"{some(entry.full_name for entry in found)}, or give each its own name under `columns`."
            )
        if found[0].values is None:
            raise InputError(found[0].about.fault)
        return found[0]

    def _fitting(self, reference: str) -> list[Entry]:
        position = position_of(reference)
        if position is not None:
            placed = [e for e in self.entries if e.about.position == position and not e.about.declared]
            return [entry for entry in placed if entry.table != MAP] or placed
        alike = self._by_name.get(fold_name(reference), [])
        exact = [entry for entry in alike if reference in (entry.name, entry.full_name)]
        return exact or alike or [self.entries[at] for at in self._header.candidates(reference)]

    def pass_over_margins(self) -> None:
        """For a study that lists no variables: what is plainly named a margin of error is none."""
        names = {entry.name for entry in self.entries}
        for entry in self.entries:
            own_label = entry.about.labels.rpartition("\n")[2]
            if plainly_names_error(entry.name, own_label, names) and not entry.about.role:
                entry.about = entry.about._replace(role=Reason.MARGIN)

    def measures(self) -> dict[str, Entry]:
        """Every numeric column that is no code. Equal copies count once; others carry their table's name."""
        kept: dict[str, list[Entry]] = {}
        for entry in self.entries:
            if not entry.about.role and not any(map(entry.same_as, kept.setdefault(entry.name, []))):
                kept[entry.name].append(entry)
        entries = [entry for namesakes in kept.values() for entry in namesakes]
        repeats = Counter(entry.name for entry in entries)
        return {entry.full_name if repeats[entry.name] > 1 else entry.name: entry for entry in entries}


def _table_entries(current: Joined, periods: Sequence[Joined | None], ids: pd.Index) -> list[Entry]:
    """The current period's columns, followed through all periods."""
    present = [table for table in periods if table]

    def stacked(part: Callable[[Joined], Any], blank: Any) -> Any:
        pieces = (part(table) if table else None for table in periods)
        kind = object if isinstance(blank, str) else type(blank)
        return np.concatenate(
            [np.full(len(ids), blank, kind) if it is None else np.asarray(it, kind) for it in pieces]
        )

    def column(frame: str, name: str, blank: Any) -> Any:
        if all(name not in getattr(table, frame) for table in present):
            return None
        return stacked(lambda it: getattr(it, frame).get(name), blank)

    def gone(name: str) -> Any:
        return stacked(
            lambda it: ids.isin(it.absent["id"][it.absent["column"] == name]) if len(it.absent) else None,
            False,
        )

    changed = [Reason.MERGED, Reason.SPLIT]
    combined = stacked(lambda it: ids.isin(it.audit["id"][it.audit["detail"].isin(changed)]), False)
    margins = pd.DataFrame({key: column("margins", key, np.nan) for key in current.margins})
    abouts = [dict(zip(it.about.index, map(About._make, it.about.to_numpy()), strict=True)) for it in present]
    entries = []
    for name, *fields in current.about.itertuples():
        about = _agreed(About(*fields), [it[name] for it in abouts if name in it])
        values = None if about.fault else column("columns", name, np.nan)
        about, flags = _marked_empty(about, values), column("flags", name, "")
        entries.append(
            Entry(name, current.detected["table"], values, about, combined, gone(name), margins, flags)
        )
    return entries


def _agreed(current: About, periods: Sequence[About]) -> About:
    """What any period shows of a column holds for all."""
    doubts = {it.thousandths for it in periods}
    return current._replace(
        fault=current.fault or max(it.fault for it in periods),
        combine=current.combine or max(it.combine for it in periods),
        thousandths=current.thousandths if len(doubts) == 1 else "some",
    )


def _repeated(entry: Entry, times: int) -> Entry:
    arrays = {part: getattr(entry, part) for part in ("values", "combined", "absent", "flags")}
    tiled: dict[str, Any] = {part: np.tile(it, times) for part, it in arrays.items() if it is not None}
    return replace(entry, **tiled)


def _map_entries(columns: Mapping[str, Cells], places: pd.DataFrame, alone: bool) -> list[Entry]:
    numbers = NumberFormat(list(columns.values()), "the boundaries")
    codes, rows = as_texts(places.index), np.arange(len(places))
    none = np.zeros(len(places), bool)
    entries = []
    for position, (name, cells) in enumerate(columns.items()):
        about = About(position, labels=name, role=non_measure(name, cells, codes))
        values, flagged = None, []
        try:
            found = numbers.read(cells, rows, None, name)
            flagged = [np.where(has, flag, "").astype(object) for flag, has in found.flags.items()]
            values, about = (
                found.values,
                about._replace(unit="%" * found.percent, thousandths=found.thousandths),
            )
        except InputError as error:
            text = isinstance(error, TextColumnError) or not alone
            fault = str(error).replace("Set `decimal` to '.' or ','.", "Store the column as numbers.")
            about = about._replace(fault=fault, role=about.role or (Reason.TEXT if text else ""))
        if not alone and not about.role and cells.filled.sum() <= 1:
            about = about._replace(role=Reason.GEOMETRY)
        flags = united(flagged) if flagged else None
        entries.append(Entry(name, MAP, values, _marked_empty(about, values), none, none, flags=flags))
    return entries


def _marked_empty(about: About, values: Floats | None) -> About:
    empty = values is not None and np.isnan(values).all() and not about.declared and not about.role
    return about._replace(role=Reason.EMPTY) if empty else about
