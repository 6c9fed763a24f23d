"""The library's interface, on planted truths and awkward input."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from support.fields import grid_points, places, smooth_data

from vicinal import InputError, kernels, local_outliers
from vicinal.outliers.tables import METHODS

PLACE = "u00112"


def flagged(result):
    return result.index[result["status"] == "outlier"].tolist()


def with_error(data, factor=10.0, column="v1"):
    data.loc[PLACE, column] *= factor
    return data


def exchange_extremes(data):
    pair = [data.sum(axis=1).idxmin(), data.sum(axis=1).idxmax()]
    data.loc[pair] = data.loc[pair[::-1]].to_numpy()
    return pair


@pytest.mark.parametrize("factor", [10, 0.1, 100, 0.001])
def test_a_slipped_decimal_point_is_named_and_mended(factor):
    truth = smooth_data().loc[PLACE, "v1"]
    result = local_outliers(with_error(smooth_data(), factor), places())
    row = result.loc[PLACE]
    assert flagged(result) == [PLACE]
    assert row[["kind", "driver", "scope", "rank"]].tolist() == ["power_of_ten", "v1", "both", 1]
    assert row["likely_error"]
    assert row["driver_value"] == truth * factor
    assert row["suggested_value"] == pytest.approx(truth)
    assert row["driver_expected"] == pytest.approx(truth, abs=1)


@pytest.mark.parametrize("value", [60, 0, -9999, 1e150, -1e300])
def test_another_wild_cell_is_extreme_and_spares_its_neighbours(value):
    data = smooth_data()
    data.loc[PLACE, "v2"] = value
    result = local_outliers(data, places())
    assert flagged(result) == [PLACE]
    assert result.loc[PLACE, ["kind", "driver", "likely_error"]].tolist() == ["extreme_global", "v2", False]


@pytest.mark.parametrize("transform", ["auto", "none", "log", "logit"])
@pytest.mark.parametrize("factor", [0, 3, 4.7])
def test_a_gross_error_is_found_under_every_transform(transform, factor):
    result = local_outliers(with_error(smooth_data(), factor), places(), transform=transform)
    assert result.loc[PLACE, ["status", "driver", "rank"]].tolist() == ["outlier", "v1", 1]


def test_gross_errors_do_not_excuse_each_other():
    rng = np.random.default_rng(8)
    data = pd.DataFrame(100 + rng.standard_t(6, (400, 14)), places(20).index)
    wrong = rng.choice(400, 14, replace=False)
    for column, row in enumerate(wrong):
        data.iloc[row, column] = 112
    result = local_outliers(data, places(20))
    assert (result["status"].iloc[wrong] == "outlier").mean() > 0.75
    assert "ordinary" not in set(result.loc[result["cell_p_value"] < 0.002, "status"])


def test_a_whole_row_in_the_wrong_unit_is_not_blamed_on_one_cell():
    data = smooth_data()
    data.loc[PLACE] *= [1000, 10, 10, 10]
    assert local_outliers(data, places()).loc[PLACE, "kind"] == "extreme_global"


@pytest.mark.parametrize("p", [5, 40, 150])
def test_exchanged_rows_and_a_slip_are_found_at_any_width(p):
    data = smooth_data(side=12, p=p)
    pair = exchange_extremes(data)
    result = local_outliers(with_error(data), places(12))
    assert set(flagged(result)) == {*pair, PLACE}
    assert result.loc[pair, "exchanged_with"].tolist() == pair[::-1]
    assert result.loc[PLACE, "driver"] == "v1"


@pytest.mark.parametrize(("side", "p"), [(6, 200), (7, 120), (10, 150)])
def test_more_variables_than_units_raise_no_false_alarm(side, p):
    field = smooth_data(side, p, smoothness=1.0)
    noise = field * 0 + np.random.default_rng(9).normal(size=field.shape)
    assert flagged(local_outliers(noise, places(side))) == []
    assert flagged(local_outliers(field, places(side))) == []
    field.iloc[20, 7] *= 3
    assert flagged(local_outliers(field, places(side))) == [field.index[20]]


def test_a_row_from_elsewhere_is_a_purely_local_outlier():
    data = smooth_data(side=20, p=8)
    typical = ((data - data.mean()) ** 2).sum(axis=1).idxmin()
    place = ((data - data.loc[typical]) ** 2).sum(axis=1).idxmax()
    data.loc[place] = data.loc[typical]
    result = local_outliers(data, places(20))
    assert result.loc[place, ["kind", "scope", "exchanged_with"]].tolist() == ["misplaced", "local", ""]


def test_the_top_of_a_smooth_hill_is_a_purely_global_outlier():
    data = smooth_data(side=20)
    data["v0"] += 9 * np.exp(-((grid_points(20) - 10_000) ** 2).sum(axis=1) / 3000**2)
    assert local_outliers(data, places(20), transform="none").loc["u00210", "scope"] == "global"


def test_neither_a_clump_nor_a_tenth_of_the_map_hides_itself():
    rng = np.random.default_rng(2)
    data = smooth_data()
    wrong = np.union1d([100, 101, 115, 116], rng.choice(225, 18, replace=False))
    data.iloc[wrong] += rng.choice([-1, 1], (len(wrong), 4)) * 5.0
    assert flagged(local_outliers(data, places())) == data.index[wrong].tolist()


def test_population_keeps_small_places_from_being_flagged_for_their_noise():
    rng = np.random.default_rng(4)
    data = smooth_data(side=40)
    population = pd.Series(rng.lognormal(7, 1.2, len(data)), data.index)
    data += rng.normal(size=data.shape) * np.sqrt(200 / population.to_numpy())[:, None]
    is_small = population <= population.quantile(0.25)

    def ratio(result):
        is_far = result["p_value"] < 0.05
        return is_far[is_small].mean() / is_far[~is_small].mean()

    assert ratio(local_outliers(data, places(40))) > 5
    assert ratio(local_outliers(data.assign(people=population), places(40), population="people")) < 1.5


def test_incomplete_units_are_tested_on_what_they_have():
    data = with_error(smooth_data())
    data.loc[PLACE, ["v0", "v3"]] = data.loc["u00003", ["v0", "v1", "v2"]] = data.loc["u00004", "v0"] = np.nan
    population = pd.Series(100.0, data.index)
    population[["u00005", "u00006"]] = 0, np.nan
    result = local_outliers(data, places(), population=population)
    assert flagged(result) == [PLACE]
    assert result.loc[PLACE, ["driver", "scope"]].tolist() == ["v1", "both"]
    untested = result[result["status"] == "not_tested"]
    assert untested["reason"].to_dict() == {"u00003": "missing", "u00005": "zero_population"}
    assert untested[["score", "rank", "p_value"]].isna().all(axis=None)


@pytest.mark.parametrize("part", ["v0", "v2"])
def test_any_part_of_a_composition_can_be_the_driver(part):
    amounts = np.exp(smooth_data() / 3)
    shares = 100 * amounts.div(amounts.sum(axis=1), axis=0)
    truth = shares.loc[PLACE, part]
    result = local_outliers(with_error(shares, 0.1, part), places(), compositions={"all": list(shares)})
    assert flagged(result) == [PLACE]
    assert result.loc[PLACE, "driver"] == part
    assert result.loc[PLACE, "suggested_value"] == pytest.approx(truth)
    assert result.attrs["variables"][part]["transform"] == "log_ratio"


def test_a_far_island_is_tested_and_marked_remote():
    geometry = places()
    geometry[PLACE] = gpd.points_from_xy([1e6], [1e6])[0]
    result = local_outliers(smooth_data(), geometry)
    assert result.index[result["remote"]].tolist() == [PLACE]
    assert result.loc[PLACE, "status"] == "ordinary"
    assert result.loc[PLACE, "spacing"] == pytest.approx(1.4e6, rel=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_exchanged_rows_whatever_the_order_of_rows(method):
    data, geometry = smooth_data(p=8), places()
    pair = exchange_extremes(data)
    data.iloc[7, 0] = np.nan
    shuffled = data.sample(frac=1, random_state=1)
    untouched = shuffled.copy()
    result = local_outliers(shuffled, geometry.sample(frac=1, random_state=2), method)
    pd.testing.assert_frame_equal(shuffled, untouched)
    expected = local_outliers(data, geometry, method).loc[shuffled.index]
    pd.testing.assert_frame_equal(result, expected, check_exact=True)
    assert set(result["method"]) == {method}
    assert set(pair) & set(flagged(result))
    assert result.loc["u00007", "reason"] == ("" if method == "conditional" else "missing")


def test_threads_change_no_byte(monkeypatch):
    data, results = with_error(smooth_data(side=50)), []
    for threads in (1, 3):
        monkeypatch.setattr(kernels, "thread_count", lambda threads=threads: threads)
        results.append(local_outliers(data, places(50)))
    pd.testing.assert_frame_equal(*results, check_exact=True)


@pytest.mark.parametrize("transform", ["auto", "none"])
def test_units_and_the_order_of_columns_do_not_matter(transform):
    data = with_error(smooth_data())
    rescaled = (data * [1e150, 1e-150, 1, 7]).iloc[:, ::-1]
    first, second = (local_outliers(one, places(), transform=transform) for one in (data, rescaled))
    np.testing.assert_allclose(first["score"], second["score"], atol=1e-6)
    assert first["driver"].equals(second["driver"])


def test_the_published_detectors_options_are_passed_on():
    data, geometry = smooth_data(), places()
    tested = local_outliers(data, geometry, "ernst", share=0.2)
    assert (tested["status"] != "not_tested").sum() == 45
    assert set(tested["reason"]) == {"", "not_homogeneous"}
    grouped = local_outliers(data, geometry, "ssmrcd", groups=pd.Series(np.arange(225) // 75, data.index))
    assert not np.allclose(grouped["score"], local_outliers(data, geometry, "ssmrcd")["score"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda data: data[:3], "too_few_units"),
        (lambda data: data * 0, "no_variables"),
        (lambda data: data * np.nan, "no_variables"),
    ],
)
def test_hopeless_data_are_not_tested(change, reason):
    result = local_outliers(change(smooth_data()), places())
    assert set(zip(result["status"], result["reason"], strict=True)) == {("not_tested", reason)}


def test_coincident_points():
    data = with_error(smooth_data())
    stacked = gpd.GeoSeries.from_xy(*(grid_points(15) // 3000 * 3000).T, index=data.index)
    assert flagged(local_outliers(data, stacked)) == [PLACE]
    one_place = gpd.GeoSeries.from_xy([5000] * 225, [5000] * 225, index=data.index)
    assert set(local_outliers(data, one_place)["reason"]) == {"same_location"}


def test_one_variable_as_a_series():
    assert flagged(local_outliers(with_error(smooth_data())["v1"], places())) == [PLACE]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "filzmozer"}, "Did you mean 'filzmoser'"),
        ({"transform": "logg"}, "Did you mean 'log'"),
        ({"transform": {"v9": "log"}}, "no variable"),
        ({"k": 2}, "from 4 to 50"),
        ({"share": 0.5}, "only applies"),
        ({"population": "people"}, "name of a column"),
        ({"population": np.ones(225)}, "must be a Series"),
        ({"population": pd.Series(-1.0, places().index)}, "negative"),
        ({"population": pd.Series(np.ones(225))}, "not in `population`"),
        ({"geometry": places()[1:]}, "'u00000' are not in the geometry"),
    ],
)
def test_bad_arguments_name_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        local_outliers(smooth_data(), **{"geometry": places()} | options)
