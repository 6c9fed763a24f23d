"""Files of six statistical offices, against values computed independently with pandas."""

import json
from pathlib import Path

import pandas as pd
import pytest

from vicinal.analyses.registry import load_study, parse_study
from vicinal.errors import InputError
from vicinal.ingest.check import read_study
from vicinal.ingest.propose.joins import propose_joins
from vicinal.ingest.propose.study import propose_study

STUDIES = [
    "belgium",
    "wallonia",
    "belgium-raw",
    "belgium-merged",
    "netherlands",
    "france",
    "italy",
    "germany",
    "usa",
]


def read(study, folder):
    return read_study(study, lambda spec: (folder / spec.source, Path(spec.source).name))


@pytest.mark.parametrize("name", STUDIES)
def test_studies(shared, name):
    folder = shared / "studies"
    expected = json.loads((folder / "expected.json").read_text())[name]
    _, joined, formed = read(load_study(folder / f"{name}.yaml"), folder)
    assert len(formed.dataset.table()) == expected["polygons"]
    for variable, figures in expected["variables"].items():
        assert formed.dataset.table()[variable].count() == figures["present"]
        assert formed.dataset.table()[variable].mean() == pytest.approx(figures["mean"], rel=1e-6)
    if name == "belgium-raw":
        assert (joined[-1].audit["status"] == "no_row").sum() == 27


@pytest.mark.parametrize(
    ("country", "key", "population", "variables"),
    [
        ("netherlands", "RegioS", "TotaleBevolking_1", 230),
        ("italy", "Codice catastale", "Numero contribuenti", 40),
        ("germany", "#2", "31.12.2015 | Insgesamt", 30),
    ],
)
def test_init_alone_gives_a_working_study(shared, tmp_path, country, key, population, variables):
    folder = shared / "data" / country
    (tmp_path / "s.yaml").write_text(
        propose_study(next(folder.glob("*.json")), sorted(folder.glob("*.csv"))), "utf-8"
    )
    study = load_study(tmp_path / "s.yaml")
    _, joined, formed = read(study, folder)
    assert (study.tables[0].id, study.population) == (key, population)
    assert min(table.detected["coverage"] for table in joined) > 0.99
    assert len(formed.dataset.variables) >= variables


def test_lost_zeros_are_repaired_and_a_better_key_is_named(shared):
    folder = shared / "data" / "italy"
    keys = {
        "boundaries": {"source": next(folder.glob("*.json")).name, "id": "com_istat_code"},
        "tables": [{"source": next(folder.glob("*2020.csv")).name, "id": "Codice Istat Comune"}],
    }
    audit = read(parse_study(keys, "study"), folder)[1][0].audit
    theirs = pd.read_csv(folder / keys["tables"][0]["source"], sep=";", index_col=False)[
        "Codice Istat Comune"
    ]
    polygons = audit[audit["status"] != "no_polygon"]
    shared_codes = polygons["id"].astype(int).isin(theirs)
    assert (polygons["status"] != "no_row").equals(shared_codes)
    assert (polygons["status"] == "repaired").sum() > 7000
    with pytest.raises(InputError, match=r"'Codice catastale'.*'com_catasto_code'"):
        read(parse_study(keys | {"min_coverage": 0.99}, "study"), folder)


@pytest.mark.parametrize(
    ("area", "table", "place", "column", "value"),
    [
        ("usa/gz_2010_us_050_00_20m.json", "usa/co-est2019-alldata.csv", "13001", "CENSUS2010POP", 18236),
        (
            "brazil/geojs-33-mun.json",
            "brazil/estimativa_dou_2020.xls",
            "3304557",
            "POPULAÇÃO ESTIMADA",
            6747815,
        ),
    ],
)
def test_init_finds_split_keys(shared, area, table, place, column, value):
    *_, (joined,) = propose_joins(area, [table], (shared / "data").joinpath, None, None)
    assert joined.columns.loc[place, column] == value


def test_init_stops_at_a_table_of_an_older_boundary_year(shared):
    folder = shared / "data" / "europe"
    with pytest.raises(InputError, match=r"(?s)of 334 polygons.*EL51.*EL11.*different boundary years"):
        propose_study(folder / "NUTS_RG_60M_2021_4326.geojson", [folder / "lfst_r_lfu3rt_2014.tsv"])
