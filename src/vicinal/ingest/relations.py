"""Columns that follow from each other, as the figures show: sums, and rates beside their counts."""

from collections.abc import Iterator, Sequence

import numpy as np

from vicinal.data.small_counts import nearly_all
from vicinal.frames import Floats

TRIES, SPARE_ROWS = 8, 6
SCALES = (1, 100, 1e3, 1e4, 1e5)
SAMPLE = 15


def sums_among(columns: Floats) -> list[list[int]]:
    """Sets of `columns` (rows, columns) that add and subtract to a constant in most rows.

    Each column is tried against those before it, on several samples of rows, since one wrong cell spoils one.
    """
    found, size = set(), columns.shape[1] + SPARE_ROWS
    known = ~np.isnan(columns)
    generator = np.random.default_rng(0)
    # The columns of a random row are taken along, so that a gappy column hides no sum among the others.
    patterns = [known.any(axis=0), *known[generator.integers(len(known), size=TRIES)]]
    for present in map(np.flatnonzero, patterns):
        table = np.column_stack([np.ones(len(columns)), columns[:, present]])
        table = table[known[:, present].all(axis=1)]
        for column, others, weights in _dependent(table[generator.permutation(len(table))[:size]]):
            if (abs(table[:, others] @ weights - table[:, column]) < 1e-3).mean() > 0.5:
                found.add(tuple(int(present[it - 1]) for it in (*others, column) if it))
    return [list(it) for it in sorted(found) if len(it) > 1]


def _dependent(sample: Floats) -> Iterator[tuple[int, list[int], Floats]]:
    """Each column that is a whole-number combination of earlier ones, with those and their weights."""
    basis = [0]
    for column in range(1, sample.shape[1] if len(sample) else 0):
        weights = np.linalg.lstsq(sample[:, basis], sample[:, column])[0].round()
        if np.allclose(sample[:, basis] @ weights, sample[:, column], rtol=0, atol=1e-3):
            yield column, [basis[it] for it in np.flatnonzero(weights)], weights[weights != 0]
        else:
            basis.append(column)


def ratios_giving(rate: Floats, step: float, counts: Sequence[Floats]) -> Iterator[tuple[int, int]]:
    """The pairs of `counts` whose ratio, times a usual scale and rounded to `step`, is the rate."""
    rows = np.flatnonzero(rate > 0)
    if not len(rows) or not counts:
        return
    rows = rows[:: -(-len(rows) // SAMPLE)]
    sample, slack = np.array([it[rows] for it in counts]), max(step / 2, 1e-6) * 1.001
    with np.errstate(all="ignore"):
        ratios = sample[:, None] / sample[None]
        for scale in SCALES:
            fits = (abs(scale * ratios - rate[rows]) <= slack).sum(axis=2)
            for top, base in np.argwhere(2 * fits > np.isfinite(ratios).sum(axis=2)).tolist():
                gap = abs(scale * counts[top] / counts[base] - rate)
                if top != base and nearly_all(gap <= slack, np.isfinite(gap) & (rate > 0)):
                    yield top, base
