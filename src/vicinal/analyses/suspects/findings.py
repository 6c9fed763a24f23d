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
    alone = np.where(suspects["group"].eq(""), np.arange(len(suspects)), -1)
    # The cells of one row are one finding, whatever the fault of each.
    kind = suspects["kind"].mask(suspects["kind"].isin(CELL_FAULTS), "")
    keys = suspects[["period", "group"]].assign(kind=kind, alone=alone)
    return keys.groupby(list(keys), sort=False).ngroup().to_numpy()


def count_findings(suspects: pd.DataFrame) -> int:
    return len(np.unique(finding_numbers(suspects)))


def findings(suspects: pd.DataFrame, most: int) -> list[pd.DataFrame]:
    """The rows of each of the first ones."""
    return [rows for _, rows in islice(suspects.groupby(finding_numbers(suspects)), most)]


def among(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str] = CELL) -> np.ndarray:
    """Which rows have their keys in common with one of the others."""
    return pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(others[keys]))
