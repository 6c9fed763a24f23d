"""Spatial dependence between rows, under the autoregression x = rho W x + innovation.

Traces come from sparse products with a fixed number of probe values, so the cost is linear in the links.
"""

from dataclasses import dataclass
from math import ceil, log
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from vicinal.covariance.estimate import Sample, estimate, sample_of
from vicinal.covariance.spectrum import is_null
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency
from vicinal.weights.probes import trace_probes

RHO_GRID = np.arange(100) / 100
POWERS = 64
SERIES_TOLERANCE = 1e-4
SMALLEST_RESIDUAL = 1e-300


@dataclass(frozen=True)
class Autoregression:
    """Row-standardised weights (n, n), with zero rows for islands, and log det(I - rho W) over `RHO_GRID`."""

    weights: csr_array
    log_determinants: Floats

    @classmethod
    def on(cls, weights: csr_array) -> Self:
        """Sum the series -tr(W^k) rho^k / k (Barry & Pace 1999), holding traces level beyond `POWERS`."""
        probes = trace_probes(weights.shape[0])
        traces, walked = np.empty(POWERS), probes
        for power in range(POWERS):
            walked = weights @ walked
            traces[power] = np.einsum("ij,ij->", probes, walked)
        # The first two traces weigh most, and are known exactly.
        traces[:2] = 0, weights.multiply(weights.T).sum()
        # On a chessboard, odd and even traces differ for ever.
        level = max(traces[-2:].mean(), 0)
        powers = np.arange(1, POWERS + 1)
        return cls(
            weights, level * np.log1p(-RHO_GRID) - RHO_GRID[:, None] ** powers @ ((traces - level) / powers)
        )

    def rho(self, values: Floats) -> Floats:
        """The maximum-likelihood rho, to two decimals from 0 to 0.99, of each column of `values` (n, p)."""
        own = values - values.mean(axis=0)
        lag = self.weights @ own
        lag -= lag.mean(axis=0)
        squares, products, lag_squares = (
            np.einsum("ij,ij->j", left, right) for left, right in ((own, own), (own, lag), (lag, lag))
        )
        rho = RHO_GRID[:, None]
        residual = np.maximum(squares - 2 * rho * products + rho**2 * lag_squares, SMALLEST_RESIDUAL)
        return RHO_GRID[(self.log_determinants[:, None] - len(values) / 2 * np.log(residual)).argmax(axis=0)]

    def innovations(self, centred: Floats, rho: float) -> Floats:
        return centred - rho * (self.weights @ centred)

    def effective_size(self, rho: float) -> float:
        """How many independent rows estimate a covariance as well: tr(C)^2 / tr(C^2), at most n - 1.

        C is the covariance between centred rows. This is not the effective size for a mean.
        """
        n = self.weights.shape[0]
        half = _root_times_probes(self.weights, rho)
        whole = solve(self.weights, rho, half)
        whole -= whole.mean(axis=0)
        return min(float(np.sum(half**2) ** 2 / np.sum(whole**2)), n - 1)


def solve(weights: csr_array, rho: float, innovations: Floats) -> Floats:
    """(I - rho W)^-1 times `innovations` (n, m), by its series. W's rows or columns sum to at most one."""
    result = innovations
    for _ in range(ceil(log(SERIES_TOLERANCE) / log(rho)) if rho else 0):
        result = weights @ result
        result *= rho
        result += innovations
    return result


def expected_variance(weights: csr_array, rho: float) -> float:
    """The expected sample variance of the process, for innovations of variance one."""
    return float(np.sum(_root_times_probes(weights, rho) ** 2) / (weights.shape[0] - 1))


def _root_times_probes(weights: csr_array, rho: float) -> Floats:
    """B'Z, where B is (I - rho W)^-1 with centred columns, so that C = BB'."""
    probes = trace_probes(weights.shape[0])
    return solve(weights.T.tocsr(), rho, probes - probes.mean(axis=0))


@dataclass(frozen=True)
class Whitening:
    """How variables go together once neighbours are filtered out."""

    sample: Sample
    """Of the innovations."""
    correlation: Floats
    rho: float
    """The median over variables."""
    effective_n: float
    component_rhos: Floats
    """Largest component first. If these differ much, the innovation and marginal correlations differ too."""


def whiten(sample: Sample, adjacency: Adjacency) -> Whitening | None:
    """Filter all variables with their median rho, and clean by the RIE. None if no unit has a neighbour."""
    if not adjacency.matrix.nnz:
        return None
    model = Autoregression.on(adjacency.standardised("row"))
    rho = float(np.median(model.rho(sample.rows)))
    filtered = estimate(sample_of(model.innovations(sample.rows, rho)), "rie", adjacency.ids, None)
    component_rhos = np.where(is_null(sample.eigenvalues), np.nan, model.rho(sample.rows @ sample.axes))
    return Whitening(
        filtered.sample, filtered.correlation, rho, model.effective_size(rho), component_rhos[::-1]
    )
