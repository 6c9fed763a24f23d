"""A release of a confidential study does not depend on the cells that it withholds."""

import json
import re
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from support.releases import holds
from support.reports import pdf_text, section_text
from support.studies import write_project

PLACE = "u000020"


def released(folder, seniors):
    """All but a few of the place's 76,543 residents are seniors, or only a few are."""
    project = write_project(folder)

    def change(table):
        table.loc[table["code"] == PLACE, ["residents", "seniors"]] = 76_543, seniors
        return table.assign(others=table["residents"] - table["seniors"])

    project.edit_table("people.csv", change)
    project.edit(lambda it: it["variables"].update(others={"value": "others"}))
    project.edit(lambda it: it.update(confidential={"min_count": 5}))
    project.vicinal("run")
    return project


def contents(project):
    """Each file, without the hash and size of the input and the release's name, which derives from them."""
    provenance = json.loads((project.latest / "provenance.json").read_text())
    hashes = [it["sha256"] for it in provenance["inputs"]] + [provenance["fingerprint"]]
    found = {}
    for path in (it for it in project.latest.rglob("*") if it.is_file()):
        if path.suffix == ".gpkg":
            text = gpd.read_file(path, layer=0).to_csv()
        elif path.suffix == ".xlsx":
            text = "".join(it.to_csv() for it in pd.read_excel(path, None, engine="calamine").values())
        elif path.name in ("provenance.json", "datapackage.json"):
            text = re.sub(r'[0-9a-f]{12,}|"bytes": \d+|\d{4}-\d\d-\d\dT[\d:]+', "", path.read_text())
        else:
            text = pdf_text(path) if path.suffix == ".pdf" else path.read_text(encoding="utf-8")
        text = re.sub(r"\d{8}T\d{6}Z-\w*", "", text)
        text = re.sub("|".join(f"{it[:8]}[0-9a-f]*" for it in hashes), "", text)
        found[path.relative_to(project.latest)] = text
    return found


def test_no_file_tells_two_deliveries_apart_that_differ_in_withheld_cells(tmp_path):
    first, second = released(tmp_path / "a", 3), released(tmp_path / "b", 76_541)
    one, other = contents(first), contents(second)
    assert {it.suffix for it in one} >= {".csv", ".html", ".svg", ".pdf", ".gpkg", ".json", ".xlsx"}
    assert one.keys() == other.keys()
    assert [name for name in one if one[name] != other[name]] == []

    files = [first.latest / name for name in one]
    assert not any(holds(path, 76_540) for path in files)
    assert {path.suffix for path in files if holds(path, 76_543)} >= {".csv", ".html"}
    # SQLite packs whole numbers in its own way.
    for packed in ("units.gpkg", "tables.xlsx"):
        assert [number in one[Path(packed)] for number in ("76543", "76540")] == [True, False]
    assert np.isnan(first.table("units").set_index("id").loc[PLACE, ["seniors", "others"]].tolist()).all()
    assert first.table("flags")["flag"].tolist() == ["confidential"] * 2
    assert "values shown only" in section_text(first.latest / "report.html", "summary")

    first.edit_table("people.csv", lambda it: it.assign(seniors=it["seniors"].mask(it.index == 0, -4321)))
    assert "4321" in first.vicinal("run", expect=2).stderr
    assert "vicinal check" in first.status["cause"]
    assert "4321" not in first.status["cause"]
