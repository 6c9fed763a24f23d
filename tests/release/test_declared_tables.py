"""A table that no part of the release knows by name: how it is written, described and watched."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.releases import DECLARED, IDS, making, results, shelve

from vicinal.data.codes import Spot
from vicinal.data.conform import conformed
from vicinal.data.tables import ID, VARIABLE, Column, Table, Watch
from vicinal.errors import InputError, RunError
from vicinal.pipeline.digests import tables_digest
from vicinal.release.changes import changes
from vicinal.release.folders import OutputFolder

PEAKS = Table(
    "peaks",
    "Places above their neighbours.",
    [ID, VARIABLE, Column("spot", Spot, "Its side"), Column("above", int), Column("top", bool)],
    keys=["id", "variable"],
    watch=[Watch("spot", "spot", settings=["weights"]), Watch("top", "top", finding="true")],
)
BY_PLACE = replace(PEAKS, columns=[ID, *PEAKS.columns[2:]], keys=["id"])


def peaks():
    return pd.DataFrame({"id": IDS, "variable": "income", "spot": "hot", "above": 3, "top": True})


def test_a_frame_takes_the_declared_order_and_types():
    frame = pd.DataFrame(
        {"top": [True, None], "above": [2.0, np.nan], "spot": pd.Categorical([Spot.HOT, None])}
    ).assign(variable="a")
    table = conformed(PEAKS, frame.set_axis(pd.Index(["01", "02"], name="id")))
    assert table.column_names == PEAKS.names
    assert json.dumps([list(row.values()) for row in table.to_pylist()]) == (
        '[["01", "a", "hot", 2, true], ["02", "a", "", null, null]]'
    )
    assert conformed(PEAKS, pd.DataFrame(columns=PEAKS.names)).schema == table.schema


@pytest.mark.parametrize(
    ("frame", "problem"),
    [
        (peaks().drop(columns="top"), "lacks the columns 'top'"),
        (peaks().assign(height=1.0), "undeclared columns 'height'"),
        (peaks().assign(spot="warm"), "'spot' the undeclared codes 'warm'"),
        (peaks().assign(above=2.5), "'above' what is no int"),
        (peaks().assign(above="many"), "'above' what is no int"),
        (peaks().assign(top=0.3), "'top' what is no bool"),
        (peaks()[[*PEAKS.names, "top"]], "'top' twice"),
        (peaks()["top"], "is a Series"),
    ],
)
def test_a_frame_that_is_not_as_declared_is_refused(frame, problem):
    with pytest.raises(RunError, match=f"The table 'peaks' .*{problem}"):
        conformed(PEAKS, frame)


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"name": "../peaks"}, "lower-case"),
        ({"columns": [*PEAKS.columns, ID]}, "'id' is listed twice"),
        ({"columns": [*PEAKS.columns, Column("x", "number")]}, "type of 'x'"),
        ({"keys": ["code"]}, "'code' is not among"),
        ({"keys": []}, "needs `keys`"),
        ({"watch": [Watch("a", "id")]}, "'id' is a key"),
        ({"watch": [Watch("a", "above")]}, "'above' holds numbers"),
        ({"watch": [Watch("a", "spot", finding="warm")]}, "never holds 'warm'"),
    ],
)
def test_a_faulty_declaration_is_refused(edit, problem):
    with pytest.raises(InputError, match=problem):
        replace(PEAKS, **edit)


def test_declarations_import_nothing_heavy():
    code = (
        "import sys; from vicinal.analyses.registry import Registry; Registry().tables; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pyarrow"} & set(modules)


def test_any_edit_of_a_declaration_changes_its_digest():
    spots = [Column("spot", codes) for codes in (Spot, ("hot", "cold"), str)]
    edits = [
        {"meaning": "Tops."},
        {"watch": []},
        *({"columns": [ID, VARIABLE, it], "watch": []} for it in spots),
    ]
    digests = {tables_digest([replace(PEAKS, **edit)]) for edit in ({}, {}, *edits)}
    assert len(digests) == 1 + len(edits)


def test_the_data_package_describes_the_files_as_they_are_written(tmp_path):
    tables = {"units": results()["units"].rename(columns={"age": "=age"}), "peaks": peaks()}
    release = shelve(OutputFolder(tmp_path), making(), tables, DECLARED | {"peaks": PEAKS})
    assert "datapackage.json" in release.provenance["files"]
    described, units = json.loads((release.folder / "datapackage.json").read_text())["resources"]
    assert described["schema"]["primaryKey"] == ["id", "variable"]
    assert described["schema"]["fields"][2] == {
        "name": "spot",
        "type": "string",
        "description": "Its side",
        "constraints": {"enum": ["hot", "cold", "none", "not_tested"]},
    }
    assert [field["type"] for field in described["schema"]["fields"][3:]] == ["integer", "boolean"]
    assert [field["name"] for field in units["schema"]["fields"]] == list(
        pd.read_csv(release.folder / units["path"])
    )


def compared(folder, table, before, now, **keys):
    declared = DECLARED | {"peaks": table}
    previous = shelve(OutputFolder(folder), making(), results() | before, declared)
    found = changes(previous, results() | now, making(**keys), declared.values())
    return found[found["kind"].str.match("spot|top")].drop(columns=["name", "period"]).to_numpy().tolist()


def test_any_table_can_be_watched(tmp_path):
    before, now = peaks(), peaks().drop(7)
    before.loc[2, "top"], now.loc[3, "top"], now.loc[4, "spot"] = False, False, "cold"
    assert compared(tmp_path, PEAKS, {"peaks": before}, {"peaks": now}, seed=2) == [
        ["top_added", "income", "002", "false", "true", "settings"],
        ["top_removed", "income", "003", "true", "false", "settings"],
        ["top_removed", "income", "007", "true", "", "settings"],
        ["spot", "income", "004", "hot", "cold", ""],
    ]


@pytest.mark.parametrize(("table", "shown"), [(PEAKS, {"002", "003"}), (BY_PLACE, {"003"})])
def test_a_watch_tells_nothing_of_a_withdrawn_value(tmp_path, table, shown):
    before, now, units = peaks()[table.names], peaks()[table.names], results()["units"].drop(4)
    units.loc[1, "income"] = units.loc[2, "age"] = np.nan
    now.loc[1:4, ["spot", "top"]] = "none", False
    rows = compared(tmp_path, table, {"peaks": before}, {"peaks": now, "units": units})
    assert {row[2] for row in rows} == shown


def test_a_watch_tells_nothing_of_a_withdrawn_variable(tmp_path):
    now = {"peaks": peaks().assign(variable="age"), "units": results()["units"].drop(columns="income")}
    assert {(row[0], row[1]) for row in compared(tmp_path, PEAKS, {"peaks": peaks()}, now)} == {
        ("top_added", "age")
    }


@pytest.mark.parametrize("before", [{}, {"peaks": peaks()[["id", "variable", "above"]]}])
def test_a_table_or_column_that_is_new_has_not_changed(tmp_path, before):
    assert compared(tmp_path, PEAKS, before, {"peaks": peaks()}) == []


def test_a_kind_of_change_has_one_owner():
    with pytest.raises(InputError, match="'cluster'"):
        changes(None, {}, making(), [*DECLARED.values(), replace(PEAKS, watch=[Watch("cluster", "spot")])])
