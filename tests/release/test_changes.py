import copy

import numpy as np
import pytest
from support.releases import DECLARED, making, results, shelve

from vicinal.errors import InputError, RunError
from vicinal.pipeline.plan import plan_release
from vicinal.release.changes import changes as all_changes
from vicinal.release.figures import Figures
from vicinal.release.folders import OutputFolder
from vicinal.release.guard import check_against as guard
from vicinal.release.pruning import prune_releases


def changes(previous, tables, provenance):
    return all_changes(previous, tables, provenance, DECLARED.values())


def check_against(previous, provenance, units):
    return guard(previous, provenance, Figures.of({"units": units}))


@pytest.fixture
def previous(tmp_path):
    return shelve(OutputFolder(tmp_path), making())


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
        "period",
    ]


def test_every_kind_of_change_is_listed(previous):
    now = copy.deepcopy(results())
    now["units"].loc[3, "income"], now["units"].loc[6, "income"] = 10, np.nan
    now["units"].loc[39, ["id", "name"]] = ["999", "New town"]
    now["units"] = now["units"].rename(columns={"age": "wealth"})
    now["outliers"].loc[[1, 3], "status"] = ["unusual", "outlier"]
    now["verdicts"].loc[1, ["verdict", "strength"]] = "no_evidence", "weak"
    now["verdicts"].loc[0, "strength"] = "moderate"
    now["local_moran"].loc[[2, 6, 20], "rank_cluster"] = ["none", "not_tested", "high-high"]
    found = changes(previous, now, making(table="d"))
    assert found.drop(columns=["cause", "period"]).to_numpy().tolist() == [
        ["input", "", "", "t.csv", "a" * 12, "d" * 12],
        ["place_added", "", "999", "New town", "", ""],
        ["place_removed", "", "039", "=Town 039", "", ""],
        ["variable_added", "wealth", "", "", "", ""],
        ["variable_removed", "age", "", "", "", ""],
        ["value", "income", "003", "=Town 003", "1.0", "10.0"],
        ["value_withdrawn", "income", "006", "=Town 006", "", ""],
        ["outlier_added", "income", "003", "=Town 003", "ordinary", "outlier"],
        ["outlier_removed", "income", "001", "=Town 001", "outlier", "unusual"],
        ["verdict", "income", "", "", "clustered", "no_evidence"],
        ["strength", "age", "", "", "strong", "moderate"],
        ["cluster", "income", "002", "=Town 002", "low-low", "none"],
        ["cluster", "income", "020", "=Town 020", "none", "high-high"],
    ]


@pytest.mark.parametrize(
    ("withdraw", "kind"),
    [
        (lambda units: units.assign(income=units["income"].drop(1)), "value_withdrawn"),
        (lambda units: units.assign(income=np.nan), "value_withdrawn"),
        (lambda units: units.drop(1), "place_removed"),
    ],
    ids=["cell", "column", "place"],
)
def test_nothing_is_told_of_a_withdrawn_value(previous, withdraw, kind):
    now = results()
    now["units"] = withdraw(now["units"])
    now["outliers"].loc[1, "status"] = now["local_moran"].loc[1, "rank_cluster"] = "not_tested"
    found = changes(previous, now, making()).query("id == '001'")
    assert found[["kind", "old", "new"]].to_numpy().tolist() == [[kind, "", ""]]


@pytest.mark.parametrize(
    ("keys", "old"),
    [
        ({}, "1.0"),
        ({"zero": ["-"]}, ""),
        ({"aggregate": "sum"}, ""),
        ({"columns": {"income": {"column": "a", "no_rows": "zero"}}}, ""),
    ],
)
def test_a_zero_that_may_be_a_withdrawal_hides_the_value_before_it(previous, keys, old):
    now = results()
    now["units"].loc[3, "income"] = 0
    found = changes(previous, now, making(tables=[{"source": "t.csv", "id": "c", **keys}]))
    assert found.query("kind == 'value'")[["old", "new"]].to_numpy().tolist() == [[old, "0.0"]]


@pytest.mark.parametrize(("confidential", "old"), [(None, "3.0"), ({"min_count": 5}, "")])
def test_a_study_that_has_become_confidential_repeats_no_old_value(previous, confidential, old):
    now = results()
    now["units"].loc[9, "income"] = 30
    found = changes(previous, now, making(confidential=confidential))
    assert found.query("kind == 'value'")[["old", "new"]].to_numpy().tolist() == [[old, "30.0"]]


def test_neither_its_cluster_nor_its_place_in_the_list_tells_of_a_hidden_value(previous):
    now = results()
    now["units"].loc[[2, 5, 8], "income"] = [30, 0, 2.7]
    now["local_moran"].loc[[2, 5], "rank_cluster"] = "none"
    found = changes(previous, now, making(tables=[{"source": "t.csv", "id": "c", "zero": ["-"]}]))
    assert found.query("kind == 'value'")["id"].tolist() == ["002", "008", "005"]
    assert found.query("kind == 'cluster'")["id"].tolist() == ["002"]


def test_a_place_that_is_tested_for_the_first_time_has_not_changed_its_cluster(tmp_path):
    before = results()
    before["local_moran"]["rank_cluster"] = "not_tested"
    assert changes(shelve(OutputFolder(tmp_path), making(), before), results(), making()).empty


def test_revisions_come_largest_first_whatever_their_unit(tmp_path):
    before = results()
    before["units"]["population"] = 1000.0 * np.arange(1, 41)
    now = copy.deepcopy(before)
    before["units"].loc[0, "income"] = np.nan
    now["units"].loc[[2, 30, 35], "income"] += [0.001, -5, 100]
    now["units"].loc[4, "population"] += 500
    found = changes(shelve(OutputFolder(tmp_path), making(), before), now, making())
    assert found["id"].tolist() == ["035", "030", "004", "002", "000"]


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
    newer = shelve(OutputFolder(tmp_path), making(2, previous.id))
    with pytest.raises(RunError, match="Another run"):
        shelve(OutputFolder(tmp_path), making(3, previous.id))
    assert OutputFolder(tmp_path).latest() == newer


def test_pruning_spares_the_inputs_of_the_releases_that_stay(previous, tmp_path):
    outdir = OutputFolder(tmp_path)
    newer = shelve(outdir, making(2, previous.id, table="d"))
    for letter in "abd":
        (outdir.inputs / (letter * 64)).mkdir(parents=True)
    assert prune_releases(outdir, keep=2) == []
    assert prune_releases(outdir, keep=1) == [previous]
    assert outdir.all() == [newer]
    assert sorted(path.name[0] for path in outdir.inputs.iterdir()) == ["b", "d"]


def test_an_unrelated_edit_does_not_switch_the_guard_off(previous):
    units = results()["units"].assign(age=np.nan)
    edited = making(boundaries={"source": "m.gpkg", "id": "c", "name": "town"}, variables=["age", "income"])
    with pytest.raises(InputError, match="'age' fell"):
        check_against(previous, edited, units)


@pytest.mark.parametrize("name", ["tables/units.csv", "provenance.json"])
def test_a_damaged_latest_is_passed_over(previous, tmp_path, name):
    outdir = OutputFolder(tmp_path)
    (shelve(outdir, making(2, previous.id)).folder / name).unlink()
    assert plan_release({}, {}, outdir).previous == previous.id
    assert shelve(outdir, making(3, previous.id)).has_whole_tables()
