"""Pairs of rows that each fit the other's place."""

from dataclasses import dataclass, replace

import numpy as np

from vicinal.editing.law import Law
from vicinal.editing.rows import regress
from vicinal.editing.sheet import REACHES, TINY, Sheet
from vicinal.frames import Floats, Integers
from vicinal.outliers.student import radial_law

# The share of rows that are exchanged, before any figure is seen.
EXCHANGED_ROWS = 4e-3
# The share of sound places that are like any on the map, and not like their neighbours.
UNLIKE_NEIGHBOURS = 0.004
# Only the rows that fit worst are tried, and only against so many places.
MOST_ROWS, MOST_PARTNERS = 400, 4000
MOST_DEGREES = 12


@dataclass(frozen=True)
class Partners:
    """By place."""

    log_odds: Floats
    partner: Integers
    certainty: Floats
    """The share of the odds that is due to `partner`."""


@dataclass(frozen=True)
class _Fit:
    """Whole rows under a Student law, in coordinates where it is spherical."""

    rows: Floats
    places: Floats
    variance: Floats
    degrees: float
    anywhere: Floats
    """Each row's log density under the law of the whole map."""

    def log_density(self, squared: Floats, variance: Floats) -> Floats:
        p = self.rows.shape[1]
        return -p / 2 * np.log(variance) - (self.degrees + p) / 2 * np.log1p(
            squared / variance / self.degrees
        )

    def at_home(self) -> Floats:
        local = self.log_density(((self.rows - self.places) ** 2).sum(axis=1), self.variance)
        return np.logaddexp(local, np.log(UNLIKE_NEIGHBOURS) + self.anywhere)

    def gains(self, a: Integers, b: Integers) -> Floats:
        home = self.at_home()
        return self._moved(a, b) + self._moved(b, a).T - home[a, None] - home[b]

    def _moved(self, a: Integers, b: Integers) -> Floats:
        rows, places = self.rows[a], self.places[b]
        squared = (rows**2).sum(axis=1)[:, None] + (places**2).sum(axis=1) - 2 * rows @ places.T
        return self.log_density(np.maximum(squared, 0), self.variance[b])


def find_partners(sheet: Sheet, laws: list[Law], levels: Floats, trust: Floats, doubt: float) -> Partners:
    """`levels` has no gaps. `doubt` is the relative chance that the past is wrong, and not the present."""
    n = len(levels)
    fits = [_fit(sheet, law, levels, trust) for law in laws]
    fit = fits[-1]
    misfit = ((fit.rows - fit.places) ** 2).sum(axis=1) / fit.variance
    worst = np.argsort(-misfit, kind="stable")
    a, b = worst[:MOST_ROWS], worst[:MOST_PARTNERS]
    gains = [it.gains(a, b) for it in fits]
    odds = np.log(EXCHANGED_ROWS / n) + gains[-1]
    if len(gains) > 1:
        odds = -np.logaddexp(-odds, np.log(doubt) - gains[0])
    odds = np.exp(odds.clip(-300, 300))
    odds[np.arange(len(a)), np.arange(len(a))] = 0
    # A place's forecast rests on its neighbours' rows, so those would fit it too well.
    rank, near = np.argsort(worst), sheet.nearest[:, : REACHES[1] + 3]
    for own, other in ((rank[:, None], rank[near]), (rank[near], rank[:, None])):
        own, other = np.broadcast_arrays(own, other)
        tried = (own < len(a)) & (other < len(b))
        odds[own[tried], other[tried]] = 0

    # A row has one partner at most: belief propagation over the matchings.
    to_a = to_b = odds
    for _ in range(4):
        rest_a = _others(to_a, axis=1)
        to_b = odds / (1 + rest_a)
        rest_b = _others(to_b, axis=0)
        rest_b[:, : len(a)] = rest_a[:, : len(a)].T
        to_a = odds / (1 + rest_b)
    total, partner, best = np.zeros(n), np.arange(n), np.zeros(n)
    for own, other, messages in ((b, a, to_b.T), (a, b, to_a)):
        total[own], partner[own], best[own] = (
            messages.sum(axis=1),
            other[messages.argmax(axis=1)],
            messages.max(axis=1),
        )
    return Partners(np.log(total + 1e-300), partner, best / (total + 1e-300))


def _others(odds: Floats, axis: int) -> Floats:
    """The sum of the others along an axis. Subtracting a far larger term would lose it."""
    top = odds.argmax(axis=axis, keepdims=True)
    rest = odds.copy()
    np.put_along_axis(rest, top, 0, axis)
    others = odds.sum(axis=axis, keepdims=True) - rest
    np.put_along_axis(others, top, rest.sum(axis=axis, keepdims=True), axis)
    return others


def _fit(sheet: Sheet, law: Law, levels: Floats, trust: Floats) -> _Fit:
    spectrum, axes = np.linalg.eigh(law.precision)
    root, middle = axes * np.sqrt(np.maximum(spectrum, 0)), law.level.mean(axis=0)
    rows, places = (levels - middle) @ root, (law.level - middle) @ root
    squared, belief = (
        ((rows - places) ** 2).sum(axis=1, keepdims=True),
        trust.mean(axis=1, keepdims=True) + TINY,
    )
    logs = np.log(squared / (np.median(squared) + TINY) + 0.05).clip(None, 3)
    size = sheet.size.mean(axis=1, keepdims=True)
    variance = np.exp(regress([size, np.abs(size), *sheet.around(logs, belief)[1:]], logs, belief, ridge=10))[
        :, 0
    ]
    scale, degrees = radial_law(squared[:, 0] / variance, belief[:, 0], levels.shape[1], 0.03, MOST_DEGREES)
    fit = _Fit(rows, places, variance * scale, degrees, np.zeros(len(rows)))
    # The map's law adds the scatter of the forecasts to that of their errors.
    spectrum, axes = np.linalg.eigh(places.T @ places / len(places))
    widths = 1 + np.maximum(spectrum, 0) / fit.variance[:, None]
    anywhere = fit.log_density(((rows @ axes) ** 2 / widths).sum(axis=1), fit.variance)
    return replace(fit, anywhere=anywhere - np.log(widths).sum(axis=1) / 2)
