"""Columns that follow from each other, as the figures show: sums, and rates beside their counts."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import solve_triangular

from vicinal.data.small_counts import nearly_all
from vicinal.frames import Floats

TRIES, SPARE_ROWS = 8, 6
SCALES = (1, 100, 1e3, 1e4, 1e5)
SAMPLE, PROBES = 15, 3


def sums_among(columns: Floats, terms: int) -> list[list[int]]:
    """Sets of `columns` (rows, columns) that add and subtract to a constant in most rows.

    Each column is tried against those before it, among the first `terms`, and comes last in its set. Several
    samples of rows are tried, since one wrong cell spoils one.
    """
    found, size = set(), terms + SPARE_ROWS
    known = ~np.isnan(columns)
    generator = np.random.default_rng(0)
    # The columns of a random row are taken along, so that a gappy column hides no sum among the others.
    patterns = [known.any(axis=0), *known[generator.integers(len(known), size=TRIES)]]
    for present in map(np.flatnonzero, patterns):
        table = np.column_stack([np.ones(len(columns)), columns[:, present]])
        table = table[known[:, present].all(axis=1)]
        sample = table[generator.permutation(len(table))[:size]]
        for column, others, weights in _dependent(sample, 1 + int((present < terms).sum())):
            if (abs(table[:, others] @ weights - table[:, column]) < 1e-3).mean() > 0.5:
                found.add(tuple(int(present[it - 1]) for it in (*others, column) if it))
    return [list(it) for it in sorted(found) if len(it) > 1]


def _dependent(sample: Floats, terms: int) -> Iterator[tuple[int, list[int], Floats]]:
    """Each column that is a combination of earlier ones, with those and their weights as whole numbers."""
    basis: list[int] = []
    axes = np.empty((len(sample), 0))
    for column, values in enumerate(sample.T):
        rest = values - axes @ (axes.T @ values)
        rest -= axes @ (axes.T @ rest)
        if (length := np.linalg.norm(rest)) > 1e-3:
            if column < terms:
                basis.append(column)
                axes = np.column_stack([axes, rest / length])
        elif 0 < len(basis) < len(sample):
            upper = axes.T @ sample[:, basis]
            weights = solve_triangular(upper, axes.T @ values, check_finite=False).round()
            yield column, [basis[it] for it in np.flatnonzero(weights)], weights[weights != 0]


def ratios_giving(rate: Floats, step: float, counts: Sequence[Floats]) -> Iterator[tuple[int, int]]:
    """The pairs of `counts` whose ratio, times a usual scale and rounded to `step`, is the rate."""
    rows = np.flatnonzero(rate > 0)
    if not len(rows) or not counts:
        return
    rows = rows[:: -(-len(rows) // SAMPLE)]
    sample, slack = np.array([it[rows] for it in counts]), max(step / 2, 1e-6) * 1.001
    with np.errstate(all="ignore"):
        # Only pairs that fit in one of the rows where the rate is most precise are looked at further.
        probes = np.argsort(-rate[rows], kind="stable")[1 : PROBES + 1] if len(rows) > PROBES else slice(None)
        ratios = sample.T[probes, :, None] / sample.T[probes, None]
        for scale in SCALES:
            close = abs(ratios - rate[rows][probes, None, None] / scale) <= slack / scale
            pairs = np.argwhere(close.any(axis=0))
            gaps = abs(scale * sample[pairs[:, 0]] / sample[pairs[:, 1]] - rate[rows])
            for top, base in pairs[2 * (gaps <= slack).sum(axis=1) > np.isfinite(gaps).sum(axis=1)].tolist():
                gap = abs(scale * counts[top] / counts[base] - rate)
                if top != base and nearly_all(gap <= slack, np.isfinite(gap) & (rate > 0)):
                    yield top, base
