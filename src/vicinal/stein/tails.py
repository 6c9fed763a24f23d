"""One-sided integrals of a law at given points, each taken towards the nearer end of the support."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import laguerre

from vicinal.frames import Flags, Floats
from vicinal.stein.derivatives import derivative
from vicinal.stein.functions import Function
from vicinal.stein.law import ConditionError
from vicinal.stein.quadrature.grid import Grid
from vicinal.stein.quadrature.integrate import compute, expect, read_law
from vicinal.stein.quadrature.logs import Logs

# The running integrals from the left and from the right.
Sides = Callable[[Grid], tuple[Logs, Logs]]

# Below this, differences of log densities have too few digits left, and the score stands in for them.
LOG_REMOTE = -1e5
DROPS, DROP_WEIGHTS = laguerre.laggauss(20)
LOG_NEGLIGIBLE = -550.0
MEAN = "the law's mean"
MASS = "the law's total mass"


class Tails:
    """Every method takes points of shape (n,). Ratios to the density are 0 where the law has no weight."""

    def __init__(self, source: Any) -> None:
        self.law, self.bulk = read_law(source)

    @cached_property
    def mean(self) -> float:
        return self.law.centre + expect(self.law, lambda x: x - self.law.centre, MEAN)

    def score(self, x: Floats, step: int, order: int = 1) -> Floats:
        """D^step p / p; for a continuous law, any of the first two derivatives of log p."""
        log_density = self.log_density(x)
        inside = log_density > -np.inf
        score = np.zeros(len(x))
        if step:
            score[inside] = np.expm1(self.log_density(x[inside] + step) - log_density[inside]) / step
        else:
            score[inside] = derivative(self.law.log_density, self.law, x[inside], order)
        return score

    def log_density(self, x: Floats) -> Floats:
        """log p, with an error where scipy's is lost to underflow."""
        log_density, nodes, known = self.law.log_density(x), self.bulk.x, self.bulk.density.sign > 0
        in_tail = ((x < nodes[0]) & known[0]) | ((x > nodes[-1]) & known[-1])
        lost = (log_density == -np.inf) & in_tail & self.law.holds(x) & (self.law.to_end(x) > 0)
        if lost.any():
            raise ConditionError(
                f"This needs the law's log density at x = {x[lost][0]:g}, where scipy's underflows."
            )
        return log_density

    def inverse(self, h: Function, x: Floats, step: int, what: str) -> Floats:
        """L h."""

        def sides(grid: Grid) -> tuple[Logs, Logs]:
            running = grid.inverse(grid.centred(h(grid.x), what), step, what)
            return running, running

        def remote(far: Floats) -> Floats:
            mean = expect(self.law, h, what)
            return np.sign(self.law.centre - far) * self._remote(far, lambda u, _: h(u) - mean)

        return self._ratio(x, sides, remote)

    def mills(self, x: Floats, step: int) -> Floats:
        """K(x, x) / p(x), which is P Q / p for a continuous law."""
        nearer = self._ratio(x, _probabilities(step), lambda far: self._remote(far, lambda *_: 1.0))
        return nearer * (1 - nearer * np.exp(self.law.log_density(x)))

    def excess_ratio(self, x: Floats) -> Floats:
        """E(x - X)+ / p(x) up to the centre, and E(X - x)+ / p(x) beyond it."""
        return self._ratio(x, _excesses, lambda far: self._remote(far, lambda _, offset: np.abs(offset)))

    def excess(self, x: Floats) -> Floats:
        """E(x - X)+ up to the centre, and E(X - x)+ beyond it; on a lattice, at its points."""
        return self._absolute(x, _excesses)

    def probabilities(self, x: Floats, step: int) -> tuple[Floats, Floats]:
        """Pr(X <= x - a) and Pr(X >= x + b); on a lattice, at its points."""
        nearer = self._absolute(x, _probabilities(step))
        left = x <= self.law.centre
        return np.where(left, nearer, 1 - nearer), np.where(left, 1 - nearer, nearer)

    def _interior(self, x: Floats) -> Flags:
        return self.law.holds(x) & (self.law.lattice | (self.law.to_end(x) > 0))

    def _nearer(self, x: Floats, sides: Sides) -> Logs:
        grid, (left, right) = compute(self.law, lambda grid: (grid, sides(grid)), x)
        if left is right:
            return grid.at(left, x)
        return Logs.where(x <= self.law.centre, grid.at(left, x), grid.at(right, x))

    def _absolute(self, x: Floats, sides: Sides) -> Floats:
        in_bulk = (x >= self.bulk.x[0]) & (x <= self.bulk.x[-1])
        matters = self._interior(x) & (in_bulk | (self.law.log_density(x) > LOG_NEGLIGIBLE))
        values = np.zeros(len(x))
        if matters.any():
            values[matters] = self._nearer(x[matters], sides).value
        return values

    def split(self, x: Floats) -> tuple[Floats, Flags, Flags]:
        """log p, and the points with weight that a grid can reach and that are too remote for one."""
        log_density = self.log_density(x)
        weighted = self._interior(x) & (log_density > -np.inf)
        remote = weighted & (log_density < LOG_REMOTE) & (not self.law.lattice)
        return log_density, weighted & ~remote, remote

    def _ratio(self, x: Floats, sides: Sides, asymptotic: Callable[[Floats], Floats]) -> Floats:
        log_density, near, remote = self.split(x)
        ratio = np.zeros(len(x))
        ratio[near] = (self._nearer(x[near], sides) / Logs.exp(log_density[near])).value
        if remote.any():
            ratio[remote] = asymptotic(x[remote])
        return ratio

    def _remote(self, x: Floats, integrand: Callable[[Floats, Floats], Floats | float]) -> Floats:
        """The outward integral of integrand(u, u - x) p(u) / p(x), with the drop in log p as the variable."""
        score = self.score(x, 0)
        # Over so short a stretch the score is linear.
        bend = (self.score(x, 0, order=2) / score / score)[:, None]
        stretch = np.sqrt(1 - 2 * bend * DROPS)
        offset = -2 * DROPS / (score[:, None] * (1 + stretch))
        return (integrand(x[:, None] + offset, offset) / stretch) @ DROP_WEIGHTS / np.abs(score)


def _probabilities(step: int) -> Sides:
    return lambda grid: (grid.below(grid.density, step, MASS), grid.above(grid.density, step, MASS))


def _excesses(grid: Grid) -> tuple[Logs, Logs]:
    under, over = grid.below(grid.density, 1, MASS), grid.above(grid.density, -1, MASS)
    return grid.below(under, 0, MEAN), grid.above(over, 0, MEAN)
