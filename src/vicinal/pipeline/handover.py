"""The library's objects, read back from the folders of earlier jobs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from vicinal.pipeline.store import Folder


@dataclass(frozen=True)
class Units:
    """The output of the `units` rule. `counts` and `bases` have a column for each variable with a model."""

    values: pd.DataFrame
    variables: pd.DataFrame
    counts: pd.DataFrame
    bases: pd.DataFrame
    population: pd.Series | None

    @classmethod
    def read(cls, folder: Folder, batch: int = 0, batches: int = 1) -> Self:
        """Every variable, or every `batches`-th one."""
        units = folder.table("units").set_index("id")
        variables = folder.frame("variables").iloc[batch::batches]
        population = units["population"] if units["population"].notna().any() else None
        counts, bases = (folder.frame(name).filter(variables.index) for name in ("counts", "bases"))
        return cls(units[list(variables.index)], variables, counts, bases, population)

    @property
    def models(self) -> dict[str, str]:
        return {name: model for name, model in self.variables["model"].items() if model}

    def joint(self, settings: Mapping[str, Any]) -> tuple[Any, ...]:
        """The arguments of `outliers.joint.prepare`."""
        variables = self.variables.copy()
        variables.update(pd.Series(settings["transforms"], name="transform", dtype="str"))
        return self.values, variables, self.counts, self.bases, self.population, settings["compositions"]
