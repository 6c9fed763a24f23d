"""Robust lines through the Moran scatterplot, for the observed map and for shuffles of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from vicinal.errors import InputError, suggestion
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.slopes_lines import EXACT_SCALE, lts_lines, mm_lines, rewlse_lines, s_lines
from vicinal.robust.slopes_points import Scatterplots

METHODS = ("s", "lts", "mm", "rewlse")
TRIM_LIMIT = 3.0
FEWEST_POINTS = 4
# Values are clipped here so that their squares stay finite.
LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Slopes:
    """One row per map. Columns follow `METHODS`; those not asked for are NaN."""

    slopes: Floats
    intercepts: Floats
    scales: Floats
    """The S-estimate of the residual scale."""
    trimmed_share: float
    """The share of units that are too far from the median to be fitted."""

    @property
    def exact(self) -> Flags:
        """Whether over half the points lie on one line, which every method then returns."""
        return self.scales < EXACT_SCALE


class SlopeFitter:
    """Regresses the spatial lag of a map on its values, for any shuffles of `x` and from any thread.

    `x` (n,) is standardised by median and MAD, and a lag is the mean under `weights` (n, n). With `trim`,
    only points with |x| <= 3 are fitted; lags use every unit. A map's result depends on no other map, so a
    permutation test on these slopes is exact. Everything is NaN when fewer than four points, or only one
    value of x, would be fitted. Fits are fastest on `renumbered` weights.

    The estimators are S (Rousseeuw and Yohai 1984), LTS (Rousseeuw 1985), MM (Yohai 1987) and REWLSE
    (Gervini and Yohai 2002).

    >>> partners = csr_array(np.eye(6)[::-1])
    >>> fitter = SlopeFitter(np.linspace(-1, 1, 6), partners)
    >>> fit = fitter.fit(fitter.x[None])
    >>> fit.slopes.round(6).tolist(), fit.exact.tolist()
    ([[-1.0, -1.0, -1.0, -1.0]], [True])
    """

    def __init__(self, x: Floats, weights: csr_array, trim: bool = True, seed: int = 1) -> None:
        self.x = x = np.clip(np.asarray(x, dtype=np.float64), -LARGEST_VALUE, LARGEST_VALUE)
        if weights.shape != (len(x), len(x)) or np.isnan(x).any():
            raise ValueError(f"Weights of shape {weights.shape} need as many values, none of them missing.")
        limit = TRIM_LIMIT if trim else np.inf
        fitted = x[np.abs(x) <= limit]
        can_fit = len(fitted) >= FEWEST_POINTS and np.ptp(fitted) > 0
        self._plots = Scatterplots(weights, limit, len(fitted), seed) if can_fit else None
        self._trimmed_share = 1 - len(fitted) / len(x)

    def fit(self, maps: Floats, methods: Sequence[str] = METHODS) -> Slopes:
        """The lines of `methods` for each row of `maps` (m, n), which must be shuffles of `self.x`."""
        for method in methods:
            if method not in METHODS:
                raise InputError(f"There is no robust slope {method!r}. {suggestion(method, METHODS)}")
        lines = np.full((len(METHODS), len(maps), 2), np.nan)
        scales = np.full(len(maps), np.nan)
        if self._plots is not None:
            for rows, points, samples in self._plots.batches(maps):
                _fit(self._plots, points, samples, methods, lines[:, rows], scales[rows])
        lines[[method not in methods for method in METHODS]] = np.nan
        return Slopes(lines[..., 1].T, lines[..., 0].T, scales, self._trimmed_share)


def moran_slopes(
    x: Floats,
    weights: csr_array,
    orders: Integers,
    methods: Sequence[str] = METHODS,
    trim: bool = True,
    seed: int = 1,
) -> Slopes:
    """`SlopeFitter.fit` of `x[orders]`, for a variable that is fitted only once."""
    fitter = SlopeFitter(x, weights, trim, seed)
    return fitter.fit(fitter.x.take(orders), methods)


def _fit(
    plots: Scatterplots,
    points: Floats,
    samples: Floats,
    methods: Sequence[str],
    lines: Floats,
    scales: Floats,
) -> None:
    """Fill `lines` (method, map, intercept and slope) and `scales`."""
    s, lts, mm, rewlse = lines
    s_lines(points, plots.size, samples, plots.sample_size, plots.pairs, s, scales)
    lines[1:] = s
    if "lts" in methods:
        lts_lines(points, plots.size, samples, plots.sample_size, plots.pairs, lts, scales)
    if "mm" in methods:
        mm_lines(points, mm, scales)
    if "rewlse" in methods:
        rewlse_lines(points, plots.size, rewlse, scales)
