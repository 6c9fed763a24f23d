"""The verdicts of one earlier period."""

from dataclasses import replace

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.dependence.decisions import settle
from vicinal.dependence.engine import FIRST_CHEAP
from vicinal.dependence.options import Options
from vicinal.dependence.tables import global_table
from vicinal.fragility.verdicts import judged
from vicinal.weights.adjacency import Adjacency


def verdicts_of(dataset: Dataset, adjacency: Adjacency, options: Options) -> pd.DataFrame:
    """By the test behind verdicts.csv. No q-value is published, so only a close call needs many shuffles."""
    options = replace(options, tests=("rank_moran",), study_variables=len(dataset.variables), ranges=False)
    first = replace(options, permutations=min(FIRST_CHEAP, options.limit("rank_moran")))
    tests = settle(
        global_table(dataset, adjacency, first),
        options,
        lambda names, more: global_table(dataset.select(names), adjacency, more),
    )
    rows = judged(tests, "rank_moran", options.alpha, options.correction).values()
    columns = ["variable", "rank_moran", "verdict"]
    found = pd.DataFrame([(row.variable, row.statistic, str(row.verdict)) for row in rows], columns=columns)
    return found.assign(period=dataset.period)
