"""The fragility tables of one pipeline job."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.codes import Cluster
from vicinal.data.dataset import Dataset
from vicinal.dependence.by_unit import code
from vicinal.dependence.decisions import judge
from vicinal.dependence.options import CLASSIC_TESTS, DRAY_TESTS, Options
from vicinal.fragility.baseline import Baseline
from vicinal.fragility.blocks import COLUMNS, Block, to_tables
from vicinal.fragility.culprits import leading_slope, may_disagree
from vicinal.fragility.dray import DrayBaseline
from vicinal.fragility.extremes import extremes_block
from vicinal.fragility.resistance import MAX_UNITS, Rows, resistance_rows
from vicinal.fragility.sensitivity import NONE, cluster_blocks, verdict_blocks
from vicinal.fragility.subgraphs import Subgraphs
from vicinal.fragility.variable import Variable, variables_in
from vicinal.frames import Integers
from vicinal.kernels import map_threads
from vicinal.robust.scale import midranks
from vicinal.weights.adjacency import Adjacency

# On smaller maps the work is mostly Python's, and threads would only queue for it.
THREADS_FROM = 5000
CLUSTERS = ("cluster", "rank_cluster")
TABLES = tuple(name for name in COLUMNS if name != "rearrangements")


def fragility_tables(
    dataset: Dataset,
    adjacency: Adjacency,
    other_adjacencies: Mapping[str, Adjacency],
    autocorrelation: pd.DataFrame,
    local_moran: pd.DataFrame,
    **settings: Any,
) -> dict[str, pd.DataFrame]:
    """The `TABLES` for the tests in `autocorrelation`. One robust slope stands for all.

    `settings` are fields of `dependence.options.Options`.
    """
    variables, options = variables_in(dataset), Options(**settings)
    tests = (*CLASSIC_TESTS, *DRAY_TESTS, leading_slope(autocorrelation))
    results: dict[Hashable, dict[str, Any]] = defaultdict(dict)
    for result in autocorrelation.itertuples(index=False):
        if result.test in tests:
            results[result.variable][result.test] = result

    def of_all(rows_of: Callable[[Variable, dict[str, Any]], Rows]) -> list[tuple[str, Block]]:
        def named(name: Hashable) -> list[tuple[str, Block]]:
            rows = rows_of(variables[name], results[name])
            return [(table, {"variable": name, **block}) for table, block in rows]

        each = map_threads(named, results) if len(dataset.ids) >= THREADS_FROM else map(named, results)
        return list(chain.from_iterable(each))

    # One stage after the other, so that a large map's subgraphs are not all held at once.
    rows = of_all(partial(_searched, Subgraphs(adjacency, for_search=True), options))
    if other_adjacencies:
        clusters = {kind: _cluster_codes(local_moran, kind, dataset.values) for kind in CLUSTERS}
        rules = {setting: Subgraphs(other) for setting, other in other_adjacencies.items()}
        rows += of_all(partial(_under_rules, Subgraphs(adjacency), rules, clusters, options))
    return to_tables(rows, TABLES, adjacency.ids)


def _searched(subgraphs: Subgraphs, options: Options, variable: Variable, results: dict[str, Any]) -> Rows:
    for test, result in results.items():
        baseline = Baseline(variable, subgraphs, test, options.style)
        if test in DRAY_TESTS:
            baseline = DrayBaseline(variable, subgraphs.in_order, test, options.style, options=options)
        yield from resistance_rows(baseline, result, options, MAX_UNITS, keep_sign=True, for_report=True)
        if test == "moran" and may_disagree(result, results["rank_moran"]):
            yield "extremes", extremes_block(baseline)


def _under_rules(
    subgraphs: Subgraphs,
    rules: Mapping[str, Subgraphs],
    clusters: Mapping[str, Mapping[Hashable, Integers]],
    options: Options,
    variable: Variable,
    results: dict[str, Any],
) -> Rows:
    if (rank := results["rank_moran"]).reason:
        return
    fit = variable.fit(variable.values)
    tested = variable.values if fit is None else fit.adjusted(variable.values)
    present = ~np.isnan(tested)
    own = subgraphs.shared(present, options.style)
    others = {setting: rule.shared(present, options.style) for setting, rule in rules.items()}
    ranks, verdict = midranks(tested), str(judge(rank.p_greater, rank.p_less, options.alpha))
    for block in verdict_blocks(variable, ranks, others, verdict, options.alpha):
        yield "sensitivity", block
    for subject, scores in zip(CLUSTERS, (tested, ranks), strict=True):
        found = clusters[subject][variable.name]
        if (found != NONE).any():
            for block in cluster_blocks(scores, own, others, found, options.alpha):
                yield "sensitivity", {"subject": subject, **block}


def _cluster_codes(local_moran: pd.DataFrame, kind: str, values: pd.DataFrame) -> dict[Hashable, Integers]:
    """Per variable and unit, the `code` of the cluster that the column `kind` has there, or `NONE`."""
    found = local_moran.loc[
        ~local_moran[kind].isin([Cluster.NONE, Cluster.NOT_TESTED]), ["variable", "id", kind]
    ]
    codes = np.full(values.shape[::-1], NONE, dtype=np.int8)
    cells = _positions(values.columns, found["variable"]), _positions(values.index, found["id"])
    codes[cells] = found[kind].astype("str").map({cluster.value: code(cluster) for cluster in Cluster})
    return dict(zip(values.columns, codes, strict=True))


def _positions(index: pd.Index, labels: pd.Series) -> Integers:
    codes, distinct = labels.factorize()
    return index.get_indexer(distinct)[codes]
