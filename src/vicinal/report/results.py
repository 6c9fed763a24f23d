"""The published tables, indexed as the report needs them. Nothing here computes a statistic."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from vicinal.frames import Flags, Floats, Integers
from vicinal.report import colours
from vicinal.report.measure import Measure
from vicinal.report.wording import user_text

DEFAULT_DETECTOR = "conditional"
OUTLIER, UNUSUAL, ORDINARY = range(3)
NOT_TESTED = -1
SPOTS = ("hot", "cold", "none")
# One row of a table, with its columns as attributes.
Row = Any
ABSENT = {"b": False, "f": np.nan, "O": ""}


@dataclass(frozen=True)
class Indicator:
    """`position` counts from 0 in the study's order; `about` is its row of variables.csv."""

    name: str
    position: int
    label: str
    measure: Measure
    about: Row

    @property
    def in_sentences(self) -> str:
        """Without a label, its name is written as words."""
        return self.label if self.about.label not in ("", self.name) else self.label.replace("_", " ")


def rows_of(table: pd.DataFrame) -> list[Row]:
    return list(table.itertuples(index=False))


def positions_in(values: pd.Series | np.ndarray, choices: Iterable[str]) -> Integers:
    """Each value's position among the choices, or -1."""
    codes, distinct = pd.factorize(values)
    return np.append(pd.Index(list(choices), dtype=object).get_indexer(distinct), -1)[codes]


@dataclass(frozen=True)
class Results:
    """`tables` are those of tables/ by name. Units are referred to by their position in units.csv."""

    tables: Mapping[str, pd.DataFrame]
    provenance: Mapping[str, Any]
    _grouped: dict[str, dict[str, list[Row]]] = field(default_factory=dict, init=False, repr=False)
    _cells: dict[str, tuple[Integers, ...]] = field(default_factory=dict, init=False, repr=False)

    @property
    def study(self) -> Mapping[str, Any]:
        return self.provenance["study"]

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.tables["units"]["id"], dtype=object)

    @cached_property
    def names(self) -> np.ndarray:
        """A name that several places share is followed by the code."""
        given = self.tables["units"]["name"]
        rows = zip(given.tolist(), self.ids, given.duplicated(keep=False).tolist(), strict=True)
        names = [f"{name} ({code})" if name and shared else name or code for name, code, shared in rows]
        return np.array([user_text(name) for name in names], dtype=object)

    @cached_property
    def regions(self) -> np.ndarray:
        codes, distinct = pd.factorize(self.tables["units"]["region"])
        return np.array([user_text(region) for region in distinct], dtype=object)[codes]

    @cached_property
    def region_count(self) -> int:
        return len(set(self.regions) - {""})

    @cached_property
    def population(self) -> Floats:
        return self.tables["units"]["population"].to_numpy(float)

    @cached_property
    def population_measure(self) -> Measure:
        return Measure.of(self.population)

    @cached_property
    def indicators(self) -> dict[str, Indicator]:
        rows, units = rows_of(self.tables["variables"].sort_values("position")), self.tables["units"]
        return {
            row.variable: Indicator(
                row.variable,
                position,
                user_text(row.label or row.variable),
                Measure.of(units[row.variable].to_numpy(float), user_text(row.unit)),
                row,
            )
            for position, row in enumerate(rows)
        }

    @cached_property
    def values(self) -> Floats:
        """(indicators, units), as are `expected`, `clusters` and `spots`."""
        return self.tables["units"][list(self.indicators)].to_numpy(float).T

    @cached_property
    def expected(self) -> Floats:
        table = self.tables["expected"].set_index("id")
        return table.reindex(index=self.ids, columns=list(self.indicators)).to_numpy(float).T

    @cached_property
    def clusters(self) -> Integers:
        """Positions in `colours.CLUSTERS`, or `NOT_TESTED`. Readers get those of the ranks."""
        labels = self.tables["local_moran"]["rank_cluster"]
        return self.local(positions_in(labels, colours.CLUSTERS), NOT_TESTED)

    @cached_property
    def borderline(self) -> Flags:
        """Where another seed could make or unmake a cluster."""
        return self.local(self.tables["local_moran"]["rank_borderline"].to_numpy(bool), False)

    @cached_property
    def too_few_shuffles(self) -> Flags:
        """Per indicator, whether its clusters are not tested for want of shuffles."""
        wanting = (self.tables["local_moran"]["reason"] == "too_few_permutations").to_numpy(bool)
        return (self.local(wanting, False) & (self.clusters == NOT_TESTED)).any(axis=1)

    @cached_property
    def spots(self) -> Integers:
        """Positions in `SPOTS`, or `NOT_TESTED`."""
        table, spots = self.tables["hot_spots"], np.full(self.values.shape, NOT_TESTED, dtype=np.int8)
        spots[self.cells(table)] = positions_in(table["rank_spot"], SPOTS)
        return spots

    def local(self, column: np.ndarray, absent: float) -> np.ndarray:
        """A column of local_moran.csv as (indicators, units)."""
        matrix = np.full((len(self.indicators), len(self.ids)), absent, dtype=column.dtype)
        matrix[self._local_cells] = column
        return matrix

    @cached_property
    def _local_cells(self) -> tuple[Integers, Integers]:
        return self.cells(self.tables["local_moran"])

    def column(self, table: str, name: str, absent: object = None) -> np.ndarray:
        """A column by unit, or as (indicators, units) if the table has a `variable`.

        Where the table has no row stands `absent`: by default NaN, False or "".
        """
        frame = self.tables[table]
        if frame[name].dtype.kind in "bfiu":
            values = frame[name].to_numpy(bool if frame[name].dtype.kind == "b" else float)
        else:
            codes, distinct = pd.factorize(frame[name], use_na_sentinel=False)
            values = np.asarray(distinct, dtype=object)[codes]
        if table not in self._cells:
            self._cells[table] = self.cells(frame) if "variable" in frame else (self.units_of(frame["id"]),)
        cells = self._cells[table]
        # One more along each axis takes the rows about no indicator or unit of the study.
        shape = [size + 1 for size in self.values.shape[-len(cells) :]]
        spread = np.full(shape, ABSENT[values.dtype.kind] if absent is None else absent, values.dtype)
        spread[cells] = values
        return spread[(slice(-1),) * len(cells)]

    def cells(self, table: pd.DataFrame) -> tuple[Integers, Integers]:
        """The indicator and the unit of each row."""
        return positions_in(table["variable"], self.indicators), self.units_of(table["id"])

    def units_of(self, ids: pd.Series) -> Integers:
        codes, distinct = pd.factorize(ids)
        return self.ids.get_indexer(distinct.astype(object))[codes]

    def name_of(self, code: str) -> str:
        return self.names[self.ids.get_loc(code)]

    @cached_property
    def detections(self) -> pd.DataFrame:
        """The default detector's row for each unit."""
        table = self.tables["outliers"]
        table = table[table["method"] == DEFAULT_DETECTOR]
        return table.iloc[np.argsort(self.units_of(table["id"]))].reset_index(drop=True)

    @cached_property
    def statuses(self) -> Integers:
        return positions_in(self.detections["status"], colours.STATUSES)

    @cached_property
    def links(self) -> tuple[Integers, Integers]:
        """Units and their neighbours, sorted by unit."""
        units, neighbours = (self.units_of(self.tables["neighbours"][side]) for side in ("id", "neighbour"))
        order = np.argsort(units, kind="stable")
        return units[order], neighbours[order]

    @cached_property
    def verdicts(self) -> dict[str, Row]:
        return {row.variable: row for row in rows_of(self.tables["verdicts"])}

    @cached_property
    def headline(self) -> list[Indicator]:
        """The indicators of page one, from the most clustered down: all but those that only measure size."""
        shown = [indicator for indicator in self.indicators.values() if not indicator.about.size_only]
        return sorted(shown, key=lambda it: np.nan_to_num(-self.verdicts[it.name].rank_moran, nan=np.inf))

    @cached_property
    def changed_units(self) -> Integers:
        """The unit of each row of changes.csv; -1 for a place that is gone, and for a row about no place."""
        return self.units_of(self.tables["changes"]["id"])

    def rows(self, table: str, indicator: Indicator) -> list[Row]:
        """An indicator's rows in a table that has a few for each."""
        if table not in self._grouped:
            frame = self.tables[table]
            self._grouped[table] = defaultdict(list)
            for row in rows_of(frame[frame["id"] == ""] if table == "noise" else frame):
                self._grouped[table][row.variable].append(row)
        return self._grouped[table][indicator.name]
