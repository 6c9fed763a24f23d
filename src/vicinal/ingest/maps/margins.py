"""Margins of error of the features that are united into one unit. They add in quadrature."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vicinal.ingest.join.margins import CONTROLLED_NUMBER
from vicinal.ingest.sheets.amounts import names_a_rate
from vicinal.ingest.sheets.header import fold_name
from vicinal.ingest.sheets.numbers import SENTINELS


def united_margins(parts: pd.DataFrame, pairs: Sequence[Sequence[str]]) -> dict[str, pd.Series]:
    """By column and id. Each of `pairs` names an estimate, then its margin or bounds."""
    spelt = {fold_name(text): name for name in parts.columns for text in (name, f"{name} (map)")}
    declared = [[spelt.get(fold_name(reference), "") for reference in pair] for pair in pairs]
    values = parts.astype(float)
    values = values.mask(values.isin(SENTINELS)).mask(values == CONTROLLED_NUMBER, 0)
    united = {}
    for estimate, *names in declared:
        if not all(names):
            continue
        widths = values[names[0]] if len(names) == 1 else (values[names[1]] - values[names[0]]) / 2
        # Of the estimates that are zero, only the largest margin counts.
        zero = values[estimate] == 0 if estimate else pd.Series(False, values.index)
        squares = _sum(widths.mask(zero, 0) ** 2) + widths.where(zero, 0).groupby("id").max(skipna=False) ** 2
        # A rate is not summed. A negative margin stays negative, so that it is refused like any other.
        least = widths.groupby("id").min()
        width = (squares**0.5).mask(least < 0, least) * (np.nan if names_a_rate([estimate, *names]) else 1)
        if len(names) == 1:
            united[names[0]] = width
        else:
            middle = _sum(values[names[0]] + widths)
            united[names[0]], united[names[1]] = middle - width, middle + width
    return united


def _sum(values: pd.Series) -> pd.Series:
    return values.sort_values().groupby("id").sum(skipna=False)
