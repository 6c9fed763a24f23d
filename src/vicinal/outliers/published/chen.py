"""The median algorithm of Chen, Lu, Kou & Chen (2008)."""

from vicinal.frames import Floats
from vicinal.outliers.published.neighbourhoods import (
    Detection,
    Search,
    median_differences,
    neighbours_of,
    standardised,
)
from vicinal.robust.mcd import mcd


def chen(values: Floats, points: Floats, k: int | None = None, search: Search = neighbours_of) -> Detection:
    """Score units by the squared robust distance of their difference from their neighbours' median.

    `values` is (n, p) and complete; `points` is (n, d).
    """
    scatter = mcd(median_differences(standardised(values), search(points, k)))
    return Detection.above(scatter.distances, scatter.cutoff)
