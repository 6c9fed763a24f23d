"""The level and power of the residual tests: `python -m benchmarks.model_accuracy MAPS STUDY...`.

Two clustered predictors are drawn on each study's real neighbours and populations. The errors are
independent, but for the last design. Each figure is the share of maps with p <= 0.05.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.modelling.model import ALPHA, Model
from vicinal.modelling.sample import Sample
from vicinal.weights.adjacency import Adjacency

MEDIAN_COUNTS = {"counts of 0.3": 0.3, "counts of 2": 2, "counts of 20": 20}
DESIGNS = ("gaussian", "heavy tails", "wrong predictor cell", *MEDIAN_COUNTS, "clustered errors")
PREDICTOR_RHO, ERROR_RHO, ROUNDS = 0.95, 0.2, 60
# Few shuffles with which the level can be reached exactly.
PERMUTATIONS = 39


def field(weights: csr_array, rho: float, rng: np.random.Generator) -> np.ndarray:
    values = noise = rng.standard_normal(weights.shape[0])
    for _ in range(ROUNDS):
        values = rho * (weights @ values) + noise
    return (values - values.mean()) / values.std()


def drawn(design: str, people: pd.Series, weights: csr_array, rng: np.random.Generator) -> Dataset:
    """Counts come as ready-made rates, which tell the tests least."""
    n, (first, second) = len(people), (field(weights, PREDICTOR_RHO, rng) for _ in range(2))
    if median := MEDIAN_COUNTS.get(design):
        # Bounded, so that the risk is linear: cutting it off at zero would leave a real pattern.
        first, second = np.clip([first, second], -2.4, 2.4)
        risk = (1 + 0.25 * first + 0.15 * second) * median / people.median()
        y = rng.poisson(risk * people.fillna(0)) / people.where(people > 0)
    elif design == "clustered errors":
        y = first + second + field(weights, ERROR_RHO, rng)
    else:
        y = first + second + (rng.standard_t(2, n) if design == "heavy tails" else rng.standard_normal(n))
    if design == "wrong predictor cell":
        first[rng.integers(n)] = 100
    return Dataset.of(pd.DataFrame({"y": y, "first": first, "second": second}, people.index), people)


def rejections(design: str, people: pd.Series, adjacency: Adjacency, maps: int, seed: int) -> pd.Series:
    rng, weights = np.random.default_rng([seed, DESIGNS.index(design)]), adjacency.standardised("row")
    rows = []
    for number in range(maps):
        model = Model(Sample.of(drawn(design, people, weights, rng)), adjacency, PERMUTATIONS, number)
        row = {
            name: model.tests[name]["p_value"] <= ALPHA for name in ("moran", "rank_moran", "robust_moran")
        }
        row["cliff_ord"] = model.tests["moran"]["p_normal"] <= ALPHA
        row["zones"] = bool(model.zones and len(model.zones.zones))
        rows.append(row | {"fits_differ": model.differ, "wild": model.wild.any()})
    return pd.DataFrame(rows).mean()


def main() -> None:
    maps, *studies = sys.argv[1:]
    for study in studies:
        dataset = vicinal.load(study)
        adjacency = Adjacency.from_graph(vicinal.neighbours(dataset.geometry), dataset.ids)
        if dataset.population is None:
            sys.exit(f"{study} has no population.")
        table = {it: rejections(it, dataset.population, adjacency, int(maps), 2) for it in DESIGNS}
        print(Path(study).stem, (100 * pd.DataFrame(table).T).round(1).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
