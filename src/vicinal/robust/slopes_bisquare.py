"""S and MM lines: Tukey's bisquare loss, minimised by safeguarded Newton steps.

With t = residual / width and u = max(1 - t^2, 0), a point's loss is 1 - u^3 and its weight u^2. The kernels
sum u^3, called the fit, to which padding adds nothing.
"""

import math

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.kernels import REORDER_SUMS, kernel
from vicinal.robust.slopes_lines import EXACT_SCALE, STARTS_PER_FINALIST, clear, shortlist, solve, through

# Widths in units of the scale: 50% breakdown, and 95% efficiency under Gaussian errors.
S_WIDTH = 1.547645
MM_WIDTH = 4.685061
EXACT_WIDTH = EXACT_SCALE * S_WIDTH / 2
FIRST_WIDTH = 0.7

MOST_ROUNDS = 100
# Rounding error in a fit.
TINY = 1e-9
# Lengths are in units of the width. Newton's error is about the square of its last step.
LONGEST_STEP = 0.3
LAST_NEWTON_STEP = 5e-4
LAST_DAMPED_STEP = 1e-6
FIRST_DAMPING = 0.125
LARGEST_RESCALING = 0.5
LEAP_GROWTH = 1.5
# Reweighting minimises a quadratic bound on the loss, so any multiple of its step below two still descends.
OVERSHOOT = 1.9
SCREENING_STEPS = 2
DISTINCT_START, DISTINCT_MINIMUM = 0.15, 0.01
# A sample cannot rank minima whose widths are within this ratio; all points decide.
CLOSE_CALL = 1.15
MINIMA_KEPT = 3


@kernel(fastmath=REORDER_SUMS)
def _reweight(xs: Floats, ys: Floats, a: float, b: float, width: float) -> tuple[float, float, float]:
    """The fit of a line, and the line after one weighted least-squares step."""
    inverse = 1 / width
    fit = w = wx = wxx = wt = wtx = 0.0
    for i in range(len(xs)):
        t = (ys[i] - a - b * xs[i]) * inverse
        u = 1 - t * t
        u = u if u > 0 else 0.0
        weight = u * u
        weighted_x = weight * xs[i]
        fit += weight * u
        w += weight
        wx += weighted_x
        wxx += weighted_x * xs[i]
        wt += weight * t
        wtx += weighted_x * t
    step_a, step_b = solve(w, wx, wxx, wt, wtx)
    return fit, a + OVERSHOOT * width * step_a, b + OVERSHOOT * width * step_b


@kernel(fastmath=REORDER_SUMS)
def _moments(xs: Floats, ys: Floats, a: float, b: float, width: float) -> tuple:
    """The fit, then sums of 1, x, x^2, t and t x weighted by u^2, then the same weighted by u."""
    inverse = 1 / width
    fit = w = wx = wxx = wt = wtx = v = vx = vxx = vt = vtx = 0.0
    for i in range(len(xs)):
        t = (ys[i] - a - b * xs[i]) * inverse
        u = 1 - t * t
        u = u if u > 0 else 0.0
        uu, ux, ut = u * u, u * xs[i], u * t
        fit += uu * u
        w += uu
        wx += ux * u
        wxx += ux * ux
        wt += ut * u
        wtx += ut * ux
        v += u
        vx += ux
        vxx += ux * xs[i]
        vt += ut
        vtx += ut * xs[i]
    return fit, (w, wx, wxx, wt, wtx), (v, vx, vxx, vt, vtx)


@kernel()
def _step(w: tuple, v: tuple, rescaling: float, damping: float) -> tuple[float, float, float]:
    """The least damped step, from `damping` up, that is short and has positive curvature, and its damping.

    Damping 0 is Newton's step at the width times exp(`rescaling`); damping 1 is reweighted least squares.
    """
    while damping < 1:
        newton = 4 * (1 - damping)
        total = w[0] + newton * (w[0] - v[0])
        x = w[1] + newton * (w[1] - v[1])
        xx = w[2] + newton * (w[2] - v[2])
        if total > 0 and total * xx > x * x:
            shift = newton * rescaling
            step_a, step_b = solve(total, x, xx, w[3] + shift * (v[3] - w[3]), w[4] + shift * (v[4] - w[4]))
            if abs(step_a) + abs(step_b) <= LONGEST_STEP:
                return step_a, step_b, damping
        damping = FIRST_DAMPING + 2 * damping
    step_a, step_b = solve(w[0], w[1], w[2], w[3], w[4])
    return step_a, step_b, 1.0


@kernel()
def _refine(
    xs: Floats, ys: Floats, a: float, b: float, width: float, target: float
) -> tuple[float, float, float]:
    """The nearest minimum: of the width at which the fit equals `target`, or of the loss if `target` is 0."""
    last_score, safe_a, safe_b = np.inf, a, b
    limit = LARGEST_RESCALING
    for _ in range(MOST_ROUNDS):
        fit, w, v = _moments(xs, ys, a, b, width)
        # The derivative of the fit by the logarithm of the width.
        response = max(6 * (w[0] - fit), TINY**2)
        rescaling = (target - fit - TINY) / response if target else 0.0
        score = math.log(width) + rescaling if target else -fit
        if score > last_score + rescaling**2 + TINY:
            # Newton's step went uphill; the reweighted step from the same line cannot.
            a, b, last_score = safe_a, safe_b, np.inf
            continue
        is_far = abs(rescaling) > LARGEST_RESCALING
        step_a, step_b, damping = _step(w, v, rescaling, 1.0 if is_far else 0.0)
        safe_a, safe_b = solve(w[0], w[1], w[2], w[3], w[4])
        safe_a, safe_b = a + width * safe_a, b + width * safe_b
        last_score = np.inf if damping == 1 else score + rescaling**2
        if is_far:
            # Only a line that holds almost no point needs ever larger leaps.
            rescaling = math.copysign(limit, rescaling)
            limit = LEAP_GROWTH * limit if fit < target / 2 else LARGEST_RESCALING
        elif target:
            # The step itself raises the fit, so the width can be that much narrower.
            rescaling -= min(3 * (step_a * w[3] + step_b * w[4]) / response, LARGEST_RESCALING)
        a, b, width = a + width * step_a, b + width * step_b, width * math.exp(rescaling)
        change = abs(step_a) + abs(step_b) + abs(rescaling)
        if change < (LAST_DAMPED_STEP if damping else LAST_NEWTON_STEP) or width < EXACT_WIDTH:
            break
    return a, b, width


@kernel()
def _search(xs: Floats, ys: Floats, size: int, pairs: Integers, starts: Floats, minima: Floats) -> None:
    """Fill `minima` with the best distinct S-minima reached from the level line and from the pairs' lines."""
    target = (size + 2) / 2
    a, b, width = _refine(xs, ys, 0.0, 0.0, FIRST_WIDTH, target)
    clear(minima)
    shortlist(minima, width, a, b, width, 0.0)
    if width < EXACT_WIDTH:
        return
    clear(starts)
    for pair in range(len(pairs)):
        a, b = through(xs, ys, pairs[pair, 0], pairs[pair, 1])
        fit = 0.0
        for _ in range(SCREENING_STEPS + 1):
            fit, a, b = _reweight(xs, ys, a, b, width)
        if abs(a - minima[0, 1]) + abs(b - minima[0, 2]) > DISTINCT_START * width:
            shortlist(starts, -fit, a, b, width, DISTINCT_START * width)
    for start in range(len(starts)):
        if starts[start, 0] < np.inf:
            a, b, reached = _refine(xs, ys, starts[start, 1], starts[start, 2], width, target)
            shortlist(minima, reached, a, b, reached, DISTINCT_MINIMUM * reached)


@kernel()
def s_lines(
    points: Floats,
    size: int,
    samples: Floats,
    sample_size: int,
    pairs: Integers,
    lines: Floats,
    scales: Floats,
) -> None:
    """Fill `lines` (m, 2) and `scales` (m,) with the S-estimates of `points` (m, 2, padded size)."""
    starts, minima = np.empty((len(pairs) // STARTS_PER_FINALIST, 4)), np.empty((MINIMA_KEPT, 4))
    for row in range(len(points)):
        _search(samples[row, 0], samples[row, 1], sample_size, pairs, starts, minima)
        narrowest = np.inf
        for rank in range(MINIMA_KEPT):
            a, b, width = minima[rank, 1], minima[rank, 2], minima[rank, 3]
            if width > CLOSE_CALL * minima[0, 3]:
                break
            if size > sample_size:
                a, b, width = _refine(points[row, 0], points[row, 1], a, b, width, (size + 2) / 2)
            if width < narrowest:
                lines[row, 0], lines[row, 1], narrowest = a, b, width
        scales[row] = narrowest / S_WIDTH


@kernel()
def mm_lines(points: Floats, lines: Floats, scales: Floats) -> None:
    """Move the S-estimates in `lines` to the MM-estimates."""
    for row in range(len(points)):
        if scales[row] >= EXACT_SCALE:
            a, b, width = lines[row, 0], lines[row, 1], MM_WIDTH * scales[row]
            lines[row, 0], lines[row, 1], _ = _refine(points[row, 0], points[row, 1], a, b, width, 0.0)
