import copy

import numpy as np
import pandas as pd
import pytest

from vicinal.errors import InputError, RunError
from vicinal.ingest.sources import public_study
from vicinal.pipeline.plan import plan_release
from vicinal.release.changes import changes
from vicinal.release.guard import check_against
from vicinal.release.provenance import provenance_of
from vicinal.release.pruning import prune_releases
from vicinal.release.publish import publish
from vicinal.release.shelf import Shelf
from vicinal.study.load import parse_study

IDS = [f"{number:03d}" for number in range(40)]


def making(day=1, previous=None, table="a", shapes="b", software="c", coverage=1.0, **keys):
    study = {
        "boundaries": {"source": "m.gpkg", "id": "c"},
        "tables": [{"source": "t.csv", "id": "c"}],
        **keys,
    }
    plan = {
        "study": public_study(parse_study(study, "study")),
        "inputs": {
            "boundaries": {"label": "m.gpkg", "sha256": shapes * 64},
            "tables.1": {"label": "t.csv", "sha256": table * 64},
        },
        "software": software,
        "fingerprint": "f",
        "release": f"2030010{day}T000000Z-f",
        "previous": previous,
    }
    return provenance_of(plan, [{}, {"coverage": coverage}], {"vicinal": "1"})


def results():
    units = pd.DataFrame({"id": IDS, "name": [f"=Town {code}" for code in IDS], "region": ""})
    outliers = pd.DataFrame({"id": IDS, "method": "conditional", "status": "ordinary", "driver": "income"})
    outliers.loc[1, "status"] = "outlier"
    return {
        "units": units.assign(population=np.nan, income=np.arange(40) / 3, age=40.0),
        "outliers": outliers,
        "verdicts": pd.DataFrame({"variable": ["age", "income"], "verdict": "clustered"}),
    }


def shelve(shelf, provenance):
    shelf.work.mkdir(exist_ok=True)
    paths = {name: shelf.work / name for name in results()}
    for name, table in results().items():
        table.to_parquet(paths[name])
    publish(shelf, provenance, paths, [])
    return shelf.latest()


@pytest.fixture
def previous(tmp_path):
    return shelve(Shelf(tmp_path), making())


def test_equal_releases_have_no_changes(previous):
    assert changes(previous, results(), making()).empty
    assert list(changes(None, results(), making())) == [
        "kind",
        "variable",
        "id",
        "name",
        "old",
        "new",
        "cause",
    ]


def test_every_kind_of_change_is_listed(previous):
    now = copy.deepcopy(results())
    now["units"].loc[3, "income"], now["units"].loc[6, "income"] = 10, np.nan
    now["units"].loc[39, ["id", "name"]] = ["999", "New town"]
    now["units"] = now["units"].rename(columns={"age": "wealth"})
    now["outliers"].loc[[1, 3], "status"] = ["unusual", "outlier"]
    now["verdicts"].loc[1, "verdict"] = "no_evidence"
    found = changes(previous, now, making(table="d"))
    assert found.drop(columns="cause").to_numpy().tolist() == [
        ["input", "", "", "t.csv", "a" * 12, "d" * 12],
        ["place_added", "", "999", "New town", "", ""],
        ["place_removed", "", "039", "=Town 039", "", ""],
        ["variable_added", "wealth", "", "", "", ""],
        ["variable_removed", "age", "", "", "", ""],
        ["value", "income", "003", "=Town 003", "1.0", "10.0"],
        ["value", "income", "006", "=Town 006", "2.0", ""],
        ["outlier_added", "income", "003", "=Town 003", "ordinary", "outlier"],
        ["outlier_removed", "income", "001", "=Town 001", "outlier", "unusual"],
        ["verdict", "income", "", "", "clustered", "no_evidence"],
    ]


@pytest.mark.parametrize(
    ("difference", "value", "verdict"),
    [
        ({"table": "d", "title": "New"}, "data", "data"),
        ({"shapes": "d"}, "boundaries", "boundaries"),
        ({"table": "d", "weights": {"rule": "rook"}}, "data", "data+settings"),
        ({"software": "d"}, "software", "software"),
    ],
)
def test_a_change_is_blamed_only_on_what_can_reach_it(previous, difference, value, verdict):
    now = results()
    now["units"].loc[3, "income"], now["verdicts"].loc[1, "verdict"] = 10, "dispersed"
    causes = changes(previous, now, making(**difference)).set_index("kind")["cause"]
    assert (causes["value"], causes["verdict"]) == (value, verdict)


@pytest.mark.parametrize(
    ("provenance", "damage", "cause"),
    [
        (making(coverage=0.975), lambda units: units, "t.csv: coverage fell from 100.00% .* to 97.50%"),
        (making(), lambda units: units.drop(columns="age"), "'age' .* vanished"),
        (making(), lambda units: units.assign(age=units["age"].where(units.index > 9)), "'age' fell"),
        (making(), lambda units: units.iloc[:30], "30 places"),
    ],
)
def test_a_refresh_refuses_shrunken_data(previous, provenance, damage, cause):
    with pytest.raises(InputError, match=cause):
        check_against(previous, provenance, damage(results()["units"]))


def test_a_refresh_accepts_what_the_study_allows_or_asks_for(previous):
    units = results()["units"]
    assert check_against(previous, making(coverage=0.975, max_coverage_fall=0.03), units) is None
    assert check_against(previous, making(variables=["income"]), units.drop(columns="age")) is None


def test_a_late_run_cannot_replace_a_newer_release(previous, tmp_path):
    newer = shelve(Shelf(tmp_path), making(2, previous.id))
    with pytest.raises(RunError, match="Another run"):
        shelve(Shelf(tmp_path), making(3, previous.id))
    assert Shelf(tmp_path).latest() == newer


def test_pruning_spares_the_inputs_of_the_releases_that_stay(previous, tmp_path):
    shelf = Shelf(tmp_path)
    newer = shelve(shelf, making(2, previous.id, table="d"))
    for letter in "abd":
        (shelf.inputs / (letter * 64)).mkdir(parents=True)
    assert prune_releases(shelf, keep=2) == []
    assert prune_releases(shelf, keep=1) == [previous]
    assert shelf.all() == [newer]
    assert sorted(path.name[0] for path in shelf.inputs.iterdir()) == ["b", "d"]


def test_an_unrelated_edit_does_not_switch_the_guard_off(previous):
    units = results()["units"].assign(age=np.nan)
    edited = making(boundaries={"source": "m.gpkg", "id": "c", "name": "town"}, variables=["age", "income"])
    with pytest.raises(InputError, match="'age' fell"):
        check_against(previous, edited, units)


@pytest.mark.parametrize("name", ["tables/units.csv", "provenance.json"])
def test_a_damaged_latest_is_passed_over(previous, tmp_path, name):
    shelf = Shelf(tmp_path)
    (shelve(shelf, making(2, previous.id)).folder / name).unlink()
    assert plan_release({}, {}, shelf).previous == previous.id
    assert shelve(shelf, making(3, previous.id)).has_whole_tables()
