"""The default detector's parts, each against a direct computation."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import integrate, special, stats

from vicinal.data.transforms import shifted_power
from vicinal.outliers import kriging
from vicinal.outliers.cell_residuals import find_cell_residuals
from vicinal.outliers.exchanges import Pairs, find_exchanges
from vicinal.outliers.mixture import posteriors, temperature
from vicinal.outliers.slips import CORRECTIONS, PRIORS, Cells, find_slips
from vicinal.outliers.spread import log_variances
from vicinal.outliers.student import distances, fit_student
from vicinal.robust.sampling import evenly
from vicinal.weights.nearest import nearest

SHAPE = np.array([[2.0, 0.8, 0.3], [0.8, 1.0, -0.2], [0.3, -0.2, 0.5]])


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def sample(rng):
    return stats.multivariate_t(shape=SHAPE, df=5, seed=rng).rvs(200)


def fit(values, rows=None, centred=True):
    rows = np.arange(len(values)) if rows is None else rows
    return fit_student(values, rows, np.ones(len(values)), centred=centred)


def surroundings(rng, dimensions):
    points = rng.random((70, dimensions)) * 8
    neighbours, distance = nearest(points, 6)
    return kriging.Surroundings(points, neighbours, distance.mean(axis=1))


def mixed_matern(u, smooth):
    """The Matérn correlation, averaged over a gamma law of rates by quadrature."""
    rates = np.linspace(0, 4, 801)
    scaled = np.multiply.outer(u, rates)
    curves = (1 + smooth * scaled) * np.exp(-scaled) * stats.gamma.pdf(rates, 16, scale=1 / 16)
    return integrate.simpson(curves, x=rates)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("model", [0, 17, 44, 71])
def test_kriging_solves_the_kriging_equations(rng, model, dimensions):
    around, values = surroundings(rng, dimensions), rng.normal(size=(70, 1))
    predicted, log_variance = kriging.krige(around, values, np.ones(70), np.array([model]))
    smooth, reach, nugget, is_local = kriging.MODELS[model]
    variances = []
    for unit in (0, 33, 69):
        sites = around.points[[*around.neighbours[unit], unit]]
        lengths = np.linalg.norm(sites[:, None] - sites, axis=2) / around.spacing[unit] ** is_local
        covariance = mixed_matern(lengths / reach, smooth)
        covariance += np.eye(7) * nugget * (1 - mixed_matern(np.array(1 / reach), smooth))
        weights = np.linalg.solve(covariance[:6, :6], covariance[:6, 6])
        assert predicted[unit] == pytest.approx(weights @ values[around.neighbours[unit]], abs=1e-6)
        variances.append(covariance[6, 6] - weights @ covariance[:6, 6])
    np.testing.assert_allclose(np.diff(log_variance[[0, 33, 69]]), np.diff(np.log(variances)), atol=1e-6)


def test_a_distrusted_neighbour_has_no_say(rng):
    around, values, trust = surroundings(rng, 2), rng.normal(size=(70, 1)), np.ones(70)
    trust[4] = 0
    before, _ = kriging.krige(around, values, trust, np.array([kriging.FIRST_MODEL]))
    values[4] = 1e5
    after, _ = kriging.krige(around, values, trust, np.array([kriging.FIRST_MODEL]))
    np.testing.assert_allclose(after, before, atol=1e-6)


def test_noise_gets_a_large_nugget_and_a_smooth_field_a_small_one(rng):
    around = surroundings(rng, 2)
    values = np.column_stack([rng.normal(size=70), np.sin(around.points[:, 0] / 2)])
    noise, smooth = kriging.MODELS[
        kriging.choose_models(around, values, np.ones(70), np.arange(70), np.ones(70))
    ]
    assert noise[2] >= 4
    assert smooth[2] <= 0.1


def test_the_t_fit_recovers_its_law(rng):
    values = stats.multivariate_t([1, 2, 3], SHAPE, df=5, seed=rng).rvs(20_000)
    law = fit(values, centred=False)
    assert law.degrees == 5
    np.testing.assert_allclose(law.centre, [1, 2, 3], atol=0.04)
    np.testing.assert_allclose(law.scatter, SHAPE, atol=0.06)


def test_rows_are_measured_on_their_observed_cells(sample):
    law = fit(sample, np.arange(190))
    sample[191, 0] = sample[192, 1:] = np.nan
    measured = distances(law, sample)
    for row in (190, 191, 192):
        seen = ~np.isnan(sample[row])
        marginal = stats.multivariate_t(shape=law.scatter[np.ix_(seen, seen)], df=law.degrees)
        assert measured.log_density()[row] == pytest.approx(marginal.logpdf(sample[row, seen]))
    alone = abs(sample[192, 0]) / np.sqrt(law.scatter[0, 0])
    assert measured.p_value()[192] == pytest.approx(2 * stats.t.sf(alone, law.degrees))
    np.testing.assert_allclose(replace(measured, squared=measured.cutoff(0.01)).p_value(), 0.01)


def test_a_fitted_row_is_measured_without_itself(sample):
    law = fit(sample)
    without = law.scatter - law.leverage[9] * np.outer(sample[9], sample[9])
    expected = stats.multivariate_t(shape=without, df=law.degrees).logpdf(sample[9])
    assert law.leverage[9] > 0
    assert distances(law, sample).log_density()[9] == pytest.approx(expected)


def test_with_more_columns_than_rows_fitted_and_new_rows_are_equally_far(rng):
    values = rng.normal(size=(160, 3)) @ rng.normal(size=(3, 120)) + rng.normal(size=(160, 120))
    squared = distances(fit(values, np.arange(80)), values).squared
    assert np.median(squared[80:]) / np.median(squared[:80]) == pytest.approx(1, abs=0.12)


def test_the_evidence_for_a_slip_is_a_ratio_of_densities_of_published_values(sample):
    published = np.exp(sample / 5)
    published[199, 1] *= 10
    published[199, 2] = np.nan
    maps = [replace(shifted_power(column, 0.5), unit=1.0) for column in published.T]
    coordinates = 2 * (np.sqrt(published) - 1)
    law, rows = fit(coordinates, np.arange(190)), np.arange(190)
    cell_residuals = find_cell_residuals(
        np.eye(3), law, distances(law, coordinates), np.isnan(published), rows, np.ones(200)
    )
    # Only the wrong cell is examined.
    cell_residuals.values[199, 0] = 0
    cells = Cells(published, np.arange(200), maps, np.eye(3), np.tile([-np.inf, np.inf], (3, 1)))
    slips = find_slips(cells, cell_residuals, np.ones(200), np.zeros(cells.values.shape))

    def density(row):
        return stats.multivariate_t(shape=law.scatter[:2, :2], df=law.degrees).pdf(
            2 * (np.sqrt(row) - 1)
        ) / np.sqrt(row[1])

    row = published[199, :2]
    mixture = sum(prior / 3 * c * density(row * [1, c]) for c, prior in zip(CORRECTIONS, PRIORS, strict=True))
    assert slips.log_bayes_factor[199] == pytest.approx(np.log(mixture / density(row)), abs=1e-4)
    assert (slips.variable[199], slips.correction[199]) == (1, 0.1)


def test_error_variances_follow_a_covariate_and_ignore_a_useless_one(rng):
    size, useless = rng.normal(size=(2, 3000))
    residuals = rng.normal(size=(3000, 4)) * np.exp(-0.3 * size)[:, None]
    zeros, neighbours = np.zeros(3000), rng.integers(3000, size=(3000, 24))
    measured = distances(fit(residuals), residuals)
    arguments = (neighbours, np.ones(3000), np.arange(3000))
    fitted = log_variances(measured, zeros, zeros, [size, useless], *arguments)
    assert np.polyfit(size, fitted, 1)[0] == pytest.approx(-0.6, abs=0.08)
    assert log_variances(measured, zeros, zeros, [useless], *arguments).std() < 0.02


def test_posteriors_approach_those_under_the_true_share(rng):
    x = rng.normal(size=20_000) + 3 * (np.arange(20_000) < 1000)
    evidence, none = 3 * x - 4.5, np.full(20_000, -np.inf)
    found, other, _ = posteriors(evidence, none, np.zeros(20_000), np.zeros(20_000, bool))
    np.testing.assert_allclose(found, special.expit(evidence + special.logit(0.05)), atol=0.07)
    assert not other.any()
    assert posteriors(evidence[1000:], none[1000:], np.zeros(19_000), np.zeros(19_000, bool))[0].max() < 0.5
    assert posteriors(evidence, none, np.zeros(20_000), np.arange(20_000) < 1000)[0][1000:].max() < 0.5


def test_only_impossible_bayes_factors_are_tempered(rng):
    true = rng.normal(-4.5, 3, 20_000)
    assert temperature(true) == pytest.approx(1, abs=0.05)
    assert temperature(4 * true) == pytest.approx(0.25, abs=0.02)
    assert temperature(true + 10) == 0


def test_a_unit_is_exchanged_with_one_partner_at_most():
    first, second = np.array(list(combinations(range(3), 2))).T
    pairs = Pairs(first, second, np.array([32.0, 22.0, 1.0]))
    evidence = np.append([12.0, 2.0, 2.0], np.full(97, -8.0))
    found = find_exchanges(pairs, evidence, np.zeros(100), special.expit(evidence - 4))
    assert found.partner[:2].tolist() == [1, 0]
    assert found.exchanged[:2].min() > 0.99
    assert found.misplaced[2] < 0.2


def test_an_even_subset_covers_every_column_of_a_grid():
    subset = evenly(np.arange(10_000), 1000)
    assert len(set(subset)) == 1000
    assert np.bincount(subset % 10).min() > 80
