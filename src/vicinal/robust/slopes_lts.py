"""Least trimmed squares: concentration steps from many starts, without sorting."""

import math

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.kernels import REORDER_SUMS, kernel
from vicinal.robust.slopes_lines import EXACT_SCALE, clear, shortlist, solve, sums_within, through

# The median absolute residual in units of the scale.
FIRST_CUT = 0.6745
# Residuals that agree to this share count as tied at the cut.
TIED = 1e-4
MOST_ROUNDS = 100
# A plain step covers about a seventh of the way to the minimum of smooth data, so steps are stretched.
STRETCH = 4.0
SCREENING_STEPS = 3
FINALISTS = 4
DISTINCT = 0.05
# Starts on a spiral around the best line, out to this many cuts over the cube root of the size.
SPIRAL_REACH = 4.0
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
# Descent stops at a gain of this share of one point's mean square.
SMALLEST_GAIN = 0.02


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
    xs: Floats, ys: Floats, a: float, b: float, cut: float, keep: float, slack: float, rounds: int
) -> tuple[float, float, float, float]:
    """The trimmed sum of squares, intercept, slope and cut after descending from a line.

    A cut may miss `keep` by `slack` points. They are priced at the cut, which errs only in second order.
    """
    lowest, best_a, best_b, best_cut = np.inf, a, b, cut
    stretch = STRETCH if slack else 1.0
    step_a = step_b = promised = 0.0
    for _ in range(rounds):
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
        if promised * stretch * keep <= (SMALLEST_GAIN if slack else 1e-12) * lowest:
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
        a, b = a + 1.5 * step_a, b + 1.5 * step_b
    shortlist(starts, squares, a, b, cut, DISTINCT * cut)


@kernel()
def _finish(xs: Floats, ys: Floats, keep: float, is_whole: bool, starts: Floats, minima: Floats) -> None:
    for start in range(len(starts)):
        if starts[start, 0] < np.inf:
            a, b, cut = starts[start, 1], starts[start, 2], starts[start, 3]
            squares, a, b, cut = _concentrate(xs, ys, a, b, cut, keep, math.sqrt(keep), MOST_ROUNDS)
            if is_whole and squares < minima[0, 0] * (1 + 5 / keep):
                squares, a, b, cut = _concentrate(xs, ys, a, b, cut, keep, 0.0, MOST_ROUNDS)
            shortlist(minima, squares, a, b, cut, 0.5 * cut)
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
    starts, minima = np.empty((FINALISTS, 4)), np.empty((2, 4))
    keep, is_whole = float((sample_size + 3) // 2), size == sample_size
    for row in range(len(points)):
        if scales[row] < EXACT_SCALE:
            continue
        xs, ys = samples[row, 0], samples[row, 1]
        clear(starts)
        clear(minima)
        shortlist(starts, 0.0, lines[row, 0], lines[row, 1], FIRST_CUT * scales[row], 0.0)
        _finish(xs, ys, keep, is_whole, starts, minima)
        for pair in range(len(pairs)):
            a, b = through(xs, ys, pairs[pair, 0], pairs[pair, 1])
            _screen(xs, ys, a, b, minima[0, 3], keep, starts)
        _finish(xs, ys, keep, is_whole, starts, minima)
        if is_whole:
            for turn in range(len(pairs)):
                radius = SPIRAL_REACH * minima[0, 3] / size ** (1 / 3) * math.sqrt((turn + 1) / len(pairs))
                a = minima[0, 1] + radius * math.cos(turn * GOLDEN_ANGLE)
                b = minima[0, 2] + radius * math.sin(turn * GOLDEN_ANGLE)
                _screen(xs, ys, a, b, minima[0, 3], keep, starts)
            _finish(xs, ys, keep, is_whole, starts, minima)
        else:
            for rank in range(2):
                if minima[rank, 0] < 1.3 * minima[0, 0]:
                    a, b = minima[rank, 1], minima[rank, 2]
                    if abs(a - lines[row, 0]) + abs(b - lines[row, 1]) > 0.5 * minima[rank, 3]:
                        shortlist(starts, minima[rank, 0], a, b, minima[rank, 3], 0.0)
            shortlist(starts, 0.0, lines[row, 0], lines[row, 1], minima[0, 3], 0.0)
            clear(minima)
            _finish(points[row, 0], points[row, 1], float((size + 3) // 2), is_whole, starts, minima)
        lines[row, 0], lines[row, 1] = minima[0, 1], minima[0, 2]
