"""The tests of one batch of variables. Verdicts need all batches, and come later."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from vicinal.analyses.autocorrelation.settings import Autocorrelation
from vicinal.data.dataset import Dataset
from vicinal.dependence.tables import dependence_tables
from vicinal.fragility.tables import fragility_tables
from vicinal.noise.null import null_check
from vicinal.weights.adjacency import Adjacency


def run(
    dataset: Dataset,
    adjacency: Adjacency,
    other_adjacencies: Mapping[str, Adjacency],
    settings: Autocorrelation,
    style: str,
    seed: int,
    batch: int,
    batches: int,
) -> dict[str, pd.DataFrame]:
    own = dataset.select(dataset.variables.index[batch::batches])
    if own.variables.empty:
        return {}
    options: dict[str, Any] = settings.model_dump() | {"style": style, "seed": seed}
    tests = dependence_tables(own, adjacency, study_variables=len(dataset.variables), **options)
    results = tests["autocorrelation"], tests["local_moran"]
    shared = {key: options[key] for key in ("style", "seed", "alpha", "alternative", "trim")}
    fragility = fragility_tables(own, adjacency, other_adjacencies, *results, **shared)
    tables = {
        "global_tests": tests["autocorrelation"],
        "local_moran": tests["local_moran"],
        "null_checks": null_check(tests["null_draws"], alternative=settings.alternative),
        "tests_under_rules": fragility.pop("sensitivity"),
        **fragility,
    }
    # The order in which batches are put together, so that the split changes no byte.
    return {name: it.sort_values("variable", kind="stable", ignore_index=True) for name, it in tables.items()}
