"""Poisson and binomial counts of many places at once: normal gaps, noise variances and exact tails.

The general library handles one law per call. A map has one law per place, so these are vectorised over
laws instead, and the tests hold them to the library.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc, betaln, gammaln, ndtr

from vicinal.frames import Floats

# Beyond this variance log-gamma functions lose more digits than the Gaussian limit does.
GAUSSIAN_VARIANCE = 1e8
# Sums visit every count, or two to three per standard deviation, which is exact for so smooth a summand.
NODES = np.arange(-40.0, 41.0)
NODES_PER_DEVIATION = 2
LAWS_AT_ONCE = 1024
TERMS_AT_ONCE = 64
NEGLIGIBLE_TERM = 1e-13


@dataclass(frozen=True)
class Events:
    """Counts that are Poisson with mean `rate` x exposure."""

    rate: Floats | float

    def variance(self, exposure: Floats) -> Floats:
        return self.rate * exposure

    def gap(self, exposure: Floats) -> Floats:
        return self.variance(exposure) ** -0.5

    def link(self, count: Floats, exposure: Floats) -> Floats:
        return np.log((count + 0.5) / exposure)

    def link_step(self, count: Floats, exposure: Floats) -> Floats:
        """link(count + 1) - link(count)."""
        return np.log1p(1 / (count + 0.5))

    def kernel(self, count: Floats, exposure: Floats) -> Floats:
        """The Stein kernel that goes with forward differences."""
        return self.variance(exposure)

    def highest(self, exposure: Floats) -> Floats | float:
        return np.inf

    def log_weight(self, count: Floats, exposure: Floats) -> Floats:
        return count * np.log(self.rate * exposure) - gammaln(count + 1)

    def tails(self, count: Floats, exposure: Floats, near: Floats, near_exposure: Floats) -> Floats:
        """The smaller inclusive tail, given the total with the neighbours and a common rate: binomial."""
        total = exposure + near_exposure
        upper = np.where(count > 0, betainc(count, near + 1, exposure / total), 1)
        lower = np.where(near > 0, betainc(near, count + 1, near_exposure / total), 1)
        return np.minimum(lower, upper)


@dataclass(frozen=True)
class Shares:
    """Counts that are binomial, with exposure as the number of trials."""

    rate: Floats | float

    def variance(self, exposure: Floats) -> Floats:
        return self.rate * (1 - self.rate) * exposure

    def gap(self, exposure: Floats) -> Floats:
        return (self.rate**2 + (1 - self.rate) ** 2) * self.variance(exposure) ** -0.5

    def link(self, count: Floats, exposure: Floats) -> Floats:
        return np.log((count + 0.5) / (exposure - count + 0.5))

    def link_step(self, count: Floats, exposure: Floats) -> Floats:
        """link(count + 1) - link(count). At the highest count the kernel is 0, and any number will do."""
        return np.log1p(1 / (count + 0.5)) + np.log1p(1 / np.maximum(exposure - count - 0.5, 0.5))

    def kernel(self, count: Floats, exposure: Floats) -> Floats:
        """The Stein kernel that goes with forward differences."""
        return self.rate * (exposure - count)

    def highest(self, exposure: Floats) -> Floats | float:
        return exposure

    def log_weight(self, count: Floats, exposure: Floats) -> Floats:
        return count * np.log(self.rate / (1 - self.rate)) + _log_choose(exposure, count)

    def tails(self, count: Floats, exposure: Floats, near: Floats, near_exposure: Floats) -> Floats:
        """The smaller inclusive tail, given the total with the neighbours: hypergeometric."""
        above = count / exposure >= near / near_exposure
        cells = np.array([count, exposure - count, near, near_exposure - near])
        outward, point = _upper_tail(np.where(above, cells, cells[[2, 3, 0, 1]]))
        return np.minimum(outward, 1 - outward + point)


def link_moments(law: Events | Shares, exposure: Floats) -> Floats:
    """By chance alone, (4, n): the link's mean, and its variance between Cacoullos's (1982) bounds."""
    pairs, position = np.unique(np.add(exposure, 1j * law.rate, dtype=complex), return_inverse=True)
    exposure, law = pairs.real, replace(law, rate=pairs.imag)
    variance = law.variance(exposure)
    moments = np.array([law.link(law.rate * exposure, exposure), *[1 / variance] * 3])
    summed = variance < GAUSSIAN_VARIANCE
    laws = np.array([law.rate, exposure])[:, summed]
    moments[:, summed] = _in_blocks(
        lambda block: _summed_moments(replace(law, rate=block[0]), block[1]), laws
    )
    return moments[:, position]


def _in_blocks(function: Callable[[Floats], Floats], values: Floats) -> Floats:
    """`function` along the last axis, in blocks that stay in the processor's cache."""
    blocks = np.array_split(values, 1 + values.shape[-1] // LAWS_AT_ONCE, axis=-1)
    return np.concatenate([function(block) for block in blocks], axis=-1)


def _summed_moments(law: Events | Shares, exposure: Floats) -> Floats:
    variance = law.variance(exposure)
    stride = np.maximum(np.floor(np.sqrt(variance) / NODES_PER_DEVIATION), 1)
    nodes = np.round(law.rate * exposure) + NODES[:, None] * stride
    count = np.clip(nodes, 0, law.highest(exposure))
    log_weight = np.where(count == nodes, law.log_weight(count, exposure), -np.inf)
    weight = np.exp(log_weight - log_weight.max(axis=0))
    weight /= weight.sum(axis=0)
    link, step = law.link(count, exposure), law.link_step(count, exposure)
    weighted_step = weight * law.kernel(count, exposure) * step
    mean = (weight * link).sum(axis=0)
    lower, upper = weighted_step.sum(axis=0) ** 2 / variance, (weighted_step * step).sum(axis=0)
    return np.array([mean, lower, (weight * (link - mean) ** 2).sum(axis=0), upper])


def _log_choose(size: Floats, chosen: Floats) -> Floats:
    return -np.log1p(size) - betaln(chosen + 1, size - chosen + 1)


def _upper_tail(cells: Floats) -> Floats:
    """Pr(A >= a) and Pr(A = a), (2, n), of tables (a, b; c, d) with fixed margins and a above its mean."""
    a, b, c, d = cells
    total = cells.sum(axis=0)
    variance = (a + b) / total * (c + d) / total * (a + c) * ((b + d) / (total - 1))
    large = variance >= GAUSSIAN_VARIANCE
    tails = np.empty((2, len(a)))
    tails[:, ~large] = _in_blocks(_summed_tail, cells[:, ~large])
    excess, deviation = (a - (a + b) / total * (a + c))[large], np.sqrt(variance[large])
    tails[0, large] = ndtr((0.5 - excess) / deviation)
    tails[1, large] = tails[0, large] - ndtr((-0.5 - excess) / deviation)
    return tails


def _summed_tail(cells: Floats) -> Floats:
    a, b, c, d = cells
    point = np.exp(_log_choose(a + b, a) + _log_choose(c + d, c) - _log_choose(a + b + c + d, a + c))
    total, term = np.ones(len(a)), np.ones(len(a))
    pending = np.flatnonzero(point > 0)
    moved = np.arange(float(TERMS_AT_ONCE))[:, None]
    while len(pending):
        a, b, c, d = cells[:, pending]
        ratios = (b - moved) * (c - moved) / ((a + 1 + moved) * (d + 1 + moved))
        terms = term[pending] * np.cumprod(ratios, axis=0)
        total[pending] += terms.sum(axis=0)
        term[pending] = terms[-1]
        pending = pending[terms[-1] > NEGLIGIBLE_TERM]
        moved = moved + TERMS_AT_ONCE
    return np.array([np.minimum(point * total, 1), point])
