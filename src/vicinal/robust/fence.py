"""The adjusted boxplot of Hubert & Vandervieren (2008), for skewed scores."""

import numpy as np

from vicinal.frames import Floats

WHISKER = 1.5
RIGHT_SKEW_EXPONENT = 3
LEFT_SKEW_EXPONENT = 4
BISECTIONS = 44


def upper_fence(values: Floats) -> float:
    """The value above which finite `values` (n,) are outlying, allowing for their skew.

    >>> round(upper_fence(np.array([1.0, 2, 3, 4, 7, 11, 20, 40])), 4)
    116.6931
    """
    ordered = np.sort(values)
    half = (len(ordered) + 1) // 2
    lower_hinge, upper_hinge = np.median(ordered[:half]), np.median(ordered[-half:])
    skew = medcouple(ordered)
    stretch = np.exp((RIGHT_SKEW_EXPONENT if skew >= 0 else LEFT_SKEW_EXPONENT) * skew)
    return float(upper_hinge + WHISKER * stretch * (upper_hinge - lower_hinge))


def medcouple(values: Floats) -> float:
    """The robust skewness of Brys, Hubert & Struyf (2004), to 1e-13, in linear memory.

    It is the median of (a + b) / (a - b) over the pairs a >= 0 >= b of values less their median. The pairs
    below a trial value can be counted without forming them, so bisection finds it. That of statsmodels
    0.15 takes 10 times as long on 589 values and 40 times on 35,000, and imports scipy.stats.
    """
    centred = np.sort(values) - np.median(values)
    above, depths = centred[centred > 0], -centred[centred < 0][::-1]
    ties = len(centred) - len(above) - len(depths)
    # Pairs of values tied at the median count as -1, 0 or 1, symmetrically.
    at_minus_one = ties * len(depths) + ties * (ties - 1) // 2

    def ranked(rank: int) -> float:
        if rank < at_minus_one:
            return -1.0
        low, high = -1.0, 1.0
        for _ in range(BISECTIONS):
            trial = (low + high) / 2
            shallower = int(depths.searchsorted(above * ((1 - trial) / (1 + trial))).sum())
            at_most = len(above) * len(depths) - shallower + at_minus_one + (ties if trial >= 0 else 0)
            low, high = (low, trial) if at_most > rank else (trial, high)
        return high

    pairs = (len(above) + ties) * (len(depths) + ties)
    return float(np.mean([ranked(rank) for rank in sorted({(pairs - 1) // 2, pairs // 2})]))
