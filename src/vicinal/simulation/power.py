"""Level and power of every autocorrelation test, on clean, skewed, contaminated and tied data."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial import Delaunay

from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.options import CLASSIC_TESTS, SLOPE_TESTS, TESTS, Options
from vicinal.frames import Floats
from vicinal.simulation.experiment import Chart, Experiment
from vicinal.simulation.sites import Sites, grid_sites
from vicinal.weights.adjacency import Adjacency

ALPHA, PERMUTATIONS = 0.05, 99
# Enough for rho^steps to vanish.
ITERATIONS = 40
# G needs values that are not negative. No other test notices a shift.
OFFSET = 6.0
# Faults add this many standard deviations.
PAIR_SIZE, ONE_SIZE, SCATTERED_SIZE = 20, 50, 10
SCATTERED_SHARE, ZERO_SHARE = 0.03, 0.95

FAULTS = ("skewed", "pair", "one", "scattered", "rounded", "zeros")
Design = list[tuple[str, float]]
CLEAN: Design = [("clean", rho) for rho in (0.0, 0.1, 0.2)]
FULL: Design = [*CLEAN, ("clean", 0.4), *((fault, rho) for fault in FAULTS for rho in (0.0, 0.2))]

GRID_SIDE = 12
IRREGULAR = {100: CLEAN, 589: FULL, 3000: CLEAN[:2]}
# Neighbours per unit, as among Belgium's municipalities.
MEAN_NEIGHBOURS = 5.7

ANALYTIC = {
    "moran_normality": ("moran", "p_normal"),
    "geary_normality": ("geary", "p_normal"),
    **{f"{test}_randomisation": (test, "p_randomisation") for test in CLASSIC_TESTS},
}

_NAMES = {
    "moran": "Moran",
    "rank_moran": "Rank Moran",
    "geary": "Geary",
    "getis_ord": "Getis-Ord G",
    "dray_positive": "Dray, positive part",
    "dray_negative": "Dray, negative part",
    **{test: f"{test.upper()} slope" for test in SLOPE_TESTS},
}
_LEADING = ("moran", "rank_moran", "geary", "getis_ord", "mm", "lts")

EXPERIMENT = Experiment(
    title="Level and power of the autocorrelation tests",
    introduction=(
        "Each replicate draws Z = rho W Z + e, with row-standardised weights and independent Gaussian e, and "
        "runs every test one-sided at 5%. Tests use 99 permutations unless their name says otherwise. At rho "
        "= 0 there is no pattern and a test should reject 5% of maps; above 0, more is better. Dray's "
        "negative part looks for the opposite pattern.",
        "The same values are then spoilt: skewed by exp(Z); with 20 standard deviations added to two "
        "neighbours, 50 to one place, or 10 to 3% of places; rounded to whole standard deviations; or with "
        "the lowest 95% set to zero. Robust slopes are not defined when over half of the values tie.",
    ),
    labels={
        **_NAMES,
        **{name: f"{_NAMES[test]}, {name.rpartition('_')[2]}" for name, (test, _) in ANALYTIC.items()},
        **{f"{test}_untrimmed": f"{_NAMES[test]}, untrimmed" for test in SLOPE_TESTS},
        "rho": "Autocorrelation (rho)",
        "n": "Places",
        "rejected": "Maps rejected",
        "pair": "two wild neighbours",
        "one": "one wild value",
        "scattered": "3% wild values",
        "zeros": "95% zeros",
    },
    charts=(
        Chart(
            "rejected",
            "Power on clean data",
            "The share of maps on which each test finds the pattern.",
            x="rho",
            series="test",
            panels=("map", "n"),
            where={"data": "clean", "test": _LEADING},
            percent=True,
            reference=ALPHA,
        ),
        *(
            Chart(
                "rejected",
                title,
                caption,
                x="test",
                series="data",
                panels=("map", "n"),
                where={"rho": rho},
                percent=True,
                reference=ALPHA,
            )
            for rho, title, caption in (
                (
                    0.0,
                    "False alarms",
                    "No pattern is present. Two wild neighbours are a fault that some tests take for one; "
                    "all other dots belong on the dashed line.",
                ),
                (
                    0.2,
                    "Power on spoilt data",
                    "The pattern has rho = 0.2. A robust test keeps its dots together.",
                ),
            )
        ),
    ),
)


def replicate(sites: Sites | None, rng: np.random.Generator) -> pd.DataFrame:
    """One draw of each design: map, n, data, rho, test, and whether it `rejected` (NaN if not defined)."""
    tables = [
        trial(adjacency, design, rng).assign(map=name, n=len(adjacency.ids))
        for name, adjacency, design in _maps(sites)
    ]
    table = pd.concat(tables, ignore_index=True).assign(measure="rejected")
    return table[["map", "n", "data", "rho", "test", "measure", "value"]]


@cache
def irregular_map(n: int) -> Adjacency:
    """The Delaunay links of n random points, without the longest, which run along the edge of the map."""
    points = np.random.default_rng(n).random((n, 2))
    triangles = Delaunay(points).simplices
    sides = np.column_stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])
    pairs = np.unique(np.sort(sides), axis=0)
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    first, second = pairs[np.argsort(lengths)[: round(MEAN_NEIGHBOURS * n / 2)]].T
    return Adjacency.from_pairs(pd.RangeIndex(n), first, second)


def _maps(sites: Sites | None) -> Iterator[tuple[str, Adjacency, Design]]:
    if sites is not None:
        yield "study", sites.adjacency, FULL
        return
    yield "grid", grid_sites(GRID_SIDE).adjacency, FULL
    for n, design in IRREGULAR.items():
        yield "irregular", irregular_map(n), design


def trial(adjacency: Adjacency, design: Design, rng: np.random.Generator) -> pd.DataFrame:
    """One draw of each kind of data and rho in `design`: data, rho, test and value."""
    rhos = np.array([rho for _, rho in design])
    weights = adjacency.standardised("row")
    fields = noise = rng.standard_normal((len(adjacency.ids), len(design)))
    for _ in range(ITERATIONS):
        fields = rhos * (weights @ fields) + noise
    columns = [_spoilt(z, kind, adjacency, rng) for z, (kind, _) in zip(fields.T, design, strict=True)]
    p = _p_values(pd.DataFrame(np.column_stack(columns), adjacency.ids), adjacency, int(rng.integers(2**31)))
    return pd.DataFrame(
        {
            "data": np.repeat([kind for kind, _ in design], p.shape[1]),
            "rho": rhos.repeat(p.shape[1]),
            "test": np.tile(p.columns, len(design)),
            "value": np.where(p.isna(), np.nan, p <= ALPHA).ravel(),
        }
    )


def _spoilt(z: Floats, kind: str, adjacency: Adjacency, rng: np.random.Generator) -> Floats:
    if kind == "skewed":
        return np.exp(z)
    if kind == "zeros":
        return np.maximum(z - np.quantile(z, ZERO_SHARE), 0)
    values = np.maximum(OFFSET + (np.round(z / z.std()) if kind == "rounded" else z), 0)
    if kind == "pair" and adjacency.matrix.nnz:
        link = rng.integers(adjacency.matrix.nnz)
        values[[adjacency.rows[link], adjacency.matrix.indices[link]]] += PAIR_SIZE * z.std()
    elif kind == "one":
        values[rng.integers(len(z))] += ONE_SIZE * z.std()
    elif kind == "scattered":
        count = max(1, round(SCATTERED_SHARE * len(z)))
        values[rng.choice(len(z), count, replace=False)] += SCATTERED_SIZE * z.std()
    return values


def _p_values(data: pd.DataFrame, adjacency: Adjacency, seed: int) -> pd.DataFrame:
    """A row per column of `data`, and a column per test."""

    def run(tests: tuple[str, ...], trim: bool) -> pd.DataFrame:
        options = Options(
            tests=tests, permutations=PERMUTATIONS, other_permutations=PERMUTATIONS, seed=seed, trim=trim
        )
        return global_tests(data, data, adjacency, options)[0].pivot(index="variable", columns="test")

    trimmed, untrimmed = run(TESTS, True), run(SLOPE_TESTS, False)
    p = {}
    for test in TESTS:
        p[test] = trimmed["p_permutation", test]
        p |= {name: trimmed[column, test] for name, (own, column) in ANALYTIC.items() if own == test}
        if test in SLOPE_TESTS:
            p[f"{test}_untrimmed"] = untrimmed["p_permutation", test]
    return pd.DataFrame(p)
