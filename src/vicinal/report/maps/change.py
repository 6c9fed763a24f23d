"""Classes of change: symmetric about zero, and the same in every period."""

from itertools import pairwise

import numpy as np

from vicinal.frames import Floats
from vicinal.report import colours
from vicinal.report.maps.classes import NO_RESULT, Classes
from vicinal.report.timeline import Series
from vicinal.report.wording import Wording

QUANTILES = (0.3, 0.6, 0.9)
# The class around zero reaches this share of the next limit.
STEADY = 0.3


def change_classes(say: Wording, series: Series, since: int | None) -> Classes:
    """`codes` are (periods, units): each period against the one before, or against the period `since`."""
    changes, broken = np.full(series.values.shape, np.nan), np.zeros(series.values.shape, bool)
    for end in range((since or 0) + 1, len(changes)):
        start = end - 1 if since is None else since
        changes[end], broken[end] = series.change(start, end), series.broken(start, end)
    sizes = np.where(broken | (changes == 0), np.nan, np.abs(changes))
    rows = np.flatnonzero(np.isfinite(sizes).any(axis=1))
    # Changes since one period add up, so the latest sets their scale.
    sizes = sizes[rows if since is None else rows[-1:]]
    limits = _limits(sizes[np.isfinite(sizes)])
    reach = len(limits)
    # The last digits of a difference must not decide a class.
    steps = np.searchsorted(limits * (1 - 1e-9), np.abs(changes))
    codes = np.where(broken, 2 * reach + 1, reach + np.where(changes < 0, -steps, steps))
    middle = len(colours.CHANGE) // 2
    return Classes(
        np.where(np.isnan(changes), NO_RESULT, codes).astype(np.uint8),
        [*colours.CHANGE[middle - reach : middle + reach + 1], colours.BREAK],
        [*_labels(say, series, limits), say("time.break")],
        say("time.no_pair"),
    )


def _limits(sizes: Floats) -> Floats:
    """Round numbers: of one digit where that keeps them apart."""
    wanted = np.quantile(sizes, QUANTILES) if sizes.size else np.ones(1)
    rough, fine = ({float(f"{limit:.{digits}g}") for limit in wanted} for digits in (1, 2))
    limits = sorted(rough if len(rough) == len(fine) else fine)
    return np.array([float(f"{STEADY * limits[0]:.1g}"), *limits])


def _labels(say: Wording, series: Series, limits: Floats) -> list[str]:
    def written(edge: float, with_unit: bool = True) -> str:
        return ("+" if edge > 0 else "−") + series.written(say, edge, signed=False, with_unit=with_unit)

    edges = [*-limits[::-1], *limits]
    between = [
        say("format.range", low=written(low, with_unit=False), high=written(high))
        for low, high in pairwise(edges)
    ]
    return [
        say("time.or_less", limit=written(edges[0])),
        *between,
        say("time.or_more", limit=written(edges[-1])),
    ]
