"""The rows of suspects.csv as findings, of which a block or an exchanged pair is one."""

from itertools import islice

import numpy as np
import pandas as pd

from vicinal.data.codes import CELL_FAULTS
from vicinal.data.thresholds import PROBABLE_ERROR

PLACE_AND_PERIOD = ["id", "period"]
CELL = [*PLACE_AND_PERIOD, "variable"]


def probable_errors(suspects: pd.DataFrame) -> pd.DataFrame:
    """The open suspects that lead page one, and can hold a release. Broken rules are among them."""
    return suspects[suspects["decision"].eq("") & suspects["probability"].ge(PROBABLE_ERROR)]


def finding_numbers(suspects: pd.DataFrame) -> np.ndarray:
    """For each row that of its finding, from 0 in order of appearance."""
    numbers: dict[object, int] = {}
    rows = zip(*(suspects[name].to_numpy(object) for name in ("period", "group", "kind")), strict=True)
    # The cells of one row are one finding, whatever the fault of each.
    keys = (
        (period, group, "" if kind in CELL_FAULTS else kind) if group else position
        for position, (period, group, kind) in enumerate(rows)
    )
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)


def count_findings(suspects: pd.DataFrame) -> int:
    return len(np.unique(finding_numbers(suspects)))


def findings(suspects: pd.DataFrame, most: int) -> list[pd.DataFrame]:
    """The rows of each of the first ones."""
    return [rows for _, rows in islice(suspects.groupby(finding_numbers(suspects)), most)]


def among(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str] = CELL) -> np.ndarray:
    """Which rows have their keys in common with one of the others."""
    if rows.empty or others.empty:
        return np.zeros(len(rows), bool)
    return pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(others[keys]))
