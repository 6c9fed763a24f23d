"""The steps that every robust line shares.

numba's cache does not see edits here: after one, touch the files that call them.
"""

import numpy as np

from vicinal.frames import Floats
from vicinal.kernels import REORDER_SUMS, kernel

# A residual scale below this means that over half the points lie on one line.
EXACT_SCALE = 1e-8
SINGULAR = 1e-12
# One in this many starting lines is followed to its minimum.
STARTS_PER_FINALIST = 8


@kernel()
def solve(total: float, x: float, xx: float, r: float, rx: float) -> tuple[float, float]:
    """The least-squares change of intercept and slope, from weighted sums of 1, x, x^2, r and r x.

    Where the weighted points share one x, only the intercept moves.
    """
    determinant = total * xx - x * x
    if determinant > SINGULAR * total * xx:
        return (xx * r - x * rx) / determinant, (total * rx - x * r) / determinant
    return (r / total if total > 0 else 0.0), 0.0


@kernel()
def through(xs: Floats, ys: Floats, first: int, second: int) -> tuple[float, float]:
    """Intercept and slope of the line through two points; a level line if they share their x."""
    run = xs[second] - xs[first]
    slope = (ys[second] - ys[first]) / run if abs(run) > SINGULAR else 0.0
    return ys[first] - slope * xs[first], slope


@kernel(fastmath=REORDER_SUMS)
def sums_within(
    xs: Floats, ys: Floats, a: float, b: float, cut: float
) -> tuple[float, float, float, float, float, float]:
    """Sums of 1, x, x^2, r, r x and r^2 over the points whose residual r from a + b x is within `cut`."""
    count = sum_x = sum_xx = sum_r = sum_rx = sum_rr = 0.0
    for i in range(len(xs)):
        residual = ys[i] - a - b * xs[i]
        inside = abs(residual) <= cut
        x = xs[i] if inside else 0.0
        r = residual if inside else 0.0
        count += 1.0 if inside else 0.0
        sum_x += x
        sum_xx += x * x
        sum_r += r
        sum_rx += r * x
        sum_rr += r * r
    return count, sum_x, sum_xx, sum_r, sum_rx, sum_rr


@kernel()
def shortlist(best: Floats, score: float, a: float, b: float, size: float, apart: float) -> None:
    """Keep (score, a, b, size) among the rows of `best`, lowest score first.

    Of two lines less than `apart` from each other only the better stays, so the list covers several minima.
    """
    slot = len(best) - 1
    for row in range(len(best)):
        if abs(best[row, 1] - a) + abs(best[row, 2] - b) < apart:
            slot = row
            break
    if not score < best[slot, 0]:
        return
    while slot > 0 and score < best[slot - 1, 0]:
        for column in range(4):
            best[slot, column] = best[slot - 1, column]
        slot -= 1
    best[slot, 0], best[slot, 1], best[slot, 2], best[slot, 3] = score, a, b, size


@kernel()
def clear(best: Floats) -> None:
    """Empty a shortlist."""
    for row in range(len(best)):
        for column in range(4):
            best[row, column] = np.inf
