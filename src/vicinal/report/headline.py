"""Which indicators page one is about."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vicinal.data.names import LIVING_STANDARD, spaced_words
from vicinal.frames import Floats
from vicinal.report.results import Indicator, Results

USUAL_NUMBER = 3
# Indicators whose ranks correlate more than this draw much the same map.
NEAR_DUPLICATE = 0.7
FOLLOWS_SIZE = 0.4


def main_indicators(results: Results, by_prominence: Sequence[Indicator]) -> list[Indicator]:
    """The study's `headline`; or its first, if it labels them; or the most prominent that differ."""
    if chosen := results.study.get("headline"):
        return [results.indicators[name] for name in dict.fromkeys(chosen)]
    every = by_prominence or list(results.indicators.values())
    varied = [it for it in every if _varies(results.values[it.position])] or every
    in_order = sorted(varied, key=lambda it: it.position)
    if len(varied) <= USUAL_NUMBER:
        return in_order
    labelled = [it for it in in_order if it.is_labelled]
    if results.study["variables"] and 2 * len(labelled) > len(varied):
        return in_order[:USUAL_NUMBER]
    # The map of an indicator that follows size only shows where the towns are.
    by_size = {
        it: abs(_correlation(results.values[it.position], results.population)) > FOLLOWS_SIZE for it in varied
    }
    # Readers look for living standards first, and for an amount before a share.
    wealth = [it for it in varied if LIVING_STANDARD.search(spaced_words(it.label))]
    main = sorted(wealth, key=lambda it: it.measure.unit == "%")[:1]
    for candidate in sorted(varied, key=by_size.__getitem__):
        if not any(abs(spearman(results, candidate, it)) > NEAR_DUPLICATE for it in main):
            main.append(candidate)
        if len(main) == USUAL_NUMBER:
            break
    return main


def _varies(values: Floats) -> bool:
    return np.fmin.reduce(values) < np.fmax.reduce(values)


def spearman(results: Results, first: Indicator, second: Indicator) -> float:
    """Over the places that have both values."""
    return _correlation(results.values[first.position], results.values[second.position])


def _correlation(first: Floats, second: Floats) -> float:
    return pd.DataFrame({0: first, 1: second}).dropna().corr("spearman").to_numpy()[0, 1]
