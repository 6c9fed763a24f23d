import numpy as np
import pandas as pd
import pytest
from scipy.stats import ortho_group

from vicinal import clean_covariance
from vicinal.covariance.spectrum import clipping, marchenko_pastur, noise_edges, rie, stieltjes


def cleaned(values, method="rie"):
    return clean_covariance(pd.DataFrame(values), method=method, screen=False, standardise=False)


def oracle(values, truth):
    eigenvalues, axes = np.linalg.eigh(np.cov(values.T))
    variances = np.diag(axes.T @ truth @ axes).copy()
    if (null := eigenvalues < 1e-10).any():
        variances[null] = variances[null].mean()
    return axes * variances @ axes.T


def minimum_variance_loss(matrix, truth):
    inverse, p = np.linalg.inv(matrix), len(truth)
    return p * np.trace(inverse @ truth @ inverse) / np.trace(inverse) ** 2 - p / np.trace(
        np.linalg.inv(truth)
    )


def draw(n, p, rng):
    variances = 1 / np.arange(1, p + 1)
    return rng.normal(size=(n, p)) * np.sqrt(variances), np.diag(variances)


def test_exact_identity():
    eigenvalues, z = np.random.default_rng(1).gamma(2, size=30), np.array([1 + 0.5j, 0.2 - 3j])
    left = (eigenvalues / (z[:, None] - eigenvalues)).sum(axis=1) / 80
    np.testing.assert_allclose(left, z * stieltjes(eigenvalues, 80, z) - 30 / 80, atol=1e-12, rtol=0)


def test_ledoit_peche_theorem():
    rng, (n, p), z = np.random.default_rng(1), (400, 200), np.array([1 + 0.5j])
    variances, gaps = np.linspace(0.5, 2, p), []
    for _ in range(5):
        rows = rng.normal(size=(n, p)) * np.sqrt(variances)
        eigenvalues, axes = np.linalg.eigh(rows.T @ rows / n)
        oracle_transform = np.sum(variances @ axes**2 / (z - eigenvalues)) / n
        gaps.append(abs(oracle_transform - 1 + 1 / (1 - p / n + z * stieltjes(eigenvalues, n, z))))
    assert np.mean(gaps) < 0.02


def test_worked_example():
    expected = [0.785719, 1.233804, 2.072925, 3.407552]
    np.testing.assert_allclose(rie(np.array([0.5, 1, 2, 4]), 20), expected, atol=1e-6)


@pytest.mark.parametrize("p", [50, 149, 300])
def test_removes_the_noise_of_independent_variables(p):
    values = np.random.default_rng(p).normal(size=(150, p))
    loss = np.sum((cleaned(values).covariance.to_numpy() - np.eye(p)) ** 2)
    assert loss < 0.1 * np.sum((np.cov(values.T) - np.eye(p)) ** 2)


@pytest.mark.parametrize("method", ["rie", "blocked", "linear", "clipping"])
@pytest.mark.parametrize(("n", "p"), [(200, 20), (41, 40), (20, 60)])
def test_rotational_invariance_trace_and_oracle_bound(method, n, p):
    values, truth = draw(n, p, np.random.default_rng(n))
    matrix = cleaned(values, method).covariance.to_numpy()
    assert np.trace(matrix) == pytest.approx(np.trace(np.cov(values.T)))
    assert np.linalg.eigvalsh(matrix)[0] > 1e-4
    assert np.sum((matrix - truth) ** 2) >= np.sum((oracle(values, truth) - truth) ** 2)
    turn = 1e3 * ortho_group.rvs(p, random_state=1)
    np.testing.assert_allclose(cleaned(values @ turn, method).covariance, turn.T @ matrix @ turn, atol=1e-4)


def test_returns_the_sample_when_rows_abound():
    eigenvalues = np.array([0.1, 0.5, 1, 7])
    np.testing.assert_allclose(rie(eigenvalues, 10**12), eigenvalues, rtol=1e-6)


@pytest.mark.parametrize(
    ("n", "p"),
    [
        (500, 50),
        (150, 50),
        (120, 50),
        (91, 50),
        (60, 50),
        (51, 50),
        (45, 50),
        (25, 50),
        (162, 100),
        (60, 100),
        (150, 147),
    ],
)
def test_minimum_variance_loss_is_near_the_oracles(n, p):
    rng, ours, best = np.random.default_rng(n + p), 0, 0
    for _ in range(100 if p == 50 else 8):
        values, truth = draw(n, p, rng)
        ours += minimum_variance_loss(cleaned(values).covariance.to_numpy(), truth)
        best += minimum_variance_loss(oracle(values, truth), truth)
    assert ours < 1.15 * best


@pytest.mark.parametrize("n", [150, 120, 25])
@pytest.mark.parametrize(
    "variances",
    [np.linspace(0.5, 2, 50), np.repeat([1.0, 3, 10], [10, 20, 20])],
    ids=["even", "three levels"],
)
def test_minimum_variance_loss_is_near_the_oracles_on_flat_spectra(n, variances):
    rng, truth, ours, best = np.random.default_rng(n), np.diag(variances), 0, 0
    for _ in range(100):
        values = rng.normal(size=(n, 50)) * np.sqrt(variances)
        result = cleaned(values)
        ours += minimum_variance_loss(result.covariance.to_numpy(), truth)
        best += minimum_variance_loss(oracle(values, truth), truth)
    assert result.estimator == "rie"
    assert ours < 1.15 * best


@pytest.mark.parametrize(
    ("n", "p", "estimator"),
    [(150, 50, "rie"), (150, 140, "random_folds"), (150, 300, "rie"), (40, 14, "rie")],
)
def test_the_rie_hands_over_near_a_square_table(n, p, estimator):
    assert cleaned(np.random.default_rng(1).normal(size=(n, p))).estimator == estimator


@pytest.mark.parametrize(("n", "p"), [(100, 10), (15, 40)])
def test_linear_shrinkage_follows_ledoit_and_wolf(n, p):
    values = draw(n, p, np.random.default_rng(1))[0]
    rows, sample = values - values.mean(axis=0), np.cov(values.T, bias=True)
    target = np.trace(sample) / p * np.eye(p)
    noise = sum(np.sum((np.outer(row, row) - sample) ** 2) for row in rows) / n**2
    intensity = min(1, noise / np.sum((sample - target) ** 2))
    expected = (intensity * target + (1 - intensity) * sample) * n / (n - 1)
    np.testing.assert_allclose(cleaned(values, "linear").covariance, expected, atol=1e-12)


def test_clipping_averages_below_the_edge():
    np.testing.assert_allclose(clipping(np.array([0.2, 0.4, 0.9, 2.5]), 16), [0.5, 0.5, 0.5, 2.5])


@pytest.mark.parametrize("q", [0.02, 0.5, 1, 3])
def test_marchenko_pastur_has_the_laws_mass_and_moments(q):
    x, density = marchenko_pastur(q)
    moments = [np.trapezoid(density * x**power, x) for power in range(3)]
    np.testing.assert_allclose(moments, [min(1, 1 / q), 1, 1 + q], rtol=0.01)
    assert x[-1] == pytest.approx(noise_edges(q)[1])
