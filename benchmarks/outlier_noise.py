"""Measure the default detector on counts that differ by chance alone, and on real excesses among them.

    python -m benchmarks.outlier_noise noise STUDY...   per cent of maps with an alarm, and of places unusual
    python -m benchmarks.outlier_noise power STUDY...   per cent found of places with 3 or 10 times the risk

Each study lends its places and populations. Of a map with over 3,300 places, each replicate
takes the 1,500 around a random one.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.outliers.tables import Observations, conditional_table
from vicinal.simulation.fields import matern_field
from vicinal.simulation.sites import window
from vicinal.weights.ground import ground_points

MOST_WHOLE, WINDOW = 3300, 1500
FORMS = ("declared", "ready-made")
LAYOUTS = ("alone", "four rates", "beside Gaussian", "beside log-normal")
OTHERS = ["a", "b", "c"]
NOISE = {"median": (0.1, 0.3, 1, 3, 10, 50), "form": FORMS, "layout": LAYOUTS, "risk": (1,)}
POWER = {"median": (3, 10, 50), "form": FORMS, "layout": ("alone", "beside Gaussian"), "risk": (3, 10)}
PLANTED_SHARE = 0.01
SCALE = 1000.0


def one_map(points, population, rng, median, form, layout, risk):
    """Counts are Poisson or binomial by the toss of a coin. The other variables are Matérn fields."""
    rates, sizes = 4 if layout == "four rates" else 1, population.to_numpy()[:, None]
    is_planted = rng.permutation(len(sizes)) < PLANTED_SHARE * len(sizes)
    chances = np.full((len(sizes), rates), median / np.median(sizes))
    chances[is_planted, 0] *= risk
    model = rng.choice(["share", "events"]) if chances.max() < 1 else "events"
    counts = rng.binomial(sizes.astype(int), chances) if model == "share" else rng.poisson(sizes * chances)
    values = pd.DataFrame(SCALE * counts / sizes, population.index).add_prefix("rate")
    variables = bases = None
    if form == "declared":
        variables, bases = pd.DataFrame({"model": model, "scale": SCALE}, values.columns), 0 * values + sizes
    else:
        values = values.round(2 - int(np.floor(np.log10(SCALE * chances.min()))))
    if layout.startswith("beside"):
        field = matern_field(points.to_numpy(), 0.5, len(OTHERS), rng)
        values[OTHERS] = 50 + 5 * field if layout == "beside Gaussian" else np.exp(field / 5)
    observations = Observations.of(Dataset.of(values, population, bases=bases, variables=variables), points)
    table = conditional_table(observations, None)[0]
    is_outlier = table["status"] == "outlier"
    if risk > 1:
        return {"found": is_outlier[is_planted].mean(), "others flagged": is_outlier[~is_planted].mean()}
    return {
        "rate tested": "rate0" in observations.joint.transforms,
        "outlier": is_outlier.any(),
        "likely error": (table["likely_error"] | (table["exchanged_with"] != "")).any(),
        "unusual": (table["status"] == "unusual")[table["rank"].notna()].mean(),
    }


def measure(studies, design, replicates, rng):
    rows = []
    for path in studies:
        dataset = vicinal.load(path)
        points, population = ground_points(dataset.geometry), dataset.population
        points = points[population > 0]
        for case, _ in product(product(*design.values()), range(replicates)):
            ids = points.index if len(points) <= MOST_WHOLE else window(points, WINDOW, rng)
            scores = one_map(points.loc[ids], population[ids], rng, *case)
            rows.append({"map": path.stem, **dict(zip(design, case, strict=True)), **scores})
    return pd.DataFrame(rows).set_index(["map", *design]).astype(float)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["noise", "power"])
    parser.add_argument("studies", nargs="+", type=Path)
    parser.add_argument("--replicates", type=int, default=10)
    parser.add_argument("--seed", type=int, default=101)
    given = parser.parse_args()
    design = NOISE if given.part == "noise" else POWER
    scores = measure(given.studies, design, given.replicates, np.random.default_rng(given.seed))
    for factor in ("map", "median", "layout"):
        print((100 * scores.groupby(["risk", factor, "form"]).mean()).round(2).unstack().to_string())
    print(f"All {len(scores)} maps:", (100 * scores.mean()).round(2).to_dict())


if __name__ == "__main__":
    main()
