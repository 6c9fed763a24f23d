"""The exact mean and variance of the classic statistics when values are shuffled only within bands.

A sum of products splits into uncorrelated parts: one over the units of each band, one over the links within
each band, and one over the links between each two bands. With one band these are Cliff and Ord's moments.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from vicinal.dependence.moments import WeightSums, all_products, capped, deviations, dot
from vicinal.frames import Floats, Integers

# A variance below this share of the terms that it is the difference of is rounding error.
NO_VARIANCE = 1e-11


class BandedMoments:
    """All that the null moments need to know of the weights and of `bands`, numbered from 0 without gaps."""

    def __init__(self, sums: WeightSums, bands: Integers) -> None:
        self.sums, self.bands = sums, bands
        self.members = members = np.bincount(bands).astype(np.float64)
        units = np.arange(sums.n)
        belongs = csr_array((np.ones(sums.n), (units, bands)))
        by_band = sums.both_ways @ belongs
        own = by_band[units, bands]
        totals, squares = belongs.T @ by_band, belongs.T @ sums.both_ways.power(2) @ belongs
        self.inside, self.uneven = totals.diagonal() / 2, self._centred(own)
        self.within = (
            squares.diagonal() / 4
            - _over(self.inside**2, members * (members - 1))
            - _over(self._total(self.uneven**2), 2 * (members - 2))
        )
        # The weights between two bands, less their row and column means, squared and summed.
        rows = (belongs.T @ by_band.power(2)) * (1 / members)
        between = (squares - rows - rows.T + totals.power(2) * (1 / members) * (1 / members)[:, None]).tocoo()
        between.data[between.row == between.col] = 0
        self.between = between.tocsr()

    def null(self, test: str, values: Floats) -> tuple[float, float]:
        """The statistic's mean and standard deviation; the latter is NaN if it is lost in rounding.

        `test` is `geary`, `getis_ord` or a kind of Moran, whose values are ranked already if need be.
        """
        sums = self.sums
        if test == "getis_ord":
            values = capped(values)
            factor = 1 / all_products(values)
        else:
            values = deviations(values)
            factor = (1 - sums.n) / (sums.n * sums.s0) if test == "geary" else 1 / sums.s0
        mean, variance = self._moments(values, -sums.totals / 2 if test == "geary" else np.zeros(sums.n))
        return factor * mean, abs(factor) * math.sqrt(variance)

    def _moments(self, values: Floats, diagonal: Floats) -> tuple[float, float]:
        """Of x'Wx + diagonal'x^2."""
        members, bands = self.members, self.bands
        rest = self._centred(values)
        means, square = values - rest, rest * rest
        m2, m3, m4 = (self._total(power) for power in (square, square * rest, square * square))
        variances, spread = _over(m2, members - 1), m4 - m2 * m2 / members
        lag = self.sums.both_ways @ means
        mean = dot(means, lag) / 2 - dot(self.inside, variances / members)
        mean += dot(diagonal, means * means + (m2 / members)[bands])
        # What each unit's deviation from its band's mean is multiplied by, and what its square is.
        linear = self._centred(lag + 2 * diagonal * means)
        quadratic = self._centred(diagonal) - _over(self.uneven, members[bands] - 2)
        by_unit = self._total(linear**2) * m2 + 2 * self._total(linear * quadratic) * m3
        by_unit += self._total(quadratic**2) * spread
        by_pair = m2 * m2 * (1 - _over(1, members * (members - 1))) - m4 - _over(2 * spread, members - 2)
        variance = dot(variances, self.between @ variances) / 2
        variance += (
            _over(by_unit, members - 1) + _over(2 * self.within * by_pair, members * (members - 3))
        ).sum()
        size = self.sums.s1 * (dot(values, values) / len(values)) ** 2
        return mean, variance if variance > NO_VARIANCE * size else math.nan

    def _total(self, values: Floats) -> Floats:
        return np.bincount(self.bands, values).astype(np.float64)

    def _centred(self, values: Floats) -> Floats:
        return values - (self._total(values) / self.members)[self.bands]


def _over(numerator: Floats | float, divisor: Floats) -> Floats:
    """The quotient, or zero for a band too small to have such a part."""
    return np.divide(numerator, divisor, out=np.zeros(len(divisor)), where=divisor > 0)
