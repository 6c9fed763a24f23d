import numpy as np
import pandas as pd
import pytest
from support.datasets import counted
from support.lattices import autoregressive, triangulated

import vicinal
from vicinal import Dataset, InputError

MAP = triangulated(60)
RATES = autoregressive(MAP, 0.6, variables=3).abs().set_axis(["a", "b", "c"], axis=1)
PEOPLE = pd.Series(np.random.default_rng(1).integers(500, 9000, 60), MAP.ids, dtype=float)


def test_frames_are_matched_by_identifier():
    dataset = counted(RATES[::-1], PEOPLE.sample(frac=1, random_state=1).to_frame("b"), "events", 1000)
    assert dataset.ids.equals(MAP.ids)
    assert dataset.models == {"b": "events"}
    np.testing.assert_allclose(dataset.counts["b"], RATES["b"] * PEOPLE / 1000)


def test_a_part_keeps_everything_about_its_places_and_variables():
    whole = counted(RATES, PEOPLE.to_frame("b"), "events", population=PEOPLE)
    whole = Dataset.of(whole, compositions={"all": ["a", "b", "c"], "other": ["a", "b"]})
    part = whole.select(["c", "b"]).at(MAP.ids[[7, 3]])
    assert part.values.equals(RATES.iloc[[3, 7], [2, 1]])
    assert part.bases["b"].tolist() == part.population.tolist() == PEOPLE.iloc[[3, 7]].tolist()
    assert part.compositions == {"all": ["b", "c"]}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bases": PEOPLE.to_frame("a")}, "both a `model`"),
        ({"bases": PEOPLE}, "must be a DataFrame"),
        ({"variables": pd.DataFrame({"model": ["share"]}, ["a"])}, "both a `model`"),
        ({"variables": pd.DataFrame({"unit": ["%"]}, ["d"])}, "the data lack"),
        (
            {"variables": pd.DataFrame({"model": ["share"]}, ["a"]), "bases": PEOPLE[1:].to_frame("a")},
            "not in",
        ),
        ({"variables": pd.DataFrame({"model": ["shares"]}, ["a"]), "bases": PEOPLE.to_frame("a")}, "'share'"),
    ],
)
def test_descriptions_that_do_not_fit_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        Dataset.of(RATES, **given)


def test_unknown_variables_and_places_are_named():
    with pytest.raises(InputError, match=r"lacks the variables .*ab"):
        Dataset.of(RATES).select("ab")
    with pytest.raises(InputError, match=r"lacks the places .*nowhere"):
        Dataset.of(RATES).at([MAP.ids[0], "nowhere"])


@pytest.mark.parametrize("names", [[("a", 1), ("b", 2)], [False, True], [1, 0]], ids=str)
def test_any_names_of_columns_can_be_selected(names):
    data = RATES[["a", "b"]].set_axis(pd.Index(names), axis=1)
    assert Dataset.of(data).select(names[1:]).values.equals(data.iloc[:, 1:])


def test_a_dataset_without_shapes_is_asked_for_them():
    with pytest.raises(InputError, match="need `geometry`"):
        vicinal.local_outliers(Dataset.of(RATES))


@pytest.mark.parametrize("test", ["moran", "mm"])
def test_the_influence_of_a_count_is_that_of_adjusting_and_testing_again(test):
    def deaths(rates):
        return counted(rates, PEOPLE.to_frame("a"), "events", 1000)

    changed = RATES[["a"]].copy()
    changed.iloc[5] += 40
    hair = vicinal.influence(deaths(RATES[["a"]]), MAP, test, shifts=[40], units=[MAP.ids[5]])
    again = vicinal.autocorrelation(deaths(changed), MAP, test, 199)
    assert hair["statistic"].item() == pytest.approx(again["statistic"].item(), rel=1e-6)
