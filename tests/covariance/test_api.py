import numpy as np
import pandas as pd
import pytest
from scipy.optimize import isotonic_regression
from support.maps import grid
from threadpoolctl import threadpool_limits

import vicinal
from vicinal import InputError, clean_covariance
from vicinal.covariance.estimate import METHODS
from vicinal.simulation.sites import grid_sites

SHAPES = grid(16)
TRUTH = 0.7 ** np.abs(np.subtract.outer(np.arange(6), np.arange(6)))


@pytest.fixture
def data():
    values = np.random.default_rng(1).multivariate_normal(np.zeros(6), TRUTH, len(SHAPES))
    return pd.DataFrame(values, index=SHAPES.index, columns=list("abcdef"))


@pytest.mark.parametrize("p", [6, 300])
def test_blocked_follows_its_definition(p):
    values = np.random.default_rng(1).normal(size=(256, p)).cumsum(axis=0)
    z = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    y, x = np.divmod(np.arange(256), 16)
    totals = np.zeros(p)
    for block in range(8):
        held = x // 4 + y // 8 * 4 == block
        variances, axes = np.linalg.eigh(np.cov(z[~held].T))
        squares = (((z[held] - z[~held].mean(axis=0)) @ axes) ** 2).sum(axis=0)
        if p > 224:
            squares[variances < 1e-9] = squares[variances < 1e-9].mean()
        totals += squares
    eigenvalues = isotonic_regression(totals).x * p / totals.sum()
    result = clean_covariance(pd.DataFrame(values, index=SHAPES.index), SHAPES, "blocked", screen=False)
    np.testing.assert_allclose(result.eigenvalues["cleaned"], eigenvalues[::-1])
    axes = np.linalg.eigh(np.cov(z.T))[1]
    matrix = axes * eigenvalues @ axes.T
    scales = values.std(axis=0, ddof=1) / np.sqrt(np.diag(matrix))
    np.testing.assert_allclose(result.covariance, matrix * np.outer(scales, scales), atol=1e-8)


def test_sample_method_is_pandas(data):
    result = clean_covariance(data, method="sample", screen=False)
    pd.testing.assert_frame_equal(result.covariance, data.cov())
    pd.testing.assert_frame_equal(result.correlation, data.corr())
    rest = np.column_stack([np.ones(len(data)), data[list("cdef")]])
    residuals = data[["a", "b"]] - rest @ np.linalg.lstsq(rest, data[["a", "b"]])[0]
    assert result.partial_correlation.loc["a", "b"] == pytest.approx(residuals.corr().loc["a", "b"])
    z = (data - data.mean()) / data.std()
    leading = z @ np.abs(np.linalg.eigh(data.corr())[1][:, -1])
    np.testing.assert_allclose(result.components["component_1"], data.corrwith(leading))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shapes", [SHAPES, None])
def test_order_and_units_do_not_matter(data, method, shapes):
    before, result = data.copy(), clean_covariance(data, shapes, method)
    pd.testing.assert_frame_equal(data, before)
    np.testing.assert_array_equal(np.diag(result.correlation), 1)
    np.testing.assert_array_equal(result.correlation, result.correlation.T)
    other_shapes = None if shapes is None else shapes.sample(frac=1, random_state=2)
    shuffled = clean_covariance(data.sample(frac=1, random_state=1), other_shapes, method)
    pd.testing.assert_frame_equal(shuffled.covariance, result.covariance, check_exact=True)
    units = np.geomspace(1e-150, 1e150, 6)
    rescaled = clean_covariance((data + 5) * units, shapes, method)
    np.testing.assert_allclose(rescaled.correlation, result.correlation, atol=1e-10)
    np.testing.assert_allclose(rescaled.covariance / np.outer(units, units), result.covariance, atol=1e-10)


def test_blas_threads_change_no_byte():
    wide, results = pd.DataFrame(np.random.default_rng(1).normal(size=(1501, 130))), set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.add(clean_covariance(wide, method="rie").covariance.to_numpy().tobytes())
    assert len(results) == 1


def test_wild_and_incomplete_rows_are_listed_and_do_no_harm(data):
    data.iloc[5, 0], data.iloc[9, 2] = 1e6, np.nan
    result = clean_covariance(data, SHAPES)
    reasons = result.left_out.set_index("id")["reason"]
    assert (reasons[data.index[5]], reasons[data.index[9]]) == ("screened", "incomplete")
    assert result.n == len(data) - len(reasons) > 250
    np.testing.assert_allclose(result.correlation, TRUTH, atol=0.15)
    assert abs(clean_covariance(data, SHAPES, screen=False).correlation.loc["a", "b"]) < 0.2


def test_a_rare_category_is_no_outlier(data):
    data["coastal"] = np.arange(len(data)) % 12 == 0
    data.iloc[5, 0] = 1e6
    result = clean_covariance(data)
    assert data.index[5] in set(result.left_out["id"])
    assert result.covariance.loc["coastal", "coastal"] == pytest.approx(data["coastal"].var(), rel=0.1)


def test_a_heavy_screen_warns(data):
    data.iloc[:40] *= 20
    with pytest.warns(UserWarning, match="dropped 1.%"):
        clean_covariance(data)


def test_a_sum_broken_only_by_an_outlier_warns(data):
    data["total"] = data["a"] + data["b"]
    data.iloc[5, -1] = 100
    with pytest.warns(UserWarning, match="No row was screened"):
        assert clean_covariance(data).n == len(data)


def test_innovations_recover_what_dependence_hides(data):
    weights = grid_sites(16).adjacency.standardised("row").toarray()
    dependent = pd.DataFrame(np.linalg.solve(np.eye(256) - 0.9 * weights, data), data.index, data.columns)
    result = clean_covariance(dependent, SHAPES, graph=vicinal.neighbours(SHAPES), screen=False)
    assert result.rho == pytest.approx(0.9, abs=0.06)
    assert 15 < result.effective_n < 60
    assert result.eigenvalues["rho"].between(0.7, 0.99).all()
    np.testing.assert_allclose(result.innovation_correlation, data.corr(), atol=0.04)
    assert np.abs(result.correlation - data.corr()).max(axis=None) > 0.08


def test_related_variables_are_displayed_side_by_side():
    rng = np.random.default_rng(1)
    values = np.tile(rng.normal(size=(200, 2)), 3) + rng.normal(size=(200, 6))
    order = clean_covariance(pd.DataFrame(values)).components["order"]
    assert sorted(order[::2]) in ([0, 1, 2], [3, 4, 5])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS[:-1])
@pytest.mark.parametrize(("n", "p"), [(3, 1), (3, 2), (3, 6), (4, 3), (256, 1)])
def test_smallest_tables(data, method, n, p):
    result = clean_covariance(data.iloc[:n, :p], SHAPES, method)
    assert np.linalg.eigvalsh(result.correlation)[0] > 1e-3
    assert np.isfinite(result.partial_correlation).all(axis=None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.assign(rest=100 - data["a"] - data["c"]), "'a', 'c', 'rest' follow exactly"),
        (lambda data: data.assign(flat=0.1), "'flat' have one value"),
        (lambda data: data.assign(gap=np.nan), "there are 0.*'gap'"),
        (lambda data: data.iloc[:2], "there are 2"),
        (lambda data: data.rename(index={"u000003": "nowhere"}), "'nowhere' are not in the geometry"),
    ],
)
def test_bad_data_are_named(data, change, message):
    with pytest.raises(InputError, match=message):
        clean_covariance(change(data), SHAPES)


def test_unknown_method_gets_a_suggestion(data):
    with pytest.raises(InputError, match="Did you mean 'blocked'"):
        clean_covariance(data, method="block")
