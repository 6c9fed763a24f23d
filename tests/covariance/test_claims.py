"""What the correlation section and page one say, where the truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.datasets import counted, covariance_as_given

from vicinal import clean_covariance
from vicinal.analyses.covariance.chapter import notable_pair
from vicinal.analyses.covariance.settings import Covariance
from vicinal.covariance.autoregression import solve
from vicinal.covariance.chance import chance
from vicinal.covariance.estimate import METHODS, sample_of
from vicinal.covariance.patterns import Patterns
from vicinal.covariance.size_effects import without_size_effects
from vicinal.covariance.tables import covariance_tables
from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.simulation.sites import grid_sites
from vicinal.weights.adjacency import Adjacency

SITES = grid_sites(20)
POINTS, N = SITES.points.to_numpy(), 400
WEIGHTS = SITES.adjacency.standardised("row")
BELGIAN = ["income_per_resident", "pct_65_plus", "pct_foreign", "pct_divorced", "pct_forest_area"]

pytestmark = pytest.mark.filterwarnings("error")


def frame(values):
    return pd.DataFrame(values, SITES.points.index).rename(columns=str)


def run(data, **settings):
    return covariance_as_given(frame(data), SITES.points, None, SITES.adjacency, **settings)


def clustered(rng, p, rho=0.95):
    return solve(WEIGHTS, rho, rng.normal(size=(N, p)))


def related(rng, p, correlation, rho):
    return clustered(rng, p, rho) + clustered(rng, 1, rho) * (correlation / (1 - correlation)) ** 0.5


UNRELATED = {
    "clustered": clustered,
    "unequal": lambda rng, p: np.hstack([clustered(rng, 1, rho) for rho in np.linspace(0, 0.95, p)]),
    "trends": lambda rng, p: POINTS @ rng.normal(size=(2, p)) / 3 + rng.normal(size=(N, p)),
    "smooth": lambda rng, p: (
        np.cos(POINTS @ rng.normal(0, 0.15, (p, 2, 30)) + 7 * rng.random((p, 1, 30))).sum(axis=2).T
    ),
    "regions": lambda rng, p: (
        rng.normal(size=(9, p))[(POINTS // 7 @ [1, 3]).astype(int)] + rng.normal(size=(N, p))
    ),
    "small places": lambda rng, p: (
        rng.normal(size=(N, p)) * rng.lognormal(0, 0.5, (N, 1)) + clustered(rng, p, 0.8)
    ),
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_unrelated_fields_show_no_component_and_do_not_go_together(kind):
    rng = np.random.default_rng(1)
    found = [run(UNRELATED[kind](rng, p)) for p in (2, 5, 14, 14, 14, 60)]
    about = pd.concat(tables["covariance_summary"] for tables in found)
    largest = np.array([tables["eigenvalues"]["sample"].max() for tables in found])
    assert (largest > about["mp_upper"]).sum() >= 3
    assert (about["signal_components"] > 0).sum() <= 1
    assert sum(notable_pair(tables) is not None for tables in found) <= 1


def test_regions_are_allowed_for_with_too_few_variables_to_judge_them():
    rng, patterns, passed = np.random.default_rng(10), Patterns.on(POINTS, SITES.adjacency), 0
    for _ in range(60):
        region = np.linalg.norm(POINTS[:, None] - POINTS[rng.choice(N, 12)], axis=2).argmin(axis=1)
        sample = sample_of(rng.normal(size=(12, 3))[region] + rng.normal(0, 0.3, (N, 3)))
        passed += sample.eigenvalues[-1] > chance(sample.rows, patterns).eigenvalue
    assert passed <= 3


@pytest.mark.parametrize("rho", [0, 0.85])
def test_real_components_are_counted_and_marked(rho):
    rng = np.random.default_rng(2)
    tables = run(np.hstack([related(rng, 5, 0.7, rho), related(rng, 4, 0.7, rho), clustered(rng, 5, rho)]))
    assert tables["covariance_summary"]["signal_components"].item() == 2
    assert tables["eigenvalues"]["signal"].tolist() == [True] * 2 + [False] * 12


def test_a_broad_contrast_hides_no_component():
    rng = np.random.default_rng(3)
    north = POINTS[:, [1]] * rng.normal(0, 0.3, 12)
    tables = run(north + np.hstack([related(rng, 6, 0.6, 0.7), clustered(rng, 6, 0.7)]))
    assert tables["eigenvalues"]["sample"][1] < tables["covariance_summary"]["noise_edge"].item()
    assert tables["eigenvalues"]["signal"].tolist() == [False, True] + [False] * 10


@pytest.mark.parametrize("n", [3, 7, 256, 257, 777])
def test_every_basis_keeps_all_products(n):
    rng, none = np.random.default_rng(n), np.array([], dtype=int)
    rows = rng.normal(size=(n, 4))
    rows -= rows.mean(axis=0)
    patterns = Patterns.on(
        rng.integers(0, 9, (n, 2)) * 1.0, Adjacency.from_pairs(pd.RangeIndex(n), none, none)
    )
    means, details = patterns.split(rows)
    for broad in (patterns.regions(means, np.s_[::2]), *(basis @ means for basis in patterns.waves)):
        np.testing.assert_allclose(broad.T @ broad + details.T @ details, rows.T @ rows, atol=1e-9)


@pytest.mark.parametrize("declared", [True, False])
def test_rare_events_are_not_tied_by_the_size_of_places(declared):
    rng = np.random.default_rng(4)
    people = pd.Series(rng.lognormal(8, 1.2, N).round(), SITES.points.index)
    rates = frame(rng.poisson(people.to_numpy()[:, None] / 2000, (N, 30))).div(people, axis=0)
    bases = pd.DataFrame(dict.fromkeys(rates.columns if declared else [], people), people.index)
    joint = joint_variables(dataset := counted(rates, bases, "share", population=people))
    even = without_size_effects(dataset, joint)
    assert abs(joint.values.mean(axis=1).corr(np.log(people))) > 0.3
    assert abs(even.mean(axis=1).corr(np.log(people))) < 0.2
    assert not run(even)["eigenvalues"]["signal"].any()


def test_the_screen_makes_no_component_of_skewed_small_places():
    rng, sites = np.random.default_rng(11), grid_sites(50)
    expected = rng.lognormal(1.5, 1.5, (2500, 1))
    rates = pd.DataFrame(rng.poisson(expected, (2500, 4)) / expected, sites.points.index).rename(columns=str)
    tables = covariance_as_given(rates, sites.points, None, sites.adjacency)
    assert tables["eigenvalues"]["sample"].max() > tables["covariance_summary"]["noise_edge"].item()
    assert not tables["eigenvalues"]["signal"].any()


def test_what_is_no_rare_count_keeps_its_tie_to_size():
    people = pd.Series(np.random.default_rng(5).lognormal(8, 1.2, N), SITES.points.index)
    values = pd.DataFrame({"density": people / 7, "forest": (np.log(people) - 6).clip(lower=0) ** 3})
    joint = joint_variables(
        Dataset.of(values.assign(forest=values["forest"].sample(frac=1, random_state=1).to_numpy()))
    )
    effects = joint.values - without_size_effects(Dataset.of(values, people), joint)
    assert (effects.std(axis=0) < 0.05 * joint.values.std()).all()


@pytest.mark.parametrize(("n", "p"), [(400, 2), (400, 5), (40, 3), (20, 12)])
def test_the_default_keeps_real_correlations(n, p):
    rng, kept = np.random.default_rng(6), np.zeros(2)
    for _ in range(5):
        data = frame(related(rng, p, 0.4, 0.85)).iloc[:n]
        cleaned = covariance_as_given(data, SITES.points.iloc[:n], None, SITES.adjacency, screen=False)
        kept += [np.triu(matrix, 1).sum() for matrix in (cleaned["correlation"].iloc[:, 1:], data.corr())]
    assert kept[0] > (0.95 if n == N else 0.75) * kept[1]
    assert Covariance().method == clean_covariance(frame(clustered(rng, 3, 0))).estimator == "rie"


def test_belgian_income_and_seniors_are_not_halved(shared):
    data = pd.read_csv(shared / "data/belgium/derived/indicators_589.csv", index_col="nis")[BELGIAN]
    result = clean_covariance(Dataset.of(data))
    assert result.rank_correlation.iloc[0, 1] == pytest.approx(0.26, abs=0.005)
    assert result.correlation.iloc[0, 1] == pytest.approx(0.26, abs=0.02)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("factor", [10, 1e6])
def test_one_typo_leaves_the_other_correlations_and_page_one(method, factor):
    values = 40 + related(np.random.default_rng(7), 5, 0.3, 0)
    values[:, 0] += 2 * values[:, 1]
    before = run(values, method=method)
    values[17, 0] *= factor
    after = run(values, method=method)
    others = [tables["correlation_unscreened"].iloc[1:, 2:].to_numpy() for tables in (before, after)]
    assert np.triu(others[1], 1).sum() > 0.7 * np.triu(others[0], 1).sum() > 1
    for tables in (before, after):
        assert notable_pair(tables)[:2] == ("0", "1")
        assert tables["covariance_summary"]["signal_components"].item() == 1


def test_one_wrong_row_makes_no_finding_without_the_screen():
    values = np.random.default_rng(8).normal(size=(N, 3))
    values[5] = 100
    tables = run(values, screen=False)
    assert tables["correlation"].iloc[0, 2] > 0.9
    assert notable_pair(tables) is None
    assert not tables["eigenvalues"]["signal"].any()


def test_rank_correlations_are_pandas_on_the_untransformed_values():
    rng = np.random.default_rng(9)
    values = frame(related(rng, 6, 0.5, 0).round(1))
    values.iloc[:, :3] = values.iloc[:, :3].mask(rng.random((N, 3)) < 0.1)
    expected = values.corr(method="spearman")
    pd.testing.assert_frame_equal(clean_covariance(values).rank_correlation, expected)
    dataset = Dataset.of(values.assign(unused=1.0))
    joint = replace(
        joint_variables(Dataset.of(frame(rng.normal(size=(N, 6))))), values=values + rng.normal(size=(N, 6))
    )
    published = covariance_tables(dataset, joint, SITES.points, SITES.adjacency)["rank_correlation"]
    np.testing.assert_allclose(published.set_index("variable"), expected)
