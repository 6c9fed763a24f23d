"""The figures of a study, by place and variable: what every analysis starts from."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from vicinal.data.codes import Flag
from vicinal.data.input_tables import DECISIONS
from vicinal.errors import InputError, some, suggestion
from vicinal.frames import LARGEST_COUNT, Flags, aligned, numeric_frame, population_of

if TYPE_CHECKING:
    from geopandas import GeoSeries

Compositions = Mapping[str, Sequence[Hashable]]

# What is known of a variable that is only a column of numbers.
PLAIN_VARIABLE = {"unit": "", "transform": "auto", "model": "", "scale": 1.0, "size_only": False}
MODELS = ("share", "events")
# Errors are squared.
LARGEST_ERROR = 1e150
BY_VARIABLE = ("values", "counts", "bases", "errors", "flags")


def decision_rows(rows: Iterable[Sequence[object]] = ()) -> pd.DataFrame:
    kinds = {it.name: float if it.type is float else "str" for it in DECISIONS.columns}
    return pd.DataFrame(list(rows), columns=DECISIONS.names).astype(kinds)


# Building even an empty table takes longer than a test of a small map.
_no_decisions = cache(decision_rows)


@dataclass(frozen=True, eq=False)
class Dataset:
    """One period's figures, with those of the periods before it. All frames by id share one sorted index."""

    places: pd.DataFrame
    """By id: name and region."""
    variables: pd.DataFrame
    """By variable: label, unit, transform, the `model` and `scale` of a count, and `size_only`."""
    values: pd.DataFrame
    """By id: a column per variable, NaN where a value is missing."""
    counts: pd.DataFrame
    """By id: the count of each variable that has a model, and is scale * count / base."""
    bases: pd.DataFrame
    """By id: their bases."""
    errors: pd.DataFrame
    """By id: the standard errors of the variables that have any."""
    flags: pd.DataFrame
    """By id: the publisher's flags, as text, of the variables that have any."""
    population: pd.Series | None = None
    period: str = ""
    """Empty for a study without dates."""
    earlier: tuple["Dataset", ...] = ()
    """Oldest first, with the same places and variables."""
    compositions: Compositions = field(default_factory=dict)
    """The groups of variables that are parts of a whole."""
    geometry: "GeoSeries | None" = None
    """Jobs get none here, and name the shapes or their centres as an input if they need them."""
    denominators: pd.DataFrame | None = None
    """By id: the base of each ratio of sums that is no count."""
    totals: tuple[Hashable, ...] = ()
    """The variables that add up over places."""
    decisions: pd.DataFrame = field(default_factory=lambda: _no_decisions().copy(deep=False))
    """The rows of decisions.csv, for all periods. They are applied already."""
    order: pd.Series | None = None
    """By id: the rank of the place's row in the first table. It serves only to find blocks of wrong rows."""

    @classmethod
    def of(
        cls,
        data: "pd.DataFrame | pd.Series | Dataset",
        population: pd.Series | None = None,
        *,
        errors: pd.DataFrame | pd.Series | None = None,
        bases: pd.DataFrame | None = None,
        variables: pd.DataFrame | None = None,
        compositions: Compositions | None = None,
        largest: float = np.inf,
    ) -> "Dataset":
        """Users' frames, checked and sorted. `variables` may give any column for any variable.

        A variable with a `model` needs its column in `bases`. No value may lie beyond ±`largest`. `errors`
        has the standard errors of any of the variables, NaN where unknown; a Series is those of the only one.
        Of a Dataset, only `population`, `errors` and `compositions` can be replaced.

        `data` has a row per place and a column per variable. Returns their Dataset, without a geometry.

        >>> rates, people = pd.DataFrame({"old": [25.0, 10.0]}), pd.DataFrame({"old": [40, 300]})
        >>> share = pd.DataFrame({"model": "share", "scale": 100}, index=["old"])
        >>> Dataset.of(rates, bases=people, variables=share).counts["old"].tolist()
        [10.0, 30.0]
        """
        if not isinstance(data, Dataset):
            data = _from_frames(numeric_frame(data, largest), bases, variables)
        elif bases is not None or variables is not None:
            raise InputError("A Dataset has its own `bases` and `variables`. Leave those arguments out.")
        if population is not None:
            data = replace(data, population=population_of(population, data.ids))
        if errors is not None:
            data = replace(data, errors=_checked_errors(errors, data.values))
        return data if compositions is None else replace(data, compositions=compositions)

    @property
    def ids(self) -> pd.Index:
        return self.values.index

    @property
    def models(self) -> dict[Hashable, str]:
        """`share` or `events`, for each variable that is a count over a base."""
        return {name: model for name, model in self.variables["model"].items() if model}

    @property
    def censored(self) -> pd.DataFrame:
        """Shaped like the values: where only a bound is published, as in `250,000+`."""
        return self.flagged(Flag.CENSORED)

    def flagged(self, flag: Flag) -> pd.DataFrame:
        """Shaped like the values: where this is one of a value's flags."""
        whole = rf"(?:^|\|){flag}(?:\||$)"
        found = {name: text.str.contains(whole, na=False) for name, text in self.flags.items()}
        return pd.DataFrame(found, self.ids).reindex(columns=self.values.columns, fill_value=False)

    def select(self, names: Iterable[Hashable]) -> Self:
        """These variables alone, in this order."""
        names = _known(names, self.variables.index, "variables")
        kept = {title: [it for it in parts if it in names] for title, parts in self.compositions.items()}
        return replace(
            self,
            variables=self.variables.iloc[self.variables.index.get_indexer(names)],
            earlier=tuple(before.select(names) for before in self.earlier),
            compositions={title: parts for title, parts in kept.items() if len(parts) > 1},
            **{part: _columns(getattr(self, part), names) for part in BY_VARIABLE},
        )

    def at(self, ids: Iterable[Hashable]) -> Self:
        """These places alone, in the dataset's order."""
        return self.where(self.ids.isin(_known(ids, self.ids, "places")))

    def where(self, kept: Flags) -> Self:
        """Likewise, from a flag per place."""
        by_id = (*BY_VARIABLE, "places", "population", "geometry", "denominators", "order")
        parts = {part: getattr(self, part) for part in by_id}
        return replace(
            self,
            earlier=tuple(before.where(kept) for before in self.earlier),
            decisions=self.decisions[self.decisions["id"].isin(self.ids[kept])],
            **{part: rows[kept] for part, rows in parts.items() if rows is not None},
        )

    def described(self, **columns: Mapping[Hashable, str]) -> Self:
        """With another `label`, `unit` or `transform` for some variables."""
        changed = {
            column: [given.get(name, old) for name, old in self.variables[column].items()]
            for column, given in columns.items()
        }
        return replace(self, variables=self.variables.assign(**changed))

    def table(self) -> pd.DataFrame:
        """By id: name, region, population and the values, as in units.csv."""
        population = float("nan") if self.population is None else self.population
        values = self.values.drop(columns="population", errors="ignore")
        return pd.concat([self.places.assign(population=population), values], axis=1)


def _known(wanted: Iterable[Hashable], index: pd.Index, what: str) -> pd.Index:
    labels = pd.Index([wanted] if isinstance(wanted, str) else list(wanted), tupleize_cols=False)
    if len(unknown := labels[~labels.isin(index)]):
        raise InputError(f"The dataset lacks the {what} {some(unknown)}. Its own are {some(index)}.")
    return labels.unique()


def _columns(frame: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """Those of the columns that the frame has. By position, since a name may be a tuple or a boolean."""
    positions = frame.columns.to_flat_index().get_indexer(names)
    return frame.iloc[:, positions[positions >= 0]]


def _checked_errors(errors: pd.DataFrame | pd.Series, values: pd.DataFrame) -> pd.DataFrame:
    errors = aligned(errors, values.index, "`errors`")
    if isinstance(errors, pd.Series) and values.shape[1] == 1:
        errors = errors.to_frame().set_axis(values.columns, axis=1)
    errors = numeric_frame(errors, LARGEST_ERROR)
    if len(unknown := errors.columns[~errors.columns.isin(values.columns)]):
        raise InputError(f"`errors` has {some(unknown)}, which the data lack. Name its columns like theirs.")
    if (negative := (errors < 0).any(axis=1)).any():
        raise InputError(
            f"`errors` is negative for {some(errors.index[negative])}. "
            "Set it to NaN where it is unknown, and to 0 where a value is exact."
        )
    return errors


def _from_frames(values: pd.DataFrame, bases: pd.DataFrame | None, variables: pd.DataFrame | None) -> Dataset:
    ids, names = values.index, values.columns.to_flat_index().rename("variable")
    if not all(isinstance(frame, pd.DataFrame | None) for frame in (bases, variables)):
        raise InputError("Each of `bases` and `variables` must be a DataFrame.")
    given = {} if variables is None else {name: dict(row.dropna()) for name, row in variables.iterrows()}
    if unknown := [name for name in given if name not in names]:
        raise InputError(f"`variables` describes {some(unknown)}, which the data lack. Index it by column.")
    rows = [{"label": str(name)} | PLAIN_VARIABLE | given.get(name, {}) for name in names]
    described, none = pd.DataFrame(rows, names), pd.DataFrame(index=ids)
    counted = [name for name, row in zip(names, rows, strict=True) if row["model"]]
    for model in (row["model"] for row in rows):
        if model and model not in MODELS:
            raise InputError(f"Unknown count model {model!r}. {suggestion(str(model), MODELS)}")
    if odd := set(counted) ^ set(() if bases is None else bases.columns):
        raise InputError(
            f"Give {some(sorted(odd, key=str))} both a `model` in `variables` and `bases`, or neither."
        )
    dataset = Dataset(
        pd.DataFrame({"name": "", "region": ""}, ids), described, values, none, none, none, none
    )
    if bases is None or not counted:
        return dataset
    bases = numeric_frame(aligned(bases[counted], ids, "`bases`"), LARGEST_COUNT)
    return replace(dataset, counts=values[counted] * bases / described["scale"][counted], bases=bases)
