"""A period's figures as arrays, on a scale where errors of forecast are about symmetric."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from vicinal.data.dataset import Dataset
from vicinal.editing.mending import bases_of, compact, quantile
from vicinal.frames import MAD_FACTOR, Flags, Floats, Integers
from vicinal.kernels import batches
from vicinal.outliers.student import TINY
from vicinal.weights.nearest import nearest

LEAST_VALUES = 12
# Neighbours are averaged over this many nearest places.
REACHES = (3, 9, 30)
# So many nearest places are looked at one by one.
LISTED = 12
# The mean that another leans on counts as this much of a neighbour.
FALLBACK = 0.05
# Where the scale may turn from linear to logarithmic, as a share of the typical value.
BENDS = np.array([0.001, 0.03, 0.1, 0.3, 1])
# A value that this share of the places have is a category, a floor or a ceiling.
COMMON = 0.08
# Standard deviations from the neighbours' median beyond which a value is at first not learnt from.
FAR = 5.0
# A value beyond this many times the typical one is judged as if it lay there, so that its square is finite.
WILDEST = 1e12
BY_VARIABLE = ("values", "bend", "step", "size", "event", "errors", "common", "admits_zero", "spacing")


def can_be_judged(values: pd.DataFrame) -> Flags:
    """By variable."""
    return np.array((values.fillna(0) != 0).sum().ge(LEAST_VALUES) & values.nunique().gt(1))


@dataclass(frozen=True)
class Sheet:
    """Arrays are (places, variables) unless they say otherwise."""

    values: Floats
    bend: Floats
    """(variables,)"""
    step: Floats
    """(variables,): the unit of the last published digit."""
    size: Floats
    """The centred logarithm of the base, or else the population."""
    event: Floats
    """What one more event adds to a ratio of whole numbers; zero for other variables."""
    errors: Floats
    common: Flags
    admits_zero: Floats
    """(variables,), 0 to 1: how natural a zero is, from how near to it the other values come."""
    nearest: Integers
    """(k, places)"""
    kernels: tuple[csr_array, ...]
    """The neighbours' weights, for each reach."""
    peers: tuple[csr_array, ...]
    """Those of the neighbours in another region, and of those of like size."""
    spacing: Floats
    """The centred logarithm of the distance to the nearest places."""

    @classmethod
    def of(cls, dataset: Dataset, points: Floats) -> Self:
        values, names = dataset.values.mask(dataset.censored).to_numpy(float), dataset.values.columns
        n = len(values)
        bases, errors = (it.reindex(columns=names).to_numpy(float) for it in (dataset.bases, dataset.errors))
        people = np.ones(n) if dataset.population is None else dataset.population.to_numpy(float)
        size = np.log1p(np.where(bases > 0, bases, people[:, None]))
        size = np.nan_to_num(size - quantile(size))

        near, kernels, peers, spacing = _surroundings(points, size.mean(axis=1), dataset.places["region"])
        spacing = np.broadcast_to(spacing[:, None], values.shape)

        common = np.array([_is_common(it) for it in values.T]).T
        sizes = np.where(values != 0, np.abs(values), np.nan)
        typical, lowest = np.nanquantile(sizes, [0.5, 0.02], axis=0)
        values = values.clip(-WILDEST * typical, WILDEST * typical)
        zeros = values == 0
        is_usual = (zeros & common).any(axis=0) | ((values < 0).mean(axis=0) > 0.02)
        admits_zero = np.where(is_usual, 1, np.exp(-((lowest / typical / 0.2) ** 2)))
        least = np.where((zeros.any(axis=0) & (admits_zero > 0.5)) | is_usual, lowest, 0)
        bends = np.maximum(BENDS[:, None] * typical, least)
        others = np.where(zeros, np.nan, values)
        bend = np.concatenate(
            [_best_bend(others[:, it], bends[:, it], near) for it in batches(len(names), n)]
        )
        step, event = _step(values, typical), _event(dataset, values)
        size, event, errors = map(compact, (size, event, errors))
        return cls(
            values, bend, step, size, event, errors, common, admits_zero, near, kernels, peers, spacing
        )

    def by_columns(self) -> list[tuple[slice, Self]]:
        """A few variables at a time, each with their own sheet."""
        return [
            (columns, replace(self, **{it: getattr(self, it)[..., columns] for it in BY_VARIABLE}))
            for columns in batches(*self.values.shape[::-1])
        ]

    @property
    def doubtful(self) -> Flags:
        """The zeros of variables that have no other small values."""
        return (self.values == 0) & (self.admits_zero < 0.5)

    def scaled(self, values: Floats) -> Floats:
        return np.arcsinh(values / self.bend)

    def unscaled(self, levels: Floats) -> Floats:
        return np.sinh(levels.clip(-300, 300)) * self.bend

    def strangeness(self, levels: Floats) -> Floats:
        """The distance from the neighbours' median, in robust standard deviations."""
        gaps = np.empty_like(levels)
        for columns in batches(*levels.shape[::-1]):
            gaps[:, columns] = np.abs(levels[:, columns] - _local_median(levels[:, columns], self.nearest))
        return gaps / (MAD_FACTOR * np.nan_to_num(quantile(np.where(gaps > 0, gaps, np.nan))) + TINY)


@dataclass(frozen=True)
class Around:
    """Means over the neighbours, in which each cell counts as far as its `trust`."""

    sheet: Sheet
    trust: Floats
    _masses: dict[int, Floats] = field(default_factory=dict)

    def means(self, values: Floats, widest: int = len(REACHES), peers: bool = False) -> list[Floats]:
        """For each of the `widest` reaches, then among the `peers` in the region and those of like size.

        Each leans on a wider one where the neighbours are few.
        """
        weighted = np.where(self.trust > 0, values, 0) * self.trust
        sums = [self._sums(at, weighted) for at in range(len(REACHES))[::-1][:widest]]
        means = [weighted.sum(axis=0) / (self.trust.sum(axis=0) + TINY)]
        for total, mass in sums:
            means.append((total + FALLBACK * means[-1]) / (mass + FALLBACK))
        if not peers:
            return means[:0:-1]
        abroad, alike = (self._sums(len(REACHES) + at, weighted) for at in range(2))
        at_home = sums[0][0] - abroad[0], sums[0][1] - abroad[1]
        return means[:0:-1] + [
            (total + FALLBACK * means[1]) / (mass + FALLBACK) for total, mass in (at_home, alike)
        ]

    def _sums(self, at: int, weighted: Floats) -> tuple[Floats, Floats]:
        kernel = (*self.sheet.kernels, *self.sheet.peers)[at]
        if at not in self._masses:
            self._masses[at] = kernel @ self.trust
        return kernel @ weighted, self._masses[at]


def _surroundings(
    points: Floats, bulk: Floats, regions: pd.Series
) -> tuple[Integers, tuple[csr_array, ...], tuple[csr_array, ...], Floats]:
    """A sheet's `nearest`, `kernels`, `peers` and `spacing`, for places of size `bulk`."""
    n = len(points)
    near, distance = nearest(points, min(REACHES[-1], n - 1))
    spacing = np.log(distance[:, : REACHES[0]].mean(axis=1) + 0.1 * np.median(distance) + TINY)
    distance += 0.3 * distance[:, : REACHES[1]].mean(axis=1, keepdims=True) + TINY
    weights = (distance[:, :1] / distance) ** 1.5 * np.exp(0.4 * bulk.clip(-4, 1))[near]
    near = near.astype(np.int32)

    def kernel(weights: Floats, k: int = near.shape[1]) -> csr_array:
        starts = np.arange(0, (n + 1) * k, k, dtype=np.int32)
        return csr_array((weights[:, :k].ravel(), near[:, :k].ravel(), starts), (n, n))

    kernels = tuple(kernel(weights, k) for k in np.minimum(REACHES, n - 1))
    region = pd.factorize(regions)[0]
    alike = np.exp(-np.abs(bulk[near] - bulk[:, None]) / (0.5 * bulk.std() + TINY))
    abroad = np.nonzero(region[near] != region[:, None])
    peers = (
        csr_array((weights[abroad], (abroad[0].astype(np.int32), near[abroad])), (n, n)),
        kernel(weights**0.5 * alike),
    )
    return near[:, :LISTED].T.copy(), kernels, peers, (spacing - np.median(spacing)).clip(-2, 2)


def _is_common(column: Floats) -> Flags:
    distinct, ties = np.unique(column[~np.isnan(column)], return_counts=True)
    return np.isin(column, distinct[ties >= max(COMMON * len(column), 5)])


def _event(dataset: Dataset, values: Floats) -> Floats:
    """A balance, such as net migration, is not declared as a count, but its numerators are whole too."""
    names = dataset.values.columns
    bases = bases_of(dataset).reindex(columns=names).to_numpy(float)
    event = dataset.variables["scale"].to_numpy(float) / np.where(bases > 0, bases, np.nan)
    is_whole = quantile(np.abs(values / event - np.round(values / event)), 0.9) < 1e-6
    return np.nan_to_num(event * (is_whole | names.isin(dataset.bases.columns)))


def _local_median(values: Floats, near: Integers) -> Floats:
    local = quantile(values.take(near[: REACHES[1]].T, axis=0), axis=1)
    return np.where(np.isnan(local), quantile(values), local)


def _best_bend(values: Floats, bends: Floats, near: Integers) -> Floats:
    """By the likelihood of the differences from the neighbours, without the largest."""
    local, misfits = _local_median(values, near), []
    for bend in bends:
        gaps = np.abs(np.arcsinh(values / bend) - np.arcsinh(local / bend))
        kept = gaps <= np.nanquantile(gaps, 0.97, axis=0)
        misfits.append(
            np.log(gaps.mean(axis=0, where=kept) + TINY)
            + np.log(bend)
            + np.log1p((values / bend) ** 2).mean(axis=0, where=kept) / 2
        )
    # Faults multiply, so the logarithm is left only for a clear gain.
    return bends[(misfits + 0.01 * np.arange(len(bends))[:, None]).argmin(axis=0), np.arange(bends.shape[1])]


def _step(values: Floats, typical: Floats) -> Floats:
    sample = values[:: 1 + len(values) // 1000]
    step = finest = 10 ** (np.floor(np.log10(typical)) - 6)
    for power in range(1, 7):
        units = sample / (finest * 10**power)
        odd = (np.abs(units - units.round()) > 1e-6).sum(axis=0)
        step = np.where(odd <= 0.05 * (np.abs(sample) > 0).sum(axis=0), finest * 10**power, step)
    return step
