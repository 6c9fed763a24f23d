"""tables.xlsx, read back by another library than the one that writes it."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from support.reports import BROKEN, GAP, MARKUP, WILD, dated_report

from vicinal.files import sha256_of
from vicinal.release import main_tables
from vicinal.release.workbook import Sheet, write_workbook


def sheets_of(path):
    return pd.read_excel(path, None, engine="calamine", dtype=object)


def written(report, folder):
    main_tables.write_main_tables(report.context, folder / "tables.xlsx")
    return sheets_of(folder / "tables.xlsx")


def test_a_release_has_its_main_tables_with_labels(rich):
    sheets, units = sheets_of(rich.release / "tables.xlsx"), rich.project.table("units")
    contents, *others = sheets
    assert others == ["Places", "Regions", "Zones", "Verdicts", "Unusual places", "Suspect figures"]
    listed = sheets[contents].set_index("Sheet")["Rows"].dropna().to_dict()
    assert listed == {name: len(sheets[name]) for name in others}
    places = sheets["Places"].set_index("Code")
    assert places.index.tolist() == units["id"].tolist()
    np.testing.assert_allclose(places["Income (€)"].astype(float), units["income"], rtol=1e-15)
    assert places.loc["u000000", "Place"] == MARKUP
    assert pd.isna(places.loc[GAP, "Mean age"])
    first = sheets["Unusual places"].iloc[0]
    assert first[["Code", "Finding", "Indicator", "Unit"]].tolist() == [WILD, "Stands out", "Income", "€"]
    assert sheets["Verdicts"].set_index("Indicator").loc["Mean age", "Verdict"] == "Strongly clustered"


def test_it_is_listed_linked_and_the_same_each_time(rich, tmp_path):
    written(rich.report(), tmp_path)
    listed = json.loads((rich.release / "provenance.json").read_text())["files"]
    assert listed["tables.xlsx"] == sha256_of(tmp_path / "tables.xlsx")
    assert 'href="tables.xlsx"' in (rich.release / "report.html").read_text()


@pytest.mark.parametrize(("language", "name"), [("en", "Series"), ("fr", "Séries"), ("nl", "Reeksen")])
def test_series_have_their_margins_and_flags(rich, tmp_path, language, name):
    series = written(dated_report(rich, language=language), tmp_path)[name]
    code, _, _, period, _, _, margin, flags = series.columns[:8]
    assert (series[margin] == series[period].astype(float) - 2000).all()
    assert series.dropna(subset=flags)[[code, period]].to_numpy().tolist() == [
        [BROKEN, "2020"],
        [BROKEN, "2021"],
    ]


def test_a_sheet_without_room_points_to_its_file(rich, tmp_path, monkeypatch):
    monkeypatch.setattr(main_tables, "MOST_CELLS", 4000)
    sheets = written(dated_report(rich), tmp_path)
    assert len(sheets["Places"]) == 144
    assert sheets["Series"].to_numpy().tolist() == [["Too large for this workbook: see tables/series.csv."]]


def test_text_stays_text(tmp_path):
    texts = ["01001", "=1+1", "{=1}", "https://example.org", "<r><t>a</t></r>", "<r>&</r>", "_x0041_"]
    write_workbook(tmp_path / "a.xlsx", [Sheet("One", [["Text"], *zip(texts)])])
    assert sheets_of(tmp_path / "a.xlsx")["One"]["Text"].tolist() == texts
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        assert b"<f" not in book.read("xl/worksheets/sheet1.xml")


def test_sheets_without_rows_are_left_out(tiny):
    assert list(sheets_of(tiny.release / "tables.xlsx")) == ["Contents", "Places", "Regions", "Verdicts"]
