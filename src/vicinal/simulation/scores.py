"""How well a ranking finds the faulty places."""

import numpy as np

from vicinal.frames import Flags, Floats


def average_precision(truth: Flags, ranks: Floats) -> float:
    """The mean, over faulty units, of the share that is faulty down to their rank.

    Untested units are last, and tied ones all stand at the end of their tie.
    """
    if not truth.any():
        return np.nan
    faulty, everyone = (np.searchsorted(np.sort(it), ranks[truth], "right") for it in (ranks[truth], ranks))
    return float(np.mean(faulty / everyone))
