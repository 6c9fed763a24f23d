"""Which changes are firm enough to be named: more than noise, and more than one wrong cell."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from vicinal.data.change import usual_range
from vicinal.frames import Floats, Integers
from vicinal.report.timeline import Series

# The chance that noise gets a name into one sentence.
LEVEL = 0.02
FEWEST = 3
# Sizeable places are the largest tenth, and at least this many.
SIZEABLE_SHARE, FEWEST_SIZEABLE = 0.1, 10


@dataclass(frozen=True)
class Mover:
    kind: str
    """regions, large or places."""
    name: str
    change: float
    is_extreme: bool
    """No other candidate went further, firm or not."""


def comparable(series: Series, start: int, end: int = -1) -> Floats:
    """Each place's change, if no break lies between."""
    changes = series.change(start, end)
    return np.where(series.broken(start, end) | np.isinf(changes), np.nan, changes)


def direction(sample: Floats, tests: int = 1, trimmed: bool = True) -> int:
    """The sign of the mean if a t-test shows it, else 0. One value, however wrong, gives t near 1."""
    sample = sample[np.isfinite(sample)]
    if len(sample) < FEWEST or not sample.any():
        return 0
    sample = sample / np.abs(sample).max()
    if trimmed:
        sample = np.clip(sample, *usual_range(sample))
    error = sample.std(ddof=1) / np.sqrt(len(sample))
    p = 2 * stdtr(len(sample) - 1, -abs(sample.mean()) / max(error, 1e-9))
    return int(np.sign(sample.mean())) if p < LEVEL / tests else 0


def _apart(changes: Floats) -> Floats:
    """From the median place's change. Rounding errors are no difference."""
    if np.isnan(changes).all():
        return changes
    middle = np.nanmedian(changes)
    return np.where(np.isclose(changes, middle, rtol=1e-6, atol=0), 0, changes - middle)


def region_sides(series: Series, start: int, members: list[Integers]) -> Integers:
    """1 for a region whose places clearly rose more than the median place, -1 for less, else 0."""
    apart = _apart(comparable(series, start))
    return np.array([direction(apart[units], len(members)) for units in members], int)


def sizeable(population: Floats) -> Integers:
    """All places, if their sizes are unknown."""
    sizes = pd.Series(population).dropna()
    most = max(FEWEST_SIZEABLE, round(SIZEABLE_SHARE * len(population)))
    return sizes.nlargest(most).index.to_numpy() if len(sizes) else np.arange(len(population))


class Witnesses:
    """A place's change is firm if its own steps bear it out, or its neighbours do."""

    def __init__(self, series: Series, start: int) -> None:
        ends = range(series.covered[0] + 1, len(series.values))
        self._steps = np.array([_apart(comparable(series, end - 1, end)) for end in ends])
        self._changes, self._start = _apart(comparable(series, start)), start - series.covered[0]

    def side(self, unit: int, neighbours: Integers, tests: int) -> int:
        """1 if it clearly rose more than the median place, -1 if less, else 0."""
        own, steps, around = self._changes[unit], self._steps[:, unit], self._changes[neighbours]
        # A wrong cell at either end would show as a step, or a change, unlike the rest.
        for sample, ends in ((steps, steps[[self._start, -1]]), (around, np.array([own]))):
            if (side := direction(sample, 2 * tests, trimmed=False)) and side * own > 0:
                low, high = usual_range(sample)
                if ((low <= ends) & (ends <= high)).all():
                    return side
        return 0


def extremes(
    kind: str, names: list[str], changes: Floats, sides: Integers, overall: float
) -> dict[int, Mover]:
    """By side, the firm candidate that lies furthest from the overall change."""
    found = {}
    for side in (1, -1):
        reach = np.nan_to_num(side * (changes - overall), nan=0, posinf=0)
        firm = np.where(sides == side, reach, 0)
        if firm.size and firm.max() > 0:
            best = firm.argmax()
            found[side] = Mover(kind, names[best], float(changes[best]), bool(firm[best] >= reach.max()))
    return found
