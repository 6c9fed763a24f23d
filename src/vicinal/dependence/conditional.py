"""Conditional permutation: each unit keeps its value and draws its neighbours' from all the others.

All units share the draws. A draw is taken from the first n - 1 units, and a unit that finds itself in one
takes the last unit's value instead, so that each draws exactly from the others, without replacement.
"""

import math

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
DRAWS_PER_TILE = 512
PICKS_PER_CALL = 2**20
# The default limit lets a lone discovery stand even if one draw in all exceeds it.
HEADROOM = 2


def lone_discovery_permutations(n: int, alpha: float) -> int:
    """The fewest permutations at which one two-sided p-value among n can pass Benjamini-Hochberg alone."""
    return math.ceil(2 * n / alpha) - 1


def conditional_p(
    values: Floats, neutral: Flags, weights: csr_array, options: Options
) -> tuple[Floats, Integers]:
    """Two-sided p-values of the units' lags, and the draws that each used.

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
        step = max(DRAWS_PER_TILE, PICKS_PER_CALL // most)
        for start in range(done, upto, step):
            uniforms = rng.random((min(step, upto - start), most))
            _count(values, uniforms, starts, weights.data, units, low, high, counts)
        return counts[0], counts[1]

    def all_discovered(tails: Tails) -> bool:
        """Whether the undecided units would be discoveries even if each stopped at the very next draw."""
        used, undecided = tails.used.max(), tails.undecided
        p = _two_sided(tails)
        p[undecided] = 2 * (ENOUGH + 1) / (used + 1)
        return bool(used >= PERMUTATIONS and q_values(p)[undecided[0]] <= options.alpha)

    if options.permutations is None:
        limit = max(PERMUTATIONS, lone_discovery_permutations(HEADROOM * n, options.alpha))
        tails = count_tails(count, n, checkpoints(limit, FIRST_CHEAP), all_discovered)
    else:
        tails = count_tails(count, n, checkpoints(options.permutations, FIRST_CHEAP))
    return _two_sided(tails), tails.used


def _two_sided(tails: Tails) -> Floats:
    return tail_p(tails.p_greater, tails.p_less, "two-sided")


@kernel(fastmath={"contract"})
def _count(
    values: Floats,
    uniforms: Floats,
    starts: NDArray[np.int64],
    weights: Floats,
    units: NDArray[np.int64],
    low: Floats,
    high: Floats,
    counts: NDArray[np.int64],
) -> None:
    """Add to `counts` the draws whose lag is at least `low` (row 0) and at most `high` (row 1)."""
    draws, most = uniforms.shape
    others = len(values) - 1
    pool = np.empty(others, dtype=np.int64)
    for unit in range(others):
        pool[unit] = unit
    running, lags = np.zeros((most, DRAWS_PER_TILE)), np.zeros(DRAWS_PER_TILE)
    # Where each unit was drawn, as linked lists. Slots number the picks of the whole call from 1.
    latest = np.zeros(len(values), dtype=np.int64)
    earlier = np.zeros(most * DRAWS_PER_TILE, dtype=np.int64)
    for start in range(0, draws, DRAWS_PER_TILE):
        width, passed = min(DRAWS_PER_TILE, draws - start), start * most
        for draw in range(width):
            total = 0.0
            for place in range(most):
                other = place + int(uniforms[start + draw, place] * (others - place))
                pick = pool[other]
                pool[other], pool[place] = pool[place], pick
                total += values[pick]
                running[place, draw] = total
                earlier[draw * most + place] = latest[pick]
                latest[pick] = passed + draw * most + place + 1
        for position in range(len(units)):
            unit = units[position]
            first, size = starts[unit], starts[unit + 1] - starts[unit]
            # Summation by parts: equal weights need only the last running sum.
            weight = weights[first + size - 1]
            for draw in range(width):
                lags[draw] = weight * running[size - 1, draw]
            for place in range(size - 1):
                weight = weights[first + place] - weights[first + place + 1]
                if weight != 0:
                    for draw in range(width):
                        lags[draw] += weight * running[place, draw]
            slot = latest[unit] - passed - 1
            while slot >= 0:
                if slot % most < size:
                    lags[slot // most] += weights[first + slot % most] * (values[others] - values[unit])
                slot = earlier[slot] - passed - 1
            least, greatest, above, below = low[unit], high[unit], 0, 0
            for draw in range(width):
                above += lags[draw] >= least
                below += lags[draw] <= greatest
            counts[0, position] += above
            counts[1, position] += below
