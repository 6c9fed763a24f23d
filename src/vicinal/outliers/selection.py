"""Which variables take part in the joint steps, and why the others do not."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from vicinal.frames import Floats
from vicinal.outliers.reasons import Reason
from vicinal.outliers.sampling import evenly
from vicinal.robust.scale import standardise

LeftOut = dict[Hashable, tuple[Reason, str]]

LEAST_COMPLETE_SHARE = 0.8
# Unexplained shares of a column's variance: below the first it is redundant, and below the second it is
# redundant if rounding accounts for them.
EXACT_SHARE = 1e-10
ROUNDED_SHARE = 0.04
ROUNDING_ALLOWANCE = 2.0
MOST_DECIMALS = 6
# Rows further out than this many robust deviations are scaled back, which keeps every linear relation.
LONGEST_ROW = 3.0
MOST_ROWS = 5000
LEAST_SPARE_ROWS = 10
# A column is named as a source of a redundant one if its term is at least this share of the largest.
LEAST_TERM = 0.02


def left_out(values: pd.DataFrame, size_only: Collection[Hashable], parts: Collection[Hashable]) -> LeftOut:
    """The reason and particulars for each column of `values` that the joint steps cannot use.

    `parts` belong to compositions, whose log-ratios neither measure size nor add up to anything.
    """
    reasons: LeftOut = {}
    for name, column in zip(values.columns, values.to_numpy().T, strict=True):
        if name in size_only and name not in parts:
            reasons[name] = (Reason.SIZE_ONLY, "")
        elif fault := _lack_of_spread(column):
            reasons[name] = fault
    reasons |= _gappy(values.drop(columns=list(reasons)))
    return reasons | _redundant(values.drop(columns=list({*reasons, *parts})).dropna())


def _lack_of_spread(column: Floats) -> tuple[Reason, str] | None:
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(distinct) < 2:
        return (Reason.CONSTANT if len(distinct) else Reason.MISSING), ""
    if counts.max() > 1 and 2 * counts.max() >= counts.sum():
        return Reason.TIES, f"{distinct[counts.argmax()]:g} in {counts.max()} of {counts.sum()} units"
    return None


def _gappy(values: pd.DataFrame) -> LeftOut:
    absent = np.isnan(values.to_numpy())
    absent = absent[~absent.all(axis=1)]
    gaps, holes = absent.sum(axis=0), absent.sum(axis=1)
    reasons: LeftOut = {}
    for column in np.argsort(gaps, kind="stable")[:0:-1]:
        if np.mean(holes == 0) >= LEAST_COMPLETE_SHARE:
            break
        reasons[values.columns[column]] = (Reason.GAPPY, f"missing in {gaps[column]} of {len(absent)} units")
        holes -= absent[:, column]
    return reasons


def _redundant(complete: pd.DataFrame) -> LeftOut:
    """Columns that are linear in earlier ones, exactly or up to the rounding of the published figures."""
    values = complete.to_numpy()[evenly(np.arange(len(complete)), MOST_ROWS)]
    if len(values) <= LEAST_SPARE_ROWS or values.shape[1] < 2:
        return {}
    columns, rounding = _unit_columns(values)
    # With as many columns as rows, any further one is linear in them by accident: then look for copies only.
    capacity = min(len(values) // 2, values.shape[1])
    basis, inverse = np.zeros((capacity, len(values))), np.zeros((capacity, capacity))
    kept: list[int] = []
    reasons: LeftOut = {}
    for position, column in enumerate(columns):
        if not column.any():
            continue
        size = len(kept)
        if size < capacity:
            loadings = basis[:size] @ column
            rest = column - loadings @ basis[:size]
            sources, terms = np.array(kept, dtype=int), inverse[:size, :size] @ loadings
        else:
            sources = np.array(kept)[[np.abs(columns[kept] @ column).argmax()]]
            terms = columns[sources] @ column
            rest = column - terms @ columns[sources]
        unexplained = rest @ rest * len(values) / (len(values) - len(sources))
        noise = ROUNDING_ALLOWANCE * (rounding[position] + terms**2 @ rounding[sources])
        if unexplained <= EXACT_SHARE + min(noise, ROUNDED_SHARE):
            named = complete.columns[sources[np.abs(terms) >= LEAST_TERM * np.abs(terms).max()]]
            reasons[complete.columns[position]] = (Reason.REDUNDANT, ", ".join(map(str, named)))
            continue
        if size < capacity:
            length = np.linalg.norm(rest)
            basis[size], inverse[: size + 1, size] = rest / length, np.append(-terms, 1) / length
        kept.append(position)
    return reasons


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
