"""The verdicts that each region would get as a study of its own."""

from dataclasses import replace

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.dependence.decisions import settle
from vicinal.dependence.options import Options
from vicinal.fragility.verdicts import headline, judged
from vicinal.regional.parts import parts
from vicinal.weights.adjacency import Adjacency

COLUMNS = [
    "variable",
    "verdict",
    "strength",
    "n",
    "rank_moran",
    "expected",
    "q_value",
    "q_is_bound",
    "borderline",
    "reason",
]


def regional_verdicts(dataset: Dataset, adjacency: Adjacency, options: Options) -> pd.DataFrame:
    """Rates are adjusted, sizes banded and q-values corrected within each region."""
    options = replace(options, tests=("rank_moran",), ranges=False)
    rows = [
        {"region": region, **row}
        for region, own, links in parts(dataset, adjacency)
        for row in _verdicts(own, links, options)
    ]
    return pd.DataFrame(rows, columns=["region", *COLUMNS])


def _verdicts(dataset: Dataset, adjacency: Adjacency, options: Options) -> list[dict[str, object]]:
    # A study without regions need not import numba.
    from vicinal.dependence.tables import global_table

    tests = settle(
        global_table(dataset, adjacency, options),
        options,
        lambda names, more: global_table(dataset.select(names), adjacency, more),
    )
    return [headline(it) for it in judged(tests, "rank_moran", options.alpha, options.correction).values()]
