"""Slow, direct versions of the robust lines, and Moran scatterplots to try them on."""

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.special import erf

from vicinal.weights.nearest import nearest

S_WIDTH, MM_WIDTH = 1.547645, 4.685061
SHAPES = {
    "normal": lambda z, rng: z,
    "skewed": lambda z, rng: np.exp(z),
    "contaminated": lambda z, rng: z + 10 * (rng.random(len(z)) < 0.05),
    "bimodal": lambda z, rng: z + 4 * (z > 0.3),
}


def standardised(values):
    centred = values - np.median(values)
    return centred / (1.4826 * np.median(np.abs(centred)))


def random_map(n, shape, rho, rng):
    """Standardised values, autoregressive before their `shape` is applied, and unequal row weights."""
    index, _ = nearest(rng.random((n, 2)), 5)
    shares = rng.dirichlet(np.full(5, 10), n)
    weights = csr_array((shares.ravel(), index.ravel(), np.arange(n + 1) * 5), shape=(n, n))
    z = noise = rng.standard_normal(n)
    for _ in range(20):
        z = rho * (weights @ z) + noise
    return standardised(SHAPES[shape](z / z.std(), rng)), weights


def loss(residuals, width):
    return (1 - (1 - np.minimum((residuals / width) ** 2, 1)) ** 3).sum(axis=-1)


def s_scale(residuals):
    return brentq(lambda s: loss(residuals, S_WIDTH * s) - (len(residuals) - 2) / 2, 1e-9, 1e9, xtol=1e-13)


def trimmed_squares(residuals):
    return np.sort(residuals**2)[: (len(residuals) + 3) // 2].sum()


def rewlse(x, y, intercept, slope, scale):
    """Slope and intercept."""
    sizes = np.abs(y - intercept - slope * x) / scale
    order = np.argsort(sizes)
    excess = len(x) * erf(sizes[order] / np.sqrt(2)) - np.arange(len(x))
    kept = order[: len(x) - int(excess[sizes[order] >= 2.5].max(initial=0))]
    return np.polyfit(x[kept], y[kept], 1)


def least_trimmed_squares(x, y):
    """The exact minimum, in cubic time: the best subset is a run of the residuals' order at some slope."""
    first, second = np.triu_indices(len(x), 1)
    swaps = np.sort((y[first] - y[second]) / (x[first] - x[second]))
    slopes = np.concatenate([swaps[:1] - 1, (swaps[1:] + swaps[:-1]) / 2, swaps[-1:] + 1])
    orders = np.argsort(y - slopes[:, None] * x, axis=1)
    keep = (len(x) + 3) // 2

    def run_sums(values):
        totals = np.pad(values[orders].cumsum(axis=1), ((0, 0), (1, 0)))
        return totals[:, keep:] - totals[:, :-keep]

    sum_x, sum_y = run_sums(x), run_sums(y)
    xx, xy = run_sums(x * x) - sum_x**2 / keep, run_sums(x * y) - sum_x * sum_y / keep
    return (run_sums(y * y) - sum_y**2 / keep - xy**2 / xx).min()
