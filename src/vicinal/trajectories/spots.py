"""Hot and cold spots that are new, lasting or fading. Each period is judged against its own map.

A spot near the threshold comes and goes by chance. So "new" and "fading" also need the neighbourhood to have
moved further than others do, which holds whatever the serial correlation.
"""

import numpy as np
from scipy.special import ndtr, stdtr

from vicinal.data.codes import Spot, SpotTrend
from vicinal.dependence.by_unit import code
from vicinal.dependence.corrections import q_values
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.scale import median, midranks
from vicinal.trajectories.drift import LEAST_PLACES
from vicinal.trajectories.series import Series
from vicinal.trajectories.spread import neighbours_median, usual_squares
from vicinal.weights.adjacency import Adjacency

# A lasting spot stood out in at least this share of the earlier periods.
LASTING = 0.8
# A move counts for at most this many deviations beyond the neighbours', so a wrong cell moves no spot.
CLIP = 3.0


def spot_scores(values: Floats, adjacency: Adjacency, bands: Integers) -> Floats:
    """Gi* of ranks (periods, places) as z-scores, each set against its band of like size. NaN for islands."""
    known = ~np.isnan(values)
    members = _sums(known.astype(float), adjacency)
    known &= members > 1
    ranks = midranks(np.where(known, values, np.nan), axis=1)[known]
    own = (bands + (bands.max() + 1) * np.arange(len(values))[:, None])[known]
    count, places = np.bincount(own)[own], known.sum(axis=1, keepdims=True)
    centred, variance = np.zeros((2, *values.shape))
    centred[known] = ranks - np.bincount(own, ranks)[own] / count
    variance[known] = np.bincount(own, centred[known] ** 2)[own] / count
    total = _sums(variance, adjacency) * (places - members) / np.maximum(places - 1, 1)
    return _sums(centred, adjacency) / np.sqrt(np.where(known & (total > 0), total, np.nan))


def neighbourhood_moves(series: Series, adjacency: Adjacency, terms: Floats) -> tuple[Floats, Floats]:
    """How far each neighbourhood has moved since the first half of the periods: z-scores and q-values."""
    early = slice(series.first, series.first + (len(series.times) - series.first) // 2)
    changes = series.change(early, series.relative)
    counts = np.count_nonzero(~np.isnan(changes), axis=0)
    moves = np.nansum(changes, axis=0) / np.where(counts, counts, np.nan)
    moves -= median(moves)
    scores = moves / np.sqrt(usual_squares(moves**2, terms)[0])
    around = np.nan_to_num(neighbours_median(scores, adjacency))
    scores = scores.clip(np.minimum(around, 0) - CLIP, np.maximum(around, 0) + CLIP)
    known = ~np.isnan(scores)
    if known.sum() < LEAST_PLACES:
        return np.full(len(terms), np.nan), np.full(len(terms), np.nan)
    members = _sums(known.astype(float), adjacency)
    z = _sums(np.nan_to_num(scores), adjacency) / np.sqrt(np.where(known & (members > 1), members, np.nan))
    # Shocks that neighbours share widen all sums, and the more so the more places they hold.
    usual = usual_squares(z**2, np.ones((len(z), 1)))[0]
    shared = np.maximum(usual - 1, 0) * np.maximum(1, (members - 1) / max(members[known].mean() - 1, 1))
    z /= np.sqrt(1 + shared)
    return z, q_values(2 * stdtr(known.sum() / members[known].mean(), -np.abs(z)))


def spot_trends(now: Integers, earlier: Floats, moves: Floats, has_moved: Flags, alpha: float) -> Integers:
    """The `code` of each place's class. `now` has those of its `Spot`, and `earlier` its `spot_scores`."""
    p = 2 * ndtr(-np.abs(earlier))
    half, known = (len(earlier) + 1) // 2, ~np.isnan(earlier)
    found = np.array([q_values(row) <= alpha for row in p[:half]], bool).reshape(-1, len(now))

    def share(flags: Flags) -> Floats:
        return flags.sum(axis=0) / np.maximum(known[: len(flags)].sum(axis=0), 1)

    cases = {SpotTrend.NOT_TESTED: (now == code(Spot.NOT_TESTED)) | ~known.any(axis=0)}
    sides = {Spot.HOT: 1, Spot.COLD: -1}
    for spot, sign in sides.items():
        is_spot, stood_out = now == code(spot), (sign * earlier > 0) & (p <= alpha)
        was_none = known[:half].any(axis=0) & (share(stood_out[:half]) < 0.5)
        cases[SpotTrend(f"lasting_{spot}")] = is_spot & (share(stood_out) >= LASTING)
        cases[SpotTrend(f"new_{spot}")] = is_spot & was_none & has_moved & (sign * moves > 0)
        cases[SpotTrend(spot)] = is_spot
    for spot, sign in sides.items():
        was_spot = share(found & (sign * earlier[:half] > 0)) >= 0.5
        cases[SpotTrend(f"fading_{spot}")] = was_spot & has_moved & (sign * moves < 0)
    return np.select(list(cases.values()), [*map(code, cases)], code(SpotTrend.NONE))


def _sums(values: Floats, adjacency: Adjacency) -> Floats:
    """Over each place and its neighbours, whatever their weights."""
    return values + (adjacency.standardised("binary") @ values.T).T
