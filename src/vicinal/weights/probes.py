"""Vectors that give the trace of a matrix too large to form."""

import numpy as np

from vicinal.frames import Floats

PROBE_VALUES = 1 << 17
PROBE_SEED = 1


def trace_probes(n: int, fewest: int = 1) -> Floats:
    """Z (n, m) with tr(Z'AZ) near tr(A) (Hutchinson 1989), and equal to it on small maps."""
    count = max(fewest, PROBE_VALUES // n)
    if count >= n:
        return np.eye(n)
    return np.random.default_rng(PROBE_SEED).choice([-1.0, 1.0], size=(n, count)) / np.sqrt(count)
