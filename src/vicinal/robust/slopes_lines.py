"""The kernels that fit S, MM, LTS and REWLSE lines to batches of points.

They share their steps, and so one file: numba's cache misses edits to a kernel that another file calls.
"""

import math
from typing import Any

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.kernels import REORDER_SUMS, kernel

# A residual scale below this means that over half the points lie on one line.
EXACT_SCALE = 1e-8
SINGULAR = 1e-12
MOST_ROUNDS = 100
# One in this many starting lines is followed to its minimum.
STARTS_PER_FINALIST = 8


@kernel()
def _solve(total: float, x: float, xx: float, r: float, rx: float) -> tuple[float, float]:
    """The least-squares change of intercept and slope, from weighted sums of 1, x, x^2, r and r x.

    Where the weighted points share one x, only the intercept moves.
    """
    determinant = total * xx - x * x
    if determinant > SINGULAR * total * xx:
        return (xx * r - x * rx) / determinant, (total * rx - x * r) / determinant
    return (r / total if total > 0 else 0.0), 0.0


@kernel()
def _through(xs: Floats, ys: Floats, first: int, second: int) -> tuple[float, float]:
    """Intercept and slope of the line through two points; a level line if they share their x."""
    run = xs[second] - xs[first]
    slope = (ys[second] - ys[first]) / run if abs(run) > SINGULAR else 0.0
    return ys[first] - slope * xs[first], slope


@kernel(fastmath=REORDER_SUMS)
def _sums_within(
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
def _shortlist(best: Floats, score: float, a: float, b: float, size: float, apart: float) -> None:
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
def _clear(best: Floats) -> None:
    """Empty a shortlist."""
    for row in range(len(best)):
        for column in range(4):
            best[row, column] = np.inf


# S and MM minimise Tukey's bisquare loss by safeguarded Newton steps. With t = residual / width and
# u = max(1 - t^2, 0), a point's loss is 1 - u^3 and its weight u^2. The kernels sum u^3, called the fit, to
# which padding adds nothing.

# Widths in units of the scale: 50% breakdown, and 95% efficiency under Gaussian errors.
S_WIDTH = 1.547645
MM_WIDTH = 4.685061
EXACT_WIDTH = EXACT_SCALE * S_WIDTH / 2
FIRST_WIDTH = 0.7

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
S_SCREENING_STEPS = 2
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
    step_a, step_b = _solve(w, wx, wxx, wt, wtx)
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
            step_a, step_b = _solve(total, x, xx, w[3] + shift * (v[3] - w[3]), w[4] + shift * (v[4] - w[4]))
            if abs(step_a) + abs(step_b) <= LONGEST_STEP:
                return step_a, step_b, damping
        damping = FIRST_DAMPING + 2 * damping
    step_a, step_b = _solve(w[0], w[1], w[2], w[3], w[4])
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
        safe_a, safe_b = _solve(w[0], w[1], w[2], w[3], w[4])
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
    _clear(minima)
    _shortlist(minima, width, a, b, width, 0.0)
    if width < EXACT_WIDTH:
        return
    _clear(starts)
    for pair in range(len(pairs)):
        a, b = _through(xs, ys, pairs[pair, 0], pairs[pair, 1])
        fit = 0.0
        for _ in range(S_SCREENING_STEPS + 1):
            fit, a, b = _reweight(xs, ys, a, b, width)
        if abs(a - minima[0, 1]) + abs(b - minima[0, 2]) > DISTINCT_START * width:
            _shortlist(starts, -fit, a, b, width, DISTINCT_START * width)
    for start in range(len(starts)):
        if starts[start, 0] < np.inf:
            a, b, reached = _refine(xs, ys, starts[start, 1], starts[start, 2], width, target)
            _shortlist(minima, reached, a, b, reached, DISTINCT_MINIMUM * reached)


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


# Least trimmed squares takes concentration steps from many starts, without sorting.

# The median absolute residual in units of the scale.
FIRST_CUT = 0.6745
# Residuals that agree to this share count as tied at the cut.
TIED = 1e-4
ROUNDING = 1e-12
# A plain step covers about a seventh of the way to the minimum of smooth data, so steps are stretched.
STRETCH = 4.0
LTS_SCREENING_STEPS = 3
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
        count, x, xx, r, rx, rr = _sums_within(xs, ys, a, b, cut)
        if abs(count - keep) > slack:
            cut = _find_cut(xs, ys, a, b, cut, count, keep, slack)
            count, x, xx, r, rx, rr = _sums_within(xs, ys, a, b, cut)
        next_cut = cut * keep / count if abs(count - keep) <= slack else cut
        squares = rr + (keep - count) * cut * next_cut
        if squares < lowest:
            lowest, best_a, best_b, best_cut = squares, a, b, next_cut
            step_a, step_b = _solve(count, x, xx, r, rx)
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
    for _ in range(LTS_SCREENING_STEPS):
        count, x, xx, r, rx, rr = _sums_within(xs, ys, a, b, cut)
        step_a, step_b = _solve(count, x, xx, r, rx)
        squares = rr - step_a * r - step_b * rx + (keep - count) * cut * cut * keep / max(count, 1.0)
        a, b = a + SCREENING_STRETCH * step_a, b + SCREENING_STRETCH * step_b
    _shortlist(starts, squares / keep, a, b, cut, DISTINCT * cut)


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
            _shortlist(best, squares / keep, a, b, cut, 0.0)
    _clear(starts)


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
        _clear(starts)
        _clear(best)
        _shortlist(starts, 0.0, lines[row, 0], lines[row, 1], FIRST_CUT * scales[row], 0.0)
        _finish(xs, ys, keep, starts, best)
        for pair in range(len(pairs)):
            a, b = _through(samples[row, 0], samples[row, 1], pairs[pair, 0], pairs[pair, 1])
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


# REWLSE is least squares without the residuals that exceed a Gaussian tail.

# In units of the scale: nothing nearer is dropped, and the Gaussian tail past the far end is below rounding.
TAIL_START, TAIL_END = 2.5, 8.5
# The tail is sorted by radix, on sizes rounded to this many bytes. A key also holds the point's position.
KEY_BYTES = 3
KEY_STEP = (TAIL_END - TAIL_START) / (256**KEY_BYTES - 1)
POSITION_BITS = 32
POSITION_MASK = 2**POSITION_BITS - 1
COARSE_STEPS = 32


@kernel()
def _sort_keys(keys: Integers, spare: Integers, count: int, starts: Integers) -> Integers:
    """Sort the first `count` keys by size, into whichever of the two buffers is returned."""
    for byte in range(KEY_BYTES):
        shift = POSITION_BITS + 8 * byte
        for digit in range(256):
            starts[digit] = 0
        for i in range(count):
            starts[np.uint64(keys[i] >> shift & 255)] += 1
        total = 0
        for digit in range(256):
            starts[digit], total = total, total + starts[digit]
        for i in range(count):
            bucket = np.uint64(keys[i] >> shift & 255)
            spare[np.uint64(starts[bucket])] = keys[i]
            starts[bucket] += 1
        keys, spare = spare, keys
    return keys


@kernel()
def _excess(keys: Integers, count: int, size: int) -> int:
    """By how many points, at most, the sorted tail outnumbers a Gaussian one."""
    excess = 0
    # A coarse pass sets a high record, which lets the full pass skip most points.
    for stride in (count // COARSE_STEPS + 1, 1):
        beyond = 1
        while beyond <= count:
            distance = TAIL_START + (keys[count - beyond] >> POSITION_BITS) * KEY_STEP
            here = math.floor(size * math.erf(distance / math.sqrt(2)) - (size - beyond))
            excess = max(excess, here)
            # The difference grows by at most one per point, so no nearer point can set a record.
            beyond += excess - here + stride
    return excess


@kernel()
def rewlse_lines(points: Floats, size: int, lines: Floats, scales: Floats) -> None:
    """Move the S-estimates in `lines` to the REWLSE estimates."""
    keys, spare = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    starts = np.empty(256, np.int64)
    for row in range(len(points)):
        if scales[row] < EXACT_SCALE:
            continue
        xs, ys, a, b = points[row, 0], points[row, 1], lines[row, 0], lines[row, 1]
        cut = TAIL_START * scales[row]
        total, x, xx, r, rx, _ = _sums_within(xs, ys, a, b, cut)
        # A literal zero would have the callees compiled twice.
        count: Any = np.int64(0)
        for i in range(size):
            keys[np.uint64(count)] = i
            count += abs(ys[i] - a - b * xs[i]) > cut
        inverse = 1 / scales[row]
        for slot in range(count):
            point = np.uint64(keys[slot])
            distance = min(abs(ys[point] - a - b * xs[point]) * inverse, TAIL_END) - TAIL_START
            keys[slot] += np.int64(distance * (1 / KEY_STEP) + 0.5) << POSITION_BITS
        tail = _sort_keys(keys, spare, count, starts)
        for slot in range(count - _excess(tail, count, size)):
            point = np.uint64(tail[slot] & POSITION_MASK)
            value, residual = xs[point], ys[point] - a - b * xs[point]
            total, x, xx = total + 1, x + value, xx + value * value
            r, rx = r + residual, rx + residual * value
        step_a, step_b = _solve(total, x, xx, r, rx)
        lines[row, 0], lines[row, 1] = a + step_a, b + step_b
