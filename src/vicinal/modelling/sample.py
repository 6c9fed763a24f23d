"""The places and predictors that a model can use, on a scale that suits the arithmetic."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason
from vicinal.data.dataset import Dataset
from vicinal.data.redundancy import redundant_columns
from vicinal.dependence.moments import is_constant
from vicinal.dependence.sizes import sizes_of
from vicinal.frames import Flags, Floats
from vicinal.modelling.linear import least_squares
from vicinal.robust.scale import median_and_mad

LEAST_PLACES, PLACES_PER_TERM = 12, 4
# A response that leaves less than this share of its variance may be defined by its predictors.
DEFINED = 1e-3


@dataclass(frozen=True)
class Sample:
    """The first variable of `dataset` is explained by the others."""

    dataset: Dataset
    unused: np.ndarray
    """By place: the reason why it is left out, or ""."""
    dropped: dict[int, Reason]
    """The predictors that are left out, by their position among the variables."""
    reason: str = ""
    """Why nothing can be fitted."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        values = dataset.values.to_numpy(float)
        unused = np.where(dataset.censored.any(axis=1), Reason.ONLY_A_BOUND, "")
        unused = np.where(np.isnan(values).any(axis=1), Reason.MISSING, unused)
        values = values[unused == ""]
        if len(values) < max(LEAST_PLACES, PLACES_PER_TERM * values.shape[1]):
            return cls(dataset, unused, {}, Reason.TOO_FEW_UNITS)
        if is_constant(values[:, 0]):
            return cls(dataset, unused, {}, Reason.CONSTANT)
        dropped = {at: Reason.CONSTANT for at, column in enumerate(values.T) if is_constant(column)}
        # The response comes last, since a column is redundant by those before it.
        order = [*(at for at in range(1, values.shape[1]) if at not in dropped), 0]
        dropped |= {order[at]: Reason.REDUNDANT for at in redundant_columns(values[:, order])}
        follows = dropped.pop(0, None)
        sample = cls(dataset, unused, dropped, "" if len(order) > 1 else Reason.NO_VARIABLES)
        # Whole numbers pass for rounded ones, which must not make a good fit a definition.
        if follows and least_squares(sample.y, sample.design).residuals.var() < DEFINED * sample.y.var():
            return replace(sample, reason=follows)
        return sample

    @cached_property
    def used(self) -> Flags:
        return np.asarray(self.unused == "")

    @cached_property
    def kept(self) -> list[int]:
        """The positions of the response and of the predictors that stay."""
        return [at for at in range(self.dataset.values.shape[1]) if at not in self.dropped]

    @cached_property
    def _standardised(self) -> tuple[Floats, Floats, Floats]:
        values = self.dataset.values.to_numpy(float)[self.used][:, self.kept]
        centres, units = median_and_mad(values)
        return (values - centres) / units, centres, units

    @property
    def y(self) -> Floats:
        return np.ascontiguousarray(self._standardised[0][:, 0])

    @cached_property
    def design(self) -> Floats:
        return np.column_stack([np.ones(len(self.y)), self._standardised[0][:, 1:]])

    @property
    def unit(self) -> float:
        """One of `y`, in the user's units."""
        return float(self._standardised[2][0])

    @cached_property
    def as_given(self) -> tuple[Floats, Floats]:
        """The response and the design in the user's units."""
        values = self.dataset.values.to_numpy(float)[self.used][:, self.kept]
        return values[:, 0].copy(), np.column_stack([np.ones(len(values)), values[:, 1:]])

    def in_units(self, estimates: Floats, covariances: Floats) -> tuple[Floats, Floats]:
        """Estimates in the user's units, and the largest standard errors that any of `covariances` gives."""
        _, centres, units = self._standardised
        change = np.diag(np.r_[1, 1 / units[1:]])
        change[0, 1:] = -centres[1:] / units[1:]
        change *= self.unit
        variances = np.einsum("ij,cjk,ik->ci", change, covariances, change).max(axis=0)
        return change @ estimates + centres[0] * (np.arange(len(units)) == 0), np.sqrt(variances)

    @cached_property
    def sizes(self) -> Floats | None:
        """Of the places used, if most have one."""
        sizes = sizes_of(self.dataset, self.dataset.values.columns[0])
        return None if sizes is None or np.isnan(sizes[self.used]).mean() >= 0.5 else sizes[self.used]

    def chance(self, fitted: Floats) -> Floats:
        """The standard deviation that counting or sampling alone gives the response, in the user's units."""
        data, name = self.dataset, self.dataset.values.columns[0]
        variances = np.zeros(len(fitted))
        if model := data.models.get(name):
            bases, scale = data.bases[name].to_numpy(float)[self.used], data.variables["scale"].iloc[0]
            cases = fitted / scale * bases
            cases = cases * (1 - np.clip(fitted / scale, 0, 1)) if model == "share" else cases
            variances = np.maximum(cases, 1) * (scale / bases) ** 2
        if name in data.errors:
            variances = np.fmax(variances, data.errors[name].to_numpy(float)[self.used] ** 2)
        return np.sqrt(np.nan_to_num(variances))

    def by_place(self, **columns: np.ndarray) -> pd.DataFrame:
        """Columns of the places used, with a row for every place."""
        ids = self.dataset.ids
        table = pd.DataFrame(columns, ids[self.used] if columns else ids).reindex(ids)
        return table.assign(reason=self.unused).rename_axis("id").reset_index()
