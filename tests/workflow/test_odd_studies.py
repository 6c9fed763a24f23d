"""Studies at the edge give a right result or a clear error."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import yaml
from support.maps import grid
from support.studies import Project


def study_of(folder, shapes, columns, **keys):
    """A map whose own columns are the only table."""
    frame = gpd.GeoDataFrame(columns, geometry=list(shapes), crs="EPSG:31370")
    frame.assign(code=[f"p{number:03d}" for number in range(len(frame))]).to_file(folder / "map.gpkg")
    study = {"boundaries": {"source": "map.gpkg", "id": "code"}, "variables": list(columns), **keys}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return Project(folder)


def test_three_units_and_one_variable_give_a_report_that_tests_nothing(tmp_path):
    project = study_of(tmp_path, grid(1, 3), {"x": [1.0, 5.0, 2.0]})
    project.vicinal("run")
    assert project.table("verdicts")[["verdict", "reason"]].to_numpy().tolist() == [
        ["not_tested", "too_few_units"]
    ]
    assert set(project.table("outliers")["status"]) == {"not_tested"}


def test_ties_gaps_and_extreme_magnitudes_on_scattered_points(tmp_path):
    rng = np.random.default_rng(1)
    centres = np.repeat(rng.uniform(0, 200_000, (20, 2)), 5, axis=0)
    level = np.repeat(rng.normal(size=20), 5) + rng.normal(0, 0.2, 100) + 10
    columns = {"plain": level, "huge": level * 1e150, "minute": level * 1e-150, "ties": np.full(100, 7.0)}
    columns["lonely"] = np.where(np.arange(100) == 0, 1.0, np.nan)
    project = study_of(tmp_path, shapely.points(centres + rng.normal(0, 50, (100, 2))), columns)
    assert "knn" in project.vicinal("run", expect=2).stderr

    project.edit(lambda study: study.update(weights={"rule": "knn", "k": 3}))
    project.vicinal("run")
    assert project.table("neighbourhoods")["component"].nunique() == 20
    verdicts = project.table("verdicts").set_index("variable")
    assert verdicts["verdict"].to_dict() == {
        **dict.fromkeys(["plain", "huge", "minute"], "clustered"),
        **dict.fromkeys(["ties", "lonely"], "not_tested"),
    }
    np.testing.assert_allclose(verdicts.loc[["huge", "minute"], "moran"], verdicts.loc["plain", "moran"])


def test_a_variable_with_no_value_is_named(tmp_path):
    project = study_of(tmp_path, grid(3), {"void": pd.Series([np.nan] * 9), "x": np.arange(9.0) ** 2})
    project.vicinal("run")
    assert project.table("verdicts").set_index("variable").loc["void", "reason"] == "missing"


def test_cells_at_the_limits_of_size_leave_the_verdicts(tmp_path):
    rng, place = np.random.default_rng(1), np.arange(100)
    level, people = 20 + place / 10 + rng.normal(size=(3, 100)), rng.integers(2000, 9000, 100)
    columns = {
        "high": np.where(place == 33, 1e300, level[0]),
        "both": np.select([place == 15, place == 66], [1e300, -1e300], level[1]),
        "cases": np.where(place == 44, 1e18, rng.poisson(people * level[2] / 100)),
        "people": np.where(place == 77, 1e18, people),
    }
    rate = {"count": "cases", "per": "people", "model": "events"}
    variables = {"high": {"value": "high"}, "both": {"value": "both"}, "rate": rate}
    project = study_of(tmp_path, grid(10), columns, population="people", variables=variables)
    project.vicinal("run")
    assert list(project.table("verdicts")["verdict"]) == ["clustered"] * 3
    flagged = project.table("outliers").query("status == 'outlier'")
    assert {"p015", "p033", "p044", "p066"} <= set(flagged["id"])
