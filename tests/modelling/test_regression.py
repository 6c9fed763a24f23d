"""`vicinal.regression`, against statsmodels, dense formulas and planted truths."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from support.lattices import autoregressive, from_dense, triangulated
from support.maps import example

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.modelling.linear import robust_fit
from vicinal.modelling.model import Model
from vicinal.modelling.sample import Sample

MAP = triangulated(200)


def drawn(seed=0, rho=0.0):
    predictors = autoregressive(MAP, 0.9, 2, seed).set_axis(["a", "b"], axis=1)
    return 3 * predictors["a"] - predictors["b"] + autoregressive(MAP, rho, 1, seed + 1000)[
        "v000"
    ], predictors


def fitted(y, predictors, graph=MAP, **options):
    return vicinal.regression(y, predictors, graph, permutations=99, **options)


def estimates(found, estimator):
    return found.coefficients.query("estimator == @estimator").set_index("term")


def test_columbus_has_the_published_figures_and_those_of_statsmodels():
    data = example("columbus")
    found = fitted(data["CRIME"], data[["INC", "HOVAL"]], vicinal.neighbours(data.geometry))
    peer = sm.OLS(data["CRIME"], sm.add_constant(data[["INC", "HOVAL"]])).fit()
    np.testing.assert_allclose(estimates(found, "ols")["estimate"], [68.619, -1.597, -0.274], atol=1e-3)
    np.testing.assert_allclose(estimates(found, "ols")["std_error"], np.maximum(peer.bse, peer.HC3_se))
    np.testing.assert_allclose(found.residuals["residual"], peer.resid)
    np.testing.assert_allclose(found.fits.loc[0, ["r_squared", "aic"]].tolist(), [peer.rsquared, peer.aic])


def test_cliff_and_ord_moments_are_those_of_the_dense_formula():
    y, predictors = drawn(rho=0.3)
    design, weights = sm.add_constant(predictors).to_numpy(), MAP.standardised("row").toarray()
    maker = np.eye(200) - design @ np.linalg.pinv(design)
    left, mw, free = maker @ y.to_numpy(), maker @ weights, 197
    mean = np.trace(mw) / free
    variance = (np.trace(mw @ maker @ weights.T) + np.trace(mw @ mw) + np.trace(mw) ** 2) / (
        free * (free + 2)
    )
    statistic = left @ weights @ left / (left @ left)
    row = fitted(y, predictors).tests.set_index("test").loc["moran"]
    assert row["statistic"] == pytest.approx(statistic)
    assert row["z_score"] == pytest.approx((statistic - mean) / np.sqrt(variance - mean**2))


def test_the_robust_fit_is_the_mm_estimate_of_statsmodels():
    peer = pytest.importorskip("statsmodels.robust.resistant_linear_model", reason="needs statsmodels 0.15")
    y, predictors = (it.to_numpy(copy=True) for it in drawn())
    y[:10] += 30
    predictors[10:30, 0] += 40
    design = sm.add_constant(predictors - 20)
    theirs = peer.RLMDetSMM(y, design).fit()
    ours = robust_fit(y, design, np.random.default_rng(1))
    np.testing.assert_allclose(ours.estimates, theirs.params, rtol=1e-3)
    # The peer's standard errors count the rows that its fit sets aside.
    clean = sm.OLS(y[30:], design[30:]).fit()
    np.testing.assert_allclose(np.sqrt(ours.covariances[0].diagonal()), clean.bse / np.sqrt(0.95), rtol=0.15)


@pytest.mark.parametrize("column", ["y", "a"])
def test_a_tenfold_cell_is_named_and_changes_neither_the_robust_fit_nor_the_answer(column):
    y, predictors = drawn()
    clean, data = fitted(y, predictors), predictors.assign(y=y)
    wrong = data["a"].idxmax()
    data.loc[wrong, column] *= 10
    found = fitted("y", data)
    assert (clean.recommendation, found.recommendation) == ("ols", "robust")
    assert (
        found.residuals.query("parts")["id"].tolist()
        == found.residuals.query("wild")["id"].tolist()
        == [wrong]
    )
    assert found.residuals["pull"].sum() == pytest.approx(1)
    np.testing.assert_allclose(estimates(found, "robust")["estimate"][["a", "b"]], [3, -1], atol=0.15)
    assert found.summary["verdict"].item() == clean.summary["verdict"].item() == "no_longer_clustered"


def test_each_spatial_model_is_recommended_on_its_own_data():
    y, predictors = drawn(rho=0.8)
    assert fitted(y, predictors).recommendation == "error"
    spread = np.linalg.inv(np.eye(200) - 0.6 * MAP.standardised("row").toarray())
    found = fitted(pd.Series(spread @ drawn()[0].to_numpy(), y.index), predictors)
    assert found.recommendation == "lag"
    assert found.impacts.query("effect == 'total'")["estimate"].tolist() == pytest.approx(
        [7.5, -2.5], rel=0.15
    )


def test_a_planted_area_is_a_zone():
    y, predictors = drawn()
    area = np.linalg.matrix_power(MAP.matrix.toarray() + np.eye(200), 3)[0] > 0
    found = fitted(y + 3 * area, predictors)
    zone = found.zones.query("side == 'high'").iloc[0]
    members = found.residuals["zone"].eq(zone["zone"]).to_numpy(bool, na_value=False)
    assert (members & area).sum() / (members | area).sum() > 0.5
    assert zone["residual"] > 1.5


def test_rare_counts_that_follow_clustered_predictors_leave_no_pattern():
    rng, p_values = np.random.default_rng(3), []
    people = 1000 * np.exp(autoregressive(MAP, 0.7, 1, 99)["v000"] - 20)
    for seed in range(40):
        predictors = drawn(seed)[1]
        rates = rng.poisson(people / 4000 * np.maximum(1 + (predictors["a"] - 20) / 6, 0)) / people
        sample = Sample.of(Dataset.of(pd.concat([rates.rename("y"), predictors], axis=1), people))
        p_values.append(Model(sample, MAP, 19, seed).tests["rank_moran"]["p_value"])
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.12)


def test_skewed_counts_part_the_fits_without_condemning_least_squares():
    large, rng = triangulated(3000), np.random.default_rng(1)
    people, x = (autoregressive(large, 0.5, 1, seed)["v000"] - 20 for seed in (1, 2))
    people = np.exp(people)
    rates = rng.poisson(2 * people * np.maximum(1 + x / 3, 0)) / people
    model = Model(Sample.of(Dataset.of(pd.DataFrame({"y": rates, "x": x}), people)), large, 19, 1)
    assert model.differ
    assert not model.misled


def test_collinear_and_constant_predictors_and_gaps_are_left_out():
    y, predictors = drawn()
    y.iloc[0] = np.nan
    found = fitted(y, predictors.assign(both=predictors.sum(axis=1), flat=1.0))
    assert estimates(found, "ols")["reason"].tolist() == ["", "", "", "redundant", "constant"]
    assert found.residuals["reason"].tolist() == ["missing"] + [""] * 199
    pd.testing.assert_frame_equal(found.tests, fitted(y[1:], predictors).tests)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda y, x: (y[:8], x), "too_few_units"),
        (lambda y, x: (y, x.assign(b=np.nan)), "too_few_units"),
        (lambda y, x: (y * 0, x), "constant"),
        (lambda y, x: (y, x * 0), "no_variables"),
        (lambda y, x: (x["a"] - x["b"], x), "redundant"),
    ],
)
def test_what_cannot_be_fitted_has_a_reason(change, reason):
    found = fitted(*change(*drawn()))
    assert (found.summary["reason"].item(), found.recommendation, len(found.coefficients)) == (reason, "", 0)


def test_islands_stay_in_the_fits():
    links = MAP.matrix.toarray()
    links[:5] = links[:, :5] = 0
    some, only = (fitted(*drawn(), from_dense(it)) for it in (links, 0 * links))
    assert some.residuals["residual"].notna().all()
    assert some.fits["reason"].tolist() == [""] * 4
    assert only.fits["reason"].tolist() == ["", "", "island", "island"]
    assert (only.summary["verdict"].item(), only.recommendation) == ("not_tested", "ols")


def test_units_and_row_order_change_nothing():
    y, predictors = drawn(rho=0.5)
    plain, scaled = fitted(y, predictors), fitted(1e-9 * y[::-1], predictors * [1e12, 1e-6])
    np.testing.assert_allclose(scaled.tests["statistic"], plain.tests["statistic"], rtol=1e-5)
    np.testing.assert_allclose(scaled.coefficients["p_value"], plain.coefficients["p_value"], atol=1e-5)


def test_bad_input_is_refused():
    y, predictors = drawn()
    for arguments in (
        (y.to_numpy(), predictors),
        (y, predictors[1:]),
        ("c", predictors),
        (y, Dataset.of(predictors)),
    ):
        with pytest.raises(vicinal.InputError):
            fitted(*arguments)
