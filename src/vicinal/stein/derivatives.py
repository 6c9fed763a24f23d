"""Numerical derivatives that stay accurate beside kinks, poles and the ends of a support."""

from collections.abc import Callable
from functools import cache
from math import factorial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import polynomial

from vicinal.frames import Floats
from vicinal.stein.law import Law

DEGREE = 8
OFFSETS = np.arange(-DEGREE, DEGREE + 1.0)
# Central, forward and backward stencils, by their first offset. One of them avoids any single kink.
STARTS = [DEGREE // 2, DEGREE, 0]
BULK_STEPS = 4.0 ** -np.arange(2, 12)
END_STEPS = 4.0 ** -np.arange(2, 5)
ACCURATE = 1e-12
ACCEPTABLE = 1e-6
EPSILON = np.finfo(np.float64).eps
TINY = np.finfo(np.float64).tiny


def derivative(function: Callable[[Floats], Floats], law: Law, x: Floats, order: int = 1) -> Floats:
    """The first or second derivative at points (n,) of the support. At a kink it is one side's.

    Each point shrinks its step until the highest differences vanish, and keeps its best estimate.
    """
    reach = law.spread + np.abs(x - law.centre)
    near = np.minimum(law.to_end(x), reach * BULK_STEPS[-1])
    best, best_error = np.full(len(x), np.nan), np.full(len(x), np.inf)
    pending = np.arange(len(x))
    for scale, share in [*((reach, step) for step in BULK_STEPS), *((near, step) for step in END_STEPS)]:
        if not len(pending):
            break
        # Powers of two keep the nodes exact.
        step = 2 ** np.floor(np.log2(np.maximum(scale[pending] * share, np.spacing(np.abs(x[pending])))))
        nodes = x[pending, None] + step[:, None] * OFFSETS
        values = np.full(nodes.shape, np.nan)
        inside = law.holds(nodes)
        values[inside] = function(nodes[inside])
        estimate, error = _best_stencil(values, order, step / reach[pending])
        better = error < best_error[pending]
        best[pending[better]] = (estimate / step**order)[better]
        best_error[pending[better]] = error[better]
        pending = pending[best_error[pending] > np.where(better, ACCURATE, ACCEPTABLE)]
    return best


@cache
def _weights(order: int) -> Floats:
    """Each stencil's weights (3, 9): the derivatives at 0 of its Lagrange polynomials."""
    weights = np.empty((len(STARTS), DEGREE + 1))
    for row, start in enumerate(STARTS):
        offsets = OFFSETS[start : start + DEGREE + 1]
        for column, offset in enumerate(offsets):
            others = np.delete(offsets, column)
            weights[row, column] = polynomial.polyfromroots(others)[order] / np.prod(offset - others)
    return weights * factorial(order)


def _best_stencil(values: Floats, order: int, relative_step: Floats) -> tuple[Floats, Floats]:
    """The derivative per step, and its relative error, from values (n, 17) at the offsets."""
    weights = _weights(order)
    stencils = sliding_window_view(values, DEGREE + 1, axis=1)[:, STARTS]
    magnitude = np.abs(stencils).max(axis=2)
    stencils = stencils - values[:, DEGREE, None, None]
    estimates = np.einsum("nsk,sk->ns", stencils, weights)
    roughness = np.abs(np.diff(stencils, DEGREE - 1)).sum(axis=2) / 2**DEGREE
    signal = np.abs(np.diff(stencils, order)).mean(axis=2) + magnitude * relative_step[:, None] ** order
    errors = np.abs(weights).sum(axis=1) * (roughness + EPSILON * magnitude) / (signal + TINY)
    errors[~np.isfinite(errors)] = np.inf
    chosen = np.arange(len(values)), errors.argmin(axis=1)
    return estimates[chosen], errors[chosen]
