"""Conditional permutation: each unit keeps its value, and each neighbour draws another from its size band.

All units share the draws. A unit that finds itself in one takes the next pick of its band instead, so that
each draws exactly from the others, without replacement. A unit draws on for as long as Benjamini-Hochberg
would judge the two ends of its p-value's confidence interval differently (after Gandy and Hahn 2014).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vicinal.dependence.corrections import q_values
from vicinal.dependence.engine import ENOUGH, FIRST_CHEAP, Tails, checkpoints, count_tails, p_bounds
from vicinal.dependence.moments import middle, rescaled, tail_p
from vicinal.dependence.options import PERMUTATIONS, Options
from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import kernel

TIE = 1e-10
# A tile of draws stays in the processor's cache.
DRAWS_PER_TILE, PICKS_PER_TILE = 1008, 2**15
PICKS_PER_CALL, FEWEST_DRAWS = 2**18, 48
# The default limit: enough draws to put a lone discovery beyond doubt, and at least this many.
HEADROOM, LEAST_LIMIT = 8, 299_999
# A tail that holds this many draws is known to 4.5%. Halving that would take four times as long.
PRECISE = 500


@dataclass(frozen=True)
class LagTests:
    """Per unit, the two-sided test of its lag."""

    p: Floats
    used: Integers
    is_high: Flags
    in_doubt: Flags
    """Whether other draws could reverse the decision."""


class BandedLinks(NamedTuple):
    """Links in the order of unit and band. A unit's k links into a band take that band's first k picks."""

    bands: Integers
    """Each unit's band, numbered from 0."""
    starts: Integers
    band: Integers
    pick: Integers
    weight: Floats
    step: Floats
    """The weight less that of the band's next link: summing by parts, equal weights cost one pass."""

    @classmethod
    def of(cls, weights: csr_array, bands: Integers) -> Self:
        starts = weights.indptr.astype(np.intp)
        group = np.repeat(np.arange(len(bands)) * len(bands), np.diff(starts)) + bands[weights.indices]
        order = np.argsort(group, kind="stable")
        group, weight, position = group[order], weights.data[order], np.arange(len(order))
        pick = position - np.maximum.accumulate(np.where(np.diff(group, prepend=-1), position, 0))
        step = weight - np.append(weight[1:] * (pick[1:] > 0), 0)
        return cls(bands, starts, group % len(bands), pick, weight, step)


def lone_discovery_permutations(n: int, alpha: float) -> int:
    """The fewest permutations at which one two-sided p-value among n can pass Benjamini-Hochberg alone."""
    return math.ceil(2 * n / alpha) - 1


def lag_tests(
    values: Floats, neutral: Flags, weights: csr_array, links: BandedLinks, options: Options
) -> LagTests:
    """Test whether each unit's neighbours are high or low for their bands.

    A `neutral` unit has a local I of zero whatever its neighbours are: every draw is a tie.
    """
    n = len(values)
    values = rescaled(values)
    values -= middle(values)
    sizes = np.abs(values)
    observed = weights @ values
    tie = np.where(neutral, np.inf, TIE * (weights @ (sizes + middle(sizes[sizes > 0]))))
    low, high = observed - tie, observed + tie
    bands, members = links.bands, np.bincount(links.bands)
    pool, edges = np.argsort(bands, kind="stable").astype(np.uint32), np.append(0, members.cumsum())
    rng = np.random.default_rng(options.seed)

    def count(done: int, upto: int, units: Integers) -> tuple[Integers, Integers]:
        picks = np.minimum(_picks_needed(bands, links.starts, links.band, links.pick, units), members)
        rows = np.append(0, picks.cumsum())
        counts = np.zeros((2, len(units)), dtype=np.int64)
        step = max(FEWEST_DRAWS, PICKS_PER_CALL // rows[-1])
        for start in range(done, upto, step):
            draws = min(step, upto - start)
            words = rng.bit_generator.random_raw((rows[-1], (draws + 1) // 2)).view(np.uint32)
            _count(values, words, draws, pool, edges, rows, *links, units, low, high, counts)
        return counts[0], counts[1]

    def unfinished(tails: Tails) -> Integers:
        going = _in_doubt(tails, options.alpha) & (np.minimum(tails.greater, tails.less) < PRECISE)
        if tails.used.max() < PERMUTATIONS:  # small p-values are reported, so they need digits too
            going[tails.undecided] = True
        return np.flatnonzero(going)

    limit = options.permutations or max(LEAST_LIMIT, lone_discovery_permutations(HEADROOM * n, options.alpha))
    tails = count_tails(count, n, checkpoints(limit, FIRST_CHEAP), in_doubt=unfinished)
    p = tail_p(tails.p_greater, tails.p_less, "two-sided")
    return LagTests(p, tails.used, tails.greater < tails.less, _in_doubt(tails, options.alpha))


def _in_doubt(tails: Tails, alpha: float) -> Flags:
    """The units that are discoveries if all p-values are at their lower bounds, but not at their upper."""
    base = tails.used.max() + 1
    # Bounds are slow to compute: take each once, and let one count stand for all that are far too large.
    counts = np.minimum(np.minimum(tails.greater, tails.less), (alpha * tails.used).astype(np.int64) + ENOUGH)
    pairs, pair = np.unique(counts * base + tails.used, return_inverse=True)
    possible, certain = (q_values(2 * bound[pair]) <= alpha for bound in p_bounds(*np.divmod(pairs, base)))
    return possible & ~certain


@kernel()
def _picks_needed(
    bands: Integers, starts: Integers, band: Integers, pick: Integers, units: Integers
) -> Integers:
    """Per band, the picks that `units` take from it, with a spare one where they could draw themselves."""
    picks = np.zeros(bands.max() + 1, dtype=np.intp)
    for unit in units:
        for link in range(starts[unit], starts[unit + 1]):
            picks[band[link]] = max(picks[band[link]], pick[link] + 1 + (band[link] == bands[unit]))
    return picks


@kernel(fastmath={"contract"})
def _count(
    values: Floats,
    words: NDArray[np.uint32],
    draws: int,
    pool: NDArray[np.uint32],
    edges: Integers,
    rows: Integers,
    bands: Integers,
    starts: Integers,
    band: Integers,
    pick: Integers,
    weight: Floats,
    step: Floats,
    units: Integers,
    low: Floats,
    high: Floats,
    counts: NDArray[np.int64],
) -> None:
    """Add to `counts` the draws whose lag is at least `low` (row 0) and at most `high` (row 1).

    Band b has its units in `pool` from `edges[b]` on, and its picks in the rows from `rows[b]` on.
    """
    tile = min(draws, DRAWS_PER_TILE, max(FEWEST_DRAWS, PICKS_PER_TILE // rows[-1] // 16 * 16))
    # Per draw, each band's picks and the sums of its first 1, 2 ... picks.
    picked, sums = np.empty((rows[-1], tile), dtype=np.uint32), np.empty((rows[-1], tile))
    # Where each unit was drawn, as linked lists of cells of `picked`.
    latest, earlier = np.empty(len(values), dtype=np.int32), np.empty(picked.size, dtype=np.int32)
    lags = np.empty(tile)
    for start in range(0, draws, tile):
        width, random = min(tile, draws - start), words[:, start:]
        latest[units] = -1
        for source in range(len(rows) - 1):
            first, end, top, bottom = edges[source], edges[source + 1], rows[source], rows[source + 1]
            if bottom > top:  # unsigned indices spare the checks for negative ones
                for draw in range(np.uint64(width)):
                    total = 0.0
                    for row in range(np.uint64(top), np.uint64(bottom)):
                        place = np.uint64(first - top) + row
                        other = place + (random[row, draw] * (np.uint64(end) - place) >> np.uint64(32))
                        drawn, cell = pool[other], row * np.uint64(tile) + draw
                        pool[other], pool[place] = pool[place], drawn
                        total += values[drawn]
                        picked[row, draw], sums[row, draw] = drawn, total
                        earlier[cell], latest[drawn] = latest[drawn], cell
        for position, unit in enumerate(units):
            lags[:width] = 0.0
            own_first = own_links = 0
            for link in range(starts[unit], starts[unit + 1]):
                if band[link] == bands[unit]:
                    own_first, own_links = link - pick[link], pick[link] + 1
                factor, running = step[link], sums[rows[band[link]] + pick[link]]
                if factor != 0:
                    for each in range(width):
                        lags[each] += factor * running[each]
            found, own_row = latest[unit] if own_links else -1, rows[bands[unit]]
            while found >= 0:
                slot, when = divmod(found - own_row * tile, tile)
                if slot < own_links:
                    spare = values[picked[own_row + own_links, when]]
                    lags[when] += weight[own_first + slot] * (spare - values[unit])
                found = earlier[found]
            least, greatest, above, below = low[unit], high[unit], 0, 0
            for each in range(width):
                above += lags[each] >= least
                below += lags[each] <= greatest
            counts[0, position] += above
            counts[1, position] += below
