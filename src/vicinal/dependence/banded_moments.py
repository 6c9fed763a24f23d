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
        links, count = sums.both_ways, len(members)
        # The weights are summed by unit and band, and then by pair of bands, with their squares as the
        # imaginary part: a search for removals comes here at every step, and each sparse product is dear.
        pairs = links.data + 1j * links.data**2
        by_band = csr_array((pairs, bands[links.indices], links.indptr.copy()), (sums.n, count))
        by_band.sum_duplicates()
        units = np.repeat(np.arange(sums.n), np.diff(by_band.indptr))
        weights, is_own = by_band.data.real, bands[units] == by_band.indices
        by_band.data.imag -= 2 * weights**2 * ~is_own / members[by_band.indices]
        edges = np.append(0, np.bincount(bands).cumsum())
        belongs = np.ones(sums.n), np.argsort(bands, kind="stable"), edges
        blocks = csr_array(belongs, (count, sums.n)) @ by_band
        diagonal = blocks.diagonal()
        self.inside = diagonal.real / 2
        uneven = self._centred(np.bincount(units, weights * is_own, sums.n).astype(np.float64))
        # One over the members less 1, 2 and 3; zero for a band too small to have such a part.
        fewer = members - np.arange(1, 4)[:, None]
        self.over = over = (fewer > 0) / np.maximum(fewer, 1)
        self.within = (
            diagonal.imag / 4 - self.inside**2 * over[0] / members - self._total(uneven**2) * over[1] / 2
        )
        self.uneven = uneven * over[1][bands]
        # The weights between two bands, less their row and column means, squared and summed. An entry has
        # twice the rows' part and its mirror twice the columns', which a quadratic form evens out.
        self.pairs = first, second = np.repeat(np.arange(count), np.diff(blocks.indptr)), blocks.indices
        squares = blocks.data.imag + blocks.data.real**2 / (members[first] * members[second])
        self.between = squares * (first != second)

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
        members, bands, over = self.members, self.bands, self.over
        rest = self._centred(values)
        means, square = values - rest, rest * rest
        m2, m3, m4 = (self._total(power) for power in (square, square * rest, square * square))
        variances, spread = m2 * over[0], m4 - m2 * m2 / members
        lag = self.sums.both_ways @ means
        mean = dot(means, lag) / 2 - dot(self.inside, variances / members)
        mean += dot(diagonal, means * means + (m2 / members)[bands])
        # What each unit's deviation from its band's mean is multiplied by, and what its square is.
        linear = self._centred(lag + 2 * diagonal * means)
        quadratic = self._centred(diagonal) - self.uneven
        by_unit = self._total(linear**2) * m2 + 2 * self._total(linear * quadratic) * m3
        by_unit += self._total(quadratic**2) * spread
        by_pair = m2 * m2 * (1 - over[0] / members) - m4 - 2 * spread * over[1]
        variance = dot(self.between, variances[self.pairs[0]] * variances[self.pairs[1]]) / 2
        variance += (by_unit * over[0] + 2 * self.within * by_pair * over[2] / members).sum()
        size = self.sums.s1 * (dot(values, values) / len(values)) ** 2
        return mean, variance if variance > NO_VARIANCE * size else math.nan

    def _total(self, values: Floats) -> Floats:
        return np.bincount(self.bands, values).astype(np.float64, copy=False)

    def _centred(self, values: Floats) -> Floats:
        return values - (self._total(values) / self.members)[self.bands]
