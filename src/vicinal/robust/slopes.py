"""Robust lines through the Moran scatterplot, for the observed map and for shuffles of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from vicinal.errors import InputError, suggestion
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.slopes_bisquare import mm_lines, s_lines
from vicinal.robust.slopes_lines import EXACT_SCALE
from vicinal.robust.slopes_lts import lts_lines
from vicinal.robust.slopes_points import Scatterplots
from vicinal.robust.slopes_rewlse import rewlse_lines

METHODS = ("s", "lts", "mm", "rewlse")
TRIM_LIMIT = 3.0
FEWEST_POINTS = 4
# Values are clipped here so that their squares stay finite.
LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Slopes:
    """One row per order. Columns follow `METHODS`; those not asked for are NaN."""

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


def moran_slopes(
    x: Floats,
    weights: csr_array,
    orders: Integers,
    methods: Sequence[str] = METHODS,
    trim: bool = True,
    seed: int = 1,
) -> Slopes:
    """Regress the spatial lag of `x[order]` on `x[order]`, for each row of `orders`.

    `x` (n,) is standardised by median and MAD, `weights` (n, n) is row-standardised and each row of `orders`
    (m, n) is a permutation. With `trim`, only points with |x| <= 3 are fitted; lags use every unit. A row's
    result depends on no other row, so a permutation test on these slopes is exact. Everything is NaN when
    fewer than four points, or only one value of x, would be fitted.

    The estimators are S (Rousseeuw and Yohai 1984), LTS (Rousseeuw 1985), MM (Yohai 1987) and REWLSE
    (Gervini and Yohai 2002).

    >>> partners = csr_array(np.eye(6)[::-1])
    >>> fit = moran_slopes(np.linspace(-1, 1, 6), partners, np.arange(6)[None])
    >>> fit.slopes.round(6).tolist(), fit.exact.tolist()
    ([[-1.0, -1.0, -1.0, -1.0]], [True])
    """
    for method in methods:
        if method not in METHODS:
            raise InputError(f"There is no robust slope {method!r}. {suggestion(method, METHODS)}")
    x = np.clip(np.asarray(x, dtype=np.float64), -LARGEST_VALUE, LARGEST_VALUE)
    limit = TRIM_LIMIT if trim else np.inf
    fitted = x[np.abs(x) <= limit]
    lines = np.full((len(METHODS), len(orders), 2), np.nan)
    scales = np.full(len(orders), np.nan)
    if len(fitted) >= FEWEST_POINTS and np.ptp(fitted) > 0:
        plots = Scatterplots(x, weights, limit, len(fitted), seed)
        for start in range(0, len(orders), plots.capacity):
            batch = slice(start, start + plots.capacity)
            _fit(plots, orders[batch], methods, lines[:, batch], scales[batch])
    lines[[method not in methods for method in METHODS]] = np.nan
    return Slopes(lines[..., 1].T, lines[..., 0].T, scales, 1 - len(fitted) / len(x))


def _fit(
    plots: Scatterplots, orders: Integers, methods: Sequence[str], lines: Floats, scales: Floats
) -> None:
    """Fill `lines` (method, order, intercept and slope) and `scales`."""
    points, samples = plots.draw(orders)
    s, lts, mm, rewlse = lines
    s_lines(points, plots.size, samples, plots.sample_size, plots.pairs, s, scales)
    lines[1:] = s
    if "lts" in methods:
        lts_lines(points, plots.size, samples, plots.sample_size, plots.pairs, lts, scales)
    if "mm" in methods:
        mm_lines(points, mm, scales)
    if "rewlse" in methods:
        rewlse_lines(points, plots.size, rewlse, scales)
