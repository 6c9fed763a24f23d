"""The figure of many places together, period by period."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from vicinal.data.codes import Formed
from vicinal.data.dataset import Dataset
from vicinal.frames import Floats, Integers


def overall_figures(dataset: Dataset, groups: pd.Series | None = None) -> pd.DataFrame:
    """group, variable, period, n, overall, median, comparable, formed_as. `groups` is by id, such as regions.

    `overall` rests on the places that have a value in that period. Only `comparable` tells of change: it is
    the latest `overall`, carried back by each step's change among the places that have both values.
    """
    periods = (*dataset.earlier, dataset)
    labels = pd.Series("", dataset.ids) if groups is None else groups.reindex(dataset.ids).fillna("")
    members, names = pd.factorize(labels, sort=True)
    parts = []
    for name in dataset.values.columns:
        formed = formed_as(dataset, name)
        values = np.array([it.values[name] for it in periods], float)
        weights = np.array([weights_of(it, name, formed) for it in periods], float)
        overall, comparable = _figures(values, weights, members, formed == Formed.SUM)
        grouped = pd.DataFrame(values.T).groupby(members)
        columns = {
            "group": names.repeat(len(periods)),
            "variable": [name] * overall.size,
            "period": [it.period for it in periods] * len(names),
            "n": grouped.count().to_numpy().ravel(),
            "overall": overall.T.ravel(),
            "median": grouped.median().to_numpy().ravel(),
            "comparable": comparable.T.ravel(),
            "formed_as": str(formed or ""),
        }
        parts.append(pd.DataFrame(columns))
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


def _figures(values: Floats, weights: Floats, members: Integers, summed: bool) -> tuple[Floats, Floats]:
    """`overall` and `comparable` as (periods, groups), from (periods, places)."""
    known, size = ~np.isnan(values) & (weights > 0), int(members.max()) + 1

    def figure(period: int, places: np.ndarray) -> Floats:
        weight = weights[period, places]
        total, mass = (
            np.bincount(members[places], it, size) for it in (weight * values[period, places], weight)
        )
        return np.divide(total, 1 if summed else mass, out=np.full(size, np.nan), where=mass > 0)

    overall = np.array([figure(period, places) for period, places in enumerate(known)])
    comparable = np.full_like(overall, np.nan)
    # Per group, the nearest later period that has a figure: a period without any is stepped over.
    later = np.full(size, -1)
    for period in reversed(range(len(values))):
        comparable[period, later < 0] = overall[period, later < 0]
        for after in np.unique(later[later >= 0]):
            both = known[period] & known[after]
            old, new, level = figure(period, both), figure(after, both), comparable[after]
            # In proportion, so that a rate stays positive; a balance may cross zero.
            with np.errstate(all="ignore"):
                proportional = (old >= 0) & (new > 0) & (not (values < 0).any())
                carried = np.where(proportional, old * (level / new), old + (level - new))
            comparable[period, later == after] = carried[later == after]
        later[~np.isnan(comparable[period])] = period
    return overall, comparable
