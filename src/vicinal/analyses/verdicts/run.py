"""All batches together: close calls settled, q-values, and a verdict per variable."""

from typing import Any

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.dependence.decisions import settle
from vicinal.dependence.options import Options
from vicinal.fragility.verdicts import verdicts
from vicinal.regional.verdicts import regional_verdicts
from vicinal.weights.adjacency import Adjacency


def run(
    dataset: Dataset,
    adjacency: Adjacency,
    global_tests: pd.DataFrame,
    resistance: pd.DataFrame,
    witnesses: pd.DataFrame,
    extremes: pd.DataFrame,
    tests_under_rules: pd.DataFrame,
    outliers_under_k: pd.DataFrame,
    options: dict[str, Any],
) -> dict[str, pd.DataFrame]:
    chosen = Options(**options, study_variables=len(dataset.variables))
    tests = settle(global_tests, chosen, lambda names, more: _retest(dataset.select(names), adjacency, more))
    sensitivity = pd.concat([tests_under_rules, outliers_under_k], ignore_index=True)
    regional = regional_verdicts(dataset, adjacency, chosen)
    return {"autocorrelation": tests, "regional_verdicts": regional} | verdicts(
        tests, resistance, witnesses, sensitivity, extremes, chosen.alpha, chosen.correction
    )


def _retest(dataset: Dataset, adjacency: Adjacency, options: Options) -> pd.DataFrame:
    # Most runs have no close call, and need not import numba.
    from vicinal.dependence.tables import global_table

    return global_table(dataset, adjacency, options)
