"""Each detector against its definition, written out unit by unit, and against reference values."""

from math import ceil

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from support.maps import example, from_r

from vicinal.errors import InputError, NotApplicableError
from vicinal.outliers.published.chen import chen
from vicinal.outliers.published.ernst import ernst, most_homogeneous
from vicinal.outliers.published.filzmoser import filzmoser, isolation
from vicinal.outliers.published.harris import harris
from vicinal.outliers.published.lasso import graphical_lasso
from vicinal.outliers.published.ssmrcd import smoothed_scatters, ssmrcd
from vicinal.robust.fence import upper_fence
from vicinal.robust.mcd import choose_shrinkage, consistency, mcd
from vicinal.robust.sampling import split_map
from vicinal.weights.nearest import nearest

N, P = 90, 4
RNG = np.random.default_rng(3)
POINTS = RNG.random((N, 2)) * [2, 1]
VALUES = np.exp((RNG.normal(size=(N, P)) + POINTS[:, :1]) @ RNG.normal(size=(P, P)) / 5)
Z = (VALUES - np.median(VALUES, axis=0)) / (1.4826 * stats.median_abs_deviation(VALUES))
LENGTHS = cdist(POINTS, POINTS)
AROUND = LENGTHS.argsort(axis=1)[:, 1:]
DIFFERENCES = Z - np.median(Z[AROUND[:, :10]], axis=1)


def squared(differences, scatter):
    return np.einsum("ij,ji->i", differences, np.linalg.solve(scatter, differences.T))


def c_steps(rows, scatter_of):
    size, subset = ceil(0.75 * len(rows)), None
    distances = ((rows - np.median(rows, axis=0)) ** 2).sum(axis=1)
    while subset != (subset := sorted(distances.argsort()[:size])):
        scatter = scatter_of(rows[subset])
        distances = squared(rows - rows[subset].mean(axis=0), scatter)
    return scatter, distances


def test_chen():
    found, expected = chen(VALUES, POINTS), mcd(DIFFERENCES).distances
    np.testing.assert_allclose(found.score, expected)
    np.testing.assert_array_equal(found.flagged, expected > stats.chi2.ppf(0.975, P))


@pytest.mark.parametrize(("k", "rank"), [(10, 1), (11, 2), (30, 3)])
def test_filzmoser(k, rank):
    fit = mcd(VALUES)
    reach = [np.sort(squared(VALUES[AROUND[i, :k]] - VALUES[i], fit.covariance))[rank - 1] for i in range(N)]
    expected = stats.ncx2.cdf(reach, P, fit.distances)
    found = filzmoser(VALUES, POINTS, k)
    np.testing.assert_allclose(found.score, expected, atol=1e-9)
    np.testing.assert_array_equal(found.flagged, expected > 0.1)


def test_isolation_worked_example_and_far_units():
    pair = np.array([[1], [0]])
    assert isolation(np.array([[1.0, 1, 0], [1, 1, 2]]), pair, 0.1)[0] == pytest.approx(0.483881, abs=1e-6)
    near, far = (isolation(np.array([[far, 0, 0], [0.5, 0, 0]]), pair, 0.1)[0] for far in (999, 1001))
    assert far == pytest.approx(near, abs=1e-5)


def test_isolation_agrees_with_mvoutlier():
    for name, theirs in from_r("isolation").items():
        data = example(name)
        centred = data[theirs["variables"]].to_numpy(float) - theirs["centre"]
        whitened = np.linalg.solve(np.linalg.cholesky(theirs["covariance"]), centred.T).T
        axes = theirs["coordinates"].split(", ")
        points = data[axes] if len(axes) == 2 else data.centroid.get_coordinates()
        neighbours = nearest(points.to_numpy(float), theirs["k"])[0]
        np.testing.assert_allclose(
            isolation(whitened, neighbours, 0.1), theirs["degree_1st"], atol=1e-9, rtol=0
        )
        np.testing.assert_allclose(
            isolation(whitened, neighbours, 0.5), theirs["degree_5th"], atol=1e-9, rtol=0
        )


def test_harris():
    explained = np.cumsum(np.linalg.eigvalsh(mcd(Z).covariance)[::-1])
    retained = min(P - 1, 1 + np.sum(explained < 0.8 * explained[-1]))
    along, across = np.empty((2, N))
    for i in range(N):
        rows = Z[AROUND[i, :50]]
        distances = c_steps(rows, lambda core: consistency(38 / 50, P) * np.cov(core.T))[1]
        weights = (1 - (LENGTHS[i, AROUND[i, :50]] / LENGTHS[i, AROUND[i, 50]]) ** 2) ** 2
        weights *= distances <= stats.chi2.ppf(0.975, P)
        axes, variances, _ = np.linalg.svd(consistency(0.975, P) * np.cov(rows.T, aweights=weights))
        scores = (Z[i] - np.average(rows, axis=0, weights=weights)) @ axes
        along[i], across[i] = np.sum((scores**2 / variances)[:retained]), np.linalg.norm(scores[retained:])
    powered = across ** (2 / 3)
    limit = np.median(powered) + 1.96 * 1.4826 * stats.median_abs_deviation(powered)
    along_limit = stats.chi2.ppf(0.975, retained)
    found = harris(VALUES, POINTS)
    np.testing.assert_allclose(found.score, np.maximum(np.sqrt(along / along_limit), across / limit**1.5))
    np.testing.assert_array_equal(found.flagged, (along > along_limit) | (powered > limit))


@pytest.mark.parametrize(("p", "penalty"), [(2, 0.1), (14, 0.02), (14, 0.5), (14, 3), (40, 0.5)])
def test_graphical_lasso_meets_the_conditions_for_an_optimum(p, penalty):
    rng = np.random.default_rng(p)
    sample = np.cov((rng.normal(size=(8, p)) + rng.normal(size=(8, 1))).T * rng.uniform(0.3, 2, (p, 1)))
    estimate = graphical_lasso(sample[None], penalty)[0]
    precision = np.linalg.inv(estimate)
    assert np.linalg.eigvalsh(estimate)[0] > 0
    assert np.abs(estimate - sample).max() < penalty + 2e-3
    duality_gap = np.sum(sample * precision) + penalty * np.abs(precision).sum() - p
    assert abs(duality_gap) < 2e-3 * p


def test_ernst():
    penalty = np.mean((1.4826 * stats.median_abs_deviation(DIFFERENCES)) ** 2)
    scores, determinants = np.empty((2, N))
    for i in range(N):
        rows = Z[AROUND[i, :10]]
        scatter = c_steps(rows, lambda core: graphical_lasso(np.cov(core.T, bias=True)[None], penalty)[0])[0]
        scores[i], determinants[i] = np.sqrt(squared(rows - Z[i], scatter).min()), np.linalg.det(scatter)
    found = ernst(VALUES, POINTS)
    np.testing.assert_allclose(found.score, scores)
    np.testing.assert_array_equal(found.flagged, scores > upper_fence(scores))
    assert (np.diff(determinants[found.homogeneity.argsort()]) > -1e-9).all()


@pytest.mark.parametrize("tenths", range(1, 11))
def test_ernst_tests_the_most_homogeneous_share(tenths):
    whole, part = ernst(VALUES, POINTS), ernst(VALUES, POINTS, share=tenths * 0.1)
    assert set(np.flatnonzero(part.tested)) == set(whole.homogeneity.argsort()[: 9 * tenths])
    np.testing.assert_array_equal(np.isnan(part.score), ~part.tested)
    np.testing.assert_array_equal(part.flagged, part.score > upper_fence(whole.score[part.tested]))


@pytest.mark.parametrize("share", [0, 1.5, np.nan])
def test_ernst_refuses_a_share_that_is_none(share):
    with pytest.raises(InputError, match="share"):
        most_homogeneous(np.ones(3), np.ones(3), share)


@pytest.mark.parametrize("detector", [harris, ernst])
def test_local_fits_refuse_tables_both_long_and_wide(detector):
    rng = np.random.default_rng(1)
    with pytest.raises(NotApplicableError, match="too_many_variables"):
        detector(rng.normal(size=(3000, 150)), rng.random((3000, 2)))


def test_smoothed_scatters_mix_the_groups_own_regularised_covariances():
    rng = np.random.default_rng(1)
    members = np.split(np.arange(3 * 40), 3)
    rows = rng.normal(size=(120, 2)) * np.repeat([[1, 1], [2, 0.5], [0.5, 3]], 40, axis=0)
    # With exactly a quarter of each group far away, the best subsets are known.
    far = np.arange(120) % 4 == 0
    rows[far] += rng.normal(0, 1000, (30, 2))
    own = np.array([consistency(0.75, 2) * np.cov(rows[units][~far[units]].T) for units in members])
    shrinkage = choose_shrinkage(own[:, None])[0][:, None, None]
    own = shrinkage * np.eye(2) + (1 - shrinkage) * own
    weights = np.array([[0, 0.8, 0.2], [0.5, 0, 0.5], [0.1, 0.9, 0]])
    expected = 0.5 * own + 0.5 * np.einsum("gh,hab->gab", weights, own)
    np.testing.assert_allclose(smoothed_scatters(rows, members, weights), expected)


def test_ssmrcd_scores_by_the_units_own_group():
    west = POINTS[:, 0] < np.median(POINTS[:, 0])
    fit, members = mcd(Z), [np.flatnonzero(west), np.flatnonzero(~west)]
    whitened = (Z - fit.centre) @ fit.whitener
    scatters = smoothed_scatters(whitened, members, 1 - np.eye(2))
    expected = [
        squared(whitened[AROUND[i, :10]] - whitened[i], scatters[1 - west[i]]).min() for i in range(N)
    ]
    np.testing.assert_allclose(ssmrcd(VALUES, POINTS).score, expected)
    np.testing.assert_allclose(ssmrcd(VALUES, POINTS, groups=np.where(west, "W", "E")).score, expected)


@pytest.mark.parametrize("groups", [np.zeros(N), np.arange(N), np.arange(N - 2) % 2])
def test_ssmrcd_refuses_unusable_groups(groups):
    with pytest.raises(InputError, match="one group"):
        ssmrcd(VALUES, POINTS, groups=groups)


def test_map_is_split_into_compact_equal_pieces():
    y, x = np.divmod(np.arange(128.0), 16)
    pieces = split_map(np.column_stack([x, y]), rounds=3)
    assert sorted(np.concatenate(pieces)) == list(range(128))
    assert [(len(piece), np.ptp(x[piece]), np.ptp(y[piece])) for piece in pieces] == [(16, 3, 3)] * 8
    assert [len(piece) for piece in split_map(POINTS, rounds=10, smallest=23)] == [45, 45]
