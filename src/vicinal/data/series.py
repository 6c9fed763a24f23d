"""The tables that hold every period: series.csv, margins.csv and flags.csv."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.flags import flag_rows
from vicinal.data.small_counts import is_small, looks_counted


def by_period(dataset: Dataset, columns: Callable[[Dataset], pd.DataFrame]) -> pd.DataFrame:
    """id, period, population and each period's `columns`."""
    parts = [
        it.table()[["population"]].assign(period=it.period).join(columns(it)).reset_index()
        for it in (*dataset.earlier, dataset)
    ]
    return pd.concat(parts, ignore_index=True).sort_values("id", kind="stable", ignore_index=True)


def series_table(dataset: Dataset) -> pd.DataFrame:
    return by_period(dataset, lambda it: it.values.drop(columns="population", errors="ignore"))


def small_counts_table(dataset: Dataset) -> pd.DataFrame:
    totals = [name for name in dataset.totals if looks_counted(dataset.values[name].to_numpy(float))]
    parts = []
    for it in (*dataset.earlier, dataset):
        counts = it.counts.join(it.values[totals])
        rows, columns = np.nonzero(is_small(counts.to_numpy(float)))
        parts.append(
            pd.DataFrame({"id": it.ids[rows], "period": it.period, "variable": counts.columns[columns]})
        )
    return pd.concat(parts, ignore_index=True).astype("str")


def flags_table(dataset: Dataset) -> pd.DataFrame:
    parts = [flag_rows(it.flags, it.period) for it in (*dataset.earlier, dataset)]
    return pd.concat(parts, ignore_index=True).sort_values("id", kind="stable", ignore_index=True)
