"""The figure of many places together, period by period."""

from collections.abc import Hashable
from itertools import pairwise

import numpy as np
import pandas as pd

from vicinal.data.codes import Formed
from vicinal.data.dataset import Dataset
from vicinal.frames import Flags, Floats


def overall_figures(dataset: Dataset) -> pd.DataFrame:
    """variable, period, n, overall, median, comparable, formed_as.

    `overall` rests on the places that have a value in that period. Only `comparable` tells of change: it is
    the latest `overall`, carried back by each step's change among the places that have both values.
    """
    periods, parts = (*dataset.earlier, dataset), []
    for name in dataset.values.columns:
        formed = formed_as(dataset, name)
        values = pd.DataFrame({it.period: it.values[name] for it in periods}).rename_axis(columns="period")
        weights = np.array([weights_of(it, name, formed) for it in periods], float)
        overall, comparable = _figures(values.to_numpy(float).T, weights, formed == Formed.SUM)
        columns = {
            "n": values.count(),
            "overall": overall,
            "median": values.median(),
            "comparable": comparable,
        }
        parts.append(pd.DataFrame(columns).reset_index().assign(variable=name, formed_as=str(formed or "")))
    return pd.concat(parts, ignore_index=True)


def formed_as(dataset: Dataset, name: Hashable) -> Formed | None:
    if name in dataset.bases:
        return Formed.RATE
    if dataset.denominators is not None and name in dataset.denominators:
        return Formed.RATIO
    if name in dataset.totals:
        return Formed.SUM
    return None if dataset.population is None else Formed.WEIGHTED_MEAN


def weights_of(dataset: Dataset, name: Hashable, formed: Formed | None) -> Floats:
    """A mean of ratios that is weighted by their bases is the ratio of the sums."""
    bases = dataset.bases if formed == Formed.RATE else dataset.denominators
    if formed in (Formed.RATE, Formed.RATIO) and bases is not None and name in bases:
        return bases[name].to_numpy(float)
    if formed == Formed.WEIGHTED_MEAN and dataset.population is not None:
        return dataset.population.to_numpy(float)
    return np.full(len(dataset.ids), 1.0 if formed == Formed.SUM else np.nan)


def _figures(values: Floats, weights: Floats, summed: bool) -> tuple[Floats, Floats]:
    """`overall` and `comparable` by period, from (periods, places)."""
    known = ~np.isnan(values) & (weights > 0)

    def figure(period: int, places: Flags) -> float:
        weight = weights[period, places]
        total = (weight * values[period, places]).sum()
        return float(total / (1 if summed else weight.sum())) if places.any() else np.nan

    overall = np.array([figure(period, places) for period, places in enumerate(known)])
    comparable, given = overall.copy(), np.flatnonzero(~np.isnan(overall))[::-1]
    is_balance = (values < 0).any()
    for after, period in pairwise(given):
        old, new = (figure(it, known[period] & known[after]) for it in (period, after))
        # In proportion, so that a rate stays positive; a balance may cross zero.
        level = comparable[after]
        comparable[period] = old + (level - new) if is_balance or new == 0 else old * (level / new)
    return overall, comparable
