"""Spearman's correlation of the values as they are."""

from itertools import combinations_with_replacement

import numpy as np

from vicinal.frames import Floats, Integers


def rank_correlation(values: Floats) -> Floats:
    """Each pair of columns of `values` (n, p) over the rows that have both, as pandas' `corr` gives it.

    Columns are sorted once, and those with the same gaps share one product, where pandas sorts for each pair.
    """
    levels = np.array([np.unique(column, return_inverse=True)[1] for column in values.T])
    present = ~np.isnan(values.T)
    alike: dict[bytes, list[int]] = {}
    for position, flags in enumerate(present):
        alike.setdefault(flags.tobytes(), []).append(position)
    matrix = np.empty((len(levels), len(levels)))
    for first, second in combinations_with_replacement(alike.values(), 2):
        both = present[first[0]] & present[second[0]]
        left = _unit_ranks([levels[column][both] for column in first])
        right = left if first is second else _unit_ranks([levels[column][both] for column in second])
        block = left @ right.T
        matrix[np.ix_(first, second)], matrix[np.ix_(second, first)] = block, block.T
    np.fill_diagonal(matrix, 1)
    return matrix.clip(-1, 1)


def _unit_ranks(columns: list[Integers]) -> Floats:
    """Centred mid-ranks of length one, a row for each column."""
    ranks = np.empty((len(columns), len(columns[0])))
    for row, levels in zip(ranks, columns, strict=True):
        counts = np.bincount(levels)
        row[:] = (counts.cumsum() - (counts + len(levels)) / 2)[levels]
        row /= np.linalg.norm(row) or np.nan
    return ranks
