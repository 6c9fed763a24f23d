"""The tests of one batch of variables. Verdicts need all batches, and come later."""

from collections.abc import Mapping

import pandas as pd

from vicinal.analyses.autocorrelation.settings import Autocorrelation
from vicinal.data.dataset import Dataset
from vicinal.dependence.rates import adjusted_values
from vicinal.dependence.sizes import size_frame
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
    adjusted = adjusted_values(own.values, own.counts, own.bases, own.models)
    sizes = size_frame(own.values, own.population, own.bases, own.models)
    tests = dependence_tables(
        own.values,
        adjusted,
        adjacency,
        sizes=sizes,
        style=style,
        seed=seed,
        study_variables=len(dataset.variables),
        **settings.model_dump(),
    )
    fragility = fragility_tables(
        own.values,
        adjusted,
        own.counts,
        own.bases,
        own.models,
        adjacency,
        other_adjacencies,
        tests["autocorrelation"],
        tests["local_moran"],
        sizes=sizes,
        style=style,
        seed=seed,
        **settings.model_dump(include={"alpha", "alternative", "trim"}),
    )
    tables = {
        "global_tests": tests["autocorrelation"],
        "local_moran": tests["local_moran"],
        "null_checks": null_check(tests["null_draws"], alternative=settings.alternative),
        "tests_under_rules": fragility.pop("sensitivity"),
        **fragility,
    }
    # The order in which batches are put together, so that the split changes no byte.
    return {name: it.sort_values("variable", kind="stable", ignore_index=True) for name, it in tables.items()}
