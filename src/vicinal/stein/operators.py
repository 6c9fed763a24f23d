"""The Stein operators of one law, and what is built on them."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vicinal.frames import Floats
from vicinal.stein.equation import Equation, canonical
from vicinal.stein.expansions import Stage, expansion_terms, first_order_bounds, weight_factors
from vicinal.stein.functions import Function, as_function, identity, is_symbolic
from vicinal.stein.law import ConditionError, InfiniteError
from vicinal.stein.quadrature.integrate import compute
from vicinal.stein.quadrature.logs import Logs, quietly
from vicinal.stein.tails import MEAN, Tails
from vicinal.stein.vectors import as_vector, pairwise

# Floats for a function with one value, and (d, d) matrices for a vector of d.
Bounds = tuple[Any, Any]


class Stein:
    """Stein's method for `dist`, a univariate scipy.stats law, after Ernst, Reinert & Swan (2019).

    `step` is the direction l of differences: 0 for a continuous law; +1 (the default) or -1 on a lattice.
    D^l f(x) is f'(x) or (f(x + l) - f(x)) / l, and D alone means D^(-l).

    Points are numbers or arrays of any shape, and every operator is 0 off the support. A function is a
    SymPy expression, a list [f, f', f'', ...] or a vectorised callable, which is differentiated at most
    once. A failed condition raises `ConditionError`.

    The variance bounds and expansions also take a vector of functions, as a SymPy matrix of one row or column
    or a 1-D numpy array. Their bounds are then matrices, in the positive semi-definite order.

    >>> from scipy import stats
    >>> Stein(stats.gamma(3)).kernel([1, 900]).round(8).tolist()
    [1.0, 900.0]
    """

    def __init__(self, dist: Any, step: int | None = None) -> None:
        self.tails = Tails(dist)
        self.law = self.tails.law
        self.step = self._checked_step(step)
        bulk = self.tails.bulk
        weighted = bulk.x[bulk.density.sign > 0]
        empty = bulk.x[(bulk.density.sign == 0) & (bulk.x > weighted[0]) & (bulk.x < weighted[-1])]
        if len(np.unique(empty)) > (0 if self.law.lattice else 1):
            raise ConditionError(f"This needs a support without gaps, and x = {empty[0]:.4g} has no weight.")

    def difference(self, f: Any, step: int | None = None) -> Function:
        """The function D^step f, where `step` is by default the law's own direction.

        Returns it for the function `f`, as a callable of points.

        >>> from scipy import stats
        >>> Stein(stats.poisson(3)).difference(np.square, step=-1)([1, 2]).tolist()
        [1.0, 3.0]
        """
        function, direction = as_function(f, self.law, "f"), self._checked_step(step or self.step)
        if not direction:
            return self._function(partial(function, order=1))
        unmasked = function.derivatives(0)
        return self._function(lambda x: direction * (1.0 * unmasked(x + direction) - unmasked(x)))

    def operator(self, f: Any) -> Function:
        """The canonical operator: the function T f = D^l (f p) / p.

        Returns it for the function `f`, as a callable of points.

        >>> from scipy import stats
        >>> Stein(stats.norm()).operator(lambda x: x)([0, 2]).round(6).tolist()
        [1.0, -3.0]
        """
        return self._function(partial(canonical, self.tails, self.step, as_function(f, self.law, "f")))

    def score(self, x: ArrayLike) -> Floats:
        """T 1: the derivative of log p, or D^l p / p.

        Returns its values at the points `x`.

        >>> from scipy import stats
        >>> Stein(stats.norm()).score([-1, 2]).round(6).tolist()
        [1.0, -2.0]
        """
        return self._function(lambda x: self.tails.score(x, self.step))(x)

    def inverse(self, h: Any) -> Function:
        """The pseudo-inverse: the function L h, for which T L h = h - E h.

        Returns it for the function `h`, as a callable of points.

        >>> from scipy import stats
        >>> Stein(stats.norm()).inverse(np.square)([1, 2]).round(6).tolist()
        [-1.0, -2.0]
        """
        function = as_function(h, self.law, "h")
        return self._function(lambda x: self.tails.inverse(function, x, self.step, "the mean of h"))

    def kernel(self, x: ArrayLike) -> Floats:
        """The Stein kernel tau = -L id, for which Cov(X, g) = E[tau Dg].

        Returns its values at the points `x`.

        >>> from scipy import stats
        >>> Stein(stats.norm(0, 2)).kernel([0, 5]).round(6).tolist()
        [4.0, 4.0]
        """
        return self._function(lambda x: 0 - self.tails.inverse(identity(self.law), x, self.step, MEAN))(x)

    @quietly
    def K(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Pr(X <= min - a) Pr(X >= max + b), the weight of Df(x) Dg(y) in Cov(f, g).

        Returns a weight for each pair of the points `x` and `y`, which broadcast.

        >>> from scipy import stats
        >>> Stein(stats.uniform()).K(0.2, [0.5, 0.9]).round(6).tolist()
        [0.1, 0.02]
        """
        first, second = np.asarray(x, dtype=np.float64), np.asarray(y, dtype=np.float64)
        points = np.append(first, second)
        below, above = np.array(self.tails.probabilities(points, self.step)) * self.law.holds(points)
        i, j = np.arange(first.size).reshape(first.shape), np.arange(second.size).reshape(second.shape)
        j += first.size
        kernel = np.where(first <= second, below[i] * above[j], below[j] * above[i])
        return np.where(np.isnan(first) | np.isnan(second), np.nan, kernel)[()]

    def solve(self, h: Any, c: Any = "kernel") -> Function:
        """The solution g of Tc g + c Dg = h - E h. `c` is "kernel", "score" (1) or a positive function.

        Returns g for the function `h`, as a callable of points.

        >>> from scipy import stats
        >>> Stein(stats.norm()).solve(np.square)([1, 2]).round(6).tolist()
        [-1.0, -2.0]
        """
        return Equation(self.tails, self.step, c).solution(as_function(h, self.law, "h"))

    @quietly
    def factors(self, x: ArrayLike, metric: str, c: Any = "kernel") -> tuple[Floats, Floats]:
        """(G, G1) with |g| <= kappa G and |Dg| <= kappa G1 for every solution g.

        kappa is sup h - inf h for "kolmogorov" and "total_variation", and sup |Dh| for "wasserstein".

        Returns both at the points `x`, for one such `metric`. `c` is as for `solve`.

        >>> from scipy import stats
        >>> G, G1 = Stein(stats.norm()).factors([0], "kolmogorov")
        >>> G.round(4).tolist()  # sqrt(2 pi) / 4
        [0.6267]
        """
        points = np.asarray(x, dtype=np.float64)
        factors = np.array([np.where(np.isnan(points), np.nan, 0.0)] * 2)
        inside = self.law.holds(points)
        factors[:, inside] = Equation(self.tails, self.step, c).factors(points[inside], metric)
        return factors[0], factors[1]

    def discrepancy(self, sample: Any, functions: Sequence[Any], c: Any = "kernel") -> float:
        """The largest |E[Tc(Y) g(Y) + c(Y) Dg(Y)]| over the functions g. Y is a sample or another law.

        Returns that for Y in `sample` and g in `functions`. `c` is as for `solve`.

        >>> from scipy import stats
        >>> round(Stein(stats.norm()).discrepancy([-2, 2], [lambda x: x]), 6)
        3.0
        """
        return Equation(self.tails, self.step, c).discrepancy(sample, functions)

    def weight(self, x: ArrayLike, k: int, steps: Sequence[int] | None = None, h: Any = None) -> Floats:
        """Gamma_k, the weight of term k of the expansion. `steps` and `h` are as for `expand`.

        Returns its values at the points `x`, for the order `k`.

        >>> from scipy import stats
        >>> Stein(stats.norm()).weight([0, 1], 2).round(6).tolist()
        [0.5, 0.5]
        """
        return self._function(partial(self._weight, self._stages(k, steps, h)))(x)

    def variance_bounds(self, g: Any, h: Any = None) -> Bounds:
        """Lower and upper bounds on Var g, which meet when g is affine in the strictly monotone h.

        By default h is the identity (Cacoullos 1982; Chernoff's bounds for the normal law). With h="score"
        they are the bounds of Brascamp & Lieb (1976). For a vector g of d functions they are (d, d) matrices.

        Returns (lower, upper) for the function `g`, given `h`.

        >>> from scipy import stats
        >>> np.round(Stein(stats.norm()).variance_bounds(lambda x: x**3), 4).tolist()
        [9.0, 27.0]
        """
        vector, stage = as_vector(g, self.law, "g"), Stage(self.step, self._monotone(h))

        def entry(row: Function, column: Function, scale: float) -> tuple[float, float]:
            return compute(self.law, lambda grid: first_order_bounds(grid, row, column, stage, scale))

        upper, lower = pairwise(entry, vector, vector)
        return _bounds(lower, upper)

    def expand(
        self, f: Any, g: Any = None, order: int = 4, steps: Sequence[int] | None = None, h: Any = None
    ) -> Floats:
        """The partial sums S_1 ... S_order of the expansion of Cov(f, g), or of Var f without g.

        For a variance, odd orders are upper bounds and even orders lower bounds. `steps` gives each order
        its direction; `h` is one monotone function (by default the identity) or a list with one per order.
        Vectors f and g of d and e functions give shape (order, d, e); a function with one value has no axis.

        Returns an array of `order` sums, for the functions `f` and `g`.

        >>> import sympy
        >>> from scipy import stats
        >>> x = sympy.Symbol("x")
        >>> Stein(stats.norm()).expand(x**3, order=3).round(6).tolist()
        [27.0, 9.0, 15.0]
        """
        first = as_vector(f, self.law, "f")
        second = first if g is None else as_vector(g, self.law, "g")
        stages = self._stages(order, steps, h)

        def entry(row: Function, column: Function, scale: float) -> list[float]:
            return compute(self.law, lambda grid: expansion_terms(grid, row, column, stages, scale))

        terms = pairwise(entry, first, second)
        terms[1::2] *= -1
        return np.cumsum(terms, axis=0)

    def variance_bracket(self, g: Any, order: int = 4, h: Any = None) -> Bounds:
        """The tightest bounds on Var g from the partial sums up to `order`, stopping at an infinite term.

        Two matrices need not be comparable, so for a vector g the tightest is judged by the trace.

        Returns (lower, upper) for the function `g`. `h` is as for `expand`.

        >>> import sympy
        >>> from scipy import stats
        >>> x = sympy.Symbol("x")
        >>> np.round(Stein(stats.norm()).variance_bracket(x**3), 6).tolist()
        [15.0, 15.0]
        """
        try:
            sums = self.expand(g, order=order, h=h)
        except InfiniteError:
            if order == 1:
                raise
            return self.variance_bracket(g, order - 1, h)
        return _bounds(max([np.zeros_like(sums[0]), *sums[1::2]], key=_trace), min(sums[::2], key=_trace))

    def _function(self, function: Callable[[Floats], Floats]) -> Function:
        return as_function(function, self.law, "the result")

    def _checked_step(self, step: int | None) -> int:
        allowed = (1, -1) if self.law.lattice else (0,)
        if step is not None and step not in allowed:
            kind = "+1 or -1 for a lattice" if self.law.lattice else "0 for a continuous"
            raise ConditionError(f"The step must be {kind} law, not {step!r}.")
        return allowed[0] if step is None else int(step)

    def _monotone(self, h: Any) -> Function:
        if h is None:
            return identity(self.law)
        if not (h == "score" if isinstance(h, str) else h == self.score):
            return as_function(h, self.law, "h")
        derivatives = [partial(self.tails.score, step=self.step, order=order) for order in (1, 2)]
        return as_function(derivatives, self.law, "the score of a log-concave law")

    def _stages(self, order: int, steps: Sequence[int] | None, h: Any) -> list[Stage]:
        if not isinstance(order, Integral) or order < 1:
            raise ConditionError(f"The order must be a whole number from 1, not {order!r}.")
        directions = [self.step] * order if steps is None else [self._checked_step(step) for step in steps]
        # For a continuous law, a list that starts with a plain callable is one function's derivatives.
        per_order = isinstance(h, list | tuple) and (
            self.law.lattice or not h or is_symbolic(h[0]) or not callable(h[0])
        )
        functions = [self._monotone(each) for each in h] if per_order else [self._monotone(h)] * order
        if min(len(directions), len(functions)) < order:
            raise ConditionError(f"Order {order} needs {order} steps and {order} functions h, one per order.")
        return [Stage(directions[k], functions[k]) for k in range(order)]

    def _weight(self, stages: list[Stage], x: Floats) -> Floats:
        log_density, near, remote = self.tails.split(x)
        if remote.any():
            raise ConditionError(
                f"Weights need a density above exp(-100,000), and x = {x[remote][0]:g} is beyond that."
            )
        grid, factors = compute(self.law, lambda grid: (grid, list(weight_factors(grid, stages))), x[near])
        left, right, next_left, next_right = (grid.at(factor, x[near]) for factor in factors[-1])
        weight = np.zeros(len(x))
        weight[near] = ((left * next_right + next_left * right) / Logs.exp(log_density[near])).value
        return weight


def _bounds(lower: Floats, upper: Floats) -> Bounds:
    return (lower, upper) if lower.ndim else (float(lower), float(upper))


def _trace(bound: Floats) -> float:
    return float(np.trace(np.atleast_2d(bound)))
