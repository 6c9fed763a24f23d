"""The figures of a study, by place and variable: what every analysis starts from."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from vicinal.frames import aligned, numeric_frame, population_of

# What is known of a variable that is only a column of numbers.
PLAIN_VARIABLE = {"unit": "", "transform": "auto", "model": "", "scale": 1.0, "size_only": False}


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

    @classmethod
    def of(
        cls,
        data: "pd.DataFrame | pd.Series | Dataset",
        population: pd.Series | None = None,
        *,
        bases: pd.DataFrame | None = None,
        variables: pd.DataFrame | None = None,
    ) -> "Dataset":
        """Users' frames, checked and sorted. `variables` may give any column for any variable."""
        if isinstance(data, Dataset):
            return (
                data if population is None else replace(data, population=population_of(population, data.ids))
            )
        values = numeric_frame(data)
        ids, names = values.index, values.columns.rename("variable")
        given = {} if variables is None else variables.to_dict("index")
        described = pd.DataFrame(
            [{"label": str(name)} | PLAIN_VARIABLE | given.get(name, {}) for name in names], names
        )
        none = pd.DataFrame(index=ids)
        bases = none if bases is None else aligned(bases, ids, "`bases`").filter(names)
        return cls(
            places=none.assign(name="", region=""),
            variables=described,
            values=values,
            counts=values[bases.columns] * bases / described["scale"][bases.columns],
            bases=bases,
            errors=none,
            flags=none,
            population=None if population is None else population_of(population, ids),
        )

    @property
    def ids(self) -> pd.Index:
        return self.values.index

    @property
    def models(self) -> dict[str, str]:
        """`share` or `events`, for each variable that is a count over a base."""
        return {name: model for name, model in self.variables["model"].items() if model}

    def select(self, names: Iterable[Hashable]) -> Self:
        """These variables alone, in this order."""
        names = list(names)
        parts = ("values", "counts", "bases", "errors", "flags")
        return replace(
            self,
            variables=self.variables.loc[names],
            earlier=tuple(before.select(names) for before in self.earlier),
            **{part: getattr(self, part).filter(names) for part in parts},
        )

    def described(self, **columns: Mapping[Hashable, str]) -> Self:
        """With another `label`, `unit` or `transform` for some variables."""
        variables = self.variables.copy()
        variables.update(pd.DataFrame(columns, dtype="str"))
        return replace(self, variables=variables)

    def table(self) -> pd.DataFrame:
        """By id: name, region, population and the values, as in units.csv."""
        population = float("nan") if self.population is None else self.population
        values = self.values.drop(columns="population", errors="ignore")
        return pd.concat([self.places.assign(population=population), values], axis=1)
