"""Measure the default detector and the published ones on planted faults.

    python -m benchmarks.outlier_accuracy fields [STUDY...]   Matérn fields: a grid, Tokyo, each study's map
    python -m benchmarks.outlier_accuracy planted STUDY...    faults planted in each study's own data
    python -m benchmarks.outlier_accuracy sizes STUDY...      flags among small places, in the unaltered data

Of a large map, each replicate of `planted` takes 3,200 adjacent places.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

import vicinal
from vicinal.data.thresholds import DEFAULT_DETECTOR
from vicinal.outliers.tables import METHODS, Observations, conditional_table
from vicinal.simulation.outliers import FIELD_FAULTS, GRID_SIDE, field_scores, observed_scores
from vicinal.simulation.sites import grid_sites, window
from vicinal.simulation.suspects import MOST_PLACES
from vicinal.weights.ground import ground_points

SMOOTHNESSES = (0.5, 1.5)
PLANTED_FAULTS = ("random_swap", "copied_row", "tenfold")
SCORES = ["fault", "detector", "tested_share", "measure", "value"]
MEASURES = ["kappa", "average_precision", "right_variable", "any_outlier"]


def on_fields(studies, methods, replicates, rng):
    tokyo = gpd.read_file(Path(find_spec("libpysal").origin).parent / "examples/tokyo/tokyomet262.shp")
    maps = {"grid": grid_sites(GRID_SIDE).points, "tokyo": tokyo.centroid.get_coordinates()}
    maps |= {path.stem: ground_points(vicinal.load(path).geometry) for path in studies}
    rows = [
        (f"{name}, {smoothness}", *row)
        for name, points in maps.items()
        for smoothness in SMOOTHNESSES
        for _ in range(replicates)
        for row in field_scores(points.to_numpy(), smoothness, FIELD_FAULTS, methods, rng)
    ]
    scores = pd.DataFrame(rows, columns=["data", *SCORES])
    return summary(pd.concat([scores, scores.assign(data="all")]))


def planted(studies, methods, replicates, rng):
    rows = []
    for path in studies:
        dataset = vicinal.load(path)
        points = ground_points(dataset.geometry)
        for _ in range(replicates):
            part = dataset.at(window(points, MOST_PLACES, rng))
            scores = observed_scores(part, points, PLANTED_FAULTS, methods, rng)
            rows += [(path.stem, *row) for row in scores]
    return summary(pd.DataFrame(rows, columns=["data", *SCORES]))


def sizes(studies, *_):
    rows = {}
    for path in studies:
        dataset = vicinal.load(path)
        if (population := dataset.population) is None:
            print(f"Skipped {path.name}: it names no population.")
            continue
        observations = Observations.of(dataset, ground_points(dataset.geometry))
        table = conditional_table(observations, None)[0].dropna(subset="rank")
        is_small = population[table.index] <= population[table.index].quantile(0.25)
        for statuses in (["outlier"], ["outlier", "unusual"]):
            flagged = table["status"].isin(statuses)
            small, rest = flagged[is_small], flagged[~is_small]
            ratio = small.mean() / rest.mean() if rest.any() else np.nan
            rows[path.stem, " or ".join(statuses)] = (
                *observations.joint.values.shape,
                small.sum(),
                rest.sum(),
                ratio,
            )
    return pd.DataFrame(rows, index=["units", "variables", "smallest quarter", "rest", "ratio of rates"]).T


def summary(scores):
    """Means, with their standard errors."""
    scores = scores[(scores["tested_share"] == 1) & scores["measure"].isin(MEASURES)]
    groups = scores.groupby(["data", "fault", "measure", "detector"], sort=False)["value"]
    return (groups.mean().map("{:.3f}".format) + groups.sem().map(" ({:.3f})".format)).unstack(fill_value="")


def main():
    parts = {"fields": on_fields, "planted": planted, "sizes": sizes}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("studies", nargs="*", type=Path)
    parser.add_argument("--replicates", type=int, default=30)
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--default-only", action="store_true", help="leave out the published detectors")
    given = parser.parse_args()
    methods = [DEFAULT_DETECTOR] if given.default_only else METHODS
    table = parts[given.part](given.studies, methods, given.replicates, np.random.default_rng(given.seed))
    print(table.to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
