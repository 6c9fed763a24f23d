"""The tables of one pipeline job."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.dependence.clusters import cluster_table
from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.options import DEFAULT_TESTS, Options
from vicinal.dependence.rates import tested_values
from vicinal.dependence.sizes import size_frame
from vicinal.weights.adjacency import Adjacency


def dependence_tables(
    dataset: Dataset,
    adjacency: Adjacency,
    *,
    tests: Iterable[str] = DEFAULT_TESTS,
    study_variables: int | None = None,
    stored: bool = False,
    **settings: Any,
) -> dict[str, pd.DataFrame]:
    """`autocorrelation`, `local_moran` and `null_draws`. Moran and rank Moran always run.

    `study_variables` counts the variables of all jobs, and `stored` is that of `unit_table`.
    `settings` are the other `Options`.
    """
    values, tested, sizes = dataset.values, tested_values(dataset), size_frame(dataset)
    options = Options(
        tests=("moran", "rank_moran", *tests), study_variables=study_variables or values.shape[1], **settings
    )
    table, draws = global_tests(tested, values, adjacency, options, keep_draws=True, sizes=sizes)
    clusters = cluster_table(
        tested, adjacency, options, beside_ranks=True, sizes=sizes, plain=values, stored=stored
    )
    return {"autocorrelation": table, "local_moran": clusters, "null_draws": pd.DataFrame(draws)}


def global_table(dataset: Dataset, adjacency: Adjacency, options: Options) -> pd.DataFrame:
    """The global tests alone, before close calls are settled."""
    return global_tests(
        tested_values(dataset), dataset.values, adjacency, options, sizes=size_frame(dataset)
    )[0]
