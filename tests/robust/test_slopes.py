import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.sparse import csr_array, eye_array
from support import lines
from support.maps import grid

from vicinal import InputError
from vicinal.robust import slopes_points
from vicinal.robust.slopes import METHODS, SlopeFitter, moran_slopes
from vicinal.weights.rules import build_adjacency

S, LTS, MM, REWLSE = range(4)
SEEDS = st.integers(0, 10**6)
SHAPES = st.sampled_from(list(lines.SHAPES))


def observed(x, weights, **settings):
    return moran_slopes(x, weights, np.arange(len(x))[None], **settings)


def plot(x, weights, trim=True):
    fitted = np.abs(x) <= (3 if trim else np.inf)
    return x[fitted], (weights @ x)[fitted]


def residuals(fit, method, x, y):
    return y - fit.intercepts[0, method] - fit.slopes[0, method] * x


def shuffles(n, count):
    return np.random.default_rng(0).permuted(np.tile(np.arange(n), (count, 1)), axis=1)


def queen(side):
    return build_adjacency(grid(side)).standardised("row")


@given(SEEDS, SHAPES, st.sampled_from([25, 200, 3000]), st.booleans())
def test_each_line_meets_its_definition(seed, shape, n, trim):
    values, weights = lines.random_map(n, shape, 0.6, np.random.default_rng(seed))
    fit = observed(values, weights, trim=trim)
    x, y = plot(values, weights, trim)
    scale = fit.scales[0]
    assert fit.trimmed_share == pytest.approx(1 - len(x) / n)
    assert scale == pytest.approx(lines.s_scale(residuals(fit, S, x, y)), rel=1e-5)
    for method, width in ((S, lines.S_WIDTH), (MM, lines.MM_WIDTH)):
        line = [fit.intercepts[0, method], fit.slopes[0, method]]
        search = minimize(lambda p, width=width: lines.loss(y - p[0] - p[1] * x, width * scale), line)
        assert search.x == pytest.approx(line, abs=1e-4)
    direct = lines.rewlse(x, y, fit.intercepts[0, S], fit.slopes[0, S], scale)
    assert direct == pytest.approx([fit.slopes[0, REWLSE], fit.intercepts[0, REWLSE]], abs=1e-9)


@given(SEEDS, SHAPES, st.integers(8, 70), st.booleans())
def test_s_and_lts_find_the_global_minimum(seed, shape, n, trim):
    values, weights = lines.random_map(n, shape, 0.5, np.random.default_rng(seed))
    fit = observed(values, weights, trim=trim)
    x, y = plot(values, weights, trim)
    assert lines.trimmed_squares(residuals(fit, LTS, x, y)) <= 1.01 * lines.least_trimmed_squares(x, y)
    first, second = np.triu_indices(len(x), 1)
    slopes = ((y[first] - y[second]) / (x[first] - x[second]))[:, None]
    through_pairs = y - y[first, None] - slopes * (x - x[first, None])
    assert lines.loss(through_pairs, lines.S_WIDTH * fit.scales[0]).min() > (len(x) - 2) / 2 - 1e-4


@pytest.mark.parametrize("shape", lines.SHAPES)
def test_lts_on_a_large_map_beats_a_grid_of_slopes(shape):
    values, weights = lines.random_map(8000, shape, 0.6, np.random.default_rng(1))
    x, y = plot(values, weights)
    keep = (len(x) + 3) // 2
    ordered = np.sort(y - np.linspace(-0.2, 1.2, 141)[:, None] * x, axis=1)
    sums, squares = (np.pad((ordered**power).cumsum(axis=1), ((0, 0), (1, 0))) for power in (1, 2))
    best = (squares[:, keep:] - squares[:, :-keep] - (sums[:, keep:] - sums[:, :-keep]) ** 2 / keep).min()
    assert lines.trimmed_squares(residuals(observed(values, weights), LTS, x, y)) < 1.005 * best


@pytest.mark.parametrize("side", [9, 40])
def test_shuffled_data_get_the_algorithm_of_observed_data(side):
    x = lines.standardised(np.random.default_rng(1).lognormal(size=side**2))
    weights, orders = queen(side), shuffles(side**2, 40)
    before = x.copy(), weights.copy(), orders.copy()
    together = moran_slopes(x, weights, orders)
    alone = np.vstack([observed(x[order], weights).slopes for order in orders])
    assert together.slopes.tobytes() == alone.tobytes()
    for column, method in enumerate(METHODS):
        one = moran_slopes(x, weights, orders, [method]).slopes
        assert one[:, column].tobytes() == alone[:, column].tobytes()
        assert np.isnan(np.delete(one, column, axis=1)).all()
    assert (x == before[0]).all() and (weights != before[1]).nnz == 0 and (orders == before[2]).all()


@pytest.mark.parametrize("renumber_from", [0, 10**9])
def test_equal_weights_and_renumbering_give_the_same_lags(monkeypatch, renumber_from):
    monkeypatch.setattr(slopes_points, "RENUMBER_FROM", renumber_from)
    values = lines.standardised(np.random.default_rng(2).standard_t(3, 2500))
    for weights in (queen(50), build_adjacency(grid(50), rule="knn", k=2).standardised("row")):
        fit = observed(values, weights)
        assert fit.scales[0] == pytest.approx(
            lines.s_scale(residuals(fit, S, *plot(values, weights))), rel=1e-5
        )


@pytest.mark.parametrize("wild", [50, 1e6, 1e150, 1e300])
@pytest.mark.parametrize("trim", [True, False])
def test_one_wild_cell_barely_moves_a_slope(wild, trim):
    x, weights = lines.random_map(2000, "normal", 0.8, np.random.default_rng(3))
    clean = observed(x, weights, trim=trim).slopes
    x[7] = wild
    np.testing.assert_allclose(observed(x, weights, trim=trim).slopes, clean, atol=0.03)


def test_a_wild_cell_in_most_lags_still_gives_the_scale():
    x = lines.standardised(np.random.default_rng(4).normal(size=9))
    x[4] = 1e40
    fit = observed(x, queen(3))
    assert lines.loss(residuals(fit, S, *plot(x, queen(3))), lines.S_WIDTH * fit.scales[0]) == pytest.approx(
        3, abs=1e-3
    )


@pytest.mark.parametrize("n", [20, 2000])
def test_an_exact_fit_is_flagged_and_shared(n):
    x = np.linspace(-2, 2, n)
    partner = np.arange(n)[::-1].copy()
    partner[: n // 3] = np.arange(n // 3) + 1
    fit = observed(x, csr_array(np.eye(n)[partner]))
    assert fit.exact[0]
    np.testing.assert_allclose(fit.slopes, -1, atol=1e-6)
    assert (fit.slopes == fit.slopes[0, S]).all()


@pytest.mark.parametrize("levels", [2, 3, 5])
@pytest.mark.parametrize("side", [2, 3, 6, 40])
def test_heavy_ties_give_finite_lines(levels, side):
    x = np.linspace(-1, 1, levels)[np.arange(side**2) % levels]
    weights = build_adjacency(grid(side), rule="rook").standardised("row")
    fit = moran_slopes(x, weights, shuffles(side**2, 200))
    assert np.abs(fit.slopes).max() < 2 * levels
    assert np.isfinite(fit.intercepts).all()


@pytest.mark.parametrize("x", [[-1, 0, 1], [0, 0, 0, 0, 9], [-9, -1, 0, 1, 9]])
def test_too_few_points_give_no_line(x):
    fit = observed(np.array(x), eye_array(len(x), k=1, format="csr"))
    assert np.isnan(fit.slopes).all()
    assert not fit.exact[0]


def test_bad_calls_are_refused():
    x = np.linspace(-1, 1, 9)
    with pytest.raises(InputError, match="Did you mean 'lts'"):
        observed(x, queen(3), methods=["LTS"])
    with pytest.raises(ValueError, match="need as many values"):
        observed(x, queen(4))
    with pytest.raises(ValueError, match="cannot shuffle"):
        SlopeFitter(x, queen(3)).fit(x[shuffles(8, 1)])
