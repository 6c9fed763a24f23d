"""The figure of many places together."""

import math
from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vicinal.data.codes import Formed
from vicinal.data.dataset import Dataset
from vicinal.frames import Flags, Floats


def group_figures(dataset: Dataset, name: Hashable, groups: ArrayLike) -> pd.DataFrame:
    """By group: value, error, formed_as, and the n and population of the places that the value rests on.

    `groups` has a label per place, in the dataset's order, or a missing value for a place in no group.
    `error` is the standard error for independent places and exact weights, if each of those places has one.

    >>> people = pd.Series([100, 300, 50])
    >>> dataset = Dataset.of(pd.DataFrame({"age": [40, 48, None]}), people)
    >>> group_figures(dataset, "age", ["a", "a", "b"])
       value  error      formed_as  n  population
    a   46.0    NaN  weighted_mean  2       400.0
    b    NaN    NaN  weighted_mean  0         NaN
    """
    codes, labels = pd.factorize(pd.Series(groups), sort=True)
    formed, values = formed_as(dataset, name), dataset.values[name].to_numpy(float)
    weights, unknown = weights_of(dataset, name, formed), np.full(len(values), np.nan)
    errors = dataset.errors[name].to_numpy(float) if name in dataset.errors else unknown
    people = unknown if dataset.population is None else dataset.population.to_numpy(float)
    used = np.flatnonzero(enters(values, weights) & (codes >= 0))
    ends = np.bincount(codes[used], minlength=len(labels)).cumsum()
    members = np.split(used[np.argsort(codes[used], kind="stable")], ends)[:-1]
    rows = [together(values[it], weights[it], errors[it], people[it], formed) for it in members]
    return pd.DataFrame(rows, labels, ["value", "error", "formed_as", "n", "population"])


def together(
    values: Floats, weights: Floats, errors: Floats, people: Floats, formed: Formed
) -> dict[str, Any]:
    """A row of `group_figures`, for places that all enter it."""
    error, people = np.nan, people[~np.isnan(people)]
    if len(values) and formed != Formed.MEDIAN:
        error = math.hypot(*(errors * (weights / (1 if formed == Formed.SUM else weights.sum()))).tolist())
    return {
        "value": figure(values, weights, formed),
        "error": error,
        "formed_as": str(formed),
        "n": len(values),
        "population": people.sum() if len(people) else np.nan,
    }


def figure(values: Floats, weights: Floats, formed: Formed) -> float:
    """Of places that all enter it. Without any, there is none."""
    if not len(values):
        return np.nan
    if formed == Formed.MEDIAN:
        return float(np.median(values))
    return float((values * weights).sum() / (1 if formed == Formed.SUM else weights.sum()))


def enters(values: Floats, weights: Floats) -> Flags:
    return ~np.isnan(values) & (weights > 0)


def formed_as(dataset: Dataset, name: Hashable) -> Formed:
    if name in dataset.bases:
        return Formed.RATE
    if dataset.denominators is not None and name in dataset.denominators:
        return Formed.RATIO
    if name in dataset.totals:
        return Formed.SUM
    return Formed.MEDIAN if dataset.population is None else Formed.WEIGHTED_MEAN


def weights_of(dataset: Dataset, name: Hashable, formed: Formed | None) -> Floats:
    """A mean of ratios that is weighted by their bases is the ratio of the sums."""
    bases = dataset.bases if formed == Formed.RATE else dataset.denominators
    if formed in (Formed.RATE, Formed.RATIO) and bases is not None and name in bases:
        return bases[name].to_numpy(float)
    if formed == Formed.WEIGHTED_MEAN and dataset.population is not None:
        return dataset.population.to_numpy(float)
    return np.full(len(dataset.ids), 1.0 if formed in (Formed.SUM, Formed.MEDIAN) else np.nan)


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
        if formed == Formed.MEDIAN:  # It has its own column.
            weights[:] = np.nan
        overall, comparable = _figures(values.to_numpy(float).T, weights, formed)
        columns = {
            "n": values.count(),
            "overall": overall,
            "median": values.median(),
            "comparable": comparable,
        }
        how = "" if formed == Formed.MEDIAN else str(formed)
        parts.append(pd.DataFrame(columns).reset_index().assign(variable=name, formed_as=how))
    return pd.concat(parts, ignore_index=True)


def _figures(values: Floats, weights: Floats, formed: Formed) -> tuple[Floats, Floats]:
    """`overall` and `comparable` by period, from (periods, places)."""
    known = enters(values, weights)

    def of(period: int, places: Flags) -> float:
        return figure(values[period, places], weights[period, places], formed)

    overall = np.array([of(period, places) for period, places in enumerate(known)])
    comparable, given = overall.copy(), np.flatnonzero(~np.isnan(overall))[::-1]
    is_balance = (values < 0).any()
    for after, period in pairwise(given):
        old, new = (of(it, known[period] & known[after]) for it in (period, after))
        # In proportion, so that a rate stays positive; a balance may cross zero.
        level = comparable[after]
        comparable[period] = old + (level - new) if is_balance or new == 0 else old * (level / new)
    return overall, comparable
