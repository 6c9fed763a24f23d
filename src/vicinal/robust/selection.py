"""Order statistics in linear time, for many short or few long lanes of numbers."""

from math import prod

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.kernels import REORDER_SUMS, kernel

GOLDEN_SECTION = 0.6180339887


def lane_medians(lanes: Floats, deviations: bool) -> Floats:
    """Along the last axis, skipping NaN: the median, and the median and mean absolute deviations from it.

    The result is (3, ...). The deviations are NaN unless asked for.
    """
    shape = lanes.shape[:-1]
    results = np.full((3, prod(shape)), np.nan)
    _lane_medians(lanes.reshape(prod(shape), lanes.shape[-1]), deviations, results)
    return results.reshape(3, *shape)


@kernel()
def order_statistics(lanes: Floats, chosen: Integers, rank: int) -> Floats:
    """The value at `rank`, counted from zero, in each `chosen` row of `lanes` (m, n)."""
    results, work = np.empty(len(chosen)), np.empty(lanes.shape[1])
    for place in range(len(chosen)):
        lane = lanes[chosen[place]]
        for i in range(len(lane)):
            work[i] = lane[i]
        results[place] = _select(work, len(work), rank)[0]
    return results


@kernel()
def _select(work: Floats, size: int, rank: int) -> tuple[float, float]:
    """The values at `rank` and `rank + 1` of `work[:size]`, which is overwritten.

    This is quickselect with no branch on the data inside its loops.
    """
    ceiling = np.inf
    spot = 0.0
    while True:
        # Fixed spots would take quadratic time on the deviations of sorted data, which fall and then rise.
        spot += GOLDEN_SECTION
        spot -= spot >= 1
        third = size / 3
        first, middle = work[int(spot * third)], work[int((spot + 1) * third)]
        last = work[min(int((spot + 2) * third), size - 1)]
        pivot = max(min(first, middle), min(max(first, middle), last))
        below = above = 0
        for i in range(size):
            below += work[i] < pivot
            above += work[i] > pivot
        if below <= rank < size - above:
            break
        kept = np.uint64(0)
        if rank < below:
            ceiling = pivot
            for i in range(size):
                value = work[i]
                work[kept] = value
                kept += np.uint64(value < pivot)
            size = below
        else:
            for i in range(size):
                value = work[i]
                work[kept] = value
                kept += np.uint64(value > pivot)
            rank -= size - above
            size = above
    if rank + 1 < size - above:
        return pivot, pivot
    for i in range(size):
        ceiling = min(ceiling, work[i] if work[i] > pivot else np.inf)
    return pivot, ceiling


@kernel()
def _median(work: Floats, size: int) -> float:
    low, high = _select(work, size, (size - 1) // 2)
    return low if size % 2 else low / 2 + high / 2


@kernel(fastmath=REORDER_SUMS)
def _lane_medians(lanes: Floats, deviations: bool, results: Floats) -> None:
    observed, work = np.empty(lanes.shape[1]), np.empty(lanes.shape[1])
    for place in range(len(lanes)):
        lane = lanes[place]
        size = 0
        for i in range(len(lane)):
            work[i] = lane[i]
            size += lane[i] == lane[i]
        if size == 0:
            continue
        if size < len(lane):
            kept = 0
            for value in lane:
                if value == value:
                    observed[kept] = work[kept] = value
                    kept += 1
            lane = observed
        results[0, place] = centre = _median(work, size)
        if deviations:
            total = 0.0
            for i in range(size):
                work[i] = abs(lane[i] - centre)
                total += work[i]
            results[1, place] = _median(work, size)
            results[2, place] = total / size
