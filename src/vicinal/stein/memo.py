"""Evaluate a costly function once per point while a grid is refined."""

from collections.abc import Callable

import numpy as np

from vicinal.frames import Floats


class Memo:
    def __init__(self, function: Callable[[Floats], Floats]) -> None:
        self.function = function
        self.known, self.values = np.array([np.inf]), np.array([np.nan])

    def __call__(self, x: Floats) -> Floats:
        new = np.unique(x[self.known[np.searchsorted(self.known, x)] != x])
        if len(new):
            slots = np.searchsorted(self.known, new)
            self.values = np.insert(self.values, slots, self.function(new))
            self.known = np.insert(self.known, slots, new)
        return self.values[np.searchsorted(self.known, x)]
