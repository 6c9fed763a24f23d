"""Planted spikes and steps are found and named, and nothing else is."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.shared import SHARED

import vicinal
from vicinal import Dataset, InputError, local_changes
from vicinal.events.spread import FALSE_DISCOVERY_RATE, discoveries
from vicinal.simulation.panels import NOISES, clean_panel

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def events(*given):
    found = local_changes(*given)
    return found[found["status"].isin(["outlier", "unusual"])]


def scaled(panel, place, periods, factor, variable=0):
    panel = panel.copy()
    panel.loc[[(period, place) for period in periods], variable] *= factor
    return panel


def dataset(panel, geometry, **parts):
    """`parts` are frames indexed like the panel."""
    *earlier, last = (
        replace(Dataset.of(panel.loc[it]), period=str(it), **{k: v.loc[it] for k, v in parts.items()})
        for it in panel.index.unique(0)
    )
    return replace(last, earlier=tuple(earlier), geometry=geometry)


@pytest.mark.parametrize("noise", ["normal", "walk", "serial"])
@pytest.mark.parametrize("factor", [0, 0.5, 2, 1000, -1])
def test_a_spike_incriminates_no_other_period_place_or_variable(noise, factor):
    panel, *places = clean_panel(noise, 1)
    found = events(scaled(panel, 7, [2003], factor), *places)
    assert found[["status", "kind", "driver"]].T.to_dict("list") == {(2003, 7): ["outlier", "spike", 0]}
    assert found["expected"].item() == pytest.approx(panel.loc[(2003, 7), 0], rel=0.12)


@pytest.mark.parametrize("noise", ["normal", "walk", "serial"])
def test_a_step_is_one_event_and_the_latest_value_has_no_kind_yet(noise):
    panel, *places = clean_panel(noise, 2)
    panel = scaled(scaled(panel, 7, range(2004, 2008), 2), 9, [2007], 0.5, variable=1)
    found = events(panel, *places)
    assert found["kind"].to_dict() == {(2004, 7): "step", (2007, 9): "latest"}
    assert found["driver"].tolist() == [0, 1]
    assert found["rank"].tolist() == [1, 1]


def test_a_spike_in_the_first_period_is_not_blamed_on_the_second():
    panel, *places = clean_panel("walk", 3)
    found = events(scaled(panel, 7, [2000], 100), *places)
    assert found["kind"].to_dict() == {(2000, 7): "spike"}
    assert found["expected"].item() == pytest.approx(panel.loc[(2000, 7), 0], rel=0.12)


def test_two_periods_are_enough():
    panel, *places = clean_panel("walk", 4, periods=2)
    found = local_changes(scaled(panel, 7, [2001], 1.5), *places)
    assert (found.loc[2000, "status"] == "not_tested").all()
    assert found.loc[found["status"] != "ordinary", "kind"][2001].to_dict() == {7: "latest"}


def test_a_spike_is_followed_across_a_gap_and_uneven_steps():
    panel, *places = clean_panel("walk", 5)
    panel = scaled(panel, 7, [2003], 2).drop(2005).drop((2004, 7))
    assert events(panel, *places)["kind"].to_dict() == {(2003, 7): "spike"}


def test_a_shift_of_all_places_or_of_a_district_is_no_event():
    panel, geometry, population = clean_panel("walk", 6)
    shifted = panel.copy()
    shifted.loc[2004:] *= 3
    scores = [local_changes(it, geometry, population)["score"] for it in (panel, shifted)]
    assert scores[0].corr(scores[1]) > 0.95
    wave = np.exp(0.5 * np.sin(geometry.x / 3e4)).to_numpy()
    shifted.loc[2007] = shifted.loc[2007].to_numpy() * wave[:, None]
    assert events(shifted, geometry, population).empty


def test_negative_values_keep_their_units():
    panel, *places = clean_panel("signed", 7)
    panel = 1e6 * (panel - 20)
    faulty = panel.copy()
    faulty.loc[(2005, 7), 0] -= 6e7
    found = events(faulty, *places)
    assert found.index.tolist() == [(2005, 7)]
    assert found["expected"].item() == pytest.approx(panel.loc[(2005, 7), 0], abs=1e7)


@pytest.mark.parametrize("noise", [it for it in NOISES if it not in ("heavy", "unequal")])
def test_clean_panels_show_no_event(noise):
    panels = (clean_panel(noise, seed, 150, 2 + seed) for seed in range(6))
    assert not any((local_changes(*it)["status"] == "outlier").any() for it in panels)


@pytest.mark.parametrize("model", ["", "share", "events"])
def test_the_same_rise_is_an_event_in_a_city_and_none_in_a_hamlet(model):
    panel, geometry, people = clean_panel("walk", 8, variables=1)
    people[[1, 2]] = 50, 200_000
    bases = panel.assign(n=np.tile(people, 8))[["n"]].set_axis([0], axis=1)
    counts = bases * 0 + np.random.default_rng(8).poisson(0.004 * bases)
    counts.loc[[(2007, 1), (2007, 2)], 0] = 2, 8000
    data = dataset(100 * counts / bases, geometry, **({"bases": bases} if model else {}))
    data = replace(data, variables=data.variables.assign(model=model, scale=100.0))
    found = events(data, None, None if model else people)
    assert found.index.tolist() == [("2007", 2)]
    assert found["expected"].item() == pytest.approx(0.4, rel=0.2)


def test_a_change_within_its_margin_is_no_event():
    panel, geometry, _ = clean_panel("walk", 9)
    panel, errors = scaled(scaled(panel, 7, [2007], 2), 9, [2007], 2), panel * 0.01
    errors = scaled(errors, 9, [2007], 60)
    assert events(dataset(panel, geometry, errors=errors)).index.tolist() == [("2007", 7)]


@pytest.mark.parametrize("has_value", [True, False])
def test_a_break_is_no_event_and_misleads_no_neighbour(has_value):
    panel, geometry, _ = clean_panel("walk", 10)
    broken = [it for it in geometry.index[geometry.x < 7e4] if it % 8]
    flags = pd.DataFrame("", panel.index, panel.columns)
    flags.loc[(2004, broken), 0] = "break|provisional"
    panel.loc[(slice(2004, None), broken), 0] *= 2
    if not has_value:
        panel.loc[(2004, broken), 0] = np.nan
    assert len(events(dataset(panel, geometry)))
    assert events(dataset(panel, geometry, flags=flags)).empty


def test_the_result_follows_the_rows_whatever_their_order_and_units():
    panel, geometry, population = clean_panel("walk", 11, 100, 4)
    plain = local_changes(panel, geometry, population)
    shuffled = panel.sample(frac=1, random_state=0)
    found = local_changes(1e9 * shuffled, geometry[::-1], population / 1000)
    assert found.index.equals(shuffled.index)
    np.testing.assert_allclose(found["score"], plain["score"][shuffled.index], atol=1e-4)


@pytest.mark.parametrize("places", [1, 9, 10, 14])
def test_small_maps_and_empty_or_constant_variables_raise_nothing(places):
    panel, _, _ = clean_panel("walk", 12, 14, 4)
    panel = panel.assign(none=np.nan, zero=0.0, same=5.0, fixed=np.tile(range(14), 4), once=panel[0].head(14))
    geometry = gpd.GeoSeries.from_xy(1000 * np.arange(14), np.zeros(14), crs=3035)
    found = local_changes(panel[panel.index.get_level_values(1) < places], geometry)
    assert set(found["status"]) == ({"not_tested", "ordinary"} if places >= 10 else {"not_tested"})


def test_a_value_that_never_moved_and_then_does_is_an_event():
    panel, geometry, _ = clean_panel("walk", 13, variables=1)
    panel[0] = np.tile(panel.loc[2000][0], 8)
    assert events(scaled(panel, 7, [2003], 2), geometry)["kind"].to_dict() == {(2003, 7): "spike"}


def test_bad_input_names_its_remedy():
    panel, geometry, _ = clean_panel("walk", 14, 30, 3)
    for given, words in [
        ((panel.loc[[2000]], geometry), "two periods or more"),
        ((panel,), "need `geometry`"),
        ((panel, geometry[1:]), "not in the geometry"),
    ]:
        with pytest.raises(InputError, match=words):
            vicinal.local_changes(*given)


def test_discoveries_are_those_of_scipy():
    sizes = np.abs(np.random.default_rng(0).standard_t(3, 2000))
    expected = stats.false_discovery_control(2 * stats.t.sf(sizes, 20)) <= FALSE_DISCOVERY_RATE
    assert expected.any()
    np.testing.assert_array_equal(discoveries(sizes, 20, len(sizes)), expected)


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
def test_the_belgian_mergers_of_2019_raise_no_event():
    data = vicinal.load(SHARED / "studies/belgium-population.yaml")
    crosswalk = pd.read_csv(SHARED / "data/belgium/derived/nis_crosswalk_2018_2019_2025.csv", dtype=str)
    merged = crosswalk.loc[crosswalk["nis_2019"].duplicated(), "nis_2019"].unique()
    assert len(merged) == 7
    assert (local_changes(data).loc[(["2019", "2020"], merged), "status"] == "ordinary").all()


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
def test_eurostats_break_of_2021_raises_no_event():
    data = vicinal.load(SHARED / "studies/europe.yaml")
    found, flags = local_changes(data), data.earlier[-1].flags["neet"]
    broken = found.loc["2021"][flags.str.contains("break")]
    assert len(broken) > 200
    assert (broken["status"] == "not_tested").all()
    assert set(found.loc[["2021", "2022"], "status"]) == {"ordinary", "not_tested"}
