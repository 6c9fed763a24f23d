"""`vicinal.open_release`."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import vicinal
from vicinal.data.tables import ID, Column, Table
from vicinal.files import sha256_of, write_json
from vicinal.release.csv_tables import write_csv
from vicinal.release.datapackage import datapackage, resource

STORED = Path(__file__).with_name("format-1")
(RELEASE,) = STORED.glob("releases/*")


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "copy", copy_function=shutil.copyfile)


@pytest.mark.parametrize("path", [RELEASE, STORED, str(STORED / "latest")])
def test_format_1_opens(path):
    release = vicinal.open_release(path)
    assert release.provenance["release"] == RELEASE.name
    assert set(release.tables) == {it.stem for it in RELEASE.glob("tables/*.csv")}
    assert release.units["id"].tolist() == release.tables["units"]["id"].tolist()
    assert release.units.crs is not None
    assert all(len(table.columns) for table in release.tables.values())
    assert release.tables["verdicts"].dtypes[["n", "tests_agree"]].tolist() == ["Int64", "boolean"]
    assert release.tables["units"].loc[0, "income"] == 20623


def test_format_2_opens_as_other_readers_see_it():
    release = vicinal.open_release(STORED.with_name("format-2"))
    assert release.units["id"].tolist() == release.tables["units"]["id"].tolist()
    assert {"outliers", "verdicts"} <= set(release.tables)
    read = pd.read_csv(release.folder / "tables/outliers.csv.gz", converters={"score": float})
    pd.testing.assert_series_equal(release.tables["outliers"]["score"], read["score"], check_exact=True)


def test_a_plugins_table_is_typed_by_its_description(copy):
    table = Table("gaps", "", [ID, Column("gap", int), Column("note", str)])
    write_csv(pa.table({"id": ["007"], "gap": [3], "note": ["=a"]}), copy / "tables/gaps.csv")
    write_json(copy / "datapackage.json", datapackage(None, [resource(table, table.names)]))
    provenance = json.loads((copy / "provenance.json").read_text())
    provenance["files"] |= {name: sha256_of(copy / name) for name in ("tables/gaps.csv", "datapackage.json")}
    write_json(copy / "provenance.json", provenance)
    assert vicinal.open_release(copy).tables["gaps"].iloc[0].tolist() == ["007", 3, "=a"]


def test_mistakes_are_named(copy, tmp_path):
    with pytest.raises(vicinal.InputError, match="Name a folder under"):
        vicinal.open_release(tmp_path / "nothing")
    with pytest.raises(KeyError, match="Did you mean 'verdicts'"):
        vicinal.open_release(copy).tables["verdict"]
    (copy / "tables/units.csv").write_text("id;name\n1;a\n")
    with pytest.raises(vicinal.InputError, match=r"units\.csv: missing, or changed"):
        vicinal.open_release(copy).tables["units"]
