"""The fragility tables of one pipeline job."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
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
    values, variables = dataset.values, variables_in(dataset)
    options = Options(**settings)
    subgraphs = Subgraphs(adjacency, for_search=True)
    rules = {setting: Subgraphs(other) for setting, other in other_adjacencies.items()}
    tests = (*CLASSIC_TESTS, *DRAY_TESTS, leading_slope(autocorrelation))
    results: dict[Hashable, dict[str, Any]] = defaultdict(dict)
    for result in autocorrelation.itertuples(index=False):
        if result.test in tests:
            results[result.variable][result.test] = result
    clusters = {kind: _cluster_codes(local_moran, kind, values) for kind in ("cluster", "rank_cluster")}

    def rows_of(name: Any) -> Rows:
        variable = variables[name]
        for test, result in results[name].items():
            baseline = Baseline(variable, subgraphs, test, options.style)
            if test in DRAY_TESTS:
                baseline = DrayBaseline(variable, subgraphs.in_order, test, options.style, options=options)
            yield from resistance_rows(baseline, result, options, MAX_UNITS, keep_sign=True, for_report=True)
            if test == "moran" and may_disagree(result, results[name]["rank_moran"]):
                yield "extremes", extremes_block(baseline)
        if rules and not results[name]["rank_moran"].reason:
            yield from (
                ("sensitivity", block) for block in under_rules(variable, results[name]["rank_moran"])
            )

    def under_rules(variable: Variable, rank: Any) -> Iterator[Block]:
        name = variable.name
        fit = variable.fit(variable.values)
        tested = variable.values if fit is None else fit.adjusted(variable.values)
        present = ~np.isnan(tested)
        own = subgraphs.shared(present, options.style)
        others = {setting: rule.shared(present, options.style) for setting, rule in rules.items()}
        ranks, verdict = midranks(tested), str(judge(rank.p_greater, rank.p_less, options.alpha))
        yield from verdict_blocks(variable, ranks, others, verdict, options.alpha)
        for subject, scores in (("cluster", tested), ("rank_cluster", ranks)):
            found = clusters[subject][values.columns.get_loc(name)]
            if (found != NONE).any():
                for block in cluster_blocks(scores, own, others, found, options.alpha):
                    yield {"subject": subject, **block}

    def named_rows(name: Hashable) -> list[tuple[str, Block]]:
        return [(table, {"variable": name, **block}) for table, block in rows_of(name)]

    each = map_threads(named_rows, results) if len(values) >= THREADS_FROM else map(named_rows, results)
    return to_tables(chain.from_iterable(each), TABLES, adjacency.ids)


def _cluster_codes(local_moran: pd.DataFrame, kind: str, values: pd.DataFrame) -> Integers:
    """Per variable and unit, the `code` of the cluster that the column `kind` has there, or `NONE`."""
    found = local_moran.loc[
        ~local_moran[kind].isin([Cluster.NONE, Cluster.NOT_TESTED]), ["variable", "id", kind]
    ]
    codes = np.full(values.shape[::-1], NONE, dtype=np.int8)
    cells = _positions(values.columns, found["variable"]), _positions(values.index, found["id"])
    codes[cells] = found[kind].map({cluster.value: code(cluster) for cluster in Cluster})
    return codes


def _positions(index: pd.Index, labels: pd.Series) -> Integers:
    codes, distinct = labels.factorize()
    return index.get_indexer(distinct)[codes]
