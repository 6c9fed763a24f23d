"""Small maps, and the classic tests written out with dense matrices as an independent check."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.spatial import Delaunay, KDTree
from scipy.stats import norm, rankdata
from support.datasets import counted

import vicinal
from vicinal.dependence.tables import dependence_tables
from vicinal.fragility.tables import fragility_tables
from vicinal.fragility.verdicts import verdicts
from vicinal.weights.adjacency import Adjacency

CRITICAL = norm.isf(0.05)


def scattered(n, seed=0, k=None):
    """Random points, linked by their Delaunay triangles or one way to their k nearest."""
    points = np.random.default_rng(seed).random((n, 2))
    ids = pd.Index([f"u{i:05d}" for i in range(n)], name="id")
    if k:
        nearest = KDTree(points).query(points, k + 1)[1][:, 1:]
        return Adjacency.from_positions(ids, np.arange(n).repeat(k), nearest.ravel())
    triangles = Delaunay(points).simplices
    return Adjacency.from_pairs(ids, triangles.ravel(), np.roll(triangles, 1, axis=1).ravel())


def field(adjacency, rho, seed=0, name="x"):
    """Positive values that follow Z = rho W Z + e."""
    weights = adjacency.standardised("row")
    z = noise = np.random.default_rng(seed).standard_normal(len(adjacency.ids))
    for _ in range(60):
        z = rho * (weights @ z) + noise
    return pd.Series(z + 10, adjacency.ids, name=name)


def dense_test(values, links, test, style="row", gaussian=False):
    """The statistic and z-score by Cliff and Ord's formulas. Missing units and islands are dropped."""
    z = np.asarray(values, dtype=float)
    kept = ~np.isnan(z)
    while (kept & (links @ kept == 0)).any():
        kept &= links @ kept > 0
    z, w, n = z[kept], links[kept][:, kept], kept.sum()
    if n < 4 or np.ptp(z) == 0:
        return np.nan, np.nan
    if style == "row" and test != "getis_ord":
        w = w / w.sum(axis=1, keepdims=True)
    s0, s1, s2 = w.sum(), ((w + w.T) ** 2).sum() / 2, ((w.sum(0) + w.sum(1)) ** 2).sum()
    if test == "getis_ord":
        m1, m2, m3, m4 = ((z**k).sum() for k in (1, 2, 3, 4))
        g, mean = z @ w @ z / (m1**2 - m2), s0 / (n * (n - 1))
        triples = m1**2 * m2 - 2 * m1 * m3 - m2**2 + 2 * m4
        fours = m1**4 - 6 * m1**2 * m2 + 8 * m1 * m3 + 3 * m2**2 - 6 * m4
        square = s1 * (m2**2 - m4) + (s2 - 2 * s1) * triples / (n - 2)
        square += (s0**2 + s1 - s2) * fours / ((n - 2) * (n - 3))
        return g, (g - mean) / np.sqrt(square / (n * (n - 1) * (m1**2 - m2) ** 2) - mean**2)
    d = rankdata(z) if test == "rank_moran" else z
    d = d - d.mean()
    b2 = n * (d**4).sum() / (d @ d) ** 2
    if test == "geary":
        c = (n - 1) * (w * np.subtract.outer(d, d) ** 2).sum() / (2 * s0 * (d @ d))
        variance = (n - 1) * s1 * (n * n - 3 * n + 3 - (n - 1) * b2) + s0**2 * (n * n - 3 - (n - 1) ** 2 * b2)
        variance -= (n - 1) * s2 * (n * n + 3 * n - 6 - (n * n - n + 2) * b2) / 4
        variance /= n * (n - 2) * (n - 3) * s0**2
        normal = ((2 * s1 + s2) * (n - 1) - 4 * s0**2) / (2 * (n + 1) * s0**2)
        return c, (1 - c) / np.sqrt(normal if gaussian else variance)
    i = n / s0 * (d @ w @ d) / (d @ d)
    square = n * ((n * n - 3 * n + 3) * s1 - n * s2 + 3 * s0**2) - b2 * (
        (n * n - n) * s1 - 2 * n * s2 + 6 * s0**2
    )
    square /= (n - 1) * (n - 2) * (n - 3) * s0**2
    normal = (n * n * s1 - n * s2 + 3 * s0**2) / ((n * n - 1) * s0**2)
    return i, (i + 1 / (n - 1)) / np.sqrt((normal if gaussian else square) - 1 / (n - 1) ** 2)


def dense_p(values, links, test, alternative="greater", **options):
    z = dense_test(values, links, test, **options)[1]
    return norm.sf({"greater": z, "less": -z, "two-sided": abs(z)}[alternative]) * (
        1 + (alternative == "two-sided")
    )


def changed(values, witness):
    """`values` with the rows of a witness applied."""
    values = values.copy()
    np.testing.assert_array_equal(values[witness["id"]], witness["old_value"])
    values[witness["id"]] = witness["new_value"].to_numpy()
    return values


def can_flip(values, links, test, size, targets):
    significant = dense_test(values, links, test)[1] >= CRITICAL
    for units, new in product(combinations(range(len(values)), size), product(targets, repeat=size)):
        other = values.copy()
        other[list(units)] = new
        z = dense_test(other, links, test)[1]
        if z < CRITICAL if significant else z >= CRITICAL:
            return True
    return False


def shorter_answers(test, search, seeds, n=12):
    """The cases, of those tried, where exhaustive search overturns the test with fewer units."""
    beaten = 0
    for seed in seeds:
        graph = scattered(n, seed)
        values = field(graph, 0.85 * (seed % 2), seed)
        row = vicinal.resistance(values, graph, tests=test).summary.set_index("search").loc[search]
        targets = [np.nan] if search == "removal" else values.quantile([0, 0.5, 1]).tolist()
        sizes = range(1, int(row.units if row.found else row.cap + 1))
        beaten += any(
            can_flip(values.to_numpy(), graph.matrix.toarray(), test, size, targets) for size in sizes
        )
    return beaten


def analyse(
    values, adjacency, rules=None, bases=None, models=None, permutations=None, population=None, **settings
):
    """Every table of the pipeline's stage. Count variables are percentages of `bases`."""
    values, models = pd.DataFrame(values), models or {}
    bases = values[[]] if bases is None else bases
    dataset = counted(values, bases[list(models)], list(models.values()), 100, population)
    tests = ["geary", "getis_ord", "mm"]
    tables = dependence_tables(
        dataset, adjacency, tests=tests, permutations=permutations, other_permutations=199, **settings
    )
    results = tables["autocorrelation"], tables["local_moran"]
    tables |= fragility_tables(dataset, adjacency, rules or {}, *results, **settings)
    names = ["autocorrelation", "resistance", "witnesses", "sensitivity", "extremes"]
    return tables | verdicts(*(tables[name] for name in names))
