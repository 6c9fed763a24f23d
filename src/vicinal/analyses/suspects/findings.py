"""The rows of suspects.csv as findings, of which a block or an exchanged pair is one."""

import numpy as np
import pandas as pd

from vicinal.data.thresholds import PROBABLE_ERROR

CELL = ["id", "period", "variable"]


def probable_errors(suspects: pd.DataFrame) -> pd.DataFrame:
    """The open suspects that lead page one, and can hold a release. Broken rules are among them."""
    return suspects[suspects["decision"].eq("") & suspects["probability"].ge(PROBABLE_ERROR)]


def finding_numbers(suspects: pd.DataFrame) -> np.ndarray:
    """For each row that of its finding, from 0 in order of appearance."""
    alone = np.where(suspects["group"].eq(""), np.arange(len(suspects)), -1)
    keys = suspects[["period", "kind", "group"]].assign(alone=alone)
    return keys.groupby(list(keys), sort=False).ngroup().to_numpy()


def findings(suspects: pd.DataFrame) -> list[pd.DataFrame]:
    return [rows for _, rows in suspects.groupby(finding_numbers(suspects))]


def among(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str] = CELL) -> np.ndarray:
    """Which rows have their keys in common with one of the others."""
    return pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(others[keys]))
