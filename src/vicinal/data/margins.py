"""Margins of error, as they are published, from standard errors."""

from statistics import NormalDist

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.series import by_period


def errors_per_margin(confidence: float) -> float:
    """How many standard errors a margin spans.

    >>> round(errors_per_margin(0.9), 3)
    1.645
    """
    return NormalDist().inv_cdf((1 + confidence) / 2)


def margins_table(dataset: Dataset, confidence: float) -> pd.DataFrame:
    """margins.csv. It has no rows if no variable has margins."""
    shown = dataset.at([]) if dataset.errors.columns.empty else dataset
    return by_period(shown, lambda it: it.errors * errors_per_margin(confidence))
