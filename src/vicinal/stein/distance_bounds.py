"""Bounds on distances from comparing scores or Stein kernels (Ernst & Swan 2019)."""

from typing import Any

import numpy as np

from vicinal.frames import Floats
from vicinal.stein.equation import METRICS, Equation, require_choice, stays_inside
from vicinal.stein.law import ConditionError
from vicinal.stein.normal import normal_gap, standard_scores
from vicinal.stein.operators import Stein
from vicinal.stein.quadrature.grid import Grid
from vicinal.stein.quadrature.integrate import compute, expect
from vicinal.stein.quadrature.logs import quietly
from vicinal.stein.quadrature.panels import Panels
from vicinal.stein.tails import MASS, MEAN, Tails

ROUTES = ("score", "kernel", "gap")
# A bound between equal laws is 0, so errors count against this share of a typical distance.
SMALL_BOUND = 0.1
MEAN_ABSOLUTE_NORMAL = np.sqrt(2 / np.pi)


@quietly
def distance_bound(law: Any, target: Any, metric: str, via: str = "score") -> float:
    """An upper bound on `distance(law, target, metric)`, from the target's Stein equation.

    `via` is "score" or "kernel" for two laws of one kind. The law must stay in the target's support,
    except in the score bound on total variation, which is also the bound on the Kolmogorov distance.
    The Wasserstein distance to a normal target has two more bounds: "gap" for any law, and "kernel" for
    a lattice law.

    `law`, `target` and `metric` are as for `distance`. Returns the bound.

    >>> from scipy import stats
    >>> round(distance_bound(stats.t(10), stats.norm(), "total_variation"), 8)
    0.04723704
    """
    require_choice(metric, METRICS, "metric")
    require_choice(via, ROUTES, "bound")
    first, second = Stein(law), Stein(target)
    if via == "gap" or first.law.lattice != second.law.lattice:
        return _normal_bound(first.tails, second.tails, metric, via)
    inside = stays_inside(first.law, second.law)
    if not inside and (via == "kernel" or metric == "wasserstein"):
        raise ConditionError(
            "This bound needs the law to stay in the target's support. Swap the two laws, or use the score "
            "bound on total variation."
        )
    floor = SMALL_BOUND * (second.law.spread if metric == "wasserstein" else 1)
    equation = Equation(second.tails, second.step, via)
    if via == "kernel":
        return _kernel_bound(Equation(first.tails, first.step, via), equation, metric, floor)
    outside = 0.0 if inside else _mass_outside(first.tails, second.tails)
    return _score_bound(first.tails, equation, metric, floor) + outside


def _kernel_bound(own: Equation, target: Equation, metric: str, floor: float) -> float:
    shift = abs(own.tails.mean - target.tails.mean)

    def integrand(x: Floats) -> Floats:
        size, slope = target.factors(x, metric)
        return shift * size + np.abs(own.coefficient(x) - target.coefficient(x)) * slope

    return expect(own.law, integrand, "the kernel bound E[|tau_p - tau_q| G1]", floor)


def _score_bound(own: Tails, target: Equation, metric: str, floor: float) -> float:
    def integrand(x: Floats) -> Floats:
        difference = own.score(x, target.step) - target.tails.score(x, target.step)
        size = target.size_factor(x, metric)
        return np.where(size == 0, 0, np.abs(difference) * size)

    if not own.law.lattice:
        for tails in (own, target.tails):
            _require_continuous_density(tails)
    bound = expect(own.law, integrand, "the score bound E[|rho_p - rho_q| G]", floor)
    return bound + _end_terms(own, target, metric)


def _end_terms(own: Tails, target: Equation, metric: str) -> float:
    """The law's density jumps from 0 at its ends, where its score says nothing."""
    ends = np.array(own.law.ends[:1] if own.law.lattice else own.law.ends)
    ends = ends[np.isfinite(ends)]
    before = ends - target.step
    size = target.size_factor(before, metric) * target.law.holds(before)
    ends, size = ends[size > 0], size[size > 0]
    # scipy gives some densities the value 0 at the end itself, so the limit is read off just inside.
    if not own.law.lattice:
        ends = np.clip(ends, own.bulk.x[0], own.bulk.x[-1])
    return float(np.exp(own.law.log_density(ends)) @ size)


def _require_continuous_density(tails: Tails) -> None:
    def calculation(grid: Grid) -> None:
        assert isinstance(grid, Panels)
        density = grid.density.value
        grid.total(grid.density, MASS)
        grid.require_continuous(density, density * tails.score(grid.x, 0), "each density inside its support")

    compute(tails.law, calculation)


def _mass_outside(own: Tails, target: Tails) -> float:
    if own.law.lattice:
        return expect(own.law, lambda x: np.where(target.law.holds(x), 0.0, 1.0), MASS)
    below, above = own.probabilities(np.array(target.law.ends), 0)
    return float(below[0] + above[1])


def _normal_bound(own: Tails, target: Tails, metric: str, via: str) -> float:
    """A bound on the distance to the normal law with the law's own moments, plus that one's to the target."""
    if metric != "wasserstein" or via == "score" or not _is_normal(target):
        raise ConditionError(
            "Score and kernel bounds need two laws of one kind, continuous or lattice. The exception is the "
            "Wasserstein distance to a normal target, with via='gap' or, for a lattice law, via='kernel'."
        )
    deviation, target_deviation = (compute(tails.law, standard_scores)[1] for tails in (own, target))
    standard = normal_gap(own.law.source) if via == "gap" else compute(own.law, _lattice_kernel_bound)
    mismatch = abs(own.mean - target.mean) + MEAN_ABSOLUTE_NORMAL * abs(deviation - target_deviation)
    return float(deviation * standard + mismatch)


def _is_normal(tails: Tails) -> bool:
    """Whether the log density is a parabola over the whole line."""
    if tails.law.lattice or np.isfinite(tails.law.ends).any():
        return False
    x = (tails.bulk.x - tails.law.centre) / tails.law.spread
    log_density = tails.bulk.density.log
    parabola = np.polynomial.Polynomial.fit(x, np.nan_to_num(log_density, neginf=0), 2)
    return bool(np.allclose(parabola(x), log_density, rtol=0, atol=1e-6))


def _lattice_kernel_bound(grid: Grid) -> float:
    """2 sd(tau) / variance + 2 / deviation + p(lowest point), for the standardised law."""
    scores, deviation = standard_scores(grid)
    excess = -grid.inverse(scores, 1, MEAN) / deviation + -grid.density
    variance = grid.total(excess * excess / grid.density, "the variance of the Stein kernel")
    lowest = np.exp(grid.law.log_density(np.array(grid.law.ends[:1])))[0]
    return float(2 * np.sqrt(variance) + 2 / deviation + lowest)
