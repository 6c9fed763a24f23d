"""One variable through time, with the shifts that all places share taken out."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from vicinal.data.codes import Scale
from vicinal.data.panel import Panel
from vicinal.dependence.sizes import sizes_of
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.scale import mad, median

# A longer series pairs its periods at this many lags, evenly spread, so that the work stays linear.
MOST_LAGS = 24
PAIRS_AT_ONCE = 2**20
# Ratios need all but this share of the values to be positive.
NOT_POSITIVE = 0.02
# Differences replace ratios where they leave slopes this much closer together.
CLOSER = 0.9


@dataclass(frozen=True, eq=False)
class Series:
    """Arrays are (periods, places), for the periods in which the variable has any value."""

    name: Hashable
    periods: Integers
    """Their positions in the panel."""
    times: Floats
    values: Floats
    stretches: Integers
    """The number of breaks so far. Two values of a place are comparable if it is equal."""
    sizes: Floats
    """(places,), NaN where unknown."""
    scale: Scale = Scale.DIFFERENCE

    @cached_property
    def scaled(self) -> Floats:
        """On the scale on which shared shifts add up."""
        if self.scale == Scale.DIFFERENCE:
            return self.values
        return np.log(np.maximum(self.values, self.values[self.values > 0].min() / 2))

    @cached_property
    def relative(self) -> Floats:
        """`scaled`, less the median step from each period to the next."""
        steps = np.where(np.diff(self.stretches, axis=0), np.nan, np.diff(self.scaled, axis=0))
        shared = median(steps, axis=1)
        if (unlinked := np.isnan(shared)).any():
            shared[unlinked] = np.diff(median(self.scaled, axis=1))[unlinked]
        return self.scaled - np.append(0, shared.cumsum())[:, None]

    @cached_property
    def relative_slopes(self) -> Floats:
        """Per year, against the median place."""
        slopes = self.slopes(self.relative)
        return slopes - median(slopes)

    @cached_property
    def levels(self) -> Floats:
        return median(self.values)

    @cached_property
    def first(self) -> int:
        """The span starts as early as half of the last period's places can be followed back."""
        known = ~np.isnan(self.values)
        followed = (known & known[-1] & (self.stretches == self.stretches[-1])).sum(axis=1)
        return int(np.argmax(2 * followed >= followed[-1]))

    @property
    def is_broken(self) -> Flags:
        """Per place, whether a break lies between its values."""
        known = ~np.isnan(self.values)
        latest = np.where(known, self.stretches, 0).max(axis=0)
        return (known & (self.stretches < latest)).any(axis=0)

    def change(self, start: int | slice, values: Floats) -> Floats:
        """From one period to the last; NaN across a break."""
        return np.where(self.stretches[start] == self.stretches[-1], values[-1] - values[start], np.nan)

    def slopes(self, values: Floats) -> Floats:
        """Theil and Sen's slope per place: the median over all pairs of periods that no break parts."""
        count, places = values.shape
        slopes = np.full(places, np.nan)
        if count < 2:
            return slopes
        lags = np.unique(np.linspace(1, count - 1, MOST_LAGS).round()).astype(int)
        early, lag = np.nonzero(np.arange(count)[:, None] + lags < count)
        late = early + lags[lag]
        step = max(1, PAIRS_AT_ONCE // len(early))
        for start in range(0, places, step):
            own, stretches = values[:, start : start + step], self.stretches[:, start : start + step]
            pairs = (own[late] - own[early]) / (self.times[late] - self.times[early])[:, None]
            if stretches.any():
                pairs[stretches[late] != stretches[early]] = np.nan
            slopes[start : start + step] = median(pairs)
        return slopes

    def on_best_scale(self) -> Self:
        """Shifts are in proportion, as inflation is, unless equal amounts clearly fit better."""
        positive = np.count_nonzero(self.values > 0)
        if not positive or positive < (1 - NOT_POSITIVE) * np.count_nonzero(~np.isnan(self.values)):
            return self
        ratios = replace(self, scale=Scale.RATIO)
        by_amount = self.relative_slopes / np.where(self.levels > 0, self.levels, np.nan)
        return self if mad(by_amount) < CLOSER * mad(ratios.relative_slopes) else ratios


def series_of(panel: Panel) -> Iterator[Series]:
    """In the order of the variables. One without any value keeps its last period."""
    for position, name in enumerate(panel.current.values.columns):
        values = panel.values[..., position]
        periods = np.flatnonzero(~np.isnan(values).all(axis=1))
        periods = periods if len(periods) else np.array([len(values) - 1])
        stretches = panel.breaks[..., position].cumsum(axis=0, dtype=np.int32)[periods]
        sizes = sizes_of(panel.datasets[periods[-1]], name)
        sizes = np.full(values.shape[1], np.nan) if sizes is None else sizes
        yield Series(name, periods, panel.times[periods], values[periods], stretches, sizes).on_best_scale()
