"""How far chance alone could put a value from its neighbours', when it rests on few events or on a sample.

No transform makes a handful of events Gaussian: one death in a hamlet is a rate far beyond any fitted tail.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import csr_array
from scipy.special import chdtri, xlogy

from vicinal.dependence.estimates import Estimates
from vicinal.frames import Floats, Integers
from vicinal.outliers.student import TINY

# What fractions and percentages are shares of.
WHOLES = (1.0, 100.0)
# The share of cells that may be wrong, and so out of a rate's range.
STRAY_SHARE = 0.05
FITTING_STEPS = 6
# Cells further out than this have no say in what one event weighs, or they would excuse themselves.
FURTHEST_FITTED = 4.0
# Deviations. A flagged place was picked from many, so its 90% margin is too narrow a test.
WITHIN_MARGINS = 3.0


@dataclass(frozen=True)
class Rate:
    """A variable of n units that is `weight` * events / base."""

    column: int
    values: Floats
    """Zero where the base is."""
    bases: Floats
    """Zero where the cell is missing or no rate."""
    weight: float


def declared_rate(column: int, values: Floats, bases: Floats, scale: float, is_share: bool) -> Rate:
    """A variable that is `scale` * count / base. A share is counted from its rarer side."""
    shares = values / scale
    if not is_share:
        return _rate(column, shares, bases, 1.0)
    typical = np.clip(np.nanmedian(shares), 0, 1)
    # A binomial count varies less than a Poisson count, by this weight.
    return _rate(column, 1 - shares if typical > 0.5 else shares, bases, max(typical, 1 - typical))


def inferred_rate(
    column: int, values: Floats, population: Floats, neighbours: Integers, rows: Integers
) -> Rate | None:
    """A variable read as a rate of `population`, if small units among `rows` vary more as rates do."""
    low, middle, high = np.nanquantile(values, [STRAY_SHARE, 0.5, 1 - STRAY_SHARE])
    if low < 0:
        return None
    whole = next((one for one in WHOLES if one / 2 < middle and high <= one), None)
    rate = _rate(column, values if whole is None else whole - values, population, 1.0)
    weight = _event_weight(rate, neighbours, rows)
    return replace(rate, weight=weight) if weight > 0 else None


def survey_deviations(estimates: Iterable[Estimates], neighbours: Integers, trust: Floats) -> Floats:
    """(n, estimates): how many deviations of sampling noise each value lies from its neighbours'."""
    pool = _pool(neighbours, trust)
    return np.column_stack([one.against(pool)[1] for one in estimates])


def explained_by_margins(estimates: Estimates, neighbours: Integers) -> Floats:
    """The values (n,), with the neighbours' mean in place of those that are within their margins of it."""
    expected, deviation = estimates.against(_pool(neighbours, np.ones(len(neighbours))))
    return np.where(deviation <= WITHIN_MARGINS, expected, estimates.values)


def deviations(rates: list[Rate], neighbours: Integers, trust: Floats) -> Floats:
    """(n, rates): how many standard deviations each count lies from its neighbours', if they share one rate.

    Neighbours count in proportion to their `trust` (n,). Infinite where chance excuses nothing.
    """
    pool = _pool(neighbours, trust)
    result = np.empty((len(trust), len(rates)))
    for position, rate in enumerate(rates):
        events = rate.values * rate.bases / rate.weight
        result[:, position] = _deviation(events, rate.bases, pool @ events, pool @ rate.bases)
    return result


def _rate(column: int, values: Floats, bases: Floats, weight: float) -> Rate:
    is_rate = (values >= 0) & (bases > 0)
    return Rate(column, np.where(is_rate, values, 0), np.where(is_rate, bases, 0), weight)


def _pool(neighbours: Integers, trust: Floats) -> csr_array:
    """The matrix that sums over each row's `neighbours`."""
    m, k = neighbours.shape
    return csr_array((trust[neighbours].ravel(), neighbours.ravel(), np.arange(m + 1) * k), (m, len(trust)))


def _deviation(events: Floats, bases: Floats, other_events: Floats, other_bases: Floats) -> Floats:
    """The root of the likelihood ratio statistic of two Poisson counts, with a continuity correction."""
    total = events + other_events
    with np.errstate(all="ignore"):
        expected = total * bases / (bases + other_bases)
        own = events - np.clip(events - expected, -0.5, 0.5)
        halved = xlogy(own, own / expected) + xlogy(total - own, (total - own) / (total - expected))
    is_known = (bases > 0) & (other_bases > 0)
    halved = np.where(total > 0, np.nan_to_num(halved, nan=np.inf, posinf=np.inf), 0)
    return np.where(is_known, np.sqrt(2 * np.maximum(halved, 0)), np.inf)


def _event_weight(rate: Rate, neighbours: Integers, rows: Integers) -> float:
    """Split the variance about the neighbours into real differences and a part that falls with the base."""
    amounts, trust = rate.values * rate.bases, np.ones(len(rate.values))
    rows = rows[rate.bases[rows] > 0]
    if not amounts[rows].any() or np.ptp(rate.bases[rows]) == 0:
        return 0.0
    unit = np.median(amounts[amounts > 0])
    amounts, terms = amounts / unit, None
    for _ in range(FITTING_STEPS):
        pool = _pool(neighbours[rows], trust)
        counts = np.array([amounts[rows], rate.bases[rows], pool @ amounts, pool @ rate.bases])
        is_compared = (counts[3] > 0) & (counts[0] + counts[2] > 0)
        if not is_compared.any():
            return 0.0
        own, bases, others, other_bases = counts[:, is_compared]
        # Under chance Pearson's statistic averages the weight; real differences add in proportion to `size`.
        exposure = 1 / (1 / bases + 1 / other_bases)
        size = (own + others) / (bases + other_bases) * exposure
        pearson = ((own / bases - others / other_bases) * exposure) ** 2 / size
        design = np.column_stack([np.ones(len(size)), size])
        if terms is None:
            terms = np.full(2, np.median(pearson / (1 + size)) / chdtri(1, 0.5))
        fitted = np.maximum(design @ terms, TINY)
        kept = _deviation(own / fitted, bases, others / fitted, other_bases) <= FURTHEST_FITTED
        if not kept.any():
            return 0.0
        terms = nnls(design[kept] / fitted[kept, None], pearson[kept] / fitted[kept])[0]
        trust[rows[is_compared]], weight = kept, terms[0] * unit
    return float(weight)
