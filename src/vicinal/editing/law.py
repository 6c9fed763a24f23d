"""The law of each cell if it is sound: a mixture of forecasts, from the sharpest to the vaguest."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit

from vicinal.editing.mending import quantile
from vicinal.editing.rows import Rows, fit_rows, regress
from vicinal.editing.sheet import REACHES, TINY, Sheet
from vicinal.frames import Flags, Floats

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
BY_CELL = ("centres", "scales", "shares", "edges", "giants", "level", "spread")


@dataclass(frozen=True)
class Law:
    """Logistic laws on the sheet's scale. The first three arrays are (forecasts, places, variables)."""

    centres: Floats
    scales: Floats
    shares: Floats
    bend: Floats
    """(places, variables)"""
    edges: Floats
    """(4, places, variables): where the map's values end, below and above, and the lengths of those tails."""
    giants: Floats
    """(places, variables): the chance that one firm or person lifts the figure."""
    level: Floats
    """(places, variables): the forecast of a row that is not looked at."""
    spread: Floats
    """(places, variables): the scale of the errors of `level`."""
    precision: Floats
    """(variables, variables): of the errors of `level`."""

    def at(self, cells: Any) -> Self:
        """That of some cells, given by arrays of rows and columns."""
        rows, columns = cells
        flat = rows * self.bend.shape[1] + columns
        arrays = {it: getattr(self, it) for it in (*BY_CELL, "bend")}
        return replace(self, **{k: it.reshape(*it.shape[:-2], -1).take(flat, -1) for k, it in arrays.items()})

    def parts(self, levels: Floats, shift: Floats | float = 0.0) -> Floats:
        """Each forecast's share of the density. `shift` moves those that rest on the row."""
        gaps = levels - self.centres
        gaps[: len(LADDER)] -= shift
        gaps /= self.scales
        np.cosh(gaps.clip(-200, 200, out=gaps), out=gaps)
        gaps += 1
        gaps *= self.scales
        return np.divide(self.shares, gaps, out=gaps) / 2

    def log_density(self, values: Floats, shift: Floats | float = 0.0) -> Floats:
        ratio = values / self.bend
        levels = np.arcsinh(ratio)
        low, high, below, above = self.edges
        beyond = np.maximum((low - levels) / below, (levels - high) / above)
        taper = np.minimum((1 + np.maximum(beyond - EDGE, 0) / 2) ** 2, np.exp(MOST_TAPER))
        rise = levels - self.centres[0] - shift
        half_normal = (
            (rise > 0) * np.sqrt(2 / np.pi) / RISE * np.exp(-np.minimum((rise / RISE) ** 2 / 2, 300))
        )
        usual = self.parts(levels, shift).sum(axis=0) / taper
        return np.log((usual + self.giants * half_normal) / (self.bend * np.sqrt(1 + ratio**2)))

    def below(self, levels: Floats) -> Floats:
        return (self.shares * expit((levels - self.centres) / self.scales)).sum(axis=0)

    def where(self, kept: Flags, other: Self) -> Self:
        return replace(self, **{it: np.where(kept, getattr(self, it), getattr(other, it)) for it in BY_CELL})

    def near(self, levels: Floats, scale: float) -> Self:
        """With half of the mass around `levels`, where they are given."""
        share = np.where(np.isnan(levels), 0, 0.5)
        return replace(
            self,
            centres=np.concatenate([self.centres, [np.nan_to_num(levels)]]),
            scales=np.concatenate([self.scales, [np.full(levels.shape, scale)]]),
            shares=np.concatenate([self.shares * (1 - share), [share]]),
        )


def fit_law(sheet: Sheet, trust: Floats, shown: Flags, past: Floats | None = None) -> Law:
    """Learn from each cell as far as its `trust`, 0 to 1; forecast from the `shown` cells of the same row.

    `past` (periods, places, variables) has earlier levels, the latest first, and no gaps.
    """
    levels, trusted = sheet.scaled(sheet.values), trust > 0.5
    n, p = levels.shape
    # A curve would run wild at a place far larger than all others.
    size = np.minimum(sheet.size, np.quantile(sheet.size, 0.995, axis=0))
    features = [*sheet.among_peers(levels, trust), sheet.size, size.clip(0) ** 2]
    features.append(sheet.around(sheet.size, trust, 2)[0])
    features += [sheet.spacing, sheet.around(sheet.spacing, trust, 2)[0]]
    hints = [size, np.abs(size), sheet.spacing]
    if np.isfinite(sheet.errors).any():
        margins = np.log(sheet.errors / np.hypot(sheet.values, sheet.bend) + 1e-3)
        hints.append(np.nan_to_num(margins - quantile(margins)).clip(-1.5, 1.5))
    if past is not None:
        usual = np.median(past[:3], axis=0)
        features += [past[0], usual, past.mean(axis=0), *sheet.among_peers(past[0], trust)]
        if len(past) > 1:
            moves = np.abs(np.diff(past, axis=0)).mean(axis=0)
            hints.append(np.log(moves + 0.3 * moves.mean(axis=0) + TINY))
    level, weight = 0 * trust, trust
    for _ in range(3):
        level = regress(features, levels, weight, ridge=0.02)
        gaps = np.nan_to_num(np.abs(levels - level))
        weight = trust / (1 + (gaps / (2.5 * _mean(gaps, trust) + TINY)) ** 2)

    covariates = level if n >= ROWS_PER_COVARIATE * p else level[:, :0]
    rows = fit_rows(levels - level, covariates, trusted, shown)
    learnt = np.where(sheet.common & ((~sheet.common * trust).sum(axis=0) > 10), 0, trust)

    def scale_of(centre: Floats, deviation: Floats | float, *more: Floats) -> Floats:
        return _scale(sheet, levels, centre, deviation, [*hints, *more], learnt)

    centre = level + rows.expected
    scale = scale_of(centre, rows.deviation, np.log(rows.unrest))
    if (sums := _sums(sheet, trusted, shown)) is not None:
        summed = sheet.scaled(sums.expected)
        is_sum = quantile(np.abs(levels - summed)) < 0.5 * quantile(np.abs(levels - centre))
        if is_sum.any():
            sharper = scale_of(summed, sums.deviation / np.hypot(sums.expected, sheet.bend))
            is_sum = is_sum & (sharper < scale)
            centre, scale = np.where(is_sum, summed, centre), np.where(is_sum, sharper, scale)

    middle = _mean(levels, learnt)
    widest = np.maximum(0.55 * np.sqrt(_mean((levels - middle) ** 2, learnt)), 1.5 * scale)
    # Whether trusted or not, so that a valley of extreme places vouches for itself.
    nearby = np.where(np.isnan(levels) | sheet.doubtful, features[1], levels)[sheet.nearest[:, : REACHES[1]]]
    if past is None:
        local = np.median(nearby[:, : REACHES[0]], axis=1)
        vague, wider, prior = (
            [local, np.broadcast_to(middle, (n, p))],
            1.5 * scale_of(local, 1),
            SHARES[:, None],
        )
    else:
        vague, wider, prior = [centre, centre], LURCH * scale, _dated_shares(past, scale, widest)
    centres = np.stack([*[centre] * len(LADDER), *vague])
    scales = [*np.minimum([*LADDER[:, None, None] * scale, wider], widest), widest]
    shares = np.broadcast_to(prior[:, None], centres.shape)
    bend = np.broadcast_to(sheet.bend, (n, p))
    edges = _edges(np.where(shown, levels, np.nan), centre, scale, np.sort(nearby, axis=1))
    giants = np.full((n, p), GIANTS / p if past is None else 0.0)
    level = level + rows.centre
    spread = scale_of(level, 1) if p > 1 else scale
    law = Law(centres, np.stack(scales), shares, bend, edges, giants, level, spread, rows.precision)
    parts, found = law.parts(np.nan_to_num(levels)) / shares, shares[:, :1]
    for _ in range(6):
        counts = found * (np.ones((1, n)) @ (parts * (learnt / np.einsum("fij,fij->ij", found, parts))))
        found = (counts + PRIOR_PLACES * shares[:, :1]) / (learnt.sum(axis=0) + PRIOR_PLACES)
    return replace(law, shares=np.broadcast_to(found, centres.shape))


def _dated_shares(past: Floats, scale: Floats, widest: Floats) -> Floats:
    """(forecasts, variables): jumps are as common as they were between the earlier periods."""
    moves = np.abs(np.diff(past, axis=0))
    jumps = (moves > np.maximum(2 * LURCH * scale, widest)).sum(axis=(0, 1))
    shares = np.repeat(DATED_SHARES[:, None], len(jumps), axis=1)
    shares[-1] += jumps / ((moves > 0).sum(axis=(0, 1)) + PRIOR_PLACES)
    return shares / shares.sum(axis=0)


def _edges(levels: Floats, centre: Floats, scale: Floats, nearby: Floats) -> Floats:
    """Many variables have a floor or a ceiling, which no forecast knows of. Two neighbours can move it."""
    low, lower, upper, high = np.nan_to_num([quantile(levels, it) for it in (0.015, 0.06, 0.94, 0.985)])
    stretch = np.maximum(scale / np.median(scale, axis=0), 1)
    below, above = (np.maximum(it / np.log(4) * stretch, 0.2 * scale) for it in (lower - low, high - upper))
    low, high = np.minimum(low, nearby[:, 1]), np.maximum(high, nearby[:, -2])
    return np.stack([np.minimum(low, centre), np.maximum(high, centre), below, above])


def _sums(sheet: Sheet, trusted: Flags, shown: Flags) -> Rows | None:
    """Parts add up on the published scale, and not on the logarithmic one."""
    n, p = sheet.values.shape
    return fit_rows(sheet.values, np.empty((n, 0)), trusted, shown) if 1 < p < n / 2 else None


def _mean(values: Floats, weight: Floats) -> Floats:
    # Sums down a few long columns take a fraction of the time as products.
    ones = np.ones(len(weight))
    return ones @ (np.where(np.isnan(values), 0, values) * weight) / (ones @ weight + TINY)


def _scale(
    sheet: Sheet,
    levels: Floats,
    centre: Floats,
    deviation: Floats | float,
    hints: list[Floats],
    weight: Floats,
) -> Floats:
    """The logistic scale of the errors of `centre`, from whatever tells of their size."""
    errors = np.nan_to_num(np.abs(levels - centre)) / deviation
    typical = np.nan_to_num(quantile(np.where(weight > 0.5, errors, np.nan))) + TINY
    errors = np.minimum(errors / typical, 12)
    height = centre - _mean(centre, weight)
    height = (height / (np.sqrt(_mean(height**2, weight)) + TINY)).clip(-3, 3)
    hints = [*hints, height, np.abs(height), np.log(sheet.around(np.minimum(errors, 5), weight, 1)[0] + 0.2)]
    shape = np.exp(regress(hints, np.log(errors + 0.3), weight, ridge=15).clip(-2, 3))
    scale = shape * _mean(np.minimum(errors / shape, 5), weight) * typical * deviation / 1.3

    # Rounding, chance and sampling set a floor.
    expected = sheet.unscaled(centre)
    chance = (
        0.25 * sheet.event * np.where(np.abs(expected) < 30 * sheet.event, np.abs(expected) + sheet.event, 0)
    )
    noise = np.sqrt(sheet.step**2 / 3 + chance + 0.25 * np.nan_to_num(sheet.errors) ** 2)
    return np.maximum(scale, 0.55 * np.minimum(noise / np.hypot(expected, sheet.bend), 1) + FINEST)
