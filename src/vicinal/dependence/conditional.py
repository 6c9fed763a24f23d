"""Conditional permutation: each unit keeps its value, and each neighbour draws another from its size band.

All units share the draws. A unit that finds itself in one takes the next pick of its band instead, so that
each draws exactly from the others, without replacement. A unit draws on for as long as Benjamini-Hochberg
would judge the two ends of its p-value's confidence interval differently (after Gandy and Hahn 2014).

A band's values lie round a shuffled ring. The picks are distinct random seats, and the ring turns one seat
per draw, so that a block of draws reads neighbouring memory. Each draw is uniformly random. Within a block no
pick meets a value twice, as in a Latin hypercube, so counts vary no more than those of independent draws.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from vicinal.dependence.engine import ENOUGH, FIRST_CHEAP, Tails, checkpoints, count_tails, p_bounds
from vicinal.dependence.moments import middle, rescaled, tail_p
from vicinal.dependence.options import PERMUTATIONS, Options
from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import kernel

TIE = 1e-10
# A tile of draws stays in the processor's cache.
DRAWS_PER_TILE, PICKS_PER_TILE, FEWEST_DRAWS = 512, 2**16, 64
MOST_TURNS = 256
# With more units than this per pick, it pays to find the range of each tile first.
UNITS_PER_RANGE = 2
# The rings are shuffled afresh after this many draws, and so many more per unit, or sooner to save memory.
DRAWS_PER_RING, DRAWS_PER_SEAT, WORDS_PER_RING = 2**13, 32, 2**21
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
    weight: Floats
    own_first: Integers
    own_links: Integers
    """Where each unit's links into its own band begin, and their number."""
    starts: Integers
    """Where each unit's terms begin: summing by parts, a run of equal weights into one band is one term."""
    band: Integers
    pick: Integers
    step: Floats
    """The weight of a run's last link less that of the band's next link."""

    @classmethod
    def of(cls, weights: csr_array, bands: Integers) -> Self:
        n, units = len(bands), np.arange(len(bands))
        group = np.repeat(units * n, np.diff(weights.indptr)) + bands[weights.indices]
        order = np.argsort(group, kind="stable")
        group, weight, position = group[order], weights.data[order], np.arange(len(order))
        pick = position - np.maximum.accumulate(np.where(np.diff(group, prepend=-1), position, 0))
        step = weight - np.append(weight[1:] * (pick[1:] > 0), 0)
        own_first, own_end = (np.searchsorted(group, units * n + bands, side) for side in ("left", "right"))
        terms = np.flatnonzero(step)
        starts = np.searchsorted(terms, weights.indptr)
        return cls(
            bands, weight, own_first, own_end - own_first, starts, group[terms] % n, pick[terms], step[terms]
        )

    def of_units(self, units: Integers) -> Self:
        """Those of some units, close together in memory."""
        counts = self.starts[units + 1] - self.starts[units]
        starts = np.append(0, counts.cumsum())
        terms = np.repeat(self.starts[units] - starts[:-1], counts) + np.arange(starts[-1])
        own = self.own_first[units], self.own_links[units]
        rest = self.band[terms], self.pick[terms], self.step[terms]
        return type(self)(self.bands[units], self.weight, *own, starts, *rest)

    def picks(self, count: int) -> Integers:
        """Per band of `count`, the picks that the units take, with a spare one where they may be drawn."""
        picks = np.zeros(count, dtype=np.intp)
        np.maximum.at(picks, self.band, self.pick + 1)
        np.maximum.at(picks, self.bands, self.own_links + (self.own_links > 0))
        return picks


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
    pool, edges = np.argsort(bands, kind="stable"), np.append(0, members.cumsum())
    rng = np.random.default_rng(options.seed)

    def count(done: int, upto: int, units: Integers) -> tuple[Integers, Integers]:
        own = links if len(units) == n else links.of_units(units)
        picks, limits = np.minimum(own.picks(len(members)), members), (low[units], high[units])
        rows = np.append(0, picks.cumsum())
        tile = int(_power_of_two(min(DRAWS_PER_TILE, max(FEWEST_DRAWS, PICKS_PER_TILE // rows[-1]))))
        turns = _power_of_two(np.clip(members, 1, min(MOST_TURNS, tile)))
        per_tile = int((picks * (tile // turns)).sum())
        step = tile * max(1, min((DRAWS_PER_RING + DRAWS_PER_SEAT * n) // tile, WORDS_PER_RING // per_tile))
        counts = np.zeros((2, len(units)), dtype=np.int64)
        for start in range(done, upto, step):
            draws = min(step, upto - start)
            words = rng.bit_generator.random_raw(n + per_tile * math.ceil(draws / tile))
            _count(values, words, draws, tile, turns, pool, edges, rows, *own, units, *limits, counts)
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
    pair, pairs = pd.factorize(counts * base + tails.used)
    repeats = np.bincount(pair)
    possible, certain = (_discoveries(2 * p, repeats, alpha) for p in p_bounds(*np.divmod(pairs, base)))
    return (possible & ~certain)[pair]


def _discoveries(p: Floats, repeats: Integers, alpha: float) -> Flags:
    """Benjamini-Hochberg's, where each p-value stands for `repeats` tests."""
    order = p.argsort()
    passing = p[order] * repeats.sum() / repeats[order].cumsum() <= alpha
    return p <= p[order][passing].max(initial=-1)


def _power_of_two(limits: ArrayLike) -> Integers:
    """The largest within each limit."""
    return 2 ** np.log2(limits).astype(np.int64)


@kernel(fastmath=True)
def _extremes(values: Floats) -> tuple[float, float]:
    lowest = highest = values[0]
    for each in range(len(values)):
        lowest = values[each] if values[each] < lowest else lowest
        highest = values[each] if values[each] > highest else highest
    return lowest, highest


@kernel(fastmath={"contract"})
def _count(
    values: Floats,
    words: NDArray[np.uint64],
    draws: int,
    tile: int,
    turns: Integers,
    pool: Integers,
    edges: Integers,
    rows: Integers,
    bands: Integers,
    weight: Floats,
    own_first: Integers,
    own_links: Integers,
    starts: Integers,
    band: Integers,
    pick: Integers,
    step: Floats,
    units: Integers,
    low: Floats,
    high: Floats,
    counts: NDArray[np.int64],
) -> None:
    """Add to `counts` the draws whose lag is at least `low` (row 0) and at most `high` (row 1).

    Band b has its units in `pool` from `edges[b]` on, and its picks in the rows from `rows[b]` on. They take
    new seats every `turns[b]` draws, which divides `tile`. `pool` is shuffled in place. The links, `low`
    and `high` are those of `units`.
    """
    # Unsigned indices spare the checks for negative ones, which would stop vectorisation.
    u, half = np.uint64, np.uint64(32)
    # Each ring is stored with its first `MOST_TURNS` seats again at its end.
    ring = np.empty(len(values) + MOST_TURNS * len(turns))
    seat_of, free = np.empty(len(values), dtype=np.int32), np.empty(len(values), dtype=np.int32)
    for source in range(len(turns)):
        first, size, base = edges[source], edges[source + 1] - edges[source], MOST_TURNS * source
        for place in range(first, first + size):
            other = place + np.int64((words[place] >> half) * u(first + size - place) >> half)
            drawn = pool[other]
            pool[other], pool[place] = pool[place], drawn
            ring[base + place], seat_of[drawn], free[place] = values[drawn], place - first, place - first
        for place in range(base + first, base + first + turns[source]):
            ring[place + size] = ring[place]
    homes = np.empty(len(units), dtype=np.int32)
    for place in range(len(units)):
        homes[place] = seat_of[units[place]]
    # Per block, each band's seats; per draw, the sums of its first 1, 2 ... picks, and then a unit's lag.
    seats, sums = np.empty((rows[-1], tile), dtype=np.int32), np.empty((rows[-1] + 1, tile))
    lowest, highest = np.full(len(sums), -np.inf), np.full(len(sums), np.inf)
    # Per stretch of the rings, the latest tile in which a pick passed over it.
    passed = np.full(len(ring) // MOST_TURNS + 1, -1)
    running, word = np.empty(MOST_TURNS), len(values)
    for start in range(0, draws, tile):
        width = min(tile, draws - start)
        for source in range(len(turns)):
            first, end, top, run = edges[source], edges[source + 1], rows[source], u(turns[source])
            for block in range(u(tile) // run):
                for row in range(top, rows[source + 1]):
                    place = first + row - top
                    other = u(place) + ((words[word] >> half) * u(end - place) >> half)
                    word += 1
                    seats[row, block] = seat = free[other]
                    free[other], free[place] = free[place], seat
                    at, to = u(MOST_TURNS * source + first + seat), block * run
                    for turn in range(run):
                        total = ring[at + turn] + (running[turn] if row > top else 0.0)
                        sums[row, to + turn] = running[turn] = total
                    passed[at // u(MOST_TURNS)] = passed[(at + run) // u(MOST_TURNS)] = start
        # Most units that draw for long are so extreme that a whole tile lies on one side of them.
        for row in range(rows[-1] if len(units) > UNITS_PER_RANGE * rows[-1] else 0):
            lowest[row], highest[row] = _extremes(sums[row])
        for unit in range(u(len(units))):
            first_term, end_term = u(starts[unit]), u(starts[unit + u(1)])
            factor, lags = step[first_term], u(rows[u(band[first_term])] + pick[first_term])
            for term in range(first_term + u(1), end_term):
                added, share, own_row = u(rows[u(band[term])] + pick[term]), step[term], u(rows[-1])
                # Two loops, since rows that may be the same one would not vectorise.
                if lags == own_row:
                    for each in range(u(width)):
                        sums[own_row, each] += share * sums[added, each]
                else:
                    for each in range(u(width)):
                        sums[own_row, each] = factor * sums[lags, each] + share * sums[added, each]
                factor, lags = 1.0, own_row
            least, greatest, above, below = low[unit], high[unit], 0, 0
            if factor * highest[lags] < least:
                below = width
            elif factor * lowest[lags] > greatest:
                above = width
            else:
                for each in range(u(width)):
                    above += factor * sums[lags, each] >= least
                    below += factor * sums[lags, each] <= greatest
            # The draws in which the unit picked itself are counted again, with the spare pick.
            own, home = u(bands[unit]), homes[unit]
            offset, run = u(MOST_TURNS) * own + u(edges[own]), turns[own]
            if home < run or passed[(offset + u(home)) // u(MOST_TURNS)] == start:
                size, own_top, taken = edges[own + u(1)] - edges[own], u(rows[own]), u(own_links[unit])
                part, begins = u(0), 0
                while begins < width:
                    for slot in range(taken):
                        when = home - seats[own_top + slot, part]
                        when += size * (when < 0)
                        if when < min(run, width - begins):
                            spare = ring[offset + u(seats[own_top + taken, part] + when)]
                            lag = factor * sums[lags, u(begins + when)]
                            new = lag + weight[u(own_first[unit]) + slot] * (spare - values[units[unit]])
                            above += (new >= least) - (lag >= least)
                            below += (new <= greatest) - (lag <= greatest)
                    part, begins = part + u(1), begins + run
            counts[0, unit] += above
            counts[1, unit] += below
