"""REWLSE: least squares without the residuals that exceed a Gaussian tail."""

import math
from typing import Any

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.kernels import kernel
from vicinal.robust.slopes_lines import EXACT_SCALE, solve, sums_within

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
        total, x, xx, r, rx, _ = sums_within(xs, ys, a, b, cut)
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
        step_a, step_b = solve(total, x, xx, r, rx)
        lines[row, 0], lines[row, 1] = a + step_a, b + step_b
