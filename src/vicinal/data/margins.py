"""Margins of error, as they are published, from standard errors."""

from statistics import NormalDist

import pandas as pd

from vicinal.data.dataset import Dataset


def errors_per_margin(confidence: float) -> float:
    """How many standard errors a margin spans.

    >>> round(errors_per_margin(0.9), 3)
    1.645
    """
    return NormalDist().inv_cdf((1 + confidence) / 2)


def margins_table(dataset: Dataset, confidence: float) -> pd.DataFrame:
    """margins.csv. It has no rows if no variable has margins."""
    margins = dataset.errors * errors_per_margin(confidence)
    table = dataset.table()[["population"]].assign(period=dataset.period).join(margins).reset_index()
    return table.head(0) if margins.columns.empty else table
