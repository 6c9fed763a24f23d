"""Rank Moran after any one change, exactly and with ties, without ranking again.

In sorted order, a value that sorts between positions `low` and `high` adds half a rank to the units from
`low` on, and another half to those from `high` on. A change takes one such staircase away and adds another,
so running sums give every term but the product of the two staircases, which a tree of sums gives.
"""

import numpy as np

from vicinal.dependence.moments import moran_expectation, moran_variance_terms
from vicinal.fragility.subgraphs import TwoWaySubgraph
from vicinal.frames import Floats, Integers
from vicinal.kernels import kernel

NEARBY = 7
# A node of the tree has 2**BITS children: few levels to read, and each is updated by vector instructions.
BITS = 4


def scan_rank_changes(subgraph: TwoWaySubgraph, values: Floats, new: Floats) -> tuple[Floats, Floats]:
    """The z-score and the departure of rank I from its null mean if `values[i]` became `new[k, i]`.

    The results have the shape of `new`, (m, n).
    """
    n, sums = len(values), subgraph.sums
    order, new = np.argsort(values), np.ascontiguousarray(new)
    position = np.empty(n, np.int32)
    position[order] = np.arange(n)
    # From here on, units and their links are in sorted order.
    low, high = _sorting_places(values[order], new, order)
    links = _sorted_links(subgraph, order, position)
    ranks = (low[0] + high[0] - n) / 2
    lags, square = (sums.both_ways @ ranks[position])[order], ranks * ranks
    running = np.zeros((6, n + 1))
    np.cumsum(
        [lags, ranks, square, ranks * square, lags * ranks, square * square], axis=1, out=running[:, 1:]
    )
    null = (n / sums.s0, moran_expectation(n), *moran_variance_terms(sums))
    products = _staircase_products(*links, low, high)
    return _rank_scores(*links, low, high, lags, running, *products, null, order)


def estimated_ranks(values: Floats, nearly_sorting: Integers, new: Floats) -> tuple[Floats, Floats]:
    """The midranks of `values`, and those that the values in `new` would have among them.

    `nearly_sorting` sorted the values before a few changed, which spares a search most of each sort.
    """
    order = nearly_sorting[np.argsort(values[nearly_sorting], kind="stable")]
    ordered, ranks = values[order], np.empty(len(values))
    low, high = _sorting_places(ordered, np.empty((0, len(values))), order)
    ranks[order] = (low[0] + high[0] + 1) / 2
    return ranks, (np.searchsorted(ordered, new, "left") + np.searchsorted(ordered, new, "right") + 1) / 2


def _sorted_links(
    subgraph: TwoWaySubgraph, order: Integers, position: Integers
) -> tuple[Integers, Integers, Floats]:
    """W + W' in CSR form, with unit `order[i]` as row and column i."""
    counts = np.diff(subgraph.indptr)[order].astype(np.int64)
    indptr = np.append(0, counts.cumsum())
    links = np.repeat(subgraph.indptr[order] - indptr[:-1], counts) + np.arange(indptr[-1])
    return indptr, position.take(subgraph.indices.take(links)), subgraph.both_ways.take(links)


@kernel()
def _sorting_places(ordered: Floats, new: Floats, order: Integers) -> tuple[Integers, Integers]:
    """`low` and `high`, shape (m + 1, n) and in sorted order, of today's values and then of the new."""
    n = len(order)
    low, high = np.empty((len(new) + 1, n), np.int32), np.empty((len(new) + 1, n), np.int32)
    for place in range(n):
        back = n - 1 - place
        low[0, place] = low[0, place - 1] if place and ordered[place - 1] == ordered[place] else place
        high[0, back] = high[0, back + 1] if place and ordered[back + 1] == ordered[back] else back + 1
    for k in range(1, len(low)):
        start = 0
        for place in range(n):
            value = new[k - 1, order[place]]
            # Values that were shifted alike sort close to one another, so the search begins at the last.
            stop = min(start + NEARBY, n)
            if (start > 0 and ordered[start - 1] >= value) or (stop < n and ordered[stop] < value):
                start, stop = 0, n
            while start < stop:
                middle = (start + stop) >> 1
                start, stop = (middle + 1, stop) if ordered[middle] < value else (start, middle)
            low[k, place] = start
            high[k, place] = high[0, start] if start < n and ordered[start] == value else start
    return low, high


@kernel()
def _tail(tree: Floats, start: int) -> float:
    """The weight from `start` on. Each level holds that of a node's later siblings."""
    total = 0.0
    for level in range(len(tree)):
        total += tree[level, np.uint64(start >> BITS * level)]
    return total


@kernel()
def _staircase_products(
    indptr: Integers, neighbours: Integers, weights: Floats, low: Integers, high: Integers
) -> tuple[Floats, Floats]:
    """With staircases g and B = W + W': g_old'B g_new per change, and g'B g indexed by low + high."""
    n = low.shape[1]
    levels, width = 1, 1 << BITS
    while n >> BITS * levels:
        levels += 1
    tree, overlaps, squares = np.zeros((levels, n + width)), np.zeros(low.shape), np.zeros(2 * n + 1)
    stop = n
    while stop > 0:
        start = low[0, stop - 1]
        # The old staircase has one step above the tied units from `start` to `stop`, and one below them.
        for step in range(2):
            for place in range(start, stop):
                for k in range(len(low)):
                    tail = _tail(tree, low[k, place])
                    untied = high[k, place] == low[k, place]
                    overlaps[k, place] += tail + (tail if untied else _tail(tree, high[k, place]))
            for place in range(start, start if step else stop):
                for link in range(indptr[place], indptr[place + 1]):
                    weight = weights[link]
                    for level in range(levels):
                        node = neighbours[link] >> BITS * level
                        first, earlier = np.uint64(node & -width), (node & width - 1) + (level == 0)
                        for child in range(width):
                            tree[level, first + np.uint64(child)] += weight if child < earlier else 0.0
        squares[start + stop] = overlaps[0, start]
        squares[2 * start] = 4 * _tail(tree, start)
        stop = start
    return overlaps, squares


@kernel()
def _rank_scores(
    indptr: Integers,
    neighbours: Integers,
    weights: Floats,
    low: Integers,
    high: Integers,
    lags: Floats,
    running: Floats,
    overlaps: Floats,
    squares: Floats,
    null: tuple[float, float, float, float],
    order: Integers,
) -> tuple[Floats, Floats]:
    """The results, in the map's order. `null` is n / S0, the mean of I and the two terms of its variance."""
    n = len(order)
    factor, expected, a1, a2 = null
    z, departures = np.empty((len(low) - 1, n)), np.empty((len(low) - 1, n))
    lag_sums, first, second, third = running[0], running[1], running[2], running[3]
    for k in range(1, len(low)):
        for place in range(n):
            was_low, was_high, to_low, to_high = low[0, place], high[0, place], low[k, place], high[k, place]
            was, to = was_low + was_high, to_low + to_high
            cross = lag_sums[was_low] + lag_sums[was_high] - lag_sums[to_low] - lag_sums[to_high]
            cross = (running[4, n] + cross) / 2 + (squares[was] + squares[to] - 2 * overlaps[k, place]) / 8
            m2, m4 = second[n], running[5, n]
            sign = 1.0 if to < was else -1.0 if to > was else 0.0
            cuts = (to_low, to_high, was_low, was_high) if to < was else (was_low, was_high, to_low, to_high)
            for part in range(3):
                a, b, shift = cuts[part], cuts[part + 1], sign if part == 1 else sign / 2
                s1, s2, s3 = first[b] - first[a], second[b] - second[a], third[b] - third[a]
                m2 += shift * (2 * s1 + shift * (b - a))
                m4 += shift * (4 * s3 + shift * (6 * s2 + shift * (4 * s1 + shift * (b - a))))
            # So far the unit has moved with those it was tied to. Now it takes its own new rank.
            carried = (was - n + sign) / 2
            own = (to - n - (place < to_low) + (place >= to_high)) / 2
            lag = lags[place]
            for link in range(np.uint64(indptr[place]), np.uint64(indptr[place + 1])):
                other = neighbours[link]
                steps = (other >= to_low) + (other >= to_high) - (other >= was_low) - (other >= was_high)
                lag += weights[link] * steps / 2
            m2 += own * own - carried * carried
            m4 += (own * own - carried * carried) * (own * own + carried * carried)
            departure = factor * (cross + (own - carried) * lag) / m2 - expected
            departures[k - 1, order[place]] = departure
            z[k - 1, order[place]] = departure / np.sqrt(a1 - a2 * n * m4 / (m2 * m2))
    return z, departures
