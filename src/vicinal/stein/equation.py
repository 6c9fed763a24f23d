"""The Stein equation Tc g + c Dg = h - E h: solutions, factors and discrepancies (Ernst & Swan 2019)."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from vicinal.errors import some, suggestion
from vicinal.frames import Floats
from vicinal.stein.functions import Function, as_function, identity
from vicinal.stein.law import ConditionError, Law, is_law
from vicinal.stein.quadrature.integrate import expect, read_law
from vicinal.stein.quadrature.logs import quietly
from vicinal.stein.tails import MEAN, Tails

METRICS = ("kolmogorov", "total_variation", "wasserstein")
COEFFICIENTS = ("kernel", "score")


def require_choice(choice: str, choices: Sequence[str], what: str) -> None:
    if choice not in choices:
        raise ConditionError(f"There is no {what} {choice!r}. {suggestion(str(choice), choices)}")


def stays_inside(law: Law, target: Law) -> bool:
    """Whether the support of `law` is part of that of `target`."""
    if target.lattice:
        aligned = law.lattice and np.isclose(target.floor(np.array(law.centre)), law.centre, rtol=0)
        return bool(aligned and law.ends[0] >= target.ends[0] - 0.5 and law.ends[1] <= target.ends[1] + 0.5)
    return bool(law.ends[0] >= target.ends[0] and law.ends[1] <= target.ends[1])


def canonical(tails: Tails, step: int, f: Function, x: Floats) -> Floats:
    """T f by the product rule: D^l f(x) + f(x + l) rho(x)."""
    return f.difference(x, step) + f(x + step) * tails.score(x, step)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """A quotient that is 0 wherever its numerator is."""
    return np.where(numerator == 0, 0, numerator / denominator)


class Equation:
    """The equation for one choice of c. Methods take points (n,) of the support."""

    def __init__(self, tails: Tails, step: int, c: Any) -> None:
        self.tails, self.law, self.step = tails, tails.law, step
        if isinstance(c, str):
            require_choice(c, COEFFICIENTS, "coefficient")
            c = None if c == "kernel" else 1
        self.given = None if c is None else as_function(c, self.law, "c")

    def kernel(self, x: Floats, step: int) -> Floats:
        return 0 - self.tails.inverse(identity(self.law), x, step, MEAN)

    def coefficient(self, x: Floats) -> Floats:
        """c, which may vanish only at an end of the support."""
        if self.given is None:
            return self.kernel(x, self.step)
        c = self.given(x)
        if (bad := ~(c > 0) & self.law.holds(x) & (self.law.to_end(x) > self.law.lattice / 2)).any():
            raise ConditionError(
                f"This needs c to be positive, and it is {c[bad][0]:g} at x = {x[bad][0]:g}."
            )
        return c

    def drift(self, x: Floats) -> Floats:
        """T c."""
        if self.given is None:
            return self.tails.mean - x
        return canonical(self.tails, self.step, self.given, x)

    def solution(self, h: Function) -> Function:
        mean = cache(lambda: expect(self.law, h, "the mean of h"))

        def g(x: Floats) -> Floats:
            inverse = self.tails.inverse(h, x + self.step, self.step, "the mean of h")
            return ratio(inverse, self.coefficient(x + self.step))

        def slope(x: Floats) -> Floats:
            c = self.coefficient(x)
            return np.where(c > 0, (h(x) - mean() - self.drift(x) * g(x)) / c, 0)

        return as_function([g, slope], self.law, "the solution")

    def size_factor(self, x: Floats, metric: str) -> Floats:
        """G."""
        require_choice(metric, METRICS, "metric")
        y = x + self.step
        top = self.kernel(y, self.step) if metric == "wasserstein" else self.tails.mills(y, self.step)
        return ratio(top, self.coefficient(y))

    def factors(self, x: Floats, metric: str) -> tuple[Floats, Floats]:
        """G and G1."""
        size, c = self.size_factor(x, metric), self.coefficient(x)
        if metric != "wasserstein":
            slope = (1 + np.abs(self.drift(x)) * size) / c
        else:
            excess_ratio = self.tails.excess_ratio(x)
            nearer = excess_ratio * np.exp(self.law.log_density(x))
            farther = nearer + np.where(x <= self.law.centre, 1, -1) * (self.tails.mean - x)
            slope = (nearer + farther + np.abs(self.drift(x)) * size) / c
            if self.given is None:
                # Döbler's (2015) sharp factor, which holds inside the support.
                other = self.kernel(x, -self.step) if self.step else c
                slope = np.where(other > 0, 2 * (excess_ratio / c) * (farther / other), slope)
        # Where a lattice kernel vanishes, g is 0 one step away, so that |Dg| = |g|.
        return size, np.where(c > 0, slope, size)

    @quietly
    def discrepancy(self, sample: Any, functions: Sequence[Any]) -> float:
        listed = functions if isinstance(functions, list | tuple) else [functions]
        if not listed:
            raise ConditionError("A discrepancy needs at least one function.")
        sides = [partial(self._left_side, as_function(g, self.law, "g")) for g in listed]
        if is_law(sample):
            law, _ = read_law(sample)
            if not stays_inside(law, self.law):
                raise ConditionError("A discrepancy needs a law that stays in the target's support.")
            return max(abs(expect(law, side, "the mean of Tc g + c Dg")) for side in sides)
        points = np.asarray(sample, dtype=np.float64).ravel()
        if len(strays := points[~self.law.holds(points)]) or not len(points):
            found = f"has {some(strays)}" if len(strays) else "is empty"
            raise ConditionError(f"A discrepancy needs a sample in the law's support, and this one {found}.")
        return float(np.max([abs(side(points).mean()) for side in sides]))

    def _left_side(self, g: Function, x: Floats) -> Floats:
        return self.drift(x) * g(x) + self.coefficient(x) * g.difference(x, -self.step)
