"""Regions' figures against sums of the raw parts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import vicinal
from vicinal.analyses.regions.run import run
from vicinal.analyses.regions.tables import REGIONS
from vicinal.data.overall import group_figures

N = 60
rng = np.random.default_rng(3)
RAW = pd.DataFrame(
    {
        "region": np.repeat(["a", "b", "void", ""], N // 4),
        "people": rng.integers(50, 90_000, N),
        "adults": rng.integers(40, 5000, N),
        "cases": rng.integers(0, 40, N).astype(float),
        "euros": rng.lognormal(15, 1, N),
        "age": rng.normal(40, 5, N),
    }
)
RAW.loc[(RAW["region"] == "void") | (RAW.index == 3), ["cases", "euros", "age"]] = np.nan
VALUES = RAW[["age", "cases"]].assign(rate=100 * RAW.cases / RAW.adults, ratio=RAW.euros / RAW.adults)
DATASET = replace(
    vicinal.Dataset.of(
        VALUES,
        RAW.people,
        bases=pd.DataFrame({"rate": RAW.adults}),
        variables=pd.DataFrame({"model": "share", "scale": 100}, ["rate"]),
    ),
    places=RAW[["region"]].assign(name=""),
    denominators=pd.DataFrame({"ratio": RAW.adults}),
    totals=("cases",),
)
ORACLES = {
    "rate": ("rate", lambda it: 100 * it.cases.sum() / it.adults.sum()),
    "ratio": ("ratio", lambda it: it.euros.sum() / it.adults.sum()),
    "cases": ("sum", lambda it: it.cases.sum()),
    "age": ("weighted_mean", lambda it: np.average(it.age, weights=it.people)),
}


@pytest.mark.parametrize("name", ORACLES)
def test_figures_are_those_of_the_summed_parts(name):
    table, (formed, oracle) = vicinal.regional_figures(DATASET), ORACLES[name]
    assert list(table) == list(REGIONS.names)
    found, groups = (
        table[table.variable == name].set_index("region"),
        group_figures(DATASET, name, RAW.region),
    )
    assert set(found.formed_as) == set(groups.formed_as) == {formed}
    for rows, region in ((found, ""), (found, "a"), (found, "b"), (groups, "a"), (groups, "b")):
        own = RAW[RAW.region == region].dropna() if region else RAW.dropna()
        expected = [oracle(own), len(own), own.people.sum()]
        assert rows.loc[region, ["value", "n", "population"]].tolist() == pytest.approx(expected)
    for rows in (found, groups):
        assert rows.loc["void", "n"] == 0
        assert rows.loc["void", ["value", "population"]].isna().all()


def test_without_a_population_it_is_the_median_of_places_and_has_no_margin():
    found = vicinal.regional_figures(RAW.age, RAW.region.sample(frac=1, random_state=0), errors=RAW.age / 9)
    assert found.set_index("region").value["a"] == RAW.age[RAW.region == "a"].median()
    assert set(found.formed_as) == {"median"}
    assert found.margin.isna().all()


@pytest.mark.parametrize("totals", [(), ["x"]])
def test_margins_cover_the_truth_as_often_as_they_claim(totals):
    rng, regions = np.random.default_rng(5), pd.Series(np.arange(8000) // 4)
    people, errors = (pd.Series(rng.lognormal(mean, 1, 8000)) for mean in (8, 0))
    data = pd.DataFrame({"x": rng.normal(0, errors)})
    found = vicinal.regional_figures(data, regions, population=people, errors=errors, totals=totals)
    assert (found.value.abs() < found.margin).mean() == pytest.approx(0.9, abs=0.02)


def test_one_place_without_a_margin_leaves_its_region_without():
    errors = pd.Series(1.0, RAW.index).mask(RAW.index == 0)
    found = vicinal.regional_figures(RAW.age, RAW.region, population=RAW.people, errors=errors)
    assert found.region[found.margin.notna()].tolist() == ["b"]


def test_a_column_of_codes_gives_only_the_whole_map():
    dataset = vicinal.Dataset.of(pd.DataFrame({"x": np.arange(501.0)}))
    dataset = replace(dataset, places=dataset.places.assign(region=dataset.ids.astype(str)))
    assert run(dataset, 0.9)["regions"].region.tolist() == [""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"totals": ["nothing"]}, "`totals` names"),
        ({"confidence": 90}, "between 0 and 1"),
        ({"regions": "region"}, "must be a Series"),
        ({"regions": RAW.region[1:]}, "are not in `regions`"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(vicinal.InputError, match=message):
        vicinal.regional_figures(VALUES, **options)
