"""Noise checks and Stein's method. No library offers them, so the peer is the same sum written with scipy."""

import numpy as np
import pandas as pd
from scipy import integrate, stats

from benchmarks.harness import Call, Case
from vicinal import stein

SHARE = 0.4
PEER_PLACES = 100
POINTS = 10_000
PEER_POINTS = 10


def _scipy_noise(counts, sizes, links):
    """Exact variances and hypergeometric tails, for the first few places."""
    near, near_sizes = links @ counts, links @ sizes
    for y, n, near_y, near_n in list(zip(counts, sizes, near, near_sizes, strict=True))[:PEER_PLACES]:
        x = np.arange(*stats.binom.interval(1 - 1e-12, n, SHARE))
        np.cov(np.log((x + 0.5) / (n - x + 0.5)), aweights=stats.binom.pmf(x, n, SHARE))
        stats.hypergeom.sf(y - 1, n + near_n, y + near_y, n)


def cases(scene):
    rng = np.random.default_rng(1)
    sizes = np.round(rng.lognormal(9, 1.5, scene.units)).astype(int) + 10
    counts = rng.binomial(sizes, SHARE)
    columns = pd.Series(counts, scene.frame.index), pd.Series(sizes, scene.frame.index)
    peer = Call(lambda: _scipy_noise(counts, sizes, scene.links), times=max(scene.units / PEER_PLACES, 1))
    yield Case(
        "Small-number noise of a share",
        Call(lambda: stein.count_noise(*columns, scene.graph, "share")),
        {"scipy.stats": peer},
        variables=1,
        target=2,
    )


def once():
    law, student, normal = stats.logistic(), stats.t(10), stats.norm()
    x = np.linspace(-20, 20, POINTS)

    def quadrature_kernel():
        for point in x[:: POINTS // PEER_POINTS]:
            integrate.quad(lambda u: u * law.pdf(u), abs(point), np.inf, epsabs=0)[0] / law.pdf(point)

    def quadrature_distance():
        integrate.quad(lambda u: abs(student.cdf(u) - normal.cdf(u)), -np.inf, np.inf, epsabs=1e-11)

    yield Case(
        "Stein kernel at 10,000 points",
        Call(lambda: stein.Stein(law).kernel(x)),
        {"scipy quad": Call(quadrature_kernel, times=POINTS / PEER_POINTS)},
        target=2,
    )
    yield Case(
        "Wasserstein distance, Student to normal",
        Call(lambda: stein.distance(student, normal, "wasserstein")),
        {"scipy quad": Call(quadrature_distance)},
        target=2,
    )
    yield Case(
        "Kernel bound on that distance",
        Call(lambda: stein.distance_bound(student, normal, "wasserstein", "kernel")),
    )
    yield Case(
        "Covariance expansion to order 8", Call(lambda: stein.Stein(normal).expand([np.exp] * 9, order=8))
    )
