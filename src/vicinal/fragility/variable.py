"""One variable in the user's units, and the way from those to the values that are tested."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from vicinal.data.dataset import Dataset
from vicinal.dependence.banded_moments import BandedMoments
from vicinal.dependence.rates import RateFit, fit_rates, rate_scale
from vicinal.dependence.sizes import size_frame
from vicinal.fragility.subgraphs import TwoWaySubgraph
from vicinal.frames import Floats, Integers


@dataclass(frozen=True)
class Counted:
    """A rate is `scale` * count / base, and the count follows `model`."""

    bases: Floats
    model: str
    scale: float


@dataclass(frozen=True)
class Variable:
    """Values over the whole map, NaN where missing."""

    name: Hashable
    values: Floats
    counted: Counted | None = None
    sizes: Floats | None = None
    """The units' sizes, if values are shuffled only within bands of like size."""

    def fit(self, values: Floats) -> RateFit | None:
        """The empirical Bayes adjustment that `values` would get; none unless the variable is a count."""
        if self.counted is None:
            return None
        return fit_rates(values, self.counted.bases, self.counted.model, self.counted.scale)

    def bands(self, subgraph: TwoWaySubgraph) -> Integers:
        """The band of each of the subgraph's units."""
        banded = self.banded(subgraph)
        return banded.bands if banded else np.zeros(subgraph.n, np.intp)

    def banded(self, subgraph: TwoWaySubgraph) -> BandedMoments | None:
        """The null moments within the bands; none if there is only one."""
        return None if self.sizes is None else subgraph.moments_within_bands(self.sizes)

    @property
    def limits(self) -> tuple[float, float]:
        """The values that are possible: a count is not negative, and a share does not exceed its base."""
        if self.counted is None:
            return -np.inf, np.inf
        return 0.0, self.counted.scale if self.counted.model == "share" else np.inf


def variables_in(dataset: Dataset) -> dict[Hashable, Variable]:
    """By name, with the sizes that the tests get."""
    variables, models = {}, dataset.models
    columns = dataset.values.to_numpy().T, size_frame(dataset).to_numpy().T
    for name, column, sizes in zip(dataset.variables.index, *columns, strict=True):
        values, counted = column.copy(), None
        if name in models:
            count, base = (frame[name].to_numpy(np.float64) for frame in (dataset.counts, dataset.bases))
            values[~(base > 0)] = np.nan
            counted = Counted(base, models[name], rate_scale(values, count, base))
        variables[name] = Variable(name, values, counted, None if np.isnan(sizes).all() else sizes)
    return variables
