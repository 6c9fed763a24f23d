"""Measure the tests and the default detector on survey estimates, at a real file's margins of error.

    python -m benchmarks.margin_accuracy noise STUDY   per cent of maps of pure sampling noise with a finding
    python -m benchmarks.margin_accuracy power STUDY   per cent found of faint patterns and of planted faults

The study lends its map, its population, and the level and margins of each variable that has any. Noise is
`fixed` (Gaussian, at the published margins) or `redrawn` (skewed, with margins that follow the estimate,
are themselves off by a fifth, are rounded, and are unknown for 2% of places).
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.dependence.estimates import estimates_in
from vicinal.noise.tables import chance_share, margin_variances
from vicinal.outliers.tables import Observations, conditional_table
from vicinal.weights.adjacency import Adjacency
from vicinal.weights.ground import ground_points

MARGIN_NOISE, UNKNOWN, PLANTED = 0.2, 0.02, 0.005
# The variance of a faint pattern, over the mean sampling variance.
FAINT = 0.05


def survey(truth, errors, noise, rng):
    """Estimates and their published standard errors."""
    if noise == "fixed":
        return truth + errors * rng.standard_normal(len(errors)), errors
    sample = truth / np.maximum(errors, 1e-4 * truth) ** 2
    # Few sampled cases, of unequal weights: a small share is skewed, and often zero.
    values = rng.gamma(rng.poisson(2 * truth * sample)) / (2 * sample)
    published = errors * np.sqrt(values / truth) * rng.lognormal(0, MARGIN_NOISE, len(errors))
    published[rng.random(len(errors)) < UNKNOWN] = np.nan
    digits = 2 - int(np.floor(np.log10(np.median(truth) * 5)))
    return values.round(digits + 1), published.round(digits + 1)


def outliers(dataset, points):
    return conditional_table(Observations.of(dataset, points), None)[0]


def has_verdict(dataset, graph):
    """As the report judges: rank Moran, at 5% for clustering and 1% for dispersion."""
    [row] = vicinal.autocorrelation(dataset, graph, "rank_moran", permutations=999).itertuples()
    return row.p_greater <= 0.05 or row.p_less <= 0.01


def on_noise(real, name, noise, given, graph, points, rng, local):
    level, errors = real.values[name].median(), real.errors[name].to_numpy()
    values, published = survey(np.full(len(errors), level), errors, noise, rng)
    dataset = drawn(real, values, published, given)
    table = outliers(dataset, points)
    scores = {
        "verdict": has_verdict(dataset, graph),
        "outlier": (table["status"] == "outlier").any(),
        "likely error": table["likely_error"].any(),
    }
    for estimates in estimates_in(dataset).values():
        scores["share"] = chance_share(margin_variances(estimates))["value"]
    if local:
        clusters = vicinal.local_moran(dataset, graph, rank=True)["cluster"]
        scores["cluster"] = (~clusters.isin(["none", "not_tested"])).any()
    return scores


def on_signal(real, name, noise, given, graph, points, rng, local):
    """A faint copy of the real map under noise; and the real map, with cells off by a factor of ten."""
    values, errors = real.values[name].to_numpy(), real.errors[name].to_numpy()
    pattern = graph.standardised("row") @ (values - values.mean())
    truth = np.median(values) + pattern / pattern.std() * np.sqrt(FAINT * np.mean(errors**2))
    faint = drawn(real, *survey(np.maximum(truth, np.median(values) / 10), errors, noise, rng), given)
    is_planted = (rng.random(len(values)) < PLANTED) & (values > 0)
    wrong = values * np.where(is_planted, rng.choice([0.1, 10], len(values)), 1)
    is_outlier = (outliers(drawn(real, wrong, errors, given), points)["status"] == "outlier").to_numpy()
    return {
        "pattern": has_verdict(faint, graph),
        "times ten": pd.Series(is_outlier[wrong > values]).mean(),
        "a tenth": pd.Series(is_outlier[wrong < values]).mean(),
    }


def drawn(real, values, errors, given):
    population = real.population if given in ("both", "population", "count") else None
    errors = pd.Series(errors, real.ids) if given in ("both", "margins", "count") else None
    if given == "count":
        model, bases = (
            pd.DataFrame({"model": "events", "scale": 100}, ["value"]),
            population.to_frame("value"),
        )
        return Dataset.of(
            pd.Series(values, real.ids), population, errors=errors, bases=bases, variables=model
        )
    return Dataset.of(pd.Series(values, real.ids), population, errors=errors)


def measure(study, score, design, replicates, rng, local=0):
    rows = []
    for name in study.errors:
        real = study.at(study.ids[study.values[name].notna()])
        # A place whose margin is unknown still has noise.
        real = replace(real, errors=pd.DataFrame({name: estimates_in(real)[name].likeliest ** 0.5}, real.ids))
        points = ground_points(real.geometry)
        graph = Adjacency.from_graph(vicinal.neighbours(real.geometry), real.ids)
        for case, replicate in product(product(*design.values()), range(replicates)):
            scores = score(real, name, *case, graph, points, rng, replicate < local)
            rows.append({"variable": name, **dict(zip(design, case, strict=True)), **scores})
    return pd.DataFrame(rows).set_index(["variable", *design]).astype(float)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["noise", "power"])
    parser.add_argument("study", type=Path)
    parser.add_argument(
        "--given", nargs="+", default=["both", "margins"], help="or count, population, neither"
    )
    parser.add_argument("--replicates", type=int, default=20)
    parser.add_argument("--local", type=int, default=5, help="the replicates that also get local tests")
    parser.add_argument("--seed", type=int, default=101)
    given = parser.parse_args()
    design = {"noise": ("fixed", "redrawn"), "given": given.given}
    score, rng = on_noise if given.part == "noise" else on_signal, np.random.default_rng(given.seed)
    scores = measure(vicinal.load(given.study), score, design, given.replicates, rng, given.local)
    for factors in (["variable", "given"], ["noise", "given"], ["given"]):
        print((100 * scores.groupby(factors).mean()).round(1).to_string())
    print(f"{len(scores)} maps")


if __name__ == "__main__":
    main()
