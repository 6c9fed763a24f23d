"""What the searches for blocks, copied rows and wrong bases share: their yardsticks, rows and repairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vicinal.data.codes import Fault
from vicinal.data.dataset import Dataset
from vicinal.frames import Floats, Integers

PROBABLE = 0.5
FEWEST_PLACES = 20
NEIGHBOURS = 8
DEGREES = 4
# Of the evidence from places in one block, or from figures in one row.
CORRELATION = 0.3
TEXTS = ["period", "variable", "kind", "group"]
NUMBERS = ["value", "expected", "suggested_value", "probability"]


def loss(z: Floats) -> Floats:
    """Minus the log density of Student's t, but for a constant."""
    return (DEGREES + 1) / 2 * np.log1p(z * z / DEGREES)


def gain(residuals: Floats, step: Floats | float, scale: Floats | float) -> Floats:
    """The log likelihood ratio of residuals around `step` to residuals around zero."""
    return loss(residuals / scale) - loss((residuals - step) / scale)


def pooled(gains: Floats) -> Floats:
    """The sum over the last axis, discounted since its terms are correlated."""
    return np.nansum(gains, axis=-1) / (1 + CORRELATION * np.maximum(np.isfinite(gains).sum(axis=-1) - 1, 0))


def logsumexp(terms: Floats, axis: int = 0) -> Floats:
    """Some term must be finite. It takes a third of the time of scipy's."""
    top = terms.max(axis, keepdims=True)
    return np.log(np.exp(np.maximum(terms - top, -60)).sum(axis)) + top.squeeze(axis)


def decades(values: Floats) -> Floats:
    return np.log10(np.where(np.isfinite(values) & (values != 0), np.abs(values), np.nan))


def quantile(values: Floats, share: float = 0.5, axis: int = 0) -> Floats:
    """That of the values present, and NaN without a warning where there is none."""
    return quantiles(values, [share], axis)[0]


def quantiles(values: Floats, shares: Sequence[float], axis: int = 0) -> list[Floats]:
    """From one sort, which was measured at under half the time of `np.nanquantile`."""
    ordered, last = np.sort(values, axis), np.maximum((~np.isnan(values)).sum(axis, keepdims=True) - 1, 0)

    def at(position: Floats) -> Floats:
        return np.take_along_axis(ordered, position.astype(int), axis)

    return [((at(np.floor(it * last)) + at(np.ceil(it * last))) / 2).squeeze(axis) for it in shares]


def compact(table: Floats) -> Floats:
    """In the memory of one column, if all are the same."""
    first = np.broadcast_to(table[:, :1].copy(), table.shape)
    return first if np.array_equal(table, first, equal_nan=True) else table


def spread(residuals: Floats, least: float) -> Floats:
    """The scale of each column. It heeds long tails, but not so far that a block in them could hide."""
    middle, far = quantiles(np.abs(residuals), [0.5, 0.9])
    usual = middle / 0.74
    return np.fmax(np.clip(far / 2.13, usual, 2 * usual), least)


def aligned(dataset: Dataset, frame: pd.DataFrame | None, columns: Sequence[object] | pd.Index) -> Floats:
    """The frame's figures for the dataset's places, NaN where it has none."""
    if frame is None:
        return np.full((len(dataset.ids), len(columns)), np.nan)
    return frame.reindex(index=dataset.ids, columns=columns).to_numpy(float)


def aligned_before(dataset: Dataset, before: pd.DataFrame | None) -> Floats:
    """Last time's values, shaped like this time's."""
    return aligned(dataset, before, dataset.values.columns)


def periods_up_to(dataset: Dataset, before: pd.DataFrame | None) -> tuple[Dataset, ...]:
    """The earlier periods, if `before` is the last of them. They have counts and bases, which it lacks."""
    last = aligned_before(dataset, before)
    same = dataset.earlier and np.allclose(dataset.earlier[-1].values, last, 1e-9, 0, equal_nan=True)
    return dataset.earlier if same else ()


def bases_of(dataset: Dataset) -> pd.DataFrame:
    """By id: the base of each variable that has one."""
    every = pd.concat([dataset.bases, dataset.denominators], axis=1)
    return every.loc[:, every.columns.isin(dataset.values.columns)]


def suspect_rows(dataset: Dataset, at: Integers, kind: Fault, **columns: object) -> pd.DataFrame:
    return pd.DataFrame({"id": dataset.ids[at], "period": dataset.period, "kind": kind.value} | columns)


def gathered(dataset: Dataset, found: Sequence[pd.DataFrame]) -> pd.DataFrame:
    none = pd.DataFrame({"id": dataset.ids[:0]} | dict.fromkeys(TEXTS, "") | dict.fromkeys(NUMBERS, 0.0))
    some = [rows[none.columns] for rows in found if len(rows)]
    return pd.concat(some, ignore_index=True) if some else none


def with_values(dataset: Dataset, values: Floats) -> Dataset:
    """The dataset with other values, and the counts that go with them."""
    frame = pd.DataFrame(values, dataset.ids, dataset.values.columns)
    counted = dataset.counts.columns
    implied = frame[counted] * dataset.bases / dataset.variables["scale"][counted]
    counts = dataset.counts.where(frame[counted] == dataset.values[counted], implied)
    return replace(dataset, values=frame, counts=counts)
