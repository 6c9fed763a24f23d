"""Which variables take part in the joint steps, and why the others do not."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason
from vicinal.data.redundancy import redundant_columns
from vicinal.frames import Floats

LeftOut = dict[Hashable, tuple[Reason, str]]

LEAST_COMPLETE_SHARE = 0.8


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
    names = complete.columns
    return {
        names[position]: (Reason.REDUNDANT, ", ".join(map(str, names[sources])))
        for position, sources in redundant_columns(complete.to_numpy()).items()
    }
