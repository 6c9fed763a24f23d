"""Which values of a panel are events, and of which kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vicinal.data.codes import EventKind, Status
from vicinal.data.panel import Panel
from vicinal.events.forecast import LEAST_PLACES, forecast, last_known
from vicinal.events.quantiles import CAP, TINY, deviation
from vicinal.events.scales import Series, series_of, thinned
from vicinal.events.spread import deviates, discoveries, variances
from vicinal.events.surroundings import MIDDLE, Surroundings
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.blas import one_blas_thread

# The tails of well-behaved noise, once its variance is estimated.
LIGHT_TAILS = 20
# The least deviation, in steps of the figures: a count or two more is never an event.
LEAST_STEPS = 0.7
# In deviations: where ordinary differences end.
FAR = 4.0
# These keep variables that nearly repeat each other from making much of a small disagreement.
RIDGE, MOST_GAIN = 0.3, 1.5
# A place's variables are restless together, as under a joint Student law with these degrees of freedom.
JOINT_TAILS = 6
# The least and the most that a variable's usual surprise counts for, as a share of its value.
STEADIEST, NOISIEST = 1e-3, 0.1
KINDS = np.array(list(EventKind), object)
SPIKE, STEP, LATEST = range(3)
STATUSES = np.array([Status.NOT_TESTED, Status.ORDINARY, Status.UNUSUAL, Status.OUTLIER], object)
UNUSUAL, EVENT = 2, 3


@dataclass(frozen=True)
class Judgement:
    """Arrays are (periods, places, variables)."""

    expected: Floats
    scores: Floats
    """For ranking: a normal deviate, higher where one value alone is off. NaN where nothing was tested."""
    kinds: Integers
    """Positions in KINDS."""
    statuses: Integers
    """Positions in STATUSES."""


@one_blas_thread()
def judge(panel: Panel, points: pd.DataFrame) -> Judgement:
    shape, current = panel.values.shape, panel.current
    expected, surprises = (np.full_like(panel.values, np.nan) for _ in range(2))
    kinds = np.zeros_like(expected, np.int8)
    if shape[0] > 1 and shape[1] >= LEAST_PLACES:
        regions = pd.factorize(current.places["region"], use_na_sentinel=False)[0]
        around = Surroundings(points.loc[current.ids].to_numpy(float), regions)
        for position, series in series_of(panel):
            cells = np.s_[..., position]
            own, surprises[cells], kinds[cells] = _surprises(series, panel.breaks[cells], around)
            expected[cells] = series.in_users_units(own)
    tested = ~np.isnan(surprises)
    count, rests = int(tested.sum()), _unexplained(surprises)
    is_large = discoveries(np.abs(surprises), LIGHT_TAILS, count)
    is_event = is_large & discoveries(_evidence(rests), np.inf, count)
    scores = _scores(rests, surprises, _noisiness(panel.values, expected))
    return Judgement(expected, scores, kinds, tested.astype(np.int8) + is_large + is_event)


def _surprises(series: Series, breaks: Flags, around: Surroundings) -> tuple[Floats, Floats, Integers]:
    """The expected values, the differences from them in deviations, and the kinds."""
    found, levels = forecast(series, breaks, around), series.forward(series.values)
    expected, differences = series.inverse(found.expected), levels - found.expected
    residuals = differences / np.sqrt(found.widening)
    variance = variances(residuals, series.sources(expected))
    rounding = LEAST_STEPS * series.rounding(expected)
    variance *= _volatility(residuals / np.maximum(np.sqrt(variance), rounding / 2), around)
    sampling = series.sampling(expected, last_known(series.errors, ~np.isnan(levels)))
    surprises = differences / np.maximum(np.sqrt(variance * found.widening), np.maximum(rounding, sampling))
    kinds = np.select([np.isnan(found.returned), found.returned > 0.5], [LATEST, SPIKE], STEP)

    # A spike in the first period looks like a step in the second. Only the neighbours' levels tell which.
    if (jumps := (kinds[1] == STEP) & (np.abs(surprises[1]) > FAR)).any():
        first, second = (it - around.median(it) for it in levels[:2] - np.nanmedian(levels[:2], 1)[:, None])
        odd = jumps & (np.abs(first) > np.maximum(FAR * deviation(second), 2 * np.abs(second)))
        expected[0, odd] = series.inverse(levels[0] + differences[1])[odd]
        surprises[0, odd], kinds[0, odd] = -surprises[1, odd], SPIKE
        surprises[1, odd] = expected[1, odd] = np.nan
    return expected, surprises, kinds


def _volatility(scores: Floats, around: Surroundings) -> Floats:
    """A factor on each variance, from the place's other periods and from its neighbours' surprises."""
    excess, known = np.minimum(scores**2, 2 * CAP) - 1, ~np.isnan(scores)
    total, count = np.nansum(excess, axis=0), known.sum(axis=0)
    own = (total - excess) / np.maximum(count, 1)
    always = np.broadcast_to(around.mean(total / np.maximum(count, 1), count), scores.shape)
    *rings, regional, nearby = np.stack([around.means(row) for row in np.minimum(excess, CAP)], axis=1)
    sources = 1 + np.array([np.zeros_like(own), own, always, rings[MIDDLE], nearby, regional])
    return np.maximum(variances(scores, sources), 0.1)


def _unexplained(surprises: Floats) -> Floats:
    """The size of each surprise, less what the place's other variables explain."""
    periods, places, variables = surprises.shape
    cells = np.divmod(np.arange(periods * places)[thinned(periods * places)], places)
    sample = np.clip(np.nan_to_num(surprises[cells]), -FAR, FAR)
    sample /= np.maximum(np.linalg.norm(sample, axis=0), 1)
    inverse = np.linalg.inv(sample.T @ sample + RIDGE * np.eye(variables))
    slopes = np.eye(len(inverse)) - inverse / np.diag(inverse)
    scores = np.empty_like(surprises)
    for row, own in zip(scores, surprises, strict=True):
        # A large surprise explains nothing, so that a fault stays with its variable.
        row[:] = own - np.nan_to_num(own / (1 + ((own / FAR) ** 2) ** 2)) @ slopes
    for position in range(variables):
        own, rest = surprises[..., position], scores[..., position]
        gain = np.clip(deviation(own.ravel()) / deviation(rest.ravel()), 1, MOST_GAIN)
        rest[:] = gain * np.abs(rest)
    return scores


def _evidence(rests: Floats) -> Floats:
    evidence = np.empty_like(rests)
    for position in range(rests.shape[-1]):
        evidence[..., position] = deviates(rests[..., position])
    return evidence


def _noisiness(values: Floats, expected: Floats) -> Floats:
    """Each variable's usual surprise, as a share of its value. NaN if it has none."""
    some = thinned(values[..., 0].size)
    values, expected = values[:, some], expected[:, some]
    shares = np.abs(values - expected) / np.where(expected == 0, np.nan, np.abs(expected))
    return pd.DataFrame(shares.reshape(-1, shares.shape[-1])).median().clip(STEADIEST, NOISIEST).to_numpy()


def _scores(rests: Floats, surprises: Floats, noisiness: Floats) -> Floats:
    """Ranks by the odds that one value is off by some factor, all factors being alike.

    These odds are a variable's noisiness over the density of its surprise, given the place's other ones.
    """
    squares = np.minimum(surprises**2, FAR**2)
    squares[np.isnan(squares)] = 1
    total, others = squares.sum(axis=2), squares.shape[2] - 1
    handicaps = 2 * np.log(np.fmax.reduce(noisiness) / noisiness)
    scores = np.empty_like(rests)
    for position, handicap in enumerate(np.nan_to_num(handicaps)):
        unrest = (JOINT_TAILS + total - squares[..., position]) / (JOINT_TAILS + others)
        square = deviates(rests[..., position] / np.sqrt(unrest)) ** 2
        # A large square loses the handicap; a small one stays positive.
        scores[..., position] = square / np.sqrt(square + handicap + TINY)
    return scores
