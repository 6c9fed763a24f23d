"""The published tables, indexed as the report needs them. Nothing here computes a statistic."""

from collections import defaultdict, namedtuple
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.names import is_percentage, readable, without_serials
from vicinal.data.small_counts import FEW, few_behind, is_small, looks_counted, rate_scale
from vicinal.frames import Flags, Floats, Integers
from vicinal.report.file_names import slug
from vicinal.report.measure import Measure
from vicinal.report.region_names import region_names
from vicinal.report.units import worded_unit
from vicinal.report.wording import Wording, user_text

# One row of a table, with its columns as attributes.
Row = Any
ABSENT = {"b": False, "f": np.nan, "O": ""}


@dataclass(frozen=True)
class Indicator:
    """A row of variables.csv. `position` counts from 0 in the study's order."""

    name: str
    position: int
    label: str
    is_labelled: bool
    measure: Measure
    size_only: bool
    adjustment: str
    reason: str
    """Why it is not among the joint variables."""

    @property
    def title(self) -> str:
        return self.label if self.is_labelled else self.label[:1].upper() + self.label[1:]

    @property
    def with_unit(self) -> str:
        return f"{self.label} ({self.measure.unit})" if self.measure.unit else self.label

    def file_name(self, what: str) -> str:
        """The stem of one of its figures."""
        return f"{self.position + 1:02d}-{slug(self.name)}-{what}"


def rows_of(table: pd.DataFrame) -> list[Row]:
    """As `itertuples` gives them, which is slow on texts."""
    row = _row_type(tuple(table))
    return list(map(row._make, zip(*(column.to_numpy(object) for _, column in table.items()), strict=True)))


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns, rename=True)


def rows_by_variable(table: pd.DataFrame) -> dict[str, list[Row]]:
    """No rows for a variable that it lacks."""
    grouped = defaultdict(list)
    for row in rows_of(table):
        grouped[row.variable].append(row)
    return grouped


def array_of(column: pd.Series) -> np.ndarray:
    """Flags, floats or texts. Equal texts are one object, which saves most of their memory."""
    if column.dtype.kind in "bfiu":
        return column.to_numpy(bool if column.dtype.kind == "b" else float)
    codes, distinct = _coded(column)
    return np.append(np.asarray(distinct, object), np.nan)[codes]


def positions_in(values: pd.Series | np.ndarray, choices: Iterable[str]) -> Integers:
    """Each value's position among the choices, or -1."""
    codes, distinct = _coded(values)
    positions = {choice: position for position, choice in enumerate(choices)}
    return np.array([*(positions.get(value, -1) for value in distinct.tolist()), -1], np.int32)[codes]


def _coded(values: pd.Series | np.ndarray) -> tuple[Integers, Any]:
    """Each value's position among the distinct ones, or -1 if it is absent; and those."""
    held = values.array if isinstance(values, pd.Series) else values
    return (held.codes, held.categories.array) if isinstance(held, pd.Categorical) else pd.factorize(held)


def _user_texts(column: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return np.array([user_text(text) for text in distinct.tolist()], dtype=object)[codes]


def _few_cases(indicator: Indicator, table: pd.DataFrame) -> Flags:
    """As far as a plain column or a ready-made rate shows it. Grades from 1 to 10 count nothing."""
    values = table[indicator.name].to_numpy(float)
    if indicator.adjustment:
        return np.zeros(len(values), bool)
    if scale := rate_scale(indicator.measure.unit):
        return few_behind(values, scale, table["population"].to_numpy(float))
    return is_small(values) & (looks_counted(values) and (values > 2 * FEW).any())


@dataclass(frozen=True)
class Results:
    """`tables` are those of tables/ by name. Units are referred to by their position in units.csv."""

    tables: Mapping[str, pd.DataFrame]
    provenance: Mapping[str, Any]
    _grouped: dict[str, dict[str, list[Row]]] = field(default_factory=dict, init=False, repr=False)
    _current: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)
    _few: dict[str, Flags] = field(default_factory=dict, init=False, repr=False)

    @property
    def study(self) -> Mapping[str, Any]:
        return self.provenance["study"]

    @cached_property
    def periods(self) -> list[str]:
        """Oldest first. None for a study without dates."""
        return sorted(self.tables["series"]["period"].unique()) if "series" in self.tables else []

    @property
    def period(self) -> str:
        """The current one, or ""."""
        return self.periods[-1] if self.periods else ""

    @property
    def data_date(self) -> str:
        return self.study["data_date"] or self.period

    def current(self, name: str) -> pd.DataFrame:
        """The current period's rows of a table that has all periods."""
        if name not in self._current:
            table = self.tables[name]
            self._current[name] = table[table["period"] == self.period] if self.period else table
        return self._current[name]

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.tables["units"]["id"], dtype=object)

    @cached_property
    def names(self) -> np.ndarray:
        """A name that several places share is followed by the code."""
        names = _user_texts(self.tables["units"]["name"])
        coded = pd.Index(names, dtype=object).duplicated(keep=False) | (names == "")
        rows = zip(names[coded], self.ids[coded].tolist(), strict=True)
        names[coded] = [user_text(f"{name} ({code})" if name else code) for name, code in rows]
        return names

    @cached_property
    def regions(self) -> np.ndarray:
        return _user_texts(self.tables["units"]["region"])

    @cached_property
    def region_names(self) -> dict[str, str]:
        """Of those that are codes. `say.region` gives what readers see."""
        return region_names(self.provenance)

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
        say, indicators = Wording(self.provenance.get("study", {}).get("language", "en")), {}
        stems = without_serials([row.variable for row in rows])
        for position, row in enumerate(rows):
            values, is_labelled = units[row.variable].to_numpy(float), row.label not in ("", row.variable)
            is_share = getattr(row, "scale", 1) == 100 and row.per and not (values > 100).any()
            unit = row.unit or ("%" if is_share or is_percentage(row.variable, values) else "")
            indicators[row.variable] = Indicator(
                row.variable,
                position,
                user_text(row.label if is_labelled else readable(stems[row.variable])),
                is_labelled,
                Measure.of(values, worded_unit(say, user_text(unit))),
                bool(row.size_only),
                row.adjustment,
                row.reason,
            )
        return indicators

    @cached_property
    def values(self) -> Floats:
        """(indicators, units)."""
        return self.tables["units"][list(self.indicators)].to_numpy(float).T

    @cached_property
    def margins(self) -> dict[str, Floats]:
        """By unit, for the indicators that have any."""
        table = self.current("margins").set_index("id").drop(columns=["period", "population"])
        return {str(name): column.reindex(self.ids).to_numpy(float) for name, column in table.items()}

    @cached_property
    def flags(self) -> dict[tuple[str, str], list[str]]:
        """The publisher's, by variable and id."""
        flags = defaultdict(list)
        for row in rows_of(self.current("flags")):
            flags[row.variable, row.id].append(row.flag)
        return dict(flags)

    def rests_on_few(self, rows: pd.DataFrame) -> Flags:
        """For each id, variable and perhaps period: whether the value is of 1 to 4 cases."""
        found = np.zeros(len(rows), bool)
        periods = rows["period"].to_numpy() if "period" in rows else np.full(len(rows), self.period)
        indicators, units = self.cells(rows)
        for period in set(periods):
            own = (periods == period) & (indicators >= 0) & (units >= 0)
            found[own] = self.few_cases(period)[indicators[own], units[own]]
        return found

    def few_cases(self, period: str = "") -> Flags:
        """The same as (indicators, units), by default in the current period."""
        period = period or self.period
        if period not in self._few:
            table = self.tables["units"]
            if period != self.period:
                series = self.tables["series"]
                table = series[series["period"] == period].set_index("id").reindex(self.ids)
            few = self._few[period] = np.array([_few_cases(it, table) for it in self.indicators.values()])
            if (listed := self.tables.get("small_counts")) is not None:
                few[self.cells(listed[listed["period"] == period])] = True
        return self._few[period]

    @property
    def has_counts(self) -> bool:
        return any(indicator.adjustment for indicator in self.indicators.values())

    def column(self, table: str, name: str, absent: object = None) -> np.ndarray:
        """A column by unit, or as (indicators, units) if the table has a `variable`.

        Where the table has no row stands `absent`: by default NaN, False or "".
        """
        frame = self.tables[table]
        values = frame[name]
        cells = self.cells(frame) if "variable" in frame else (self.units_of(frame["id"]),)
        if values.dtype.kind in "bfiu":
            numbers = array_of(values)
            return self._spread(cells, numbers, ABSENT[numbers.dtype.kind] if absent is None else absent)
        codes, distinct = _coded(values)
        texts = np.array([*distinct.tolist(), ABSENT["O"] if absent is None else absent, np.nan], object)
        return texts[self._spread(cells, codes, -2)]

    def _spread(self, cells: tuple[Integers, ...], values: np.ndarray, absent: object) -> np.ndarray:
        # One more along each axis takes the rows about no indicator or unit of the study.
        spread = np.full([size + 1 for size in self.values.shape[-len(cells) :]], absent, values.dtype)
        spread[cells] = values
        return spread[(slice(-1),) * len(cells)]

    def cells(self, table: pd.DataFrame) -> tuple[Integers, Integers]:
        """The indicator and the unit of each row."""
        return positions_in(table["variable"], self.indicators), self.units_of(table["id"])

    def units_of(self, ids: pd.Series) -> Integers:
        codes, distinct = _coded(ids)
        # In long tables, the categories start with the units' ids.
        own = self._id_texts
        alike = len(own) if len(distinct) >= len(own) and distinct[: len(own)].equals(own) else 0
        others = self.ids.get_indexer(pd.Index(np.asarray(distinct[alike:], object), dtype=object))
        return np.concatenate([np.arange(alike), others, [-1]], dtype=np.int32)[codes]

    @cached_property
    def _id_texts(self) -> Any:
        return self.tables["units"]["id"].array

    def name_of(self, code: str) -> str:
        return self.names[self.ids.get_loc(code)]

    @cached_property
    def links(self) -> tuple[Integers, Integers]:
        """Units and their neighbours, sorted by unit."""
        units, neighbours = (self.units_of(self.tables["neighbours"][side]) for side in ("id", "neighbour"))
        order = np.argsort(units, kind="stable")
        return units[order], neighbours[order]

    @cached_property
    def changed_units(self) -> Integers:
        """The unit of each row of changes.csv; -1 for a place that is gone, and for a row about no place."""
        return self.units_of(self.tables["changes"]["id"])

    def rows(self, table: str, indicator: Indicator) -> list[Row]:
        """An indicator's rows in a table that has a few for each."""
        if table not in self._grouped:
            self._grouped[table] = rows_by_variable(self.tables[table])
        return self._grouped[table][indicator.name]
