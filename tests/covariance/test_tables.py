import numpy as np
import pandas as pd
import pytest
from support.datasets import covariance_as_given

from vicinal.covariance.tables import COLUMNS, MATRICES
from vicinal.simulation.sites import grid_sites
from vicinal.weights.adjacency import Adjacency

SITES = grid_sites(30)
IDS = SITES.points.index

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def data():
    rng = np.random.default_rng(1)
    return pd.DataFrame(rng.normal(size=(900, 3)) + 2 * rng.normal(size=(900, 1)), IDS, ["a", "b", "c"])


def run(data, population=None, adjacency=SITES.adjacency, **settings):
    tables = covariance_as_given(data, SITES.points, population, adjacency, **settings)
    return tables, tables["covariance_summary"].iloc[0]


def test_the_screen_and_what_depends_on_it_are_published(data):
    data.iloc[7, 0], data.iloc[8, 1] = 500, np.nan
    population = pd.Series(1.0, IDS)
    population.iloc[7] = 300
    tables, summary = run(data, population)
    listed = tables["screen"].set_index("id")
    assert listed.loc[IDS[[7, 8]], "reason"].tolist() == ["screened", "incomplete"]
    screened = listed.query("reason == 'screened'")
    assert (screened["distance"] > screened["cutoff"]).all()
    assert (summary.incomplete_units, summary.screened_units, summary.n) == (
        1,
        len(screened),
        900 - len(listed),
    )
    assert summary.screened_population_share == pytest.approx(screened["population"].sum() / 1198)
    assert summary.heavy_screen
    assert tables["screen_effects"][["variable", "other"]].to_numpy().tolist()[:2] == [["a", "b"], ["a", "c"]]
    plain, plain_summary = run(data, screen=False)
    pd.testing.assert_frame_equal(plain["correlation"], tables["correlation_unscreened"])
    assert (plain_summary.screen_reason, plain_summary.screened_units) == ("turned_off", 0)
    assert plain["screen_effects"].empty


def test_summary_says_when_cleaning_changes_little(data):
    tables, summary = run(data)
    assert summary.changes_little
    assert (summary.signal_components, summary.estimator, summary.reason) == (1, "rie", "")
    assert summary.effective_n > 850
    assert np.isnan(summary.screened_population_share)
    for name, columns in COLUMNS.items():
        assert list(tables[name]) == [*columns, *(data if name in MATRICES else [])]
    wide = pd.DataFrame(np.random.default_rng(1).normal(size=(900, 60)), IDS).rename(columns=str)
    assert not run(wide)[1].changes_little


@pytest.mark.parametrize(
    ("change", "reason", "detail"),
    [
        (lambda data: data[[]], "too_few_variables", ""),
        (lambda data: data[["a"]], "too_few_variables", ""),
        (lambda data: data.assign(a=np.nan), "too_few_units", ""),
        (lambda data: data.assign(a=1.0), "constant", "a"),
        (lambda data: data.assign(a=3 * data["c"]), "redundant", "a, c"),
    ],
)
def test_a_stage_that_cannot_apply_says_why(data, change, reason, detail):
    tables, summary = run(change(data))
    assert (summary.reason, summary.detail) == (reason, detail)
    assert list(summary.index) == list(run(data)[1].index)
    assert {name: (list(tables[name]), len(tables[name])) for name in COLUMNS} == {
        name: (list(columns), 0) for name, columns in COLUMNS.items()
    }


def test_a_map_of_islands_has_no_innovations(data):
    none = np.array([], dtype=int)
    tables, summary = run(data, adjacency=Adjacency.from_pairs(IDS, none, none))
    assert summary.innovation_reason == "no_neighbours"
    assert tables["innovation_correlation"].empty
    assert len(tables["correlation"]) == 3
