"""The accuracy targets, on few replicates; benchmarks/outlier_accuracy.py measures them on many."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from support.fields import grid_points
from support.maps import example

from vicinal import local_outliers
from vicinal.data.dataset import Dataset
from vicinal.outliers.tables import METHODS
from vicinal.simulation.outliers import FIELD_FAULTS, agreement, field_scores, observed_scores, plant
from vicinal.weights.ground import ground_points


def means(rows):
    scores = pd.DataFrame(rows, columns=["fault", "detector", "share", "measure", "value"])
    return scores[scores["share"] == 1].groupby(["fault", "measure", "detector"])["value"].mean()


@pytest.fixture(scope="module")
def belgium(shared):
    folder = shared / "data/belgium"
    table = pd.read_csv(folder / "derived/indicators_589.csv", index_col="nis")
    shapes = gpd.read_file(folder / "municipalities_589.gpkg", columns=["CD_MUNTY_REFNIS"])
    return table, shapes.geometry.set_axis(shapes["CD_MUNTY_REFNIS"].astype(int))


def test_matern_fields():
    rng = np.random.default_rng(31)
    maps = grid_points(20), ground_points(example("tokyo").geometry).to_numpy()
    scores = means(
        row
        for points in maps
        for smoothness in (0.5, 1.5) * 5
        for row in field_scores(points, smoothness, FIELD_FAULTS, ["conditional"], rng)
    ).droplevel("detector")
    assert scores["component_swap", "kappa"] >= 0.95
    assert scores["random_swap", "kappa"] >= 0.80
    assert scores["none", "any_outlier"] <= 0.05


def test_p_values_are_near_uniform_on_noise_and_nothing_is_misplaced():
    geometry = gpd.GeoSeries.from_xy(*grid_points(70).T)
    result = local_outliers(pd.DataFrame(np.random.default_rng(32).normal(size=(4900, 5))), geometry)
    assert (result["p_value"] < 0.1).mean() == pytest.approx(0.1, abs=0.02)
    assert 0.003 < (result["p_value"] < 0.01).mean() < 0.013
    assert result["posterior"].max() < 0.1


def test_rows_swapped_in_belgium(belgium):
    table, geometry = belgium
    rng, faults = np.random.default_rng(33), ["random_swap"] * 4
    scores = means(
        observed_scores(
            Dataset.of(table.iloc[:, 3:], table["population"]), ground_points(geometry), faults, METHODS, rng
        )
    )
    swaps = scores["random_swap", "kappa"]
    assert swaps["conditional"] >= 0.80
    assert 1 - swaps["conditional"] <= (1 - swaps.drop("conditional").max()) / 2


def test_tenfold_cells_planted_in_belgium(belgium):
    table, geometry = belgium
    rng, values = np.random.default_rng(33), table.iloc[:, 3:]
    is_sound = local_outliers(values, geometry, population=table["population"])["status"] != "outlier"
    runs = []
    for _ in range(4):
        planted = plant(values.to_numpy(), None, "tenfold", 0, rng)
        cells, wrong = planted.values, planted.wrong_column
        data = pd.DataFrame(cells, values.index)
        runs.append(
            local_outliers(data, geometry, population=table["population"]).assign(wrong=wrong)[is_sound]
        )
    result = pd.concat(runs)
    is_faulty, flagged = result["wrong"] >= 0, result["status"] == "outlier"
    assert agreement(is_faulty, flagged)["kappa"] >= 0.80
    assert (result["driver"] == result["wrong"])[is_faulty & flagged].mean() >= 0.95


def test_belgiums_real_outliers_stay_flagged_and_are_not_called_errors(belgium):
    table, geometry = belgium
    result = local_outliers(table.iloc[:, 2:], geometry, population="population").set_axis(table["name_fr"])
    assert set(result.loc[["Knokke-Heist", "Koksijde", "Herbeumont"], "status"]) == {"outlier"}
    assert result.loc["Knokke-Heist", "driver"] == "municipal_tax_per_resident"
    assert "ordinary" not in set(result.loc[["La Panne", "Ottignies-Louvain-la-Neuve"], "status"])
    assert result.loc["La Panne", "rank"] <= 10
    assert not result["likely_error"].any()
