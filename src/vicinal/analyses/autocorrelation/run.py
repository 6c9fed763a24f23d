"""The tests of some variables. Verdicts need them all, and come later."""

from collections.abc import Mapping, Sequence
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
    names: Sequence[str],
) -> dict[str, pd.DataFrame]:
    own = dataset.select(names)
    options: dict[str, Any] = settings.model_dump() | {"style": style, "seed": seed}
    tests = dependence_tables(own, adjacency, study_variables=len(dataset.variables), stored=True, **options)
    results = tests["autocorrelation"], tests["local_moran"]
    shared = {
        key: options[key] for key in ("style", "seed", "alpha", "alternative", "trim", "other_permutations")
    }
    fragility = fragility_tables(own, adjacency, other_adjacencies, *results, **shared)
    return {
        "global_tests": tests["autocorrelation"],
        "local_moran": tests["local_moran"],
        "null_checks": null_check(tests["null_draws"], alternative=settings.alternative),
        "tests_under_rules": fragility.pop("sensitivity"),
        **fragility,
    }
