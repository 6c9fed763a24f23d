import numpy as np
import pandas as pd
import pytest
from esda.smoothing import assuncao_rate
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests
from support.lattices import autoregressive, frame, triangulated

import vicinal
from vicinal.dependence.corrections import q_values
from vicinal.dependence.rates import adjusted_values, fit_rates

RNG = np.random.default_rng


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.01, np.nan]), max_size=30))
def test_benjamini_hochberg_matches_statsmodels_and_skips_nan(p):
    p = np.array([*p, 0.5])
    q, known = q_values(p), ~np.isnan(p)
    assert np.isnan(q[~known]).all()
    np.testing.assert_allclose(q[known], multipletests(p[known], method="fdr_bh")[1])


def test_holm_matches_statsmodels():
    p = RNG(0).integers(1, 40, 25) ** 2 / 4000
    np.testing.assert_allclose(q_values(p, "holm"), multipletests(p, method="holm")[1])


def test_each_test_is_corrected_over_the_variables():
    graph = triangulated(60)
    data = autoregressive(graph, 0.3, variables=4)
    table = vicinal.autocorrelation(data, graph, ["moran", "geary"], correction="holm")
    for _, rows in table.groupby("test"):
        np.testing.assert_allclose(rows["q_value"], multipletests(rows["p_permutation"], method="holm")[1])


def test_events_match_esda_and_invert():
    bases = RNG(0).integers(100, 10_000, 80).astype(float)
    counts = RNG(1).poisson(bases * RNG(2).gamma(4, 0.005, 80)).astype(float)
    fit = fit_rates(1000 * counts / bases, bases, "events", scale=1000)
    adjusted = fit.adjusted(1000 * counts / bases)
    np.testing.assert_allclose(adjusted, assuncao_rate(counts, bases))
    np.testing.assert_allclose(fit.rates(adjusted), 1000 * counts / bases, atol=1e-9)


def test_shares_have_unit_variance_and_do_not_depend_on_which_side_is_counted():
    bases = RNG(0).integers(5, 2000, 4000).astype(float)
    shares = RNG(1).binomial(bases.astype(int), 0.8) / bases
    adjusted = fit_rates(shares, bases, "share").adjusted(shares)
    assert adjusted.std() == pytest.approx(1, abs=0.04)
    np.testing.assert_allclose(
        fit_rates(1 - shares, bases, "share").adjusted(1 - shares), -adjusted, atol=1e-9
    )


@pytest.mark.parametrize(("model", "risk"), [("events", 0.001), ("share", 0.999)])
def test_adjustment_removes_the_pattern_of_population(model, risk):
    adjacency = triangulated(589)
    field = autoregressive(adjacency, 0.9)["v000"].to_numpy()
    people = np.ceil(1200 * np.exp(1.2 * (field - field.mean()) / field.std()))[:, None].repeat(300, axis=1)
    bases, counts = frame(adjacency, people), frame(adjacency, RNG(0).binomial(people.astype(int), risk))
    rates = 100 * counts / bases
    adjusted = adjusted_values(rates, counts, bases, dict.fromkeys(rates, model))
    plain, fair = (
        (vicinal.autocorrelation(data, adjacency, "rank_moran", 99)["p_permutation"] <= 0.05).mean()
        for data in (rates, adjusted)
    )
    assert plain > 0.25
    assert fair < 0.09


def test_other_columns_gaps_and_equal_rates_are_left_alone():
    bases = pd.DataFrame({"rate": [10.0, 0, 30, 70, 90], "same": [10.0, 20, 30, 70, 90]})
    counts = pd.DataFrame({"rate": [1.0, 0, np.nan, 30, 2], "same": bases["same"] * 0.1})
    values = (counts / bases).assign(income=[1.0, 2, 3, 4, 5])
    adjusted = adjusted_values(values, counts[::-1], bases, {"rate": "share", "same": "events", "income": ""})
    assert adjusted["rate"].isna().tolist() == [False, True, True, False, False]
    pd.testing.assert_frame_equal(adjusted[["same", "income"]], values[["same", "income"]])
