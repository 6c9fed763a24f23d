"""Populations written 2.033, where no cell of the file shows what the point means."""

import numpy as np
import pandas as pd
import pytest
from support.ingest import CODES, squares

from vicinal.errors import InputError

PEOPLE, SENIORS = np.array([2033, 14507, 3118]), np.array([335, 912, 640])
SHARE = "variables: {old: {count: seniors, per: people, scale: 100, unit: '%'}}"


@pytest.fixture
def units(files):
    def read(study, people=PEOPLE / 1000, seniors=SENIORS, file="t.csv", keys=""):
        files.write(squares(), "m.gpkg")
        table = pd.DataFrame({"code": CODES, "people": people, "seniors": seniors})
        (table.to_csv if file == "t.csv" else table.to_excel)(files.folder / file, index=False)
        sources = (
            f"boundaries: {{source: m.gpkg, id: code}}\ntables: [{{source: {file}, id: code, {keys}}}]\n"
        )
        return files.run(sources + study)[2].dataset.table()

    return read


@pytest.mark.parametrize(
    "study", [SHARE, "variables: {old: {count: seniors, per: people, scale: 100, model: share}}"]
)
def test_a_share_proves_that_its_base_is_grouped(units, study):
    read = units(f"population: people\n{study}")
    assert read["population"].tolist() == PEOPLE.tolist()
    np.testing.assert_allclose(read["old"], 100 * SENIORS / PEOPLE)


@pytest.mark.parametrize(
    "study",
    [
        "population: people",
        "variables: {all: {count: people}}",
        "variables: {old: {count: seniors, per: people, scale: 1000}}",
        "variables: {old: {value: seniors, per: people, scale: 100}}",
    ],
)
def test_a_use_that_proves_nothing_asks_for_decimal(units, study):
    with pytest.raises(InputError, match=r"'people \(t.csv\)'.* 2.033, which may stand for 2033.*`decimal`"):
        units(study)
    grouped, thousands = (units(study, keys=f"decimal: '{mark}'") for mark in ",.")
    pd.testing.assert_frame_equal(grouped, units(study, people=PEOPLE))
    assert not thousands.equals(grouped)


@pytest.mark.parametrize(("file", "keys"), [("t.csv", ""), ("t.xlsx", ""), ("t.xlsx", "decimal: ','")])
def test_thousands_that_a_spreadsheet_took_for_decimals_are_named(units, file, keys):
    with pytest.raises(InputError, match="spreadsheet took its thousands for decimals"):
        units(SHARE, people=[2.033, 14.5, 3.118], file=file, keys=keys)


def test_figures_in_thousands_and_other_measures_stay_as_they_are(units):
    assert units("variables: [people]")["people"].tolist() == [2.033, 14.507, 3.118]
    read = units(f"population: people\n{SHARE}", people=[0.733, 14.507, 3.118], seniors=SENIORS / 1000)
    assert read["population"].tolist() == [0.733, 14.507, 3.118]
