"""The library's tests of spatial autocorrelation."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.dependence.clusters import cluster_table
from vicinal.dependence.corrections import Correction
from vicinal.dependence.decisions import settle
from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.options import DEFAULT_TESTS, OTHER_PERMUTATIONS, Alternative, Options
from vicinal.dependence.rates import tested_values
from vicinal.dependence.sizes import size_frame
from vicinal.errors import InputError, some
from vicinal.frames import aligned, numeric_frame
from vicinal.weights.adjacency import Adjacency


def autocorrelation(
    data: pd.DataFrame | pd.Series | Dataset,
    graph: Any,
    tests: str | Iterable[str] = DEFAULT_TESTS,
    permutations: int | None = None,
    other_permutations: int | None = None,
    seed: int = 1,
    style: str = "row",
    alternative: Alternative = "greater",
    trim: bool = True,
    plain: pd.DataFrame | pd.Series | None = None,
    alpha: float = 0.05,
    correction: Correction = "fdr",
    g_style: str = "binary",
    *,
    population: pd.Series | None = None,
    errors: pd.DataFrame | pd.Series | None = None,
) -> pd.DataFrame:
    """Test whether neighbours resemble each other: one row per variable and test.

    `data` has a row per unit and a column per variable; `graph` is a libpysal `Graph` or `W`. They are
    aligned by index. Each variable leaves out its missing units and the islands that remain. A Dataset's
    counts are adjusted for small numbers and its population is used, as in a run.

    tests: any of `moran` (Moran 1950), `rank_moran`, `geary` (Geary 1954), `getis_ord` (Getis and Ord 1992),
        `dray_positive` and `dray_negative` (Dray 2011), and the robust slopes `s`, `lts`, `mm` and `rewlse`.
    permutations: the most shuffles per test, or 0 for analytic p-values alone. By default Moran, rank Moran
        and Geary get 9,999, or more if one variable among many needs more to reach a q-value of `alpha` / 5,
        and up to 99,999 in a close call. `borderline` marks what more shuffles could still decide otherwise.
    other_permutations: the same for the other tests. By default `permutations` if that is given, or else 999.
    style: `row`, `binary` or `global`. The slopes always use row weights, and G uses `g_style`.
    alternative: `greater` (clustering, also for Geary), `less` or `two-sided`.
    trim: fit slopes only to values within three robust deviations of the median.
    plain: the unadjusted rates, for G, when `data` holds empirical Bayes z-scores.
    alpha: the false-discovery rate that the shuffles must be able to decide.
    seed: of the shuffles.
    correction: `fdr` or `holm`, for each test's `q_value` over the variables.
    g_style: the style of G's weights. G is defined on binary ones, and esda allows no others; spdep does.
    population: each unit's size, or the base of a rate. Give it for any rate: values are then shuffled only
        among units of like size, so that the noise of small places is not taken for a pattern.
    errors: standard errors of survey estimates, by variable. They then give the sizes.

    Returns the rows of autocorrelation.csv: `statistic`, its p-values and `q_value`, or a `reason`.

    >>> from libpysal.weights import lat2W
    >>> ramp = pd.Series(range(25), name="ramp")
    >>> table = autocorrelation(ramp, lat2W(5, 5), tests=["moran"], permutations=999)
    >>> table[["statistic", "p_permutation"]].round(3).to_numpy().tolist()
    [[0.84, 0.001]]
    """
    dataset = Dataset.of(data, population, errors=errors)
    frame = tested_values(dataset)
    if other_permutations is None:
        other_permutations = OTHER_PERMUTATIONS if permutations is None else permutations
    options = Options(
        tests=(tests,) if isinstance(tests, str) else tuple(tests),
        permutations=permutations,
        other_permutations=other_permutations,
        seed=seed,
        style=style,
        g_style=g_style,
        alternative=alternative,
        trim=trim,
        alpha=alpha,
        correction=correction,
        study_variables=frame.shape[1],
    )
    rates = dataset.values if plain is None else _aligned(numeric_frame(plain), frame)
    adjacency = Adjacency.from_graph(graph, frame.index)
    sizes = size_frame(replace(dataset, values=rates))

    def retest(names: pd.Index, longer: Options) -> pd.DataFrame:
        columns = frame.columns.to_flat_index().get_indexer(names)
        tested, own_rates, own_sizes = (it.iloc[:, columns] for it in (frame, rates, sizes))
        return global_tests(tested, own_rates, adjacency, longer, sizes=own_sizes)[0]

    return settle(global_tests(frame, rates, adjacency, options, sizes=sizes)[0], options, retest)


def local_moran(
    data: pd.DataFrame | pd.Series | Dataset,
    graph: Any,
    permutations: int | None = None,
    seed: int = 1,
    style: str = "row",
    alpha: float = 0.05,
    rank: bool = False,
    *,
    population: pd.Series | None = None,
    errors: pd.DataFrame | pd.Series | None = None,
) -> pd.DataFrame:
    """Local Moran (Anselin 1995) by conditional permutation: one row per unit and variable.

    `data` and `graph` are as for `autocorrelation`. P-values are two-sided, and `q_value` corrects them over
    the units of one variable by Benjamini-Hochberg. Where it is at most `alpha`, `cluster` is `high-high`,
    `low-low`, `high-low` or `low-high` (the unit, then its neighbours); else it is `none` or `not_tested`.
    It is also `none` where a wild value has moved the mean past significantly high or low neighbours.
    `borderline` marks the units whose decision another seed could reverse.

    permutations: the most draws per unit. By default a unit draws on while its decision is in doubt. If too
        few are given and nothing is found, `cluster` is `not_tested` and `reason` is `too_few_permutations`.
    seed, style: as for `autocorrelation`.
    rank: test midranks, which no wild value can distort. The report shows these clusters.
    population, errors: as for `autocorrelation`. Each neighbour's value is then drawn from units of its size.

    Returns `id`, `variable`, `statistic`, `p_value`, `q_value` and `cluster`, as in local_moran.csv.

    >>> from libpysal.weights import lat2W
    >>> ramp = pd.Series(range(100), name="ramp")
    >>> local_moran(ramp, lat2W(10, 10)).set_index("id")["cluster"][[11, 50, 88]].tolist()
    ['low-low', 'none', 'high-high']
    """
    dataset = Dataset.of(data, population, errors=errors)
    options = Options(permutations=permutations, seed=seed, style=style, alpha=alpha)
    adjacency, plain = Adjacency.from_graph(graph, dataset.ids), dataset.values if dataset.models else None
    return cluster_table(
        tested_values(dataset), adjacency, options, rank, sizes=size_frame(dataset), plain=plain
    )


def _aligned(plain: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    if len(lacking := frame.columns[~frame.columns.isin(plain.columns)]):
        raise InputError(f"`plain` lacks the columns {some(lacking)}. Give it those of the data.")
    return aligned(plain, frame.index, "`plain`")[frame.columns]
