from dataclasses import replace

import geopandas
import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.editing.detection import COLUMNS, find_suspects
from vicinal.editing.partners import _others
from vicinal.editing.rows import _complete
from vicinal.editing.sheet import Sheet
from vicinal.weights.ground import ground_points

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
N = 400
POINTS = pd.DataFrame(1000.0 * np.column_stack(np.divmod(np.arange(N), 20)), columns=["x", "y"])
PLACES = geopandas.GeoSeries.from_xy(POINTS["x"], POINTS["y"])


def table(p=4, noise=0.03, seed=0):
    rng = np.random.default_rng(seed)
    waves = np.sin(POINTS.to_numpy() @ rng.normal(0, 2e-4, (2, p)) + rng.uniform(0, 6, p))
    logs = 0.4 * waves + noise * rng.normal(size=(N, p)) + np.arange(p) % 4
    return pd.DataFrame(40 * np.exp(logs)).add_prefix("v").round(2)


def found(data, **options):
    return find_suspects(data if isinstance(data, Dataset) else Dataset.of(data), POINTS, **options)


def named(rows):
    return sorted(rows[["id", "variable", "kind"]].itertuples(index=False, name=None))


def years(count=4):
    rng, first = np.random.default_rng(5), table(noise=0.3)
    return {2020 + t: first * np.exp(0.02 * t + rng.normal(0, 0.01, first.shape)) for t in range(count)}


def dated(frames):
    periods = [replace(Dataset.of(frame), period=str(year)) for year, frame in frames.items()]
    return replace(periods[-1], earlier=tuple(periods[:-1]))


@pytest.mark.parametrize(
    ("wrong", "kind", "suggested"),
    [
        (lambda it: it * 10, "decimal_slip", True),
        (lambda it: it / 1000, "decimal_slip", True),
        (lambda it: it * 2, "wrong_factor", True),
        (lambda it: it * 33, "wrong_factor", False),
        (lambda it: 0, "missing_code", False),
        (lambda it: 9999, "missing_code", False),
        (lambda it: -99, "missing_code", False),
    ],
)
def test_a_fault_is_named_and_taints_no_other_cell(wrong, kind, suggested):
    data = table()
    right = data.loc[210, "v1"]
    data.loc[210, "v1"] = wrong(right)
    rows = vicinal.suspects(data, PLACES)
    assert named(rows) == [(210, "v1", kind)]
    assert rows.loc[0, "probability"] > 0.9
    assert rows.loc[0, "expected"] == pytest.approx(right, rel=0.15)
    assert rows.loc[0, "suggested_value"] == pytest.approx(right if suggested else np.nan, nan_ok=True)


@pytest.mark.parametrize("p", [1, 14, 120])
def test_a_tenth_is_probable_where_neighbours_differ_under_twofold(p):
    data = table(p, noise=0.15)
    data.loc[[30, 210, 333], "v0"] /= 10
    rows = found(data, threshold=0.9)
    assert named(rows) == [(it, "v0", "decimal_slip") for it in (30, 210, 333)]


def test_two_faults_of_one_row_are_both_found():
    data = table()
    data.loc[50, ["v0", "v3"]] *= [0.1, 10]
    assert named(found(data, threshold=0.9)) == [(50, "v0", "decimal_slip"), (50, "v3", "decimal_slip")]


def test_exchanged_columns_suggest_each_other():
    data = table()
    right = data.loc[77, ["v1", "v2"]].tolist()
    data.loc[77, ["v2", "v1"]] = right
    rows = found(data).sort_values("variable")
    assert rows["kind"].tolist() == ["exchanged_columns"] * 2
    assert rows["suggested_value"].tolist() == right
    assert rows["group"].tolist() == ["row 77"] * 2
    assert rows["probability"].nunique() == 1


@pytest.mark.parametrize("count", [2, 4])
def test_lasting_zeros_are_no_news_and_excuse_no_new_one(count):
    frames = years(count)
    for frame in frames.values():
        frame.loc[[209, 211, 40], "v1"] = 0
    frame.loc[210, "v1"] = 0
    rows = found(dated(frames), threshold=0.1)
    assert named(rows) == [(210, "v1", "missing_code")]
    assert rows.loc[0, "probability"] > 0.9


def test_a_doubling_is_probable_unless_the_variable_often_jumps():
    frames, rng = years(5), np.random.default_rng(3)
    for year in range(2021, 2024):
        jumps = np.exp(rng.normal(0, 0.6, N) * (rng.random(N) < 0.05))
        for later in range(year, 2025):
            frames[later]["v2"] *= jumps
    frames[2024].loc[100, "v1"] *= 2.03
    frames[2024].loc[300, "v2"] *= 2.03
    assert named(found(dated(frames), threshold=0.9)) == [(100, "v1", "wrong_factor")]


def test_exchanged_rows_are_one_finding():
    data = table(8)
    data.loc[[25, 310]] = data.loc[[310, 25]].to_numpy()
    rows = found(data)
    assert sorted(rows["id"]) == [25, 310]
    assert rows[["kind", "group"]].drop_duplicates().to_numpy().tolist() == [["exchanged_rows", "25 and 310"]]
    assert rows["probability"].nunique() == 1


def test_a_broken_sum_shows_a_fault_that_the_neighbours_hide():
    parts = table(3, noise=0.5)
    data = parts.assign(total=parts.sum(axis=1))
    data.loc[140, "v1"] *= 2
    assert named(found(data, threshold=0.9)) == [(140, "v1", "wrong_factor")]
    assert found(data.drop(columns="total"), threshold=0.9).empty


def test_small_places_and_natural_zeros_are_no_suspects():
    rng = np.random.default_rng(2)
    people = pd.Series(np.exp(rng.normal(6, 1.8, N)).round() + 5)
    rate = 100 * rng.binomial(people.astype(int), 0.02) / people
    rate[people.idxmax()] = 0
    rows = vicinal.suspects(table().assign(rate=rate), PLACES, people)
    assert (rate == 0).sum() > 30
    assert set(rows["id"]) <= {people.idxmax()}


def test_a_margin_of_error_excuses_a_value():
    data, errors = table(), pd.DataFrame({"v0": np.ones(N)})
    data.loc[9, "v0"] *= 2
    assert named(found(Dataset.of(data, errors=errors))) == [(9, "v0", "wrong_factor")]
    errors.loc[9] = data.loc[9, "v0"] / 2
    assert found(Dataset.of(data, errors=errors)).empty


def test_the_past_shows_a_fault_and_its_correction_is_none():
    frames = years()
    frames[2023].loc[60, "v2"] *= 2
    assert named(vicinal.suspects(pd.concat(frames), PLACES, threshold=0.9)) == [(60, "v2", "wrong_factor")]
    assert found(frames[2023], threshold=0.9).empty

    frames = years(2)
    frames[2020].loc[60, "v2"] *= 10
    assert found(dated(frames)).empty
    assert found(frames[2021], previous={"": frames[2020]}).empty


def test_an_unchanged_error_stays_a_suspect():
    data = table()
    data.loc[5, "v0"] *= 10
    assert named(found(data, previous={"": data})) == [(5, "v0", "decimal_slip")]
    assert found(table(), previous={"": data}).empty


def test_an_earlier_period_is_judged_where_it_changed():
    frames = years()
    frames[2020].loc[3, "v0"] *= 100
    previous = {str(year): frame.copy() for year, frame in frames.items()}
    frames[2021].loc[90, "v1"] *= 10
    assert found(dated(frames), previous=previous)[["id", "period"]].to_numpy().tolist() == [[90, "2021"]]
    assert found(dated(frames)).empty


def test_a_broken_rule_is_certain():
    data = table()
    data.loc[8, "v0"] *= 10
    broken = pd.DataFrame({"id": [8, 9], "period": "", "rule": "v0 <= v1", "variable": "v1"})
    rows = found(data, broken=broken)
    assert named(rows) == [(8, "v0", "decimal_slip"), (9, "v1", "broken_rule")]
    assert rows["probability"].tolist() == [1, 1]


def test_impact_is_the_share_of_the_weighted_total_and_sets_the_order():
    data, people = table(), pd.Series(np.random.default_rng(0).uniform(1000, 2000, N))
    people[300] = 6000
    total = data["v0"] @ people
    data.loc[[20, 300], "v0"] *= 10
    rows = vicinal.suspects(data, PLACES, people)
    assert rows["id"].tolist() == [300, 20]
    moved = people[rows["id"]].to_numpy() * (rows["value"] - rows["expected"])
    np.testing.assert_allclose(rows["impact"], moved / total, rtol=0.01)


@pytest.mark.parametrize("n", [1, 5, 13, 25, N])
def test_every_place_has_a_row_whatever_the_table(n):
    rng = np.random.default_rng(n)
    data = table().assign(same=1.0, flag=rng.integers(2, size=N), net=rng.normal(size=N), none=np.nan)
    data = data.assign(twin=data["v0"], rare=rng.poisson(0.1, N)).mask(rng.random((N, 10)) < 0.1)
    data.iloc[3] = np.nan
    rows = vicinal.suspects(data[:n], PLACES[:n], threshold=0, crs="planar")
    assert list(rows) == COLUMNS
    assert set(rows["id"]) == set(range(n))
    assert rows["probability"].between(0, 0.9).all()


def test_a_threshold_is_a_probability():
    with pytest.raises(vicinal.InputError, match="from 0 to 1"):
        vicinal.suspects(table(), PLACES, threshold=90)


def test_gaps_are_filled_as_the_normal_law_says():
    rng = np.random.default_rng(0)
    covariance = np.cov(rng.normal(size=(4, 9)))
    row, absent = rng.normal(size=(1, 4)), np.array([[False, False, False, True]])
    filled, precision, _ = _complete(row, absent, np.linalg.inv(covariance), np.ones(1))
    assert filled[0, 3] == pytest.approx(covariance[3, :3] @ np.linalg.solve(covariance[:3, :3], row[0, :3]))
    law = multivariate_normal(cov=covariance[:3, :3])
    curvature = 2 * (law.logpdf(np.zeros(3)) - law.logpdf(np.eye(3)))
    np.testing.assert_allclose(precision[0, :3], curvature)


def test_a_huge_term_does_not_swallow_the_others():
    assert _others(np.array([1e40, 1.0, 2.0, 5.0]), np.array([0, 0, 0, 1]), 2).tolist() == [3, 1e40, 1e40, 0]


def test_a_balance_of_whole_numbers_may_be_zero():
    rng = np.random.default_rng(8)
    people = pd.DataFrame({"net": rng.integers(2000, 4000, N) * 1.0})
    net = rng.normal(0, 100, (N, 1)).round() / people
    net.loc[210] = 0
    alone = Dataset.of(net)
    sheets = [Sheet.of(it, POINTS.to_numpy()) for it in (replace(alone, denominators=people), alone)]
    assert sheets[0].event == pytest.approx(1 / people.to_numpy())
    assert not sheets[1].event.any()
    assert not Sheet.of(replace(alone, denominators=people + 0.37), POINTS.to_numpy()).event.any()
    assert found(replace(alone, denominators=people), threshold=0).set_index("id")["probability"][210] < 0.5


def test_sampling_error_makes_no_probable_error():
    data = table(1)
    errors, tenth = 0.3 * data, data.copy()
    tenth.loc[210] /= 10
    assert named(found(tenth, threshold=0.9)) == [(210, "v0", "decimal_slip")]
    assert found(Dataset.of(tenth, errors=errors), threshold=0.9).empty


@pytest.mark.parametrize("study", ["belgium-raw", "usa-margins"])
def test_resorts_and_small_samples_are_no_probable_errors(shared, study):
    dataset = vicinal.load(shared / f"studies/{study}.yaml")
    released = dataset.values.assign(population=dataset.population)
    released.iloc[0, 0] *= 1.01
    for previous in (None, {"": released}):
        assert find_suspects(dataset, ground_points(dataset.geometry), previous=previous, threshold=0.9).empty
