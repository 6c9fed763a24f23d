"""Least trimmed squares: concentration steps from many starts, without sorting."""

import math

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.kernels import REORDER_SUMS, kernel
from vicinal.robust.slopes_lines import (
    EXACT_SCALE,
    STARTS_PER_FINALIST,
    clear,
    shortlist,
    solve,
    sums_within,
    through,
)

# The median absolute residual in units of the scale.
FIRST_CUT = 0.6745
# Residuals that agree to this share count as tied at the cut.
TIED = 1e-4
ROUNDING = 1e-12
MOST_ROUNDS = 100
# A plain step covers about a seventh of the way to the minimum of smooth data, so steps are stretched.
STRETCH = 4.0
SCREENING_STEPS = 3
SCREENING_STRETCH = 1.5
# A start is dropped if its squares are this many times the best, with an allowance for small plots.
HOPELESS, HOPELESS_POINTS = 1.25, 20.0
# A descent is made exact if it ends within this many points' mean squares of the best.
NEAR_MISS = 4.0
# Distances between lines, in cuts.
DISTINCT, SAME_VALLEY = 0.05, 0.6
# The objective is pitted with shallow minima, whose depth falls below 1% at about this many kept points.
# Up to there, steps end with exactly the kept number, and more starts lie on a spiral around the best line.
ROUGH_UP_TO = 1200
SPIRAL_STARTS = 12
# The spiral's radius, in cuts over the cube root of the number of points.
SPIRAL_REACH = 4.0
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
# Descent stops at a gain of this share of one point's mean square.
SMALLEST_GAIN = 0.05


@kernel(fastmath=REORDER_SUMS)
def _count_within(xs: Floats, ys: Floats, a: float, b: float, cut: float) -> float:
    count = 0
    for i in range(len(xs)):
        count += abs(ys[i] - a - b * xs[i]) <= cut
    return float(count)


@kernel()
def _find_cut(
    xs: Floats, ys: Floats, a: float, b: float, cut: float, count: float, keep: float, slack: float
) -> float:
    """A cut that holds `keep` points, give or take `slack` and ties, from one that holds `count`."""
    low, high, below, above = 0.0, np.inf, 0.0, 0.0
    reach = 1.0
    for attempt in range(MOST_ROUNDS):
        if count < keep:
            low, below = cut, count
        else:
            high, above = cut, count
        if low > high * (1 - TIED) or high < EXACT_SCALE:
            return high
        if high == np.inf:
            cut *= 1 + reach * (keep - count) / (count + 1)
        elif low == 0:
            cut /= 1 + reach * (count - keep) / keep
        elif attempt % 3 == 2 or high > 4 * low:
            cut = math.sqrt(low * high)
        else:
            cut = low + (high - low) * (keep - below) / (above - below)
        reach *= 2
        count = _count_within(xs, ys, a, b, cut)
        if abs(count - keep) <= slack:
            break
    return cut


@kernel()
def _concentrate(
    xs: Floats, ys: Floats, a: float, b: float, cut: float, keep: float, slack: float
) -> tuple[float, float, float, float]:
    """The trimmed sum of squares, intercept, slope and cut after descending from a line.

    A cut may miss `keep` by `slack` points. They are priced at the cut, which errs only in second order.
    """
    lowest, best_a, best_b, best_cut = np.inf, a, b, cut
    stretch = STRETCH if slack else 1.0
    step_a = step_b = promised = 0.0
    for _ in range(MOST_ROUNDS):
        count, x, xx, r, rx, rr = sums_within(xs, ys, a, b, cut)
        if abs(count - keep) > slack:
            cut = _find_cut(xs, ys, a, b, cut, count, keep, slack)
            count, x, xx, r, rx, rr = sums_within(xs, ys, a, b, cut)
        next_cut = cut * keep / count if abs(count - keep) <= slack else cut
        squares = rr + (keep - count) * cut * next_cut
        if squares < lowest:
            lowest, best_a, best_b, best_cut = squares, a, b, next_cut
            step_a, step_b = solve(count, x, xx, r, rx)
            promised = step_a * r + step_b * rx
        elif stretch > 1:
            stretch /= 2
        else:
            break
        if promised * stretch * keep <= (SMALLEST_GAIN if slack else ROUNDING) * lowest:
            break
        a, b, cut = best_a + stretch * step_a, best_b + stretch * step_b, best_cut
    return lowest, best_a, best_b, best_cut


@kernel()
def _screen(xs: Floats, ys: Floats, a: float, b: float, cut: float, keep: float, starts: Floats) -> None:
    """Take a few steps from a line at a fixed cut, and shortlist it by its estimated trimmed squares."""
    squares = 0.0
    for _ in range(SCREENING_STEPS):
        count, x, xx, r, rx, rr = sums_within(xs, ys, a, b, cut)
        step_a, step_b = solve(count, x, xx, r, rx)
        squares = rr - step_a * r - step_b * rx + (keep - count) * cut * cut * keep / max(count, 1.0)
        a, b = a + SCREENING_STRETCH * step_a, b + SCREENING_STRETCH * step_b
    shortlist(starts, squares / keep, a, b, cut, DISTINCT * cut)


@kernel()
def _finish(xs: Floats, ys: Floats, keep: float, starts: Floats, best: Floats) -> None:
    """Descend from each shortlisted line, keep the lowest mean square in `best`, and empty the shortlist."""
    hopeless = HOPELESS + HOPELESS_POINTS / keep
    for start in range(len(starts)):
        a, b, cut = starts[start, 1], starts[start, 2], starts[start, 3]
        is_known = keep > ROUGH_UP_TO and abs(a - best[0, 1]) + abs(b - best[0, 2]) < SAME_VALLEY * cut
        if starts[start, 0] < hopeless * best[0, 0] and not is_known:
            squares, a, b, cut = _concentrate(xs, ys, a, b, cut, keep, math.sqrt(keep))
            if keep <= ROUGH_UP_TO and squares < best[0, 0] * (keep + NEAR_MISS):
                squares, a, b, cut = _concentrate(xs, ys, a, b, cut, keep, 0.0)
            shortlist(best, squares / keep, a, b, cut, 0.0)
    clear(starts)


@kernel()
def lts_lines(
    points: Floats,
    size: int,
    samples: Floats,
    sample_size: int,
    pairs: Integers,
    lines: Floats,
    scales: Floats,
) -> None:
    """Move the S-estimates in `lines` to the lines that minimise the (n + 3) // 2 smallest squares."""
    starts, best = np.empty((len(pairs) // STARTS_PER_FINALIST, 4)), np.empty((1, 4))
    keep, sample_keep = float((size + 3) // 2), float((sample_size + 3) // 2)
    for row in range(len(points)):
        if scales[row] < EXACT_SCALE:
            continue
        xs, ys = points[row, 0], points[row, 1]
        clear(starts)
        clear(best)
        shortlist(starts, 0.0, lines[row, 0], lines[row, 1], FIRST_CUT * scales[row], 0.0)
        _finish(xs, ys, keep, starts, best)
        for pair in range(len(pairs)):
            a, b = through(samples[row, 0], samples[row, 1], pairs[pair, 0], pairs[pair, 1])
            _screen(samples[row, 0], samples[row, 1], a, b, best[0, 3], sample_keep, starts)
        _finish(xs, ys, keep, starts, best)
        if keep <= ROUGH_UP_TO:
            reach = SPIRAL_REACH * best[0, 3] / size ** (1 / 3)
            for turn in range(SPIRAL_STARTS):
                radius, angle = reach * math.sqrt((turn + 1) / SPIRAL_STARTS), turn * GOLDEN_ANGLE
                a, b = best[0, 1] + radius * math.cos(angle), best[0, 2] + radius * math.sin(angle)
                _screen(xs, ys, a, b, best[0, 3], keep, starts)
            _finish(xs, ys, keep, starts, best)
        lines[row, 0], lines[row, 1] = best[0, 1], best[0, 2]
