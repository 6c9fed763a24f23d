"""The law of each cell if it is sound: a mixture of forecasts, from the sharpest to the vaguest."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from vicinal.editing.mending import quantile, quantiles
from vicinal.editing.rows import Rows, fit_rows, regress
from vicinal.editing.sheet import REACHES, Around, Sheet
from vicinal.frames import Flags, Floats, Integers
from vicinal.outliers.student import TINY
from vicinal.robust.scale import median

# Multiples of the sharpest forecast's scale. After them come the neighbours alone, and the whole map.
LADDER = np.array([0.55, 1, 2, 4])
SHARES = np.array([0.3, 0.64, 0.05, 0.005, 0.004, 0.001])
# With a past, those two give way to a wider rung and to a jump as wide as the map, both from its forecast.
LURCH, DATED_SHARES = 7, np.array([0.3, 0.64, 0.05, 0.0084, 0.0015, 0.0001])
# The shares of each variable are learnt, with those above counting for this many places.
PRIOR_PLACES = 300
# Nothing is foretold more closely than this share of the value.
FINEST = 2e-4
# So many tail lengths beyond the map's last values, the log density starts to fall, by at most so much.
EDGE, MOST_TAPER = 4, 3
# The share of rows with a figure that one firm or person lifts, and the scale of its log rise.
GIANTS, RISE = 2e-3, 0.7
ROWS_PER_COVARIATE = 25
# The logistic scale of a revision, as a share of the value.
REVISION = 0.003
BY_CELL = ("centre", "scale", "local", "wider", "low", "high", "level", "spread")

Cells = tuple[Integers, Integers]


@dataclass(frozen=True)
class Law:
    """Logistic laws of some cells, on the sheet's scale. The first three arrays lead with the forecasts."""

    centres: Floats
    scales: Floats
    shares: Floats
    bend: Floats
    edges: Floats
    """(4, ...): where the map's values end, below and above, and the lengths of those tails."""
    giants: Floats
    """The chance that one firm or person lifts the figure."""

    def log_density(self, values: Floats, shift: Floats | float = 0.0) -> Floats:
        """`shift` moves the forecasts that rest on the row."""
        ratio = values / self.bend
        levels = np.arcsinh(ratio)
        low, high, below, above = self.edges
        beyond = np.maximum((low - levels) / below, (levels - high) / above)
        taper = np.minimum((1 + np.maximum(beyond - EDGE, 0) / 2) ** 2, np.exp(MOST_TAPER))
        rise = levels - self.centres[0] - shift
        half_normal = (
            (rise > 0) * np.sqrt(2 / np.pi) / RISE * np.exp(-np.minimum((rise / RISE) ** 2 / 2, 300))
        )
        gaps = levels - self.centres
        gaps[: len(LADDER)] -= shift
        usual = np.einsum("f...,f...->...", self.shares, _densities(gaps, self.scales)) / taper
        return np.log((usual + self.giants * half_normal) / (self.bend * np.sqrt(1 + ratio**2)))

    def below(self, levels: Floats) -> Floats:
        return (self.shares * expit((levels - self.centres) / self.scales)).sum(axis=0)


@dataclass(frozen=True)
class Forecasts:
    """What the `Law` of any cell is made from. Arrays are (places, variables) unless they say otherwise."""

    centre: Floats
    """The sharpest forecast."""
    scale: Floats
    local: Floats
    """The first of the two vague forecasts."""
    wider: Floats
    low: Floats
    """Where the map's values end, for this place."""
    high: Floats
    level: Floats
    """The forecast of a row that is not looked at."""
    spread: Floats
    """The scale of the errors of `level`."""
    traits: Floats
    """(traits, kinds): what the cells of one kind have in common, in the order in which `at` names it."""
    kind: Integers
    """A variable's cells are of one kind, or of two if only some have a past."""
    precision: Floats
    """(variables, variables): of the errors of `level`."""
    is_dated: bool
    released: Floats | None = None
    """Levels that half of the mass stays around, where they are given."""

    def at(self, cells: Cells) -> Law:
        """The law of some cells, given by arrays of rows and columns."""
        centre, scale, local, wider, low, high = (
            it[cells] for it in (self.centre, self.scale, self.local, self.wider, self.low, self.high)
        )
        traits = self.traits.take(self.kind[cells], axis=1)
        (bend, giants, middle, widest, typical), tails, shares = np.split(traits, [5, 7])
        centres, scales = _mixture(centre, scale, local, wider, middle, widest)
        tails = np.maximum(tails * np.maximum(scale / typical, 1), 0.2 * scale)
        if self.released is not None:
            levels = self.released[cells]
            share = np.where(np.isnan(levels), 0, 0.5)
            centres = np.concatenate([centres, [np.nan_to_num(levels)]])
            scales = np.concatenate([scales, [np.full(levels.shape, REVISION)]])
            shares = np.concatenate([shares * (1 - share), [share]])
        return Law(centres, scales, shares, bend, np.stack([low, high, *tails]), giants)

    def where(self, kept: Flags, other: Self) -> Self:
        """With the forecasts of `other` in the cells that are not `kept`."""
        return replace(
            self,
            **{it: np.where(kept, getattr(self, it), getattr(other, it)) for it in BY_CELL},
            traits=np.hstack([self.traits, other.traits]),
            kind=np.where(kept, self.kind, other.kind + self.traits.shape[1]),
        )


def fit_law(sheet: Sheet, trust: Floats, shown: Flags, past: Floats | None = None) -> Forecasts:
    """Learn from each cell as far as its `trust`, 0 to 1; forecast from the `shown` cells of the same row.

    `past` (periods, places, variables) has earlier levels, the latest first, and no gaps.
    """
    (n, p), trusted = trust.shape, trust > 0.5
    parts = [(at, part, None if past is None else past[..., at]) for at, part in sheet.by_columns()]
    level, filled = np.empty((n, p), order="F"), np.empty((n, p), order="F")
    for at, part, before in parts:
        level[:, at], filled[:, at] = _level(part, trust[:, at], before)
    covariates = level if n >= ROWS_PER_COVARIATE * p else level[:, :0]
    rows = fit_rows(sheet.scaled(sheet.values) - level, covariates, trusted, shown)
    sums = _sums(sheet, trusted, shown)

    # Each batch of forecasts is written over the working arrays that it no longer needs.
    spare = (np.empty_like(level), np.empty_like(level)) if sums is None else sums
    found = rows.expected, rows.deviation, rows.unrest, rows.centre, *spare, level, filled
    traits, has_margins = [], bool(np.isfinite(sheet.errors).any())
    for at, part, before in parts:
        own = rows.of_columns(at)
        summed = None if sums is None else (sums[0][:, at], sums[1][:, at])
        hints = _hints(part, has_margins, before)
        *by_cell, common = _forecasts(
            part, trust[:, at], shown[:, at], before, hints, level[:, at], filled[:, at], own, summed
        )
        traits.append(common)
        for whole, columns in zip(found, by_cell, strict=True):
            whole[:, at] = columns
    return Forecasts(
        **dict(zip(BY_CELL, found, strict=True)),
        traits=np.hstack(traits),
        kind=np.broadcast_to(np.arange(p), (n, p)),
        precision=rows.precision,
        is_dated=past is not None,
    )


def _capped(size: Floats) -> Floats:
    """A curve would run wild at a place far larger than all others."""
    return np.minimum(size, np.quantile(size, 0.995, axis=0))


def _level(sheet: Sheet, trust: Floats, past: Floats | None) -> tuple[Floats, Floats]:
    """The forecast from the neighbours and the past; and the levels, with the neighbours' in the gaps."""
    levels, around = sheet.scaled(sheet.values), Around(sheet, trust)
    features = [*around.means(levels, peers=True), sheet.size, _capped(sheet.size).clip(0) ** 2]
    features += [around.means(sheet.size, 2)[0], sheet.spacing, around.means(sheet.spacing, 2)[0]]
    if past is not None:
        features += [
            past[0],
            np.median(past[:3], axis=0),
            past.mean(axis=0),
            *around.means(past[0], peers=True),
        ]
    level = regress(features, levels, trust, ridge=0.02)
    for _ in range(2):
        gaps = _gaps(levels, level)
        weight = trust / (1 + (gaps / (2.5 * _mean(gaps, trust) + TINY)) ** 2)
        level = regress(features, levels, weight, ridge=0.02)
    return level, np.where(np.isnan(levels) | sheet.doubtful, features[1], levels)


def _hints(sheet: Sheet, has_margins: bool, past: Floats | None) -> list[Floats]:
    """What may tell of the size of any forecast's errors."""
    size = _capped(sheet.size)
    hints = [size, np.abs(size), sheet.spacing]
    if has_margins:
        margins = np.log(sheet.errors / np.hypot(sheet.values, sheet.bend) + 1e-3)
        hints.append(np.nan_to_num(margins - quantile(margins)).clip(-1.5, 1.5))
    if past is not None and len(past) > 1:
        moves = np.abs(np.diff(past, axis=0)).mean(axis=0)
        hints.append(np.log(moves + 0.3 * moves.mean(axis=0) + TINY))
    return hints


def _forecasts(
    sheet: Sheet,
    trust: Floats,
    shown: Flags,
    past: Floats | None,
    hints: list[Floats],
    level: Floats,
    filled: Floats,
    rows: Rows,
    sums: tuple[Floats, Floats] | None,
) -> tuple[Floats, ...]:
    """The arrays `BY_CELL` of a few variables, and then their traits."""
    levels, width = sheet.scaled(sheet.values), len(rows.precision)
    learnt = np.where(sheet.common & ((~sheet.common * trust).sum(axis=0) > 10), 0, trust)
    around = Around(sheet, learnt)

    def scale_of(centre: Floats, deviation: Floats | float, *more: Floats) -> Floats:
        return _scale(around, levels, centre, deviation, [*hints, *more])

    centre = level + rows.expected
    scale = scale_of(centre, rows.deviation, np.log(rows.unrest))
    if sums is not None:
        expected, deviation = sums
        summed = sheet.scaled(expected)
        is_sum = median(np.abs(levels - summed)) < 0.5 * median(np.abs(levels - centre))
        if is_sum.any():
            sharper = scale_of(summed, deviation / np.hypot(expected, sheet.bend))
            is_sum = is_sum & (sharper < scale)
            centre, scale = np.where(is_sum, summed, centre), np.where(is_sum, sharper, scale)

    middle = _mean(levels, learnt)
    widest = 0.55 * np.sqrt(_mean((levels - middle) ** 2, learnt))
    # Whether trusted or not, so that a valley of extreme places vouches for itself.
    nearby = filled.take(sheet.nearest[: REACHES[1]], axis=0)
    if past is None:
        a, b, c = nearby[: REACHES[0]]
        local = np.clip(a, np.minimum(b, c), np.maximum(b, c))
        wider, prior = 1.5 * scale_of(local, 1), SHARES[:, None]
    else:
        local, wider, middle = centre, LURCH * scale, np.nan * middle
        prior = _dated_shares(past, scale, np.maximum(widest, 1.5 * scale))
    centres, scales = _mixture(centre, scale, local, wider, middle, widest)
    shares = _shares(_densities(np.where(np.isnan(levels), 0, levels) - centres, scales), prior, learnt)

    # Many variables have a floor or a ceiling, which no forecast knows of. Two neighbours can move it.
    ends = np.nan_to_num(quantiles(np.where(shown, levels, np.nan), [0.015, 0.06, 0.94, 0.985]))
    low = np.minimum(np.minimum(ends[0], _second_least(nearby)), centre)
    high = np.maximum(np.maximum(ends[3], -_second_least(-nearby)), centre)
    tails = (ends[1::2] - ends[::2]) / np.log(4)
    giants = np.full(len(middle), GIANTS / width if past is None else 0.0)
    level = level + rows.centre
    spread = scale_of(level, 1) if width > 1 else scale
    traits = np.vstack([sheet.bend, giants, middle, widest, median(scale), tails, shares])
    return centre, scale, local, wider, low, high, level, spread, traits


def _mixture(
    centre: Floats, scale: Floats, local: Floats, wider: Floats, middle: Floats, widest: Floats
) -> tuple[Floats, Floats]:
    """The centres and scales of all forecasts. Without a `middle`, the vaguest has the sharpest's centre."""
    widest = np.maximum(widest, 1.5 * scale)
    centres = np.stack([*[centre] * len(LADDER), local, np.where(np.isnan(middle), centre, middle)])
    scales = np.stack([*(it * scale for it in LADDER), wider, widest])
    return centres, np.minimum(scales, widest, out=scales)


def _densities(gaps: Floats, scales: Floats) -> Floats:
    """Of logistic laws. `gaps` is overwritten."""
    gaps /= scales
    np.cosh(gaps.clip(-200, 200, out=gaps), out=gaps)
    gaps += 1
    gaps *= scales
    return np.divide(0.5, gaps, out=gaps)


def _shares(densities: Floats, prior: Floats, weight: Floats) -> Floats:
    """(forecasts, variables), by EM."""
    densities, weight = np.ascontiguousarray(densities.transpose(2, 0, 1)), weight.T[:, None]
    found = prior = prior.T[:, None]
    for _ in range(6):
        counts = found * ((weight / (found @ densities)) @ densities.mT)
        found = (counts + PRIOR_PLACES * prior) / (weight.sum(axis=2, keepdims=True) + PRIOR_PLACES)
    return found[:, 0].T


def _second_least(terms: Floats) -> Floats:
    """Along the first axis."""
    least, second = terms[0], np.full(terms.shape[1:], np.inf)
    for term in terms[1:]:
        least, second = np.minimum(least, term), np.minimum(second, np.maximum(least, term))
    return second


def _dated_shares(past: Floats, scale: Floats, widest: Floats) -> Floats:
    """(forecasts, variables): jumps are as common as they were between the earlier periods."""
    moves = np.abs(np.diff(past, axis=0))
    jumps = (moves > np.maximum(2 * LURCH * scale, widest)).sum(axis=(0, 1))
    shares = np.repeat(DATED_SHARES[:, None], len(jumps), axis=1)
    shares[-1] += jumps / ((moves > 0).sum(axis=(0, 1)) + PRIOR_PLACES)
    return shares / shares.sum(axis=0)


def _sums(sheet: Sheet, trusted: Flags, shown: Flags) -> tuple[Floats, Floats] | None:
    """Forecasts and their deviations on the published scale, where parts add up, unlike their logarithms."""
    n, p = sheet.values.shape
    if not 1 < p < n / 2:
        return None
    rows = fit_rows(sheet.values, np.empty((n, 0)), trusted, shown)
    return rows.expected, rows.deviation


def _gaps(levels: Floats, centre: Floats) -> Floats:
    """Zero where there is no value."""
    return np.fmax(np.abs(levels - centre), 0)


def _mean(values: Floats, weight: Floats) -> Floats:
    # Sums down a few long columns take a fraction of the time as products.
    ones = np.ones(len(weight))
    return ones @ (np.where(np.isnan(values), 0, values) * weight) / (ones @ weight + TINY)


def _scale(
    around: Around, levels: Floats, centre: Floats, deviation: Floats | float, hints: list[Floats]
) -> Floats:
    """The logistic scale of the errors of `centre`, from whatever tells of their size."""
    sheet, weight = around.sheet, around.trust
    errors = _gaps(levels, centre) / deviation
    typical = np.nan_to_num(median(np.where(weight > 0.5, errors, np.nan))) + TINY
    errors = np.minimum(errors / typical, 12)
    height = centre - _mean(centre, weight)
    height = (height / (np.sqrt(_mean(height**2, weight)) + TINY)).clip(-3, 3)
    hints = [*hints, height, np.abs(height), np.log(around.means(np.minimum(errors, 5), 1)[0] + 0.2)]
    shape = np.exp(regress(hints, np.log(errors + 0.3), weight, ridge=15).clip(-2, 3))
    scale = shape * _mean(np.minimum(errors / shape, 5), weight) * typical * deviation / 1.3

    # Rounding, chance and sampling set a floor.
    expected = sheet.unscaled(centre)
    chance = (
        0.25 * sheet.event * np.where(np.abs(expected) < 30 * sheet.event, np.abs(expected) + sheet.event, 0)
    )
    noise = np.sqrt(sheet.step**2 / 3 + chance + 0.25 * np.fmax(sheet.errors**2, 0))
    return np.maximum(
        scale, 0.55 * np.minimum(noise / (np.cosh(centre.clip(-300, 300)) * sheet.bend), 1) + FINEST
    )
