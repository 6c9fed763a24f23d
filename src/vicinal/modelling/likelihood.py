"""The part of the likelihood that the error and lag models share: log det(I - rho W), and the best rho.

Each exact log-determinant costs a sparse factorisation, so the search interpolates between a few of them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import depth_first_order
from scipy.sparse.linalg import splu

from vicinal.data.codes import Reason
from vicinal.errors import NotApplicableError
from vicinal.frames import Floats, Integers
from vicinal.weights.probes import trace_probes

# Distances are in atanh(rho), in which the log-determinant is as smooth near the bounds as near zero.
BOUND = 5.0
SPACING, REACH, STRIDE = 0.01, 0.05, 0.5
NODES = 4
STARTS = np.linspace(-3, 3, 31)
FEWEST_PROBES = 4


class Filter:
    """I - rho W, factorised. Its diagonal dominates, so one order of pivots suits every rho."""

    def __init__(self, weights: csr_array, rho: float, order: Integers | None = None) -> None:
        n = weights.shape[0]
        self._order = np.arange(n) if order is None else order
        self._factors = splu(
            (eye_array(n, format="csr") - rho * weights)[self._order].tocsc()[:, self._order],
            permc_spec="MMD_AT_PLUS_A" if order is None else "NATURAL",
            diag_pivot_thresh=0,
            relax=1,
            panel_size=1,
            options={"SymmetricMode": True},
        )

    def order(self) -> Integers:
        """An order of places that keeps the factors sparse.

        Each branch of the elimination tree stays together, which halves the time of a factorisation.
        """
        n = len(self._order)
        links = self._factors.L + self._factors.U.T
        later = np.where(links.indices > np.repeat(np.arange(n), np.diff(links.indptr)), links.indices, n)
        parents = np.minimum.reduceat(later, links.indptr[:-1])
        tree = csr_array((np.ones(n), (parents, np.arange(n))), shape=(n + 1, n + 1))
        leaves_first = depth_first_order(tree, n, return_predecessors=False)[:0:-1]
        return self._order[np.argsort(self._factors.perm_c)][leaves_first]

    def log_determinant(self) -> float:
        return float(np.log(self._factors.U.diagonal()).sum())

    def solve(self, right: Floats, transposed: bool = False) -> Floats:
        result = np.empty(right.shape)
        result[self._order] = self._factors.solve(right[self._order], "T" if transposed else "N")
        return result


@dataclass(frozen=True)
class Peak:
    """The most likely rho, and what depends on it and W alone. G is W (I - rho W)^-1."""

    rho: float
    filter: Filter
    log_determinant: float
    trace: float
    """tr(G)"""
    square_trace: float
    """tr(GG)"""
    information: float
    """On rho, from the disturbances, net of their variance: tr(GG) + tr(G'G) - 2 tr(G)^2 / n."""


def maximise(weights: csr_array, squares: Callable[[float], float]) -> Peak:
    """Maximise log det(I - rho W) - n/2 log squares(rho) over (-1, 1).

    Each step factorises at the free grid node nearest the peak so far, until enough nodes surround it.
    """
    n = weights.shape[0]
    mutual = weights.multiply(weights.T).sum()

    def rough(rho: float) -> float:
        """Exact to second order, with eigenvalues spread evenly, much as on a plane."""
        return -mutual / 2 * ((1 + rho) * np.log1p(rho) + (1 - rho) * np.log1p(-rho))

    def loss(at: float) -> float:
        rho = np.tanh(at)
        return n / 2 * np.log(squares(rho)) - rough(rho) - remainder(rho)

    grid = np.arange(-round(BOUND / SPACING), round(BOUND / SPACING) + 1) * SPACING
    remainders = np.where(grid == 0, 0, np.nan)
    remainder, order = Polynomial([0]), None
    at = min(STARTS, key=loss)
    while True:
        nearest = np.argsort(np.abs(grid - at))
        nodes = nearest[~np.isnan(remainders[nearest])][:NODES]
        if len(nodes) > 1:
            remainder = Polynomial.fit(np.tanh(grid[nodes]), remainders[nodes], len(nodes) - 1)
        bounds = max(at - STRIDE, -BOUND), min(at + STRIDE, BOUND)
        at = minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-8}).x
        if len(nodes) == NODES and np.abs(grid[nodes] - at).max() < REACH:
            break
        node = np.where(np.isnan(remainders), np.abs(grid - at), np.inf).argmin()
        trial = Filter(weights, np.tanh(grid[node]), order)
        remainders[node] = trial.log_determinant() - rough(np.tanh(grid[node]))
        order = trial.order() if order is None else order
        del trial
    if abs(at) > BOUND - REACH:
        raise NotApplicableError(Reason.PARAMETER_AT_BOUND)

    rho = float(np.tanh(at))
    final = Filter(weights, rho, order)
    log_determinant = final.log_determinant()
    # tr(G) and tr(GG) are the first two derivatives of minus the log-determinant. The peak is one more node.
    nodes = nodes[np.abs(grid[nodes] - at) > SPACING / 100]
    remainder = Polynomial.fit(
        [*np.tanh(grid[nodes]), rho], [*remainders[nodes], log_determinant - rough(rho)], len(nodes)
    )
    trace = mutual * at - remainder.deriv()(rho)
    square_trace = mutual / (1 - rho**2) - remainder.deriv(2)(rho)
    # tr(G'G) exceeds tr(GG) by half the squared norm of G - G'. Only that small part is left to probes.
    probes = trace_probes(n, FEWEST_PROBES)
    skew = weights @ final.solve(probes) - final.solve(weights.T @ probes, transposed=True)
    information = 2 * square_trace + np.sum(skew**2) / 2 - 2 * trace**2 / n
    return Peak(rho, final, log_determinant, trace, square_trace, information)
