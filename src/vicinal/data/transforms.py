"""Increasing maps that make a variable roughly symmetric and keep a wild cell wild."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import boxcox, expit, inv_boxcox, ndtri

from vicinal.frames import Flags, Floats, Integers

POWERS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0, 8.0)
# Each tail's share that has no say in the choice of a power, so that wrong cells have none.
IGNORED_TAIL = 0.05
# The quantile of the gaps above the minimum at which a minimum of zero or less is put.
SHIFT_QUANTILE = 0.05
# How much a power must raise the correlation with normal quantiles before it is used. A smooth Gaussian field
# looks skewed on any one map: high powers would bend it most, and so would any power of a variable with
# negative values, which has no natural origin.
LEAST_GAINS = np.where(np.array(POWERS) > 1, 0.015, 0.002)
LEAST_GAIN_IF_SIGNED = 0.04
# Ratios to the median are capped, so that the squares of their highest power stay finite.
LARGEST_RATIO = 1e15
MOST_QUANTILES = 2000

Rows = Integers | slice
EVERY_ROW = slice(None)


@dataclass(frozen=True)
class Identity:
    """Values as they are."""

    lowest: float
    """No expected value is put below this."""
    name = "none"

    def forward(self, values: Floats, rows: Rows = EVERY_ROW) -> Floats:
        return values

    def inverse(self, transformed: Floats, rows: Rows = EVERY_ROW) -> Floats:
        return np.maximum(transformed, self.lowest)


@dataclass(frozen=True)
class Power:
    """The Box-Cox transform of (value + shift) / unit; NaN where that is not positive, without an `edge`."""

    power: float
    shift: float
    unit: float
    lowest: float
    """No expected value is put below this."""
    edge: float = 0.0
    """A positive ratio below which the curve goes on as a line, so that it reaches fill values."""

    @property
    def name(self) -> str:
        return f"power {self.power:g}" if self.power else "log"

    def forward(self, values: Floats, rows: Rows = EVERY_ROW) -> Floats:
        with np.errstate(over="ignore"):
            ratio = np.clip((values + self.shift) / self.unit, -LARGEST_RATIO, LARGEST_RATIO)
        if not self.edge:
            return boxcox(np.where(ratio > 0, ratio, np.nan), self.power)
        slope = max(self.edge ** (self.power - 1), 1)
        return boxcox(np.maximum(ratio, self.edge), self.power) + slope * np.minimum(ratio - self.edge, 0)

    def inverse(self, transformed: Floats, rows: Rows = EVERY_ROW) -> Floats:
        possible = np.maximum(transformed, -1 / self.power) if self.power else transformed
        return np.maximum(inv_boxcox(possible, self.power) * self.unit - self.shift, self.lowest)


@dataclass(frozen=True)
class Logit:
    """log((value + margin) / (whole - value + margin)); NaN outside 0 to `whole`."""

    whole: float
    margin: Floats
    """Per unit (n,): half a count, in the units of the values."""
    name = "logit"

    def forward(self, values: Floats, rows: Rows = EVERY_ROW) -> Floats:
        part, rest = values + self.margin[rows], self.whole - values + self.margin[rows]
        return np.log(np.where((part > 0) & (rest > 0), part, np.nan) / rest)

    def inverse(self, transformed: Floats, rows: Rows = EVERY_ROW) -> Floats:
        margin = self.margin[rows]
        return np.clip(expit(transformed) * (self.whole + 2 * margin) - margin, 0, self.whole)


@dataclass(frozen=True)
class LogPart:
    """log(value + margin), for a part of a composition."""

    margin: Floats
    name = "log_ratio"

    def forward(self, values: Floats, rows: Rows = EVERY_ROW) -> Floats:
        return np.log(values + self.margin[rows])

    def inverse(self, transformed: Floats, rows: Rows = EVERY_ROW) -> Floats:
        return np.maximum(np.exp(transformed) - self.margin[rows], 0)


Transform = Identity | Power | Logit | LogPart


def identity(values: Floats) -> Identity:
    """No transform of `values` (n,)."""
    return Identity(0.0 if np.nanmin(values) >= 0 else -np.inf)


def shifted_power(values: Floats, power: float) -> Power:
    """A Box-Cox transform that applies to all of `values` (n,), which are not all equal."""
    present = values[~np.isnan(values)]
    is_fill = _is_fill_value(present)
    present = present[~is_fill]
    least = present.min()
    shift = 0.0 if least > 0 else np.quantile(present[present > least] - least, SHIFT_QUANTILE) - least
    # Beside a huge negative cell, the gap is lost in rounding.
    shift = max(shift, np.nextafter(-least, np.inf))
    unit = float(np.median(present + shift))
    edge = max((least + shift) / unit, 1 / LARGEST_RATIO) if is_fill.any() else 0.0
    return Power(power, float(shift), unit, identity(present).lowest, float(edge))


def _is_fill_value(present: Floats) -> Flags:
    """A few far negative cells, such as -9999, would shift a positive variable until no power bent it.

    So would a few zeros, in a variable whose other values come nowhere near zero.
    """
    low, middle = np.quantile(present, [IGNORED_TAIL, 0.5], method="lower")
    has_stray_zeros = low > 0 and not ((present != 0) & (np.abs(present) < middle / 3)).any()
    return ((present < -middle) | ((present == 0) & has_stray_zeros)) & (0 <= low < middle)


def best_power(values: Floats) -> Identity | Power:
    """The Box-Cox power under which the central 90% of `values` (n,) lie straightest on a normal plot.

    >>> best_power(np.exp(np.random.default_rng(1).normal(size=500))).name
    'log'
    """
    ordered = np.sort(values[~np.isnan(values)])
    tail = int(IGNORED_TAIL * len(ordered))
    positions = np.arange(tail, len(ordered) - tail, 1 + len(ordered) // MOST_QUANTILES)
    logarithm = shifted_power(ordered, 0.0)
    ratios = np.minimum(np.exp(logarithm.forward(ordered[positions])), LARGEST_RATIO)
    if ratios[0] == ratios[-1]:
        return identity(ordered)
    curves = boxcox(ratios, np.array(POWERS)[:, None])
    straightness = np.corrcoef(ndtri((positions + 0.5) / len(ordered)), curves)[0, 1:]
    gain = straightness - straightness[POWERS.index(1.0)]
    gain[gain < (LEAST_GAIN_IF_SIGNED if ordered[tail] < 0 else LEAST_GAINS)] = 0
    if not gain.any():
        return identity(ordered)
    return replace(logarithm, power=POWERS[gain.argmax()])


def zero_margin(*gaps: Floats) -> Floats:
    """Half the smallest positive gap to a bound if any value lies on one, else zero; one per unit."""
    joined = np.concatenate(gaps)
    margin = joined[joined > 0].min(initial=np.inf) / 2 if (joined == 0).any() else 0.0
    return np.full(len(gaps[0]), margin)
