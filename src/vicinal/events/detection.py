"""Which values of a panel are events, and of which kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri_exp, stdtr

from vicinal.data.codes import EventKind, Status
from vicinal.data.panel import Panel
from vicinal.events.forecast import LEAST_PLACES, forecast, last_known
from vicinal.events.scales import Series
from vicinal.events.spread import CAP, deviation, tail_degrees, variances
from vicinal.events.surroundings import Surroundings
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.blas import one_blas_thread

# Below the 5% that is promised, since the law of the scores is estimated.
FALSE_DISCOVERY_RATE = 0.02
# The tails of well-behaved noise, once its variance is estimated.
LIGHT_TAILS = 20
# The least deviation, in steps of the figures: a count or two more is never an event.
LEAST_STEPS = 0.6
# In deviations: a first value this far from its neighbours' is the odd one of the first two.
FAR = 4.0
KINDS = np.array(list(EventKind), object)
STATUSES = np.array([Status.NOT_TESTED, Status.ORDINARY, Status.UNUSUAL, Status.OUTLIER], object)
UNUSUAL, EVENT = 2, 3


@dataclass(frozen=True)
class Judgement:
    """Arrays are (periods, places, variables)."""

    expected: Floats
    scores: Floats
    """The normal deviate that is as rare as the surprise. NaN where nothing was tested."""
    kinds: Integers
    """Positions in KINDS."""
    statuses: Integers
    """Positions in STATUSES."""


@one_blas_thread()
def judge(panel: Panel, points: pd.DataFrame) -> Judgement:
    shape, current = panel.values.shape, panel.current
    expected, scores = np.full(shape, np.nan), np.full(shape, np.nan)
    kinds, is_large = np.zeros(shape, np.int8), np.zeros(shape, bool)
    sizes = np.zeros(shape, np.float32)
    if shape[0] > 1 and shape[1] >= LEAST_PLACES:
        regions = pd.factorize(current.places["region"], use_na_sentinel=False)[0]
        around = Surroundings(points.loc[current.ids].to_numpy(float), regions)
        censored = np.array([it.censored.to_numpy(bool) for it in panel.datasets])
        for position, variable in enumerate(current.variables.itertuples()):
            cells = np.s_[..., position]
            size = panel.bases[cells] if variable.model else panel.population
            values = np.where(censored[cells] | (size == 0), np.nan, panel.values[cells])
            if np.isnan(values).all():
                continue
            per_count = float(str(variable.scale)) if variable.model else 0.0
            series = Series.of(values, size, panel.errors[cells], per_count, variable.model == "share")
            own, sizes[cells], kinds[cells] = _surprises(series, panel.breaks[cells], around)
            own = series.origin + series.unit * own
            highest = per_count if variable.model == "share" else np.inf
            expected[cells] = np.clip(own, -np.inf if series.is_signed else 0, highest)
            scores[cells] = np.where(np.isnan(own), np.nan, _deviates(sizes[cells].astype(float)))
    tested = ~np.isnan(scores)
    count = np.count_nonzero(tested)
    is_large = _discoveries(np.where(tested, sizes, 0), LIGHT_TAILS, count)
    is_rare = _discoveries(scores, np.inf, count)
    return Judgement(expected, scores, kinds, tested.astype(np.int8) + is_large + (is_large & is_rare))


def _surprises(series: Series, breaks: Flags, around: Surroundings) -> tuple[Floats, Floats, Integers]:
    """The expected values, the distances from them in deviations, and the kinds."""
    found, levels = forecast(series, breaks, around), series.forward(series.values)
    expected = series.inverse(found.expected)
    residuals = (levels - found.expected) / np.sqrt(found.widening)
    variance = variances(residuals, series.sources(expected))
    rounding = LEAST_STEPS * series.rounding(expected)
    variance *= _volatility(residuals / np.maximum(np.sqrt(variance), rounding / 2), around)
    sampling = series.sampling(expected, last_known(series.errors, ~np.isnan(levels)))
    spread = np.maximum(np.sqrt(variance * found.widening), np.maximum(rounding, sampling))
    sizes = np.abs(levels - found.expected) / spread
    kinds = np.select([np.isnan(found.returned), found.returned > 0.5], [2, 0], 1)

    # A spike in the first period looks like a step in the second. Only the neighbours' levels tell which.
    gaps = (
        np.array([it - around.median(it - np.nanmedian(it)) - np.nanmedian(it) for it in levels[:2]])
        if not np.isnan(levels[:2]).all(axis=1).any()
        else np.full_like(levels[:2], np.nan)
    )
    first, second = np.abs(gaps) / deviation(gaps[1])
    odd = (kinds[1] == 1) & (sizes[1] > FAR) & (first > FAR) & (second < first / 2)
    expected[0, odd] = series.inverse(levels[0] + levels[1] - found.expected[1])[odd]
    sizes[0, odd], kinds[0, odd] = sizes[1, odd], 0
    sizes[1, odd] = expected[1, odd] = np.nan
    return expected, sizes, kinds


def _volatility(scores: Floats, around: Surroundings) -> Floats:
    """A factor on each variance, from the place's other periods and from its neighbours' surprises."""
    excess, known = np.minimum(scores**2, 2 * CAP) - 1, ~np.isnan(scores)
    total, count = np.nansum(excess, axis=0), known.sum(axis=0)
    own = (total - excess) / np.maximum(count, 1)
    always = np.broadcast_to(around.mean(total / np.maximum(count, 1), count), scores.shape)
    now = np.array([around.mean(np.minimum(row, CAP)) for row in excess])
    sources = 1 + np.array([np.zeros_like(own), own, always, now])
    return np.maximum(variances(scores, sources), 0.1)


def _deviates(sizes: Floats) -> Floats:
    if np.isnan(sizes).all():
        return sizes
    degrees, scale = tail_degrees(sizes)
    # Student's law is slow, and smooth enough to interpolate.
    grid = np.linspace(0, np.arcsinh(1e8), 2000)
    return np.interp(np.arcsinh(sizes / scale), grid, -ndtri_exp(np.log(stdtr(degrees, -np.sinh(grid)))))


def _discoveries(sizes: Floats, degrees: float, count: int) -> Flags:
    """Benjamini and Hochberg's, among `count` two-sided tests. Nothing under 3 can be one."""
    ordered = np.sort(sizes[sizes > 3])[::-1]
    passed = 2 * stdtr(degrees, -ordered) * count <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1)
    return sizes >= ordered[passed].min(initial=np.inf)
