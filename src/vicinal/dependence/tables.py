"""The tables of one pipeline job."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from vicinal.dependence.clusters import cluster_table
from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.options import DEFAULT_TESTS, Options
from vicinal.weights.adjacency import Adjacency


def dependence_tables(
    values: pd.DataFrame,
    adjusted: pd.DataFrame,
    adjacency: Adjacency,
    *,
    sizes: pd.DataFrame | None = None,
    tests: Iterable[str] = DEFAULT_TESTS,
    study_variables: int | None = None,
    **settings: Any,
) -> dict[str, pd.DataFrame]:
    """`autocorrelation`, `local_moran` and `null_draws`, for frames in the order of `adjacency`.

    Tests use `adjusted`, except G, which uses `values`. Moran and rank Moran always run. `sizes` is a
    `size_frame`. `study_variables` counts the variables of all jobs; `settings` are the other `Options`.
    """
    options = Options(
        tests=("moran", "rank_moran", *tests), study_variables=study_variables or values.shape[1], **settings
    )
    table, draws = global_tests(adjusted, values, adjacency, options, keep_draws=True, sizes=sizes)
    return {
        "autocorrelation": table,
        "local_moran": cluster_table(
            adjusted, adjacency, options, beside_ranks=True, sizes=sizes, plain=values
        ),
        "null_draws": pd.DataFrame(draws),
    }
