"""Rank Moran after any one change, exactly and with ties, without ranking again.

In sorted order, a value that sorts between positions `low` and `high` adds half a rank to the units from
`low` on, and another half to those from `high` on. A change takes one such staircase away and adds another,
so running sums give every term but the product of the two staircases, which a Fenwick tree gives.
"""

import numpy as np

from vicinal.dependence.moments import moran_expectation, moran_variance
from vicinal.fragility.layout import LinkedLayout
from vicinal.frames import Floats, Integers
from vicinal.kernels import kernel


def scan_rank_changes(layout: LinkedLayout, values: Floats, new: Floats) -> tuple[Floats, Floats]:
    """The z-score and the departure of rank I from its null mean if `values[i]` became `new[k, i]`.

    The results have the shape of `new`, (m, n).
    """
    n, sums = len(values), layout.sums
    order = np.argsort(values)
    position = np.empty(n, np.int64)
    position[order] = np.arange(n)
    ordered = values[order]
    # Row 0 holds today's values. Sorted queries keep the binary searches in the cache.
    queries = np.vstack([ordered, new.take(order, axis=1)])
    low, high = np.searchsorted(ordered, queries, "left"), np.searchsorted(ordered, queries, "right")
    ranks = (low[0] + high[0] - n) / 2
    running = np.zeros((6, n + 1))
    lags = (sums.both_ways @ ranks[position])[order]
    square = ranks * ranks
    np.cumsum(
        [lags, ranks, square, ranks * square, lags * ranks, square * square], axis=1, out=running[:, 1:]
    )
    links = (layout.indptr, position[layout.indices], layout.both_ways, order)
    overlaps, squares = _staircase_products(*links, low, high)
    cross, m2, m4 = _rank_sums(*links, low, high, ranks, running, overlaps, squares)
    with np.errstate(invalid="ignore", divide="ignore"):
        departure = n / sums.s0 * cross / m2 - moran_expectation(n)
        z = departure / np.sqrt(moran_variance(sums, n * m4 / m2**2))
    return z[1:, position], departure[1:, position]


@kernel()
def _tail(tree: Floats, start: int) -> float:
    total = 0.0
    node = start + 1
    while node < len(tree):
        total += tree[node]
        node += node & -node
    return total


@kernel()
def _staircase_products(
    indptr: Integers, neighbours: Integers, weights: Floats, order: Integers, low: Integers, high: Integers
) -> tuple[Floats, Floats]:
    """With staircases g and B = W + W': g_old'B g_new per change, and g'B g indexed by low + high."""
    n = len(order)
    tree, overlaps, squares = np.zeros(n + 1), np.zeros(low.shape), np.zeros(2 * n + 1)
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
                for link in range(indptr[order[place]], indptr[order[place] + 1]):
                    node = neighbours[link] + 1
                    while node > 0:
                        tree[node] += weights[link]
                        node -= node & -node
        squares[start + stop] = overlaps[0, start]
        squares[2 * start] = 4 * _tail(tree, start)
        stop = start
    return overlaps, squares


@kernel()
def _rank_sums(
    indptr: Integers,
    neighbours: Integers,
    weights: Floats,
    order: Integers,
    low: Integers,
    high: Integers,
    ranks: Floats,
    running: Floats,
    overlaps: Floats,
    squares: Floats,
) -> Floats:
    """r'Wr, and the sums of r^2 and r^4, of the centred ranks after each change; shape (3, m, n)."""
    n = len(order)
    result = np.empty((3, len(low), n))
    lags, first, second, third = running[0], running[1], running[2], running[3]
    for place in range(n):
        was_low, was_high = low[0, place], high[0, place]
        for k in range(len(low)):
            to_low, to_high = low[k, place], high[k, place]
            was, to = was_low + was_high, to_low + to_high
            cross = (running[4, n] + lags[was_low] + lags[was_high] - lags[to_low] - lags[to_high]) / 2
            cross += (squares[was] + squares[to] - 2 * overlaps[k, place]) / 8
            m2, m4 = second[n], running[5, n]
            sign = 1.0 if to < was else -1.0 if to > was else 0.0
            cuts = (to_low, to_high, was_low, was_high) if to < was else (was_low, was_high, to_low, to_high)
            for part in range(3):
                a, b, shift = cuts[part], cuts[part + 1], sign if part == 1 else sign / 2
                s1, s2, s3 = first[b] - first[a], second[b] - second[a], third[b] - third[a]
                m2 += shift * (2 * s1 + shift * (b - a))
                m4 += shift * (4 * s3 + shift * (6 * s2 + shift * (4 * s1 + shift * (b - a))))
            # So far the unit has moved with those it was tied to. Now it takes its own new rank.
            carried = ranks[place] + sign / 2
            own = (to - n - (place < to_low) + (place >= to_high)) / 2
            lag = 0.0
            for link in range(indptr[order[place]], indptr[order[place] + 1]):
                other = neighbours[link]
                steps = (other >= to_low) + (other >= to_high) - (other >= was_low) - (other >= was_high)
                lag += weights[link] * (ranks[other] + steps / 2)
            result[0, k, place] = cross + (own - carried) * lag
            result[1, k, place] = m2 + own * own - carried * carried
            result[2, k, place] = m4 + (own * own - carried * carried) * (own * own + carried * carried)
    return result
