"""Columns that follow from others: shares that sum to 100, totals beside their parts, copies."""

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.robust.sampling import evenly
from vicinal.robust.scale import standardise

# Unexplained shares of a column's variance: below the first it is redundant, and below the second it is
# redundant if rounding accounts for them.
EXACT_SHARE = 1e-10
ROUNDED_SHARE = 0.04
ROUNDING_ALLOWANCE = 2.0
MOST_DECIMALS = 6
# Rows further out than this many robust deviations are scaled back, which keeps every linear relation.
LONGEST_ROW = 3.0
MOST_ROWS = 5000
LEAST_ROWS = 10
# Only terms this many standard errors from zero belong to a relation.
LEAST_T = 8.0


def redundant_columns(values: Floats) -> dict[int, Integers]:
    """The columns of complete `values` (n, p) that are linear in earlier ones, and in which.

    The relation must be exact, or exact up to the rounding of the published figures.

    >>> parts = np.random.default_rng(1).random((50, 3))
    >>> redundant_columns(np.column_stack([parts, parts[:, 0] + parts[:, 2]]))
    {3: array([0, 2])}
    """
    values = values[evenly(np.arange(len(values)), MOST_ROWS)]
    n, p = values.shape
    if n < LEAST_ROWS or p < 2:
        return {}
    columns, rounding = _unit_columns(values)
    # With as many columns as rows, any further one is linear in them by accident: then look for copies only.
    capacity = min(n // 2, p)
    basis, inverse = np.zeros((capacity, n)), np.zeros((capacity, capacity))
    kept = np.zeros(0, dtype=int)
    found = {}
    for position in np.flatnonzero(columns.any(axis=1)).tolist():
        column, size = columns[position], len(kept)
        if size < capacity:
            loadings = basis[:size] @ column
            rest, terms = column - loadings @ basis[:size], inverse[:size, :size] @ loadings
            variances = (inverse[:size, :size] ** 2).sum(axis=1) * max(rest @ rest, EXACT_SHARE) / (n - size)
            sources = kept[(terms**2 > LEAST_T**2 * variances) & (rest @ rest <= ROUNDED_SHARE)]
        else:
            sources = kept[[np.abs(columns[kept] @ column).argmax()]]
        if len(sources) and _follows(columns, rounding, position, sources):
            found[position] = sources
            continue
        if size < capacity:
            if (length := np.linalg.norm(rest)) ** 2 <= EXACT_SHARE:
                found[position] = kept[terms**2 > EXACT_SHARE]
                continue
            basis[size], inverse[: size + 1, size] = rest / length, np.append(-terms, 1) / length
        kept = np.append(kept, position)
    return found


def _follows(columns: Floats, rounding: Floats, position: int, sources: Integers) -> bool:
    terms = np.linalg.lstsq(columns[sources].T, columns[position])[0]
    rest = columns[position] - terms @ columns[sources]
    noise = ROUNDING_ALLOWANCE * (rounding[position] + terms**2 @ rounding[sources])
    return bool(rest @ rest / (1 - len(sources) / len(rest)) <= EXACT_SHARE + min(noise, ROUNDED_SHARE))


def _unit_columns(values: Floats) -> tuple[Floats, Floats]:
    """Centred columns of length one (p, n), and the share of each one's variance that rounding causes."""
    scores = standardise(values)
    weight = LONGEST_ROW / np.maximum(np.abs(scores).max(axis=1), LONGEST_ROW)
    columns = (scores - weight**2 @ scores / (weight @ weight)).T * weight
    lengths = np.linalg.norm(columns, axis=1)
    lengths[lengths == 0] = 1
    ranges = np.ptp(values, axis=0)
    steps = _rounding_steps(values) / np.where(ranges > 0, ranges, 1) * np.ptp(scores, axis=0)
    return columns / lengths[:, None], (steps / lengths) ** 2 * (weight @ weight) / 12


def _rounding_steps(values: Floats) -> Floats:
    """The last decimal place of each column, or zero if it is not rounded."""
    steps = np.zeros(values.shape[1])
    for decimals in range(MOST_DECIMALS, -1, -1):
        steps[np.isclose(values.round(decimals), values, rtol=1e-12, atol=0).all(axis=0)] = 10.0**-decimals
    return steps
