from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.maps import example, from_r

from vicinal.errors import InputError, NotApplicableError
from vicinal.robust import mcd as module
from vicinal.robust.concentration import Subsets
from vicinal.robust.mcd import consistency, mcd, subset_size
from vicinal.robust.screen import screen_rows


def correlated(n, p, seed=1):
    covariance = 0.6 ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    return np.random.default_rng(seed).multivariate_normal(np.zeros(p), covariance, n), covariance


def distances(values, centre, covariance):
    return np.einsum("ij,ji->i", values - centre, np.linalg.solve(covariance, (values - centre).T))


@pytest.mark.parametrize("name", ["columbus", "sids2", "georgia", "tokyo"])
@pytest.mark.parametrize("fraction", [0.5, 0.75])
def test_agrees_with_robustbase(name, fraction):
    reference = from_r("mcd")[name]
    data, theirs = example(name)[reference["variables"]], reference[f"alpha_{fraction}"]
    fit = mcd(data.to_numpy(float), fraction)
    assert fit.subset.sum() == theirs["h"]
    assert -1e-9 < fit.log_determinant - theirs["logdet"] < 0.03
    assert consistency(theirs["h"] / len(data), data.shape[1]) == pytest.approx(theirs["raw_factors"][0])
    their_distances = distances(data.to_numpy(float), theirs["centre"], theirs["covariance"])
    assert np.corrcoef(np.sqrt(fit.distances), np.sqrt(their_distances))[0, 1] > 0.98


def test_consistency_factors():
    assert [consistency(0.75, 5), consistency(0.975, 5), consistency(1, 5)] == pytest.approx(
        [1.412071, 1.055533, 1], abs=1e-6
    )


def test_finds_the_best_of_all_subsets():
    values = correlated(14, 2)[0]
    values[:3] += [4, -4]
    best = min(
        combinations(range(14), subset_size(14, 2, 0.75)),
        key=lambda rows: np.linalg.det(np.cov(values[list(rows)].T)),
    )
    assert tuple(np.flatnonzero(mcd(values).subset)) == best


@pytest.mark.parametrize("n", [300, 5000])
def test_subset_is_a_fixed_point_and_is_reweighted(n):
    values = np.exp(correlated(n, 4)[0] / 2) * [1, 1e3, 1e-3, 5] + 7
    fit = mcd(values)
    core, cutoff = values[fit.subset], stats.chi2.ppf(0.975, 4)
    raw = distances(values, core.mean(axis=0), consistency(len(core) / n, 4) * np.cov(core.T))
    assert raw[fit.subset].max() < raw[~fit.subset].min()
    assert fit.log_determinant == pytest.approx(np.linalg.slogdet(np.cov(core.T))[1])
    kept = values[raw <= cutoff]
    np.testing.assert_allclose(fit.centre, kept.mean(axis=0))
    np.testing.assert_allclose(fit.covariance, consistency(0.975, 4) * np.cov(kept.T))
    np.testing.assert_allclose(fit.distances, distances(values, fit.centre, fit.covariance))
    np.testing.assert_allclose(fit.whitener.T @ fit.covariance @ fit.whitener, np.eye(4), atol=1e-9)
    np.testing.assert_array_equal(fit.outlying, fit.distances > cutoff)


@pytest.mark.parametrize(("n", "fraction", "share"), [(500, 0.75, 0.2), (8000, 0.75, 0.2), (8000, 0.5, 0.35)])
def test_resists_a_tight_cluster_of_outliers(n, fraction, share):
    values, truth = correlated(n, 5)
    bad = np.arange(n) < share * n
    values[bad] = values[bad] / 2 + [6, -6, 6, -6, 6]
    fit = mcd(values, fraction)
    assert fit.outlying[bad].all()
    assert fit.outlying[~bad].mean() < 0.04
    np.testing.assert_allclose(fit.covariance, truth, atol=0.25)


def test_searching_a_sample_loses_nothing(monkeypatch):
    values = np.exp(correlated(5000, 6)[0])
    sampled = mcd(values).log_determinant
    monkeypatch.setattr(module, "SEARCH_ROWS", 5000)
    assert sampled == pytest.approx(mcd(values).log_determinant, abs=0.005)


@pytest.mark.parametrize(("n", "p"), [(200, 5), (4000, 3), (40, 20)])
def test_order_and_units_do_not_matter(n, p):
    values = correlated(n, p)[0]
    rng = np.random.default_rng(2)
    rows, columns = rng.permutation(n), rng.permutation(p)
    other = values[rows][:, columns] * np.geomspace(1e-150, 1e150, p)
    np.testing.assert_allclose(mcd(other).distances, mcd(values).distances[rows], rtol=1e-8)


def test_wide_tables_are_regularised():
    values = correlated(60, 100)[0]
    values[:6] += 3 * np.resize([1, -1], 100)
    fit = mcd(values)
    assert 0 < fit.shrinkage < 1
    assert fit.subset.sum() == 45
    assert not fit.subset[:6].any()
    assert fit.outlying[:6].all()
    assert fit.outlying[6:].sum() <= 2
    unit = 1.4826 * stats.median_abs_deviation(values)
    own = consistency(0.75, 100) * np.cov((values[fit.subset] / unit).T)
    expected = fit.shrinkage * np.eye(100) + (1 - fit.shrinkage) * own
    np.testing.assert_allclose(fit.covariance / np.outer(unit, unit), expected, atol=1e-12)
    assert np.linalg.cond(expected) == pytest.approx(50, rel=0.15)


@pytest.mark.parametrize("n", [200, 4000])
@pytest.mark.parametrize("fault", ["ties", "sum", "constant"])
def test_a_hyperplane_switches_to_regularisation(n, fault):
    values = correlated(n, 4)[0]
    if fault == "sum":
        values[:, 3] = values[:, :3].sum(axis=1)
    else:
        values[: n if fault == "constant" else n * 4 // 5, 3] = 0.3
    values[0, 0] = 40
    fit = mcd(values)
    assert fit.shrinkage > 0
    assert np.linalg.eigvalsh(fit.covariance)[0] > 0
    assert fit.outlying[0]
    assert fit.outlying.mean() < 0.25


@pytest.mark.filterwarnings("error")
@given(st.integers(3, 40), st.integers(1, 6), st.sampled_from([1, 2, 3, 1000]), st.integers(0, 99))
def test_awkward_tables_give_finite_results(n, p, levels, seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(levels, size=(n, p)) * 10.0 ** rng.choice([0, 0, 0, 0, 100], size=(n, p))
    fit = mcd(values)
    assert np.isfinite(fit.distances).all()
    assert np.isfinite(fit.whitener).all()
    assert fit.outlying.mean() <= 0.5


def test_bad_input():
    with pytest.raises(InputError, match="missing"):
        mcd(np.array([[1.0], [np.nan], [2], [3]]))
    with pytest.raises(InputError, match="fraction"):
        mcd(np.eye(4), 0.3)
    with pytest.raises(NotApplicableError, match="too_few_units"):
        mcd(np.eye(2))


def test_subsets_settle_ties_by_position():
    subsets = Subsets(np.arange(6.0).reshape(1, 6, 1), np.array([[[2, 1, 1, 0, 1, 1]]]), size=3)
    assert np.flatnonzero(subsets.members[0]).tolist() == [1, 2, 3]


@pytest.mark.parametrize(("n", "p"), [(500, 60), (150, 200), (2000, 3)])
def test_screen_drops_planted_rows_and_few_others(n, p):
    values = correlated(n, p)[0]
    assert screen_rows(values).outlying.mean() < 0.015
    bad = np.arange(n) < n // 20
    values[bad] += np.resize([4, -4], p)
    outlying = screen_rows(values).outlying
    assert outlying[bad].all()
    assert outlying[~bad].mean() < 0.015
