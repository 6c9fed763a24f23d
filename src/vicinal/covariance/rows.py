"""Which rows the covariance is estimated from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vicinal.covariance.estimate import Sample, sample_of
from vicinal.data.codes import Reason
from vicinal.errors import InputError, some
from vicinal.frames import Flags, Floats
from vicinal.robust.screen import Screen, screen_rows

FEWEST_UNITS = 3
FEWEST_TO_SCREEN = 10
HEAVY_SCREEN = 0.1


class UnusableDataError(InputError):
    """No covariance can be estimated. The pipeline publishes `reason` and `columns` and carries on."""

    def __init__(self, message: str, reason: Reason = Reason.TOO_FEW_UNITS, columns: str = "") -> None:
        super().__init__(message)
        self.reason, self.columns = reason, columns


@dataclass(frozen=True)
class Rows:
    """Flags over all units, and the sample of those kept."""

    complete: Flags
    kept: Flags
    sample: Sample
    screen: Screen | None
    """Over the complete units; None if no screen applied."""
    screen_reason: str

    @property
    def screened(self) -> Flags:
        return self.complete & ~self.kept


def choose_rows(data: pd.DataFrame, screen: bool, standardise: bool = True) -> Rows:
    """Leave out incomplete rows and, if asked, outlying ones."""
    values = np.ascontiguousarray(data.to_numpy(dtype=np.float64))
    complete = ~np.isnan(values).any(axis=1)
    values = values[complete]
    _require_variation(data, values)
    reason = Reason.TOO_FEW_UNITS if screen else Reason.TURNED_OFF
    if screen and len(values) >= FEWEST_TO_SCREEN:
        reason = Reason.SCREEN_DEGENERATE
        if (found := _screen(values)) is not None:
            kept = complete.copy()
            kept[complete] = ~found.outlying
            sample = sample_of(values[~found.outlying])
            if not sample.redundant.any():
                sample = sample if standardise else sample_of(values[~found.outlying], standardise)
                return Rows(complete, kept, sample, found, "")
    sample = sample_of(values)
    if sample.redundant.any():
        names = data.columns[sample.redundant]
        raise UnusableDataError(
            f"The columns {some(names, limit=12)} follow exactly from each other, as shares that sum to 100 "
            "do. Leave one of each such set out.",
            Reason.REDUNDANT,
            ", ".join(map(str, names)),
        )
    return Rows(
        complete, complete, sample if standardise else sample_of(values, standardise), None, reason.value
    )


def left_out(data: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    """One row per unit not used: id, reason, and for screened units their distance and its cut-off."""
    distance, cutoff = np.full((2, len(data)), np.nan)
    if rows.screen is not None:
        distance[rows.complete], cutoff[rows.complete] = (
            np.sqrt(rows.screen.distances),
            rows.screen.cutoff**0.5,
        )
    reason = np.where(rows.complete, Reason.SCREENED.value, Reason.INCOMPLETE.value)
    table = pd.DataFrame({"id": data.index})
    return table.assign(reason=reason, distance=distance, cutoff=cutoff)[~rows.kept].reset_index(drop=True)


def _require_variation(data: pd.DataFrame, complete_rows: Floats) -> None:
    if len(complete_rows) < FEWEST_UNITS:
        gaps = data.isna().sum().sort_values(ascending=False, kind="stable")
        remedy = f"Leave out the gappiest of {some(gaps.index[gaps > 0])}." if gaps.any() else "Add units."
        raise UnusableDataError(
            f"A covariance needs {FEWEST_UNITS} units with every variable, and there are "
            f"{len(complete_rows)}. {remedy}"
        )
    constant = data.columns[_is_constant(complete_rows)]
    if len(constant):
        raise UnusableDataError(
            f"The columns {some(constant)} have one value in all complete rows. Leave them out.",
            Reason.CONSTANT,
            ", ".join(map(str, constant)),
        )


def _is_constant(values: Floats) -> Flags:
    return (values == values[0]).all(axis=0)


def _screen(values: Floats) -> Screen | None:
    """The row screen, without the variables that it would flatten: a rare category is no outlier."""
    judged = np.ones(values.shape[1], dtype=bool)
    while judged.any():
        found = screen_rows(values[:, judged])
        flattened = _is_constant(values[~found.outlying])
        if not flattened.any():
            return found
        if not (flattened & judged).any():
            break
        judged &= ~flattened
    return None
