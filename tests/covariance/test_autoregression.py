import numpy as np
import pandas as pd
import pytest

from vicinal.covariance.autoregression import RHO_GRID, Autoregression, expected_variance
from vicinal.simulation.sites import grid_sites
from vicinal.weights.adjacency import Adjacency
from vicinal.weights.nearest import nearest


def weights_of(kind):
    if kind == "rook":
        return grid_sites(12, "rook").adjacency.standardised("row")
    n = 700
    neighbours = nearest(np.random.default_rng(1).random((n, 2)), 4)[0]
    links = pd.RangeIndex(n), np.repeat(np.arange(n), 4), neighbours.ravel()
    if kind == "one_way":
        return Adjacency.from_positions(*links).standardised("row")
    mainland = (links[1] >= 20) & (links[2] >= 20)
    return Adjacency.from_pairs(links[0], links[1][mainland], links[2][mainland]).standardised("row")


@pytest.fixture(scope="module", params=["rook", "one_way", "islands"])
def model(request):
    return Autoregression.on(weights_of(request.param))


def test_rho_agrees_with_the_exact_likelihood(model):
    dense = model.weights.toarray()
    n, truths = len(dense), np.array([0, 0.3, 0.6, 0.8, 0.9, 0.97])
    rng = np.random.default_rng(2)
    values = np.column_stack([np.linalg.solve(np.eye(n) - rho * dense, rng.normal(size=n)) for rho in truths])
    eigenvalues, centred = np.linalg.eigvals(dense), values - values.mean(axis=0)
    likelihood = [
        np.log(1 - rho * eigenvalues).real.sum()
        - n / 2 * np.log((centred - rho * dense @ centred).var(axis=0))
        for rho in RHO_GRID
    ]
    np.testing.assert_allclose(model.rho(values), RHO_GRID[np.argmax(likelihood, axis=0)], atol=0.0101)
    np.testing.assert_allclose(model.rho(values), truths, atol=0.15)


@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
def test_effective_size_agrees_with_dense_algebra(model, rho):
    n = model.weights.shape[0]
    root = np.linalg.inv(np.eye(n) - rho * model.weights.toarray())
    root -= root.mean(axis=0)
    between_rows = root @ root.T
    tolerance = 1e-3 if n < 300 else 0.05
    expected = np.trace(between_rows) ** 2 / np.sum(between_rows**2)
    assert model.effective_size(rho) == pytest.approx(expected, rel=tolerance)
    assert expected_variance(model.weights, rho) == pytest.approx(
        np.trace(between_rows) / (n - 1), rel=tolerance
    )
