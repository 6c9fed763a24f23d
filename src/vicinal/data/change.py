"""How a variable's change between two periods is measured."""

import numpy as np

from vicinal.frames import MAD_FACTOR, Floats

MOST_ZEROS = 0.05
# Robust standard deviations from the median.
FAR = 4


def is_relative(values: Floats, unit: str) -> bool:
    """A percentage changes by points, and what is often zero or ever negative by its own unit."""
    known = values[np.isfinite(values)]
    return "%" not in unit and not (known < 0).any() and bool((known == 0).sum() <= MOST_ZEROS * known.size)


def change(then: Floats | float, now: Floats | float, relative: bool) -> Floats:
    """The difference, or that in percent of `then`.

    >>> change(np.array([4.0, 0, 0]), np.array([5.0, 0, 1]), relative=True).tolist()
    [25.0, 0.0, inf]
    """
    with np.errstate(all="ignore"):
        difference = np.subtract(now, then)
        return np.where(difference == 0, 0, 100 * difference / then if relative else difference)


def usual_range(changes: Floats) -> tuple[float, float]:
    """A change beyond it is exceptional."""
    changes = changes[~np.isnan(changes)]
    middle = np.median(changes)
    reach = FAR * MAD_FACTOR * np.median(np.abs(changes - middle))
    return middle - reach, middle + reach
