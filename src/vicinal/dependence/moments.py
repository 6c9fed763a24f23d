"""The classic statistics, their null variances and their normal p-values (Cliff and Ord 1981).

Values have shape (n,) and weights (n, n), with a zero diagonal. The variances also take arrays of kurtosis.
Sums over units avoid BLAS, whose last digits depend on its thread count.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from vicinal.dependence.options import Alternative
from vicinal.frames import Floats
from vicinal.kernels import kernel

MIN_UNITS = 4
# Values that differ by no more than this share of their size differ by rounding alone.
ROUNDING = 4 * float(np.finfo(np.float64).eps)
# A value more than this many times all others changes G no further, but its moments would underflow.
DWARFS = 1e20


@dataclass(frozen=True)
class WeightSums:
    """All that the null moments need to know of the weights."""

    n: int
    s0: float
    s1: float
    s2: float
    totals: Floats
    """Per unit, the weight that it gives plus the weight that it receives."""
    both_ways: csr_array
    """W + W'."""


def weight_sums(weights: csr_array) -> WeightSums:
    """S0, S1, S2 and each unit's total."""
    both_ways = weights + weights.T
    totals = both_ways @ np.ones(weights.shape[0])
    return WeightSums(
        n=weights.shape[0],
        s0=float(weights.data.sum()),
        s1=dot(both_ways.data, both_ways.data) / 2,
        s2=dot(totals, totals),
        totals=totals,
        both_ways=both_ways,
    )


def dot(left: Floats, right: Floats) -> float:
    """The inner product of two vectors."""
    return float(np.einsum("i,i", left, right))


def is_constant(values: Floats) -> bool:
    """Whether the values are equal up to rounding."""
    low, high = float(values.min()), float(values.max())
    return high - low <= ROUNDING * max(abs(low), abs(high))


def rescaled(values: Floats) -> Floats:
    """Values times the power of two that brings them within (-1, 1), so that no moment overflows."""
    return np.ldexp(values, -math.frexp(np.abs(values).max())[1])


def capped(values: Floats) -> Floats:
    """`rescaled` values with the same G, none of which dwarfs all others beyond need."""
    runner_up = float(np.partition(values, -2)[-2])
    return rescaled(np.minimum(values, DWARFS * runner_up))


def deviations(values: Floats) -> Floats:
    """Values with mean 0 and mean square 1, whatever their magnitude. They must not all be equal."""
    centred = rescaled(values)
    for _ in range(2):  # the first mean is rounded at the size of the values, not of their spread
        centred -= centred.sum() / len(centred)
    return centred / np.sqrt(dot(centred, centred) / len(centred))


def middle(values: Floats) -> float:
    """The upper median. Being one of the values, it turns all that are tied with it into exact zeros."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def kurtosis(centred: Floats) -> float:
    """b2 of centred values; 3 for Gaussian data."""
    squares = centred * centred
    return len(centred) * dot(squares, squares) / float(squares.sum()) ** 2


def moran(centred: Floats, weights: csr_array, sums: WeightSums) -> float:
    """Moran's I (Moran 1950) of centred values."""
    return sums.n / sums.s0 * dot(centred, weights @ centred) / dot(centred, centred)


def moran_expectation(n: int) -> float:
    """The null mean of I."""
    return -1 / (n - 1)


def moran_variance_normal(sums: WeightSums) -> float:
    """The null variance of I for Gaussian data."""
    n, s0, s1, s2 = sums.n, sums.s0, sums.s1, sums.s2
    return (n * n * s1 - n * s2 + 3 * s0**2) / ((n * n - 1) * s0**2) - moran_expectation(n) ** 2


def moran_variance_terms(sums: WeightSums) -> tuple[float, float]:
    """(a1, a2), such that the variance of I over all arrangements is a1 - a2 * b2."""
    n, s0, s1, s2 = sums.n, sums.s0, sums.s1, sums.s2
    divisor = (n - 1) * (n - 2) * (n - 3) * s0**2
    a1 = n * ((n * n - 3 * n + 3) * s1 - n * s2 + 3 * s0**2) / divisor - moran_expectation(n) ** 2
    a2 = ((n * n - n) * s1 - 2 * n * s2 + 6 * s0**2) / divisor
    return a1, a2


def moran_variance(sums: WeightSums, b2: Any) -> Any:
    """The variance of I over all arrangements of values with kurtosis `b2`."""
    a1, a2 = moran_variance_terms(sums)
    return a1 - a2 * b2


def geary(centred: Floats, weights: csr_array, sums: WeightSums) -> float:
    """Geary's c (Geary 1954) of centred values. Its null mean is 1, and clustering lowers it."""
    squares = centred * centred
    differences = dot(sums.totals, squares) - 2 * dot(centred, weights @ centred)
    return (sums.n - 1) * differences / (2 * sums.s0 * float(squares.sum()))


def geary_variance_normal(sums: WeightSums) -> float:
    """The null variance of c for Gaussian data."""
    n, s0 = sums.n, sums.s0
    return ((2 * sums.s1 + sums.s2) * (n - 1) - 4 * s0**2) / (2 * (n + 1) * s0**2)


def geary_variance(sums: WeightSums, b2: Any) -> Any:
    """The variance of c over all arrangements of values with kurtosis `b2`."""
    n, s0, s1, s2 = sums.n, sums.s0, sums.s1, sums.s2
    return (
        (n - 1) * s1 * (n * n - 3 * n + 3 - (n - 1) * b2)
        - (n - 1) * s2 * (n * n + 3 * n - 6 - (n * n - n + 2) * b2) / 4
        + s0**2 * (n * n - 3 - (n - 1) ** 2 * b2)
    ) / (n * (n - 2) * (n - 3) * s0**2)


def getis_ord(values: Floats, weights: csr_array) -> float:
    """General G (Getis and Ord 1992) of values that are not negative, two or more of them positive."""
    values = capped(values)
    return dot(values, weights @ values) / all_products(values)


def getis_ord_expectation(sums: WeightSums) -> float:
    """The null mean of G."""
    return sums.s0 / (sums.n * (sums.n - 1))


def getis_ord_variance(values: Floats, sums: WeightSums) -> float:
    """The variance of G over all arrangements of the values."""
    values = capped(values)
    return product_variance(values, middle(values), sums) / all_products(values) ** 2


def product_variance(values: Floats, centre: float, sums: WeightSums) -> float:
    """The variance of x'Wx over all arrangements of the values, whose `middle` is `centre`.

    This is Getis and Ord's variance, rearranged around the median. Their E[G^2] - E[G]^2 cancels to nothing
    when the spread is small beside the mean, and central moments cancel when one value dwarfs the rest.
    """
    n, s0, s1 = sums.n, sums.s0, sums.s1
    uneven = sums.totals - 2 * s0 / n
    unevenness = dot(uneven, uneven)
    # The products of pairs split into a sum over units and an uncorrelated sum over links.
    pair_squares, unit_squares = _split_products(values, centre)
    link_squares = s1 / 2 - s0**2 / (n * (n - 1)) - unevenness / (2 * (n - 2))
    return unevenness * unit_squares / (n - 1) + 2 * link_squares * pair_squares / (n * (n - 3))


@kernel()
def _split_products(values: Floats, centre: float) -> tuple[float, float]:
    """The sums of squares of the products' two parts: that of pairs, and that of single units."""
    n = len(values)
    others = np.empty(n)
    total = squares = products = square_products = 0.0
    # Sums over the other units run from both ends: total less own would be lost for a unit that dwarfs them.
    for unit in range(n):
        rest = values[unit] - centre
        others[unit] = total
        products += 2 * rest * total
        square_products += 2 * rest * rest * squares
        total += rest
        squares += rest * rest
    later = row_squares = unit_squares = 0.0
    for unit in range(n - 1, -1, -1):
        rest = values[unit] - centre
        row = rest * (others[unit] + later) - products / n
        later += rest
        row_squares += row * row
        unit_squares += (row / (n - 2) + centre * (rest - total / n)) ** 2
    return square_products - products**2 / (n * (n - 1)) - 2 * row_squares / (n - 2), unit_squares


def all_products(values: Floats) -> float:
    """The sum of x[i] * x[j] over all i != j, accurate also when one value dwarfs the rest."""
    return 2 * dot(values[1:], values[:-1].cumsum())


def tail_p(greater: Any, less: Any, alternative: Alternative) -> Any:
    """The p-value of an alternative, from the two tails: two-sided is twice the smaller, at most 1."""
    if alternative == "two-sided":
        return np.minimum(1.0, 2 * np.minimum(greater, less))
    return greater if alternative == "greater" else less


def normal_p(z: Any, alternative: Alternative) -> Any:
    """The p-value of z-scores that are positive under clustering."""
    return tail_p(ndtr(-z), ndtr(z), alternative)
