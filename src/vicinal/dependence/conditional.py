"""Conditional permutation: each unit keeps its value and draws its neighbours' from all the others.

All units share the draws. A draw is taken from the first n - 1 units, and a unit that finds itself in one
takes the last unit's value instead, so that each draws exactly from the others, without replacement.
"""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vicinal.dependence.corrections import q_values
from vicinal.dependence.engine import ENOUGH, FIRST_CHEAP, Tails, checkpoints, count_tails
from vicinal.dependence.moments import middle, rescaled, tail_p
from vicinal.dependence.options import PERMUTATIONS, Options
from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import kernel

TIE = 1e-10
DRAWS_PER_TILE = 2048
PICKS_PER_CALL = 2**20
# The default limit lets a lone discovery stand even if one draw in all exceeds it.
HEADROOM = 2


def lone_discovery_permutations(n: int, alpha: float) -> int:
    """The fewest permutations at which one two-sided p-value among n can pass Benjamini-Hochberg alone."""
    return math.ceil(2 * n / alpha) - 1


def conditional_p(
    values: Floats, neutral: Flags, weights: csr_array, options: Options
) -> tuple[Floats, Integers, Flags]:
    """Two-sided p-values of the units' lags, the draws that each used, and whether each lag is a high one.

    A `neutral` unit has a local I of zero whatever its neighbours are: every draw is a tie.
    """
    n = len(values)
    values = rescaled(values)
    values -= middle(values)
    sizes = np.abs(values)
    observed = weights @ values
    tie = np.where(neutral, np.inf, TIE * (weights @ (sizes + middle(sizes[sizes > 0]))))
    low, high = observed - tie, observed + tie
    starts = weights.indptr.astype(np.int64)
    rng = np.random.default_rng(options.seed)

    def count(done: int, upto: int, units: Integers) -> tuple[Integers, Integers]:
        most = int((starts[units + 1] - starts[units]).max())
        counts = np.zeros((2, len(units)), dtype=np.int64)
        step = max(1, PICKS_PER_CALL // most)
        for start in range(done, upto, step):
            uniforms = rng.random((min(step, upto - start), most))
            _count(values, uniforms, starts, weights.data, units, low, high, counts)
        return counts[0], counts[1]

    if options.permutations is None:
        limit = max(PERMUTATIONS, lone_discovery_permutations(HEADROOM * n, options.alpha))
        settled = partial(_labels_are_settled, limit=limit, alpha=options.alpha)
        tails = count_tails(count, n, checkpoints(limit, FIRST_CHEAP), settled)
    else:
        tails = count_tails(count, n, checkpoints(options.permutations, FIRST_CHEAP))
    return _two_sided(tails), tails.used, tails.greater < tails.less


def _labels_are_settled(tails: Tails, limit: int, alpha: float) -> bool:
    """Whether, after at least 9,999 draws, the undecided units are all discoveries or none can become one."""
    used, undecided = tails.used.max(), tails.undecided
    if used < PERMUTATIONS:
        return False
    worst, best = _two_sided(tails), _two_sided(tails)
    worst[undecided] = 2 * (ENOUGH + 1) / (used + 1)  # if the very next draws filled their tails
    best[undecided] *= (used + 1) / (limit + 1)  # if no further draw fell in them
    return bool(q_values(worst)[undecided].max() <= alpha or q_values(best)[undecided].min() > alpha)


def _two_sided(tails: Tails) -> Floats:
    return tail_p(tails.p_greater, tails.p_less, "two-sided")


@kernel(fastmath={"contract"})
def _count(
    values: Floats,
    uniforms: Floats,
    starts: NDArray[np.int64],
    weights: Floats,
    units: Integers,
    low: Floats,
    high: Floats,
    counts: NDArray[np.int64],
) -> None:
    """Add to `counts` the draws whose lag is at least `low` (row 0) and at most `high` (row 1)."""
    draws, most = uniforms.shape
    others = len(values) - 1
    pool = np.empty(others, dtype=np.int32)
    for unit in range(others):
        pool[unit] = unit
    tile = min(draws, DRAWS_PER_TILE)
    # Per draw, the sums of its first 1, 2 ... picks; the last row is room for one unit's own lags.
    sums = np.empty((most + 1, tile))
    # Where each unit was drawn, as linked lists. Slots number the picks of the whole call from 1.
    latest = np.zeros(len(values), dtype=np.int32)
    earlier = np.empty(most * tile, dtype=np.int32)
    for start in range(0, draws, tile):
        width, passed = min(tile, draws - start), start * most
        for draw in range(width):
            total = 0.0
            for place in range(most):
                other = place + int(uniforms[start + draw, place] * (others - place))
                pick = pool[other]
                pool[other], pool[place] = pool[place], pick
                total += values[pick]
                sums[place, draw] = total
                earlier[draw * most + place] = latest[pick]
                latest[pick] = passed + draw * most + place + 1
        for position in range(len(units)):
            unit = units[position]
            first, size = starts[unit], starts[unit + 1] - starts[unit]
            row, factor, slot = size - 1, weights[first + size - 1], latest[unit] - passed - 1
            is_plain = slot < 0
            for place in range(size - 1):
                is_plain &= weights[first + place] == factor
            if not is_plain:
                _weighted_lags(sums, weights[first : first + size], width)
                row, factor = most, 1.0
            while slot >= 0:
                if slot % most < size:
                    sums[most, slot // most] += weights[first + slot % most] * (values[others] - values[unit])
                slot = earlier[slot] - passed - 1
            least, greatest, above, below = low[unit], high[unit], 0, 0
            for draw in range(width):
                above += factor * sums[row, draw] >= least
                below += factor * sums[row, draw] <= greatest
            counts[0, position] += above
            counts[1, position] += below


@kernel(fastmath={"contract"})
def _weighted_lags(sums: Floats, weights: Floats, width: int) -> None:
    """Fill the last row of `sums`, summing by parts, so that equal weights cost one pass."""
    lags, last = sums[-1], len(weights) - 1
    weight, running = weights[last], sums[last]
    for draw in range(width):
        lags[draw] = weight * running[draw]
    for place in range(last):
        weight, running = weights[place] - weights[place + 1], sums[place]
        if weight != 0:
            for draw in range(width):
                lags[draw] += weight * running[draw]
