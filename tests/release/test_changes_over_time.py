"""A new period, a revised one and a lost one, in changes.csv and before the guard."""

import numpy as np
import pandas as pd
import pytest
from support.releases import DECLARED, IDS, making, results, shelve

from vicinal.data.tables import ID, VARIABLE, Column, Table, Watch
from vicinal.errors import InputError
from vicinal.release.changes import changes
from vicinal.release.figures import Figures
from vicinal.release.folders import OutputFolder
from vicinal.release.guard import check_against

YEARS = [2010, 2011, 2012]
ALARMS = Table(
    "alarms",
    "",
    [ID, Column("period", str), VARIABLE, Column("status", str)],
    keys=["id", "period", "variable"],
    watch=[Watch("alarm", "status", finding="on")],
)
WATCHED = {name: DECLARED[name] for name in ("units", "series", "outliers", "verdicts")} | {"alarms": ALARMS}


def dated(years, edits=(), alarms=()):
    """Every income grows by 100 a year. An edit is a year, some rows and their income."""
    tables = {name: table for name, table in results().items() if name in WATCHED}
    units, by_year = tables["units"], {}
    for year in years:
        by_year[year] = units.assign(income=units["income"] + 100 * (year - 2000), period=str(year))
    for year, rows, income in edits:
        by_year[year].loc[rows, "income"] = income
    return tables | {
        "units": by_year[years[-1]].drop(columns="period"),
        "series": pd.concat(by_year.values())[["id", "period", "population", "income", "age"]],
        "alarms": pd.DataFrame(alarms, columns=["id", "period"], dtype="str").assign(
            variable="income", status="on"
        ),
    }


@pytest.fixture
def previous(tmp_path):
    return shelve(OutputFolder(tmp_path), making(), dated(YEARS, alarms=[("007", "2010")]), WATCHED)


def found(previous, tables):
    rows = changes(previous, tables, making(), WATCHED.values())
    return rows[["kind", "id", "old", "new", "period"]].to_numpy().tolist()


def test_a_new_period_is_no_revision_and_an_old_periods_revision_is_dated(previous):
    now = dated([*YEARS, 2013], [(2011, 3, 5.0)], [("007", "2010"), ("008", "2011")])
    assert found(previous, now) == [
        ["period_added", "", "", "", "2013"],
        ["current_period", "", "2012", "2013", "2013"],
        ["value", "003", "1101.0", "5.0", "2011"],
        ["alarm_added", "008", "", "on", "2011"],
    ]


def test_a_finding_that_went_is_told_unless_its_value_was_withdrawn(previous):
    assert found(previous, dated(YEARS)) == [["alarm_removed", "007", "on", "", "2010"]]
    assert found(previous, dated(YEARS, [(2010, 7, np.nan)])) == [["value_withdrawn", "007", "", "", "2010"]]
    assert found(previous, dated(YEARS[1:])) == [["period_removed", "", "", "", "2010"]]


def test_nothing_is_told_of_the_places_in_a_lost_current_period(previous):
    now = dated(YEARS[:2], alarms=[("007", "2010")])
    now["outliers"].loc[1, "status"] = "ordinary"
    assert [row[0] for row in found(previous, now)] == ["period_removed", "current_period"]


@pytest.mark.parametrize(("edits", "told"), [([], ["outlier_removed"]), ([(2011, 1, np.nan)], [])])
def test_values_without_a_date_are_compared_with_no_period(tmp_path, edits, told):
    undated, now = shelve(OutputFolder(tmp_path), making()), dated(YEARS, edits)
    now["outliers"].loc[1, "status"] = "ordinary"
    assert [row[0] for row in found(undated, now)] == ["period_added"] * 3 + told
    assert check_against(undated, making(), Figures.of(now)) is None


@pytest.mark.parametrize(
    ("now", "message"),
    [
        (dated([2010, 2011]), "periods '2012' of the last release have vanished"),
        (dated([2011, 2012]), "periods '2010' of"),
        (dated([2010, 2012, 2013]), "periods '2011' of"),
        (dated([2012, 2013]), "periods '2011' of"),
        (dated([*YEARS, 2013], [(2013, range(20), np.nan)]), "100.0% of places for 2012 .* 50.0% for 2013"),
        (dated(YEARS, [(2010, range(len(IDS)), np.nan)]), "for 2010 in the last release to 0.0% for 2010"),
    ],
)
def test_the_guard_refuses_a_lost_or_half_filled_period(previous, now, message):
    with pytest.raises(InputError, match=message):
        check_against(previous, making(), Figures.of(now))


@pytest.mark.parametrize(
    ("years", "keys"), [([*YEARS, 2013], {}), ([2011, 2012, 2013], {}), ([2010], {"periods": [2010]})]
)
def test_the_guard_passes_a_new_period_a_moving_window_and_an_edit(previous, years, keys):
    provenance = making()
    provenance["study"] |= keys
    assert check_against(previous, provenance, Figures.of(dated(years))) is None
