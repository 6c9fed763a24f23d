"""The six deterministic starts of Hubert, Rousseeuw & Verdonck (2012), with the MAD in place of Qn."""

import numpy as np
from scipy.special import ndtri

from vicinal.frames import Floats
from vicinal.robust.concentration import SINGULAR
from vicinal.robust.scale import mad, median, midranks, standardise

START_COUNT = 6
# Pairs of variables are handled in batches of about this many values.
PAIR_BATCH = 1 << 16


def start_distances(samples: Floats) -> Floats:
    """Each row's squared distance under six rough robust scatters: (b, 6, n) for `samples` (b, n, p)."""
    z = standardise(np.ascontiguousarray(samples.mT), axis=-1)
    eigenvalues, axes = np.linalg.eigh(_rough_scatters(z))
    rotated = axes.mT @ z[:, None]
    scales = mad(rotated, axis=-1)
    # The basis of a null space is arbitrary, so it must not count.
    spanned = np.abs(eigenvalues) > SINGULAR * eigenvalues[..., -1:]
    spanned &= scales > SINGULAR * scales.max(axis=-1, keepdims=True)
    sphered = (axes / np.where(spanned, scales, np.inf)[..., None, :]) @ rotated
    sphered -= median(sphered, axis=-1)[..., None]
    return np.einsum("bspn,bspn->bsn", sphered, sphered)


def _rough_scatters(z: Floats) -> Floats:
    """(b, 6, p, p) from standardised variables (b, p, n)."""
    n = z.shape[-1]
    ranks = midranks(z, axis=-1)
    # Midranks are multiples of a half, so their normal scores can be looked up.
    normal_scores = ndtri((np.arange(2, 2 * n + 1) / 2 - 1 / 3) / (n + 1 / 3))[
        (2 * ranks - 2).astype(np.intp)
    ]
    norms = np.sqrt(np.einsum("bpn,bpn->bn", z, z))[:, None]
    signs = z / np.where(norms == 0, 1, norms)
    inner_half = np.take_along_axis(z, norms.argsort(axis=-1, kind="stable")[..., : (n + 1) // 2], axis=-1)
    return np.stack(
        [
            _correlation(np.tanh(z)),
            _correlation(ranks),
            _correlation(normal_scores),
            signs @ signs.mT,
            _cross_products(inner_half),
            _pairwise(z),
        ],
        axis=1,
    )


def _cross_products(variables: Floats) -> Floats:
    centred = variables - variables.mean(axis=-1, keepdims=True)
    return centred @ centred.mT


def _correlation(variables: Floats) -> Floats:
    products = _cross_products(variables)
    scales = np.sqrt(np.diagonal(products, axis1=-2, axis2=-1))
    scales = np.where(scales == 0, 1, scales)
    return products / scales[:, None] / scales[..., None]


def _pairwise(z: Floats) -> Floats:
    """The covariances of Gnanadesikan & Kettenring (1972), from the scales of sums and differences."""
    count, p, n = z.shape
    scatter = np.tile(np.eye(p), (count, 1, 1))
    rows, columns = np.triu_indices(p, 1)
    batch = max(1, PAIR_BATCH // (count * n))
    for first in range(0, len(rows), batch):
        a, b = rows[first : first + batch], columns[first : first + batch]
        left, right = z[:, a], z[:, b]
        scatter[:, a, b] = scatter[:, b, a] = (mad(left + right, -1) ** 2 - mad(left - right, -1) ** 2) / 4
    return scatter
