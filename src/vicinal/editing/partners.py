"""Pairs of rows that each fit the other's place."""

from dataclasses import dataclass, replace

import numpy as np

from vicinal.editing.law import Forecasts
from vicinal.editing.mending import logsumexp
from vicinal.editing.rows import regress
from vicinal.editing.sheet import REACHES, Around, Sheet
from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import batches
from vicinal.outliers.student import TINY, radial_law

# The share of rows that are exchanged, before any figure is seen.
EXCHANGED_ROWS = 4e-3
# The share of sound places that are like any on the map, and not like their neighbours.
UNLIKE_NEIGHBOURS = 0.004
# Where two kinds of place meet, as on a coast, a place is like one neighbour and unlike their mean.
LIKE_ONE_NEIGHBOUR = 0.05
MOST_PARTNERS = 4000
# Pairs at lower odds than these are only added up.
WEAK = 1e-3
SWEEPS = 6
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
    otherwise: Floats
    """Each row's log density if it is unlike its neighbours' mean, times the share of such rows."""

    def log_density(self, squared: Floats, variance: Floats) -> Floats:
        p = self.rows.shape[1]
        return -p / 2 * np.log(variance) - (self.degrees + p) / 2 * np.log1p(
            squared / variance / self.degrees
        )

    def at_home(self) -> Floats:
        local = self.log_density(((self.rows - self.places) ** 2).sum(axis=1), self.variance)
        return np.logaddexp(local, self.otherwise)

    def gains_of(self, a: Integers, b: Integers) -> Floats:
        """As `gains`, of the pairs that `a` and `b` list."""
        home = self.at_home()
        return np.add(
            *(
                self.log_density(((self.rows[i] - self.places[j]) ** 2).sum(axis=1), self.variance[j])
                - home[j]
                for i, j in ((a, b), (b, a))
            )
        )

    def gains(self, a: Integers, b: Integers) -> Floats:
        """The log likelihood ratio of each pair's exchange. One product of matrices gives all distances."""
        p, width = self.rows.shape[1], self.variance * self.degrees

        def rows(at: Integers) -> Floats:
            return np.column_stack([self.rows[at], (self.rows[at] ** 2).sum(axis=1), np.ones(len(at))])

        def places(at: Integers) -> Floats:
            own = self.places[at]
            terms = [-2 * own, np.ones(len(at)), (own**2).sum(axis=1) + width[at]]
            return np.column_stack(terms) / width[at, None]

        gains = rows(a) @ places(b).T
        gains *= places(a) @ rows(b).T
        np.log(np.maximum(gains, 1, out=gains), out=gains)
        gains *= -(self.degrees + p) / 2
        most = -p / 2 * np.log(self.variance) - self.at_home()
        gains += most[a, None]
        gains += most[b]
        return gains


def find_partners(
    sheet: Sheet, laws: list[Forecasts], usable: Flags, trust: Floats, doubt: float, most_rows: int
) -> Partners:
    """`doubt` is the relative chance that the past is wrong, and not the present.

    Cells that are not `usable` take their forecast. Each pair that is tried has one of the `most_rows` rows
    that fit worst.
    """
    n = len(usable)
    fits = [_fit(sheet, law, usable, laws[-1].centre, trust) for law in laws]
    fit = fits[-1]
    misfit = ((fit.rows - fit.places) ** 2).sum(axis=1) / fit.variance
    worst = np.argsort(-misfit, kind="stable")
    a, b = worst[:most_rows], worst[:MOST_PARTNERS]
    odds = fit.gains(a, b)
    np.exp(odds.clip(-300, 300, out=odds), out=odds)
    odds *= EXCHANGED_ROWS / n
    odds[:, : len(a)] = np.triu(odds[:, : len(a)], 1)
    # A place's forecast rests on its neighbours' rows, so those would fit it too well.
    rank = np.argsort(worst)
    own, other = rank[b], rank[sheet.nearest[:, b]]
    first, second = np.minimum(own, other), np.maximum(own, other)
    tried = (first < len(a)) & (second < len(b))
    odds[first[tried], second[tried]] = 0

    first, second = strong = np.divmod(np.flatnonzero(odds > WEAK), len(b))
    links, odds[strong] = odds[strong], 0
    if len(fits) > 1:
        unaided = fits[0].gains_of(a[first], b[second])
        links = 1 / (1 / links + doubt * np.exp(-unaided.clip(-300, 300)))

    # A row has one partner at most: belief propagation over the matchings.
    own, other, links = np.r_[a[first], b[second]], np.r_[b[second], a[first]], np.tile(links, 2)
    messages, total = links, np.zeros(n)
    for _ in range(SWEEPS):
        free, weak = 1 / (1 + total), np.zeros(n)
        weak[b] = free[a] @ odds
        weak[a] += odds @ free[b]
        rest = _others(messages, own, n) + weak[own]
        messages = links / (1 + np.roll(rest, len(first)))
        total = weak + np.bincount(own, messages, n)
    partner, best, top = np.arange(n), np.zeros(n), _largest(messages, own, n)
    partner[own[top]], best[own[top]] = other[top], messages[top]
    return Partners(np.log(total + 1e-300), partner, best / (total + 1e-300))


def _largest(terms: Floats, owners: Integers, n: int) -> Integers:
    """The position of each owner's largest term."""
    most = np.zeros(n)
    np.maximum.at(most, owners, terms)
    at = np.flatnonzero(terms == most[owners])
    return at[np.unique(owners[at], return_index=True)[1]]


def _others(terms: Floats, owners: Integers, n: int) -> Floats:
    """The sum of the same owner's other terms. Subtracting a far larger term would lose it."""
    top, rest = _largest(terms, owners, n), terms.copy()
    rest[top] = 0
    others = np.bincount(owners, terms, n)[owners] - rest
    others[top] = np.bincount(owners, rest, n)[owners[top]]
    return others


def _fit(sheet: Sheet, law: Forecasts, usable: Flags, filling: Floats, trust: Floats) -> _Fit:
    spectrum, axes = np.linalg.eigh(law.precision)
    root, middle = axes * np.sqrt(np.maximum(spectrum, 0)), law.level.mean(axis=0)
    rows = (np.where(usable, sheet.scaled(sheet.values), filling) - middle) @ root
    places = (law.level - middle) @ root
    squared, belief = (
        ((rows - places) ** 2).sum(axis=1, keepdims=True),
        trust.mean(axis=1, keepdims=True) + TINY,
    )
    logs = np.log(squared / (np.median(squared) + TINY) + 0.05).clip(None, 3)
    size = sheet.size.mean(axis=1, keepdims=True)
    spread = np.log(law.spread).mean(axis=1, keepdims=True)
    variance = np.exp(
        regress([size, np.abs(size), spread, *Around(sheet, belief).means(logs, 2)], logs, belief, ridge=10)
    )[:, 0]
    scale, degrees = radial_law(squared[:, 0] / variance, belief[:, 0], rows.shape[1], 0.03, MOST_DEGREES)
    fit = _Fit(rows, places, variance * scale, degrees, np.zeros(len(rows)))
    # The map's law adds the scatter of the forecasts to that of their errors.
    spectrum, axes = np.linalg.eigh(places.T @ places / len(places))
    otherwise = np.empty(len(rows))
    for at in batches(*rows.shape):
        widths = 1 + np.maximum(spectrum, 0) / fit.variance[at, None]
        anywhere = fit.log_density(((rows[at] @ axes) ** 2 / widths).sum(axis=1), fit.variance[at])
        otherwise[at] = np.log(UNLIKE_NEIGHBOURS) + anywhere - np.log(widths).sum(axis=1) / 2
        # A place's own past already tells which kind it is.
        if not law.is_dated:
            gaps = rows.take(sheet.nearest[: REACHES[1], at], axis=0) - rows[at]
            alike = fit.log_density(np.einsum("kij,kij->ki", gaps, gaps), fit.variance[at])
            otherwise[at] = np.logaddexp(
                otherwise[at], np.log(LIKE_ONE_NEIGHBOUR / len(gaps)) + logsumexp(alike, 0)
            )
    return replace(fit, otherwise=otherwise)
