"""Which indicators page one is about."""

from collections.abc import Sequence

import pandas as pd

from vicinal.report.results import Indicator, Results

USUAL_NUMBER = 3
# Indicators whose ranks correlate more than this draw much the same map.
NEAR_DUPLICATE = 0.7


def main_indicators(results: Results, by_prominence: Sequence[Indicator]) -> list[Indicator]:
    """The study's `headline`; or its first, if it labels them; or the most prominent that differ."""
    if chosen := results.study.get("headline"):
        return [results.indicators[name] for name in dict.fromkeys(chosen)]
    every = by_prominence or list(results.indicators.values())
    varied = [it for it in every if pd.Series(results.values[it.position]).nunique() > 1] or every
    in_order = sorted(varied, key=lambda it: it.position)
    if len(varied) <= USUAL_NUMBER:
        return in_order
    labelled = [it for it in in_order if it.is_labelled]
    if results.study["variables"] and 2 * len(labelled) > len(varied):
        return in_order[:USUAL_NUMBER]
    main: list[Indicator] = []
    for candidate in varied:
        if not any(abs(rank_correlation(results, candidate, it)) > NEAR_DUPLICATE for it in main):
            main.append(candidate)
        if len(main) == USUAL_NUMBER:
            break
    return main


def rank_correlation(results: Results, first: Indicator, second: Indicator) -> float:
    """Over the places that have both values."""
    return pd.DataFrame(results.values[[first.position, second.position]].T).corr("spearman").to_numpy()[0, 1]
