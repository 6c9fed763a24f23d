"""Variance bounds and covariance expansions on a grid (Ernst, Reinert & Swan 2019)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import factorial

import numpy as np

from vicinal.frames import Floats
from vicinal.stein.functions import Function
from vicinal.stein.law import ConditionError
from vicinal.stein.quadrature.grid import Grid
from vicinal.stein.quadrature.logs import Logs
from vicinal.stein.quadrature.panels import Panels

EPSILON = np.finfo(np.float64).eps
WORST_ROUNDING = 1e-7


@dataclass(frozen=True)
class Stage:
    """The direction and the monotone function of one order of an expansion."""

    step: int
    h: Function


@dataclass(frozen=True)
class Slope:
    """D f_(k-1) at the nodes, and a bound on what repeated differences have lost to rounding."""

    values: Floats
    rounding: Floats | float = 0.0


def first_order_bounds(
    grid: Grid, f: Function, g: Function, stage: Stage, scale: float
) -> tuple[float, float]:
    """An entry of Klaassen's (1985) bounds: E[Df Dg (-Lh) / Dh] above, E[-Lh Df] E[-Lh Dg] / Var h below."""
    name = stage.h.name
    f_slope = next(slopes(grid, f, [stage])).values
    g_slope = f_slope if g is f else next(slopes(grid, g, [stage])).values
    h_slope = monotone_slope(grid, stage)
    centred = grid.centred(stage.h(grid.x), f"the mean of {name}")
    variance = grid.total(grid.density * centred * centred, f"the variance of {name}")
    weight = -grid.inverse(centred, stage.step, f"the mean of {name}")
    weighted = weight * f_slope
    upper = grid.total(weighted * g_slope / h_slope, f"the upper bound E[(D{g.name})^2 (-Lh) / Dh]", scale)
    first = grid.total(weighted, f"the covariance of {f.name} and {name}")
    second = first if g is f else grid.total(weight * g_slope, f"the covariance of {g.name} and {name}")
    return upper, first * (second / variance)


def expansion_terms(
    grid: Grid, f: Function, g: Function, stages: Sequence[Stage], scale: float
) -> list[float]:
    """E[Df_(k-1) Dg_(k-1) Gamma_k / Dh_k] for each order k, without the alternating sign.

    Errors count against `scale`, or against the first term if that is 0.
    """
    f_slopes = list(slopes(grid, f, stages))
    g_slopes = f_slopes if g is f else list(slopes(grid, g, stages))
    weights = weight_factors(grid, stages)
    terms = [0.0] * len(stages)
    for k, (first, second) in enumerate(zip(f_slopes, g_slopes, strict=True)):
        # Past a polynomial's degree every term is 0, even where its weight would be infinite.
        if any(not (np.abs(slope.values) > 0).any() for slope in (first, second)):
            break
        left, right, next_left, next_right = next(weights)
        weight = (left * next_right + next_left * right) / monotone_slope(grid, stages[k])
        integrand = weight * first.values * second.values
        terms[k] = grid.total(integrand, f"term {k + 1} of the expansion", floor=scale)
        scale = scale or float(np.exp(grid.records[-1].log_mass))
        if grid.law.lattice and k:
            _require_digits(weight, first, second, scale, k + 1)
    return terms


def weight_factors(grid: Grid, stages: Sequence[Stage]) -> Iterator[tuple[Logs, Logs, Logs, Logs]]:
    """Per order, the running integrals a, b, c, d of A_k, B_k, A_(k+1), B_(k+1): p Gamma_k = a d + c b.

    Writing h(v) - h(u) as the integral of Dh gives this form, in which no terms cancel.
    """
    lower = upper = grid.density
    for k, stage in enumerate(stages, start=1):
        what = f"the weight of order {k} (a moment of order {k} in {stage.h.name})"
        slope = monotone_slope(grid, stage)
        left, right = grid.below(lower, stage.step, what), grid.above(upper, stage.step, what)
        lower, upper = left * slope, right * slope
        yield left, right, grid.below(lower, stage.step, what), grid.above(upper, stage.step, what)


def monotone_slope(grid: Grid, stage: Stage) -> Floats:
    """Dh at the nodes; 0 where a difference would leave the support, since it has no weight there."""
    slope = next(slopes(grid, stage.h, [stage])).values
    inside = grid.law.holds(grid.x - stage.step)
    defined = inside & (grid.density.sign > 0)
    signs = np.sign(slope[defined])
    usual = np.sign(np.nansum(signs * grid.density.value[defined])) or 1
    flat = signs == 0
    if not grid.law.lattice:
        # A derivative may touch 0 at a point. A node on the edge of two panels comes twice.
        flat &= np.roll(flat, 1) & np.roll(flat, 2)
    if (broken := (signs == -usual) | flat).any():
        x = grid.x[defined][broken]
        raise ConditionError(
            f"This needs {stage.h.name} to be strictly monotone, and it turns, or is flat to rounding, near "
            f"x = {x[np.argmin(np.abs(x - grid.law.centre))]:.4g}."
        )
    return np.where(defined | (inside & np.isfinite(slope)), slope, 0)


def slopes(grid: Grid, f: Function, stages: Sequence[Stage]) -> Iterator[Slope]:
    """D f_(k-1) for each order k, where f_k = D f_(k-1) / D h_k."""
    return _derivatives(grid, f, stages) if isinstance(grid, Panels) else _differences(grid, f, stages)


def _differences(grid: Grid, f: Function, stages: Sequence[Stage]) -> Iterator[Slope]:
    margin = len(stages)
    x = grid.x[0] + np.arange(-margin, len(grid.x) + margin)
    outside = np.where(grid.law.holds(x), 0, np.nan)
    values = f(x) + outside
    rounding = EPSILON * np.abs(values)
    for stage in stages:
        values = stage.step * (values - np.roll(values, stage.step))
        rounding = rounding + np.roll(rounding, stage.step)
        yield Slope(values[margin:-margin], rounding[margin:-margin])
        h_slope = stage.h.difference(x, -stage.step)
        values, rounding = values / h_slope, rounding / np.abs(h_slope)


def _derivatives(grid: Panels, f: Function, stages: Sequence[Stage]) -> Iterator[Slope]:
    series = _taylor_series(grid, f, len(stages))
    for k, stage in enumerate(stages):
        series = _differentiated(series)
        yield Slope(series[0])
        if len(series) > 1:
            series = _divided(series, _differentiated(_taylor_series(grid, stage.h, len(stages) - k)))


def _taylor_series(grid: Panels, f: Function, degree: int) -> list[Floats]:
    derivatives = [f(grid.x, order) for order in range(degree + 1)]
    if (undefined := np.isnan(derivatives[0]) & (grid.density.sign > 0)).any():
        raise ConditionError(f"{f.name} is undefined at x = {grid.x[undefined][-1]:.4g}, inside the support.")
    for order in range(degree):
        name = f"derivative {order} of {f.name}" if order else f.name
        grid.require_continuous(derivatives[order], derivatives[order + 1], name)
    return [values / float(factorial(order)) for order, values in enumerate(derivatives)]


def _differentiated(series: list[Floats]) -> list[Floats]:
    return [power * coefficient for power, coefficient in enumerate(series) if power]


def _divided(series: list[Floats], divisor: list[Floats]) -> list[Floats]:
    quotient: list[Floats] = []
    for power, coefficient in enumerate(series):
        known = sum((quotient[power - m] * divisor[m] for m in range(1, power + 1) if divisor[m].any()), 0.0)
        quotient.append((coefficient - known) / divisor[0])
    return quotient


def _require_digits(weight: Logs, first: Slope, second: Slope, scale: float, order: int) -> None:
    # Rounding errors at different points are independent, so only their product adds up.
    lost = (weight * first.rounding * second.rounding).sum().value
    if abs(lost) > WORST_ROUNDING * scale:
        raise ConditionError(
            f"Term {order} of the expansion is lost to rounding in the differences. Use a lower order."
        )
