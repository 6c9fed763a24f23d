"""All findings about a delivery, in the order in which to check them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from vicinal.data.codes import Fault
from vicinal.data.dataset import Dataset
from vicinal.weights.nearest import nearest

COLUMNS = "id period variable kind group value expected suggested_value probability impact".split()  # noqa: SIM905


def find_suspects(
    dataset: Dataset,
    points: pd.DataFrame,
    *,
    groups: pd.Series | None = None,
    previous: Mapping[str, pd.DataFrame] | None = None,
    broken: pd.DataFrame | None = None,
    order: pd.Series | None = None,
    threshold: float = 0.5,
) -> pd.DataFrame:
    """The rows of suspects.csv, without `decision`."""
    logs = np.log(dataset.values.where(dataset.values > 0))
    near = nearest(points.loc[dataset.ids].to_numpy(), min(10, len(logs) - 1))[0]
    centre = logs.apply(lambda it: pd.DataFrame(it.to_numpy()[near], it.index).median(axis=1))
    gap = logs - centre
    scale = 1.5 * gap.abs().median() + 1e-3
    step = -np.sign(gap) * np.log(10)
    odds = (1e-4 * ((5 + (gap / scale) ** 2) / (5 + ((gap + step) / scale) ** 2)) ** 3).fillna(0).to_numpy()
    at = np.arange(len(odds)), odds.argmax(axis=1)
    value, expected = dataset.values.to_numpy()[at], np.exp(centre.to_numpy()[at])
    rows = pd.DataFrame(
        {
            "id": dataset.ids,
            "period": dataset.period,
            "variable": logs.columns[at[1]],
            "kind": str(Fault.DECIMAL_SLIP),
            "group": "",
            "value": value,
            "expected": expected,
            "suggested_value": value * np.exp(step.to_numpy()[at]),
            "probability": odds[at] / (1 + odds[at]),
            "impact": np.abs(value - expected) / np.exp(centre).sum().to_numpy()[at[1]],
        }
    )
    if broken is not None and len(broken):
        ruled = broken.reindex(columns=["id", "period", "variable"], fill_value="")
        ruled = ruled.assign(kind=str(Fault.BROKEN_RULE), group="", probability=1.0, impact=0.0)
        rows = pd.concat([rows, ruled], ignore_index=True)
    rows = rows[rows["probability"] >= threshold]
    return rows.iloc[np.argsort(-rows["probability"] * rows["impact"].fillna(0))].reset_index(drop=True)
