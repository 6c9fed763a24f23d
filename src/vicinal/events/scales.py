"""The scale on which a variable's changes are compared, and the sizes of change that its figures allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vicinal.data.panel import Panel
from vicinal.events.quantiles import quantiles
from vicinal.frames import Floats

POWERS = (0.0, 0.5, 1.0)
# Fewer negative cells than this are faults of a positive variable, and fewer zeros say nothing of its counts.
SIGNED_SHARE, ZERO_SHARE = 0.02, 0.005
# A share this close to its whole varies as the remainder does.
NEARLY_WHOLE = 0.75
# Of the typical value: the finest step that is told from rounding, and the largest value.
FINEST, LARGEST = 1e-6, 1e30
MOST_CELLS = 20_000


def thinned(count: int, most: int = MOST_CELLS) -> slice:
    """Evenly spread positions, enough for a fit."""
    return slice(None, None, 1 + count // most)


def bent(values: Floats, power: float, step: Floats) -> Floats:
    """Increasing for all reals. Power 0 is a logarithm that turns into a line within a step of zero."""
    if power == 0:
        return np.arcsinh(values / step) - np.log(2 / step)
    return values if power == 1 else np.sign(values) * np.sqrt(np.abs(values))


@dataclass(frozen=True)
class Series:
    """One variable, in multiples of its typical value. Arrays are (periods, places)."""

    values: Floats
    steps: Floats
    """What one count, or the last digit, adds to a value."""
    sizes: Floats
    """Bases or populations, in multiples of their median."""
    errors: Floats
    origin: float
    unit: float
    """The user's value is origin + unit * value."""
    is_signed: bool
    highest: float
    power: float = 1.0

    @classmethod
    def of(cls, values: Floats, sizes: Floats, errors: Floats, per_count: float, is_share: bool) -> Self:
        """With a `per_count`, a value is that times a count over its size. Some value must be known."""
        known = values[~np.isnan(values)]
        low, middle, high = np.quantile(known, [SIGNED_SHARE, 0.5, 1 - SIGNED_SHARE], method="lower")
        wholes = [per_count] if is_share else [] if per_count else [1.0, 100.0]
        origin = next((it for it in wholes if NEARLY_WHOLE * it < middle and high <= it and low >= 0), 0.0)
        gaps = np.abs(known - origin)
        unit = (float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0) * (-1 if origin else 1)
        values = np.clip(values - origin, -LARGEST * abs(unit), LARGEST * abs(unit)) / unit

        is_sized = sizes > 0
        usual = np.median(sizes[is_sized]) if is_sized.any() else 1.0
        sizes = np.where(is_sized, sizes / usual, 1.0)
        apart = np.diff(np.unique(values[~np.isnan(values)]))
        is_rounded = 0 < 4 * len(apart) < len(known)
        digit = max(np.quantile(apart, 0.1, method="lower") if is_rounded else 0, FINEST)
        count = per_count / usual / abs(unit)
        if not per_count and low >= 0 and (gaps == 0).mean() > ZERO_SHARE and (values > 0).any():
            # A ready-made rate with zeros: its smallest numerator is one count.
            count = (values * sizes)[values > 0].min()
        steps = np.maximum(count / sizes, digit)
        series = cls(
            values,
            steps,
            sizes,
            np.nan_to_num(errors / abs(unit)),
            origin,
            unit,
            bool(low < 0),
            per_count if is_share else np.inf,
        )
        return series if series.is_signed else replace(series, power=min(POWERS, key=series._misfit))

    def forward(self, values: Floats) -> Floats:
        return bent(values, self.power, self._knee)

    def inverse(self, levels: Floats) -> Floats:
        if self.power == 0:
            return self._knee * np.sinh(np.clip(levels + np.log(2 / self._knee), -100, 100))
        return levels if self.power == 1 else levels * np.abs(levels)

    def in_users_units(self, values: Floats) -> Floats:
        return np.clip(self.origin + self.unit * values, -np.inf if self.is_signed else 0, self.highest)

    def sources(self, other: Floats) -> Floats:
        """(sources, periods, places): how the variance of a move from `other` to the values may be made up.

        Noise is proportional to the value, to its root or to neither, and shrinks with size or does not. Each
        is taken along the whole move, so that a fall to zero counts as much as the rise back.
        """
        *curved, plain = self._slopes(other, [1.0] if self.is_signed else POWERS)
        slopes = [it**2 for it in (*curved, plain)]
        sized = [slope / self.sizes for slope in slopes] + [self.sizes] * self.is_signed
        return np.array([*slopes, *sized, (self.errors * plain) ** 2])

    def rounding(self, other: Floats) -> Floats:
        """The move that one step makes."""
        low = np.minimum(np.abs(self.values), np.abs(other))
        return self.forward(low + self.steps) - self.forward(low)

    def sampling(self, other: Floats, other_errors: Floats) -> Floats:
        """The standard error of the move, if the two samples are independent."""
        return np.hypot(self.errors, other_errors) * self._slopes(other)[0]

    @property
    def _knee(self) -> Floats:
        return self.steps[-1]

    def _slopes(self, other: Floats, powers: Sequence[float] = (1.0,)) -> list[Floats]:
        """Of this scale against those of `powers`, between `other` and the values."""
        low = np.minimum(self.values, other)
        high = np.maximum(np.maximum(self.values, other), low + self.steps + FINEST * np.abs(low))
        runs = {it: bent(high, it, self._knee) - bent(low, it, self._knee) for it in {*powers, self.power}}
        return [np.ones_like(other) if it == self.power else runs[self.power] / runs[it] for it in powers]

    def _misfit(self, power: float) -> float:
        """Minus the log likelihood of the changes on that scale, if they are alike but for size."""
        some = thinned(self.values.size)
        part = replace(self, values=self.values[:, some], steps=self.steps[:, some], power=power)
        slopes = part._slopes(np.roll(part.values, 1, axis=0))[0][1:]
        changes = np.diff(part.forward(part.values), axis=0)
        gaps, known = np.abs(changes - quantiles(changes, 0.5).T), ~np.isnan(changes)
        spreads = np.nansum(np.minimum(gaps, quantiles(gaps, 0.95).T), axis=1) / known.sum(axis=1).clip(1)
        return np.log(np.maximum(spreads, FINEST**2)[:, None] / slopes)[known].sum()


def series_of(panel: Panel) -> Iterator[tuple[int, Series]]:
    """Each variable that has values, with its position. A bound, or the figure of an empty place, is none."""
    censored = np.array([it.censored.to_numpy(bool) for it in panel.datasets])
    variables = panel.current.variables
    for position, (model, scale) in enumerate(zip(variables["model"], variables["scale"], strict=True)):
        cells = np.s_[..., position]
        sizes = panel.bases[cells] if model else panel.population
        values = np.where(censored[cells] | (sizes == 0), np.nan, panel.values[cells])
        if not np.isnan(values).all():
            yield (
                position,
                Series.of(values, sizes, panel.errors[cells], scale if model else 0, model == "share"),
            )
