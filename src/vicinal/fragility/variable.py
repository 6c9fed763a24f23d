"""One variable in the user's units, and the way from those to the values that are tested."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from vicinal.dependence.rates import RateFit, fit_rates
from vicinal.frames import Floats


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

    def fit(self, values: Floats) -> RateFit | None:
        """The empirical Bayes adjustment that `values` would get; none unless the variable is a count."""
        if self.counted is None:
            return None
        return fit_rates(values, self.counted.bases, self.counted.model, self.counted.scale)

    @property
    def limits(self) -> tuple[float, float]:
        """The values that are possible: a count is not negative, and a share does not exceed its base."""
        if self.counted is None:
            return -np.inf, np.inf
        return 0.0, self.counted.scale if self.counted.model == "share" else np.inf
