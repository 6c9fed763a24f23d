"""What publishers say of single values. A value's flags are one text, such as `break|unreliable`."""

from collections.abc import Iterable

import numpy as np
import numpy.typing as npt
import pandas as pd

BETWEEN = "|"
Texts = npt.NDArray[np.object_]


def united(columns: Iterable[Texts]) -> Texts:
    """For each place, every flag that it has in any of one or more columns."""
    rows = zip(*columns, strict=True)
    return np.array(
        [BETWEEN.join(sorted(set(BETWEEN.join(row).split(BETWEEN)) - {""})) for row in rows], object
    )


def flag_rows(flags: pd.DataFrame, period: str = "") -> pd.DataFrame:
    """`Dataset.flags` with a row for each flag, as in flags.csv."""
    rows = [
        (unit, period, name, flag)
        for name, column in flags.items()
        for unit, text in column[column != ""].items()
        for flag in text.split(BETWEEN)
    ]
    return pd.DataFrame(sorted(rows), columns=["id", "period", "variable", "flag"], dtype="str")
