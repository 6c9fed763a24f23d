"""Scores against scipy, intervals against brute force and a known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vicinal import Dataset, InputError, composite_index
from vicinal.scoring.intervals import order_statistics

N = 400
PARTS = {"up": ["a", "b"], "down": ["c"]}


@pytest.fixture
def data():
    rng = np.random.default_rng(3)
    values = rng.normal(size=(N, 1)) * [1, 1, -0.6] + 0.6 * rng.normal(size=(N, 3))
    return pd.DataFrame(np.exp(values), [f"u{it:03}" for it in range(N)], list("abc"))


def normal(data):
    return stats.norm.ppf(stats.rankdata(data, axis=0) / (N + 1)) * [1, 1, -1]


def test_scores_and_effective_weights_are_those_of_the_formulas(data):
    found = composite_index(data.assign(name="text"), **PARTS, weights={"c": 2})
    terms = normal(data) * [0.25, 0.25, 0.5]
    index = terms.sum(axis=1)
    np.testing.assert_allclose(found.scores["score"], index, atol=1e-11)
    assert found.scores["rank"].tolist() == stats.rankdata(-index.round(12), "min").tolist()
    shares = [np.cov(term, index)[0, 1] / index.var(ddof=1) for term in terms.T]
    np.testing.assert_allclose(found.weights["effective_weight"], shares, atol=0.01)
    with_rest = [np.corrcoef(term, index - term)[0, 1] for term in terms.T]
    np.testing.assert_allclose(found.weights["correlation"], with_rest, atol=0.02)
    assert not found.weights["against"].any()


def test_a_part_in_the_wrong_direction_runs_against_the_rest_and_noise_does_not(data):
    assert composite_index(data, up=list("abc")).weights["against"].tolist() == [False, False, True]
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 20)))
    assert not composite_index(noise, up=noise.columns).weights["against"].any()


def test_the_intervals_of_exact_values_are_quantiles_over_the_weights(data):
    weights = 2 ** np.random.default_rng(5).uniform(-1, 1, (3, 5000))
    ends = np.quantile(stats.rankdata(-normal(data) @ weights, axis=0), [0.05, 0.95], axis=1).T
    found = composite_index(data, **PARTS).scores[["rank_low", "rank_high"]].to_numpy(float)
    assert np.abs(found - ends).mean() < 1


@pytest.mark.parametrize("tail", [1, 7, 24])
def test_streamed_order_statistics_are_those_of_a_full_sort(tail):
    draws = np.random.default_rng(tail).normal(size=(99, 30))
    np.testing.assert_array_equal(
        order_statistics(iter(draws), tail), np.sort(draws, axis=0)[[tail - 1, -tail]]
    )


def test_intervals_cover_the_true_ranks_of_noisy_places_only_with_their_errors(data):
    rng, truth = np.random.default_rng(8), np.log(data)
    errors = truth * 0 + rng.uniform(0.1, 1, (N, 1))
    seen, ranks = truth + errors * rng.normal(size=(N, 3)), stats.rankdata(-normal(truth).sum(axis=1))

    def covered(**options):
        scores = composite_index(seen, **PARTS, **options).scores
        return ((scores["rank_low"] <= ranks) & (ranks <= scores["rank_high"])).mean()

    assert covered() < 0.7 < 0.9 <= covered(errors=errors) < 0.99


def test_chance_in_small_counts_puts_no_place_firmly_at_either_end():
    rng = np.random.default_rng(2)
    bases = pd.DataFrame(np.repeat(rng.lognormal(5, 1.5, (N, 1)).round() + 1, 2, axis=1), columns=list("ab"))
    rates = rng.binomial(bases.astype(int), 0.02) / bases
    shares = Dataset.of(rates, bases=bases, variables=pd.DataFrame({"model": "share"}, list("ab")))
    scores = composite_index(shares, up=list("ab")).scores
    assert scores["rank_high"].min() > N / 10
    assert scores["rank_low"].max() < N * 0.9
    assert composite_index(rates, up=list("ab")).scores["rank_high"].min() < N / 10


def test_a_wrong_cell_has_a_bounded_effect(data):
    before = composite_index(data, **PARTS).scores
    place = before["score"].idxmin()
    data.loc[place, "a"] = 1e300
    moved = (composite_index(data, **PARTS).scores[["score", "rank"]] - before[["score", "rank"]]).abs()
    assert moved.loc[place, "score"] <= 2
    assert moved["rank"].drop(place).max() <= 4


def test_the_order_of_rows_and_parts_changes_nothing(data):
    first = composite_index(data, **PARTS, errors=data[["a"]] / 5)
    second = composite_index(data.iloc[::-1, ::-1], up=["b", "a"], down="c", errors=data[["a"]] / 5)
    pd.testing.assert_frame_equal(first.scores, second.scores.iloc[::-1], check_exact=True)


def test_a_gap_is_predicted_and_widens_the_interval_until_half_of_the_weight_is_missing(data):
    before = composite_index(data, **PARTS).scores
    place, other = before.index[before["rank"].isin([40, 41])]
    z = normal(data)
    predicted = z[:, 1:] @ np.linalg.lstsq(z[:, 1:], z[:, 0])[0]
    expected = pd.Series(predicted + z[:, 1:].sum(axis=1), data.index) / 3
    data.loc[place, "a"] = data.loc[other, ["a", "b"]] = np.nan
    after = composite_index(data, **PARTS).scores
    assert after.loc[place, "score"] == pytest.approx(expected[place], abs=0.03)
    assert (after.eval("rank_high - rank_low") > before.eval("rank_high - rank_low"))[place]
    assert after.loc[[place, other], ["gaps", "reason"]].to_numpy().tolist() == [[1, ""], [2, "missing"]]
    assert after.loc[other, ["score", "rank"]].isna().all()


@pytest.mark.parametrize(("value", "reason"), [(1.0, "constant"), (np.nan, "too_few_units")])
def test_a_useless_part_is_named(data, value, reason):
    found = composite_index(data.assign(b=value), **PARTS)
    assert found.weights["reason"].tolist() == ["", reason, ""]
    assert found.scores["score"].isna().all()


def test_parts_that_cancel_tie_all_places(data):
    scores = composite_index(data.assign(b=data["a"]), up="a", down="b").scores
    assert scores[["rank", "rank_low", "rank_high"]].drop_duplicates().to_numpy().tolist() == [[1, 1, N]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"up": ["a"]}, "two variables"),
        ({"up": ["a", "bb"]}, "'bb', which is no variable"),
        ({"up": ["a"], "down": ["a"]}, "twice"),
        (PARTS | {"weights": {"d": 1}}, "not in `up`"),
        (PARTS | {"weights": {"a": -1}}, "above 0"),
        (PARTS | {"weights": [1, 2, 3]}, "by variable"),
        (PARTS | {"confidence": 90}, "confidence"),
    ],
)
def test_bad_options_are_named(data, options, message):
    with pytest.raises(InputError, match=message):
        composite_index(data, **options)
