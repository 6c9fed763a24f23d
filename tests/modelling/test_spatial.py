"""The spatial fits, impacts and Lagrange tests, against dense algebra and spreg."""

import tracemalloc

import geopandas as gpd
import libpysal
import numpy as np
import pytest
import spreg
from scipy import sparse, stats
from scipy.optimize import minimize_scalar
from scipy.sparse.linalg import spsolve
from scipy.spatial import Delaunay, KDTree

from vicinal.errors import NotApplicableError
from vicinal.modelling.diagnostics import lagrange_tests
from vicinal.modelling.spatial import fit_error, fit_lag, impacts

FITS = {"error": fit_error, "lag": fit_lag}
SPREG_TESTS = {"error": "lme", "lag": "lml", "robust_error": "rlme", "robust_lag": "rlml"}


def weights(kind, n=120):
    points = np.random.default_rng(n).random((n, 2))
    if kind in ("nearest", "dead_ends"):
        columns = KDTree(points).query(points, 4)[1][:, 1:].ravel()
        links = sparse.csr_array((np.ones(3 * n), (np.repeat(np.arange(n), 3), columns)), shape=(n, n))
    else:
        starts, columns = Delaunay(points).vertex_neighbor_vertices
        links = sparse.csr_array((np.ones(len(columns)), columns, starts))
    kept = sparse.diags_array((np.arange(n) % 9 > 0) * 1.0)
    if kind == "islands":
        links = kept @ links @ kept
    elif kind == "dead_ends":
        links = kept @ links
    elif kind == "components":
        links = sparse.block_diag([links[:-40, :-40], *[np.array([[0, 1], [1, 0]])] * 20])
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links)


def simulate(model, W, rho, seed=0):
    n = W.shape[0]
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(n), rng.normal(size=(n, 2))])
    mean, noise, A = X @ [1, 2, -1], rng.normal(size=n), sparse.eye_array(n, format="csr") - rho * W
    return (spsolve(A, mean + noise) if model == "lag" else mean + spsolve(A, noise)), X


def dense(model, y, X, W):
    """Estimates and rho, their covariance, the log-likelihood and the innovations (Anselin 1988, ch. 6)."""
    W, (n, k) = W.toarray(), X.shape
    eigenvalues = np.linalg.eigvals(W)

    def at(rho):
        design = X - rho * W @ X if model == "error" else X
        beta = np.linalg.lstsq(design, y - rho * W @ y)[0]
        e = y - rho * W @ y - design @ beta
        jacobian = np.log(np.abs(1 - rho * eigenvalues)).sum()
        return jacobian + stats.norm.logpdf(e, scale=np.sqrt(e @ e / n)).sum(), design, beta, e

    rho = minimize_scalar(lambda rho: -at(rho)[0], bounds=(-1, 1), options={"xatol": 1e-10}).x
    likelihood, design, beta, e = at(rho)
    G, s2 = W @ np.linalg.inv(np.eye(n) - rho * W), e @ e / n
    slopes = np.column_stack([design, G @ X @ beta * (model == "lag"), np.zeros(n)])
    information = slopes.T @ slopes / s2
    information[k:, k:] += [[np.sum(G * (G + G.T)), G.trace() / s2], [G.trace() / s2, n / 2 / s2**2]]
    return np.append(beta, rho), np.linalg.inv(information)[:-1, :-1], likelihood, e


def assert_agrees(fit, estimates, covariance, likelihood, rtol=1e-3):
    errors = np.sqrt(covariance.diagonal())
    np.testing.assert_allclose((np.append(fit.estimates, fit.parameter) - estimates) / errors, 0, atol=1e-3)
    np.testing.assert_allclose(np.append(fit.std_errors, fit.parameter_error), errors, rtol=rtol)
    assert fit.log_likelihood == pytest.approx(likelihood, abs=1e-6)


@pytest.mark.parametrize("model", FITS)
@pytest.mark.parametrize("rho", [-0.8, 0, 0.6, 0.995])
@pytest.mark.parametrize("kind", ["borders", "nearest", "islands", "dead_ends", "components"])
def test_fits_match_dense_algebra(model, kind, rho):
    W = weights(kind)
    y, X = simulate(model, W, rho)
    fit = FITS[model](y, X, W)
    *expected, innovations = dense(model, y, X, W)
    assert_agrees(fit, *expected)
    np.testing.assert_allclose([fit.residuals, y - fit.fitted], [innovations] * 2, atol=1e-3)
    assert fit.sigma2 == pytest.approx(np.mean(innovations**2), rel=1e-4)
    assert fit.aic == pytest.approx(8 - 2 * expected[-1])


@pytest.mark.parametrize("kind", ["borders", "nearest"])
def test_standard_errors_hold_where_a_trace_is_probed(kind):
    W = weights(kind, 600)
    y, X = simulate("error", W, 0.8)
    assert_agrees(fit_error(y, X, W), *dense("error", y, X, W)[:3], rtol=5e-3)


@pytest.mark.parametrize("kind", ["borders", "islands", "dead_ends"])
def test_impacts_match_the_dense_inverse(kind):
    W = weights(kind)
    fit = fit_lag(*simulate("lag", W, 0.6), W)

    def exact(parameters):
        inverse = np.linalg.inv(np.eye(120) - parameters[-1] * W.toarray())
        return (
            np.outer([inverse.trace(), inverse.sum() - inverse.trace(), inverse.sum()], parameters[:-1]) / 120
        )

    found = impacts(fit, np.random.default_rng(1))
    estimates, covariance, *_ = dense("lag", *simulate("lag", W, 0.6), W)
    np.testing.assert_allclose([found.direct, found.indirect, found.total], exact(estimates), rtol=1e-4)
    draws = stats.qmc.MultivariateNormalQMC(estimates, covariance, rng=2).random(512)
    errors = [found.direct_errors, found.indirect_errors, found.total_errors]
    np.testing.assert_allclose(errors, np.std([exact(draw) for draw in draws], axis=0), rtol=0.08)


@pytest.fixture(scope="module")
def columbus():
    frame = gpd.read_file(libpysal.examples.get_path("columbus.shp"))
    w = libpysal.weights.Queen.from_dataframe(frame, use_index=False)
    w.transform = "r"
    x = frame[["INC", "HOVAL"]].to_numpy()
    return (frame[["CRIME"]].to_numpy(), x, w), (
        frame["CRIME"].to_numpy(),
        np.column_stack([np.ones(49), x]),
        sparse.csr_array(w.sparse),
    )


@pytest.mark.filterwarnings("ignore:Method 'bounded'", "ignore:The inplace keyword")
def test_columbus_matches_spreg(columbus):
    theirs, ours = columbus
    error, lag = spreg.ML_Error(*theirs), spreg.ML_Lag(*theirs, spat_impacts=None)
    assert_agrees(fit_error(*ours), error.betas.ravel(), error.vm, error.logll)
    assert_agrees(fit_lag(*ours), lag.betas.ravel(), lag.vm, lag.logll)

    found = impacts(fit_lag(*ours), np.random.default_rng(0))
    multipliers = spreg.sputils.spmultiplier(theirs[2], lag.rho, method="full")
    expected = [multipliers[name] * lag.betas[:-1, 0] for name in ("adi", "aii", "ati")]
    np.testing.assert_allclose([found.direct, found.indirect, found.total], expected, rtol=1e-4)

    tests = spreg.LMtests(spreg.OLS(*theirs[:2]), theirs[2])
    for name, result in lagrange_tests(*ours).items():
        assert result == pytest.approx(getattr(tests, SPREG_TESTS[name]))


@pytest.mark.parametrize("model", FITS)
def test_units_and_origins_change_nothing(model, columbus):
    y, X, W = columbus[1]
    plain, moved = FITS[model](y, X, W), FITS[model](y + 1e7, X * [1, 1e9, 1e-9] + [0, 1e13, 0], W)
    assert moved.parameter == pytest.approx(plain.parameter, abs=1e-6)
    np.testing.assert_allclose(moved.std_errors[1:] * [1e9, 1e-9], plain.std_errors[1:], rtol=1e-5)


def test_a_constant_alone_has_no_robust_tests(columbus):
    y, X, W = columbus[1]
    tests = lagrange_tests(y, X[:, :1], W)
    assert tests["lag"] == pytest.approx(tests["error"])
    assert np.isnan([tests["robust_lag"], tests["robust_error"]]).all()


@pytest.mark.parametrize("model", FITS)
def test_what_cannot_be_fitted_has_a_reason(model):
    W = weights("borders")
    y, X = simulate(model, W, 0.5)
    for reason, arguments in {
        "not_row_standardised": (y, X, (W > 0) * 1.0),
        "no_neighbours": (y, X, W * 0),
        "redundant": (X @ [1, 2, 3], X, W),
        "too_few_units": (y[:5], X[:5], W[:5, :5]),
        "parameter_at_bound": (*simulate(model, W, -1.6), W),
    }.items():
        with pytest.raises(NotApplicableError, match=reason):
            FITS[model](*arguments)


def test_a_large_map_needs_no_dense_matrix():
    W = weights("borders", 10_000)
    y, X = simulate("lag", W, 0.7)
    tracemalloc.start()
    fit = fit_lag(y, X, W)
    impacts(fit, np.random.default_rng(0)), fit_error(y, X, W), lagrange_tests(y, X, W)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6
    assert fit.parameter == pytest.approx(0.7, abs=0.02)
