"""Subsets of a large map, from which a few parameters are estimated."""

import numpy as np

from vicinal.frames import Integers

GOLDEN_FRACTION = (np.sqrt(5) - 1) / 2


def evenly(rows: Integers, most: int) -> Integers:
    """At most `most` of `rows`, in order: one from each run of equal length.

    The place within the run varies, since a fixed step could follow a single column of a grid.
    """
    if len(rows) <= most:
        return rows
    runs = np.arange(most)
    edges = np.arange(most + 1) * len(rows) // most
    return rows[edges[:-1] + (runs * GOLDEN_FRACTION % 1 * np.diff(edges)).astype(int)]
