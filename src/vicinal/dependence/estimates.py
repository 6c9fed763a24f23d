"""The sampling noise of survey estimates, from their published standard errors."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtr

from vicinal.data.dataset import Dataset
from vicinal.frames import Floats, Integers

# An exact neighbour weighs as much as one whose variance is this share of the mean variance.
LEAST_VARIANCE = 0.01
# The error of a sampled count grows as this power of it.
COUNT_POWER = 0.5
# A margin is itself an estimate, so a gap in standard errors has the tails of Student's t.
DEGREES = 20
# An unknown margin counts as twice the usual one.
UNKNOWN_RATIO = 4


@dataclass(frozen=True)
class Estimates:
    """One variable of n places."""

    values: Floats
    """NaN where missing or censored."""
    published: Floats
    """The sampling variances; NaN where a margin is unknown."""
    smoothed: Floats
    """The median variance of places of like size."""

    @property
    def variances(self) -> Floats:
        """A margin shrinks with its estimate, so one that is low by chance also looks precise.

        An unknown one may well be above the usual, and more so if the estimate is.
        """
        typical = np.nanmedian(self.values)
        level = np.fmax(self.values / typical, 1) if typical > 0 else 1
        guessed = UNKNOWN_RATIO * level * self.smoothed
        return np.where(np.isnan(self.published), guessed, np.maximum(self.published, self.smoothed))

    @property
    def likeliest(self) -> Floats:
        """The published variances, or else the smoothed."""
        return np.where(np.isnan(self.published), self.smoothed, self.published)

    def at(self, rows: Integers) -> Self:
        return type(self)(self.values[rows], self.published[rows], self.smoothed[rows])

    def against(self, links: csr_array) -> tuple[Floats, Floats]:
        """Each place's neighbours' mean, and the normal score of its gap from that; infinite if unknown.

        `links` (n, n) says how much each neighbour counts, beside its precision. That is the smoothed one:
        the published one would favour low estimates.
        """
        present = ~np.isnan(self.values)
        weights = present / np.maximum(self.smoothed / (self.smoothed.mean() or 1), LEAST_VARIANCE)
        total = links @ weights
        with np.errstate(all="ignore"):
            expected = links @ (weights * np.nan_to_num(self.values)) / total
            theirs = links.power(2) @ (weights**2 * self.variances) / total**2
            deviation = np.abs(self.values - expected) / np.sqrt(self.variances + theirs)
        return expected, np.where(np.isnan(deviation), np.inf, -ndtri(stdtr(DEGREES, -deviation)))


def estimates_in(dataset: Dataset) -> dict[Hashable, Estimates]:
    """By name, the variables with a standard error above zero."""
    if dataset.errors.empty:
        return {}
    # Most studies have no margins, and their noise checks need not import numba.
    from vicinal.dependence.sizes import implied_sizes, size_bands, stated_sizes

    found, censored = {}, dataset.censored
    for name, column in dataset.errors.items():
        values = dataset.values[name].mask(censored[name]).to_numpy(float)
        variances = np.where(np.isnan(values), np.nan, column.to_numpy(float) ** 2)
        if (variances > 0).any():
            shown = variances
            if (sizes := stated_sizes(dataset, name)) is None:
                sizes = implied_sizes(values, np.sqrt(variances), COUNT_POWER)
                # Samples without a case share the smallest size, and would make its variance zero.
                shown = np.where((variances == 0) & (sizes < sizes.max()), np.nan, variances)
            sizes = np.where(sizes > 0, sizes, np.nan)
            smoothed = _smoothed(shown, np.log(sizes), size_bands(np.where(np.isnan(shown), np.nan, sizes)))
            found[name] = Estimates(values, variances, smoothed)
    return found


def _smoothed(variances: Floats, logs: Floats, bands: Integers) -> Floats:
    """A line in log size through the median of each band of like size. Without a size, the overall median."""
    known, overall = ~np.isnan(variances + logs), np.nanmedian(variances)
    if not known.any():
        return np.full(len(variances), overall)
    cells = pd.DataFrame({"size": logs[known], "variance": variances[known]})
    medians = cells.groupby(bands[known]).median()
    return np.where(np.isnan(logs), overall, np.interp(logs, medians["size"], medians["variance"]))
