import numpy as np
import pandas as pd
import pytest
from libpysal.weights import lat2W
from scipy.linalg import null_space
from scipy.sparse.linalg import LinearOperator, eigsh
from support.lattices import autoregressive, frame, from_dense, lopsided, triangulated

import vicinal
from vicinal import kernels
from vicinal.data.dataset import Dataset
from vicinal.dependence import refits, subgraphs
from vicinal.dependence.decisions import settle
from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.options import CLASSIC_TESTS, DRAY_TESTS, SLOPE_TESTS, TESTS, Options
from vicinal.dependence.tables import dependence_tables
from vicinal.weights.adjacency import Adjacency

MAP = triangulated(120)
P_COLUMNS = ["p_normal", "p_randomisation", "p_permutation"]


def by_test(data, adjacency=MAP, tests=TESTS, permutations=99, **options):
    return vicinal.autocorrelation(data, adjacency, tests, permutations, **options).set_index("test")


def spectrum(adjacency):
    weights = adjacency.standardised("row").toarray()
    basis = null_space(np.ones((1, len(weights))))
    eigenvalues, vectors = np.linalg.eigh(basis.T @ (weights + weights.T) @ basis / 2)
    return eigenvalues, basis @ vectors


@pytest.mark.parametrize(
    "adjacency",
    [
        triangulated(5),
        triangulated(500),
        lopsided(80),
        Adjacency.from_graph(lat2W(20, 20), pd.RangeIndex(400)),
        from_dense(np.kron(np.eye(30), [[0, 1], [1, 0]])),
    ],
    ids=["tiny", "contiguity", "lopsided", "grid", "many components"],
)
def test_range_and_dray_s_parts_match_dense_eigenvectors(adjacency):
    data = autoregressive(adjacency, 0.3)
    table = by_test(data, adjacency, ["moran", *DRAY_TESTS], 0)
    eigenvalues, vectors = spectrum(adjacency)
    assert table.loc["moran", ["minimum", "maximum"]].tolist() == pytest.approx(
        eigenvalues[[0, -1]], abs=1e-6
    )
    shares = (vectors.T @ data["v000"].to_numpy()) ** 2
    parts = eigenvalues * shares / shares.sum()
    expected = [parts.sum(), parts[parts > 0].sum(), parts[parts < 0].sum()]
    assert table["statistic"].tolist() == pytest.approx(expected, abs=2e-4)


def test_a_large_map_s_range_matches_arpack_and_its_parts_add_up():
    adjacency = triangulated(10_000)
    table = by_test(autoregressive(adjacency, 0.3), adjacency, ["moran", *DRAY_TESTS], 19)
    weights = adjacency.standardised("row")
    both_ways = (weights + weights.T) / 2

    def omega(vector):
        product = both_ways @ (vector - vector.mean())
        return product - product.mean()

    start = np.random.default_rng(1).random(10_000)
    extremes = eigsh(LinearOperator(weights.shape, omega), 2, which="BE", v0=start, tol=1e-8)[0]
    assert table.loc["moran", ["minimum", "maximum"]].tolist() == pytest.approx(extremes, abs=1e-6)
    assert table["statistic"][list(DRAY_TESTS)].sum() == pytest.approx(table["statistic"]["moran"])
    assert table["p_permutation"].tolist() == [0.05, 0.05, 1]


def test_dray_sees_two_patterns_that_cancel_in_moran():
    eigenvalues, vectors = spectrum(MAP)
    mixed = vectors[:, -1] / np.sqrt(eigenvalues[-1]) + vectors[:, 0] / np.sqrt(-eigenvalues[0])
    p = by_test(frame(MAP, mixed), tests=["moran", *DRAY_TESTS])["p_permutation"]
    assert p["moran"] > 0.2
    assert p[list(DRAY_TESTS)].tolist() == [0.01, 0.01]
    both = by_test(frame(MAP, mixed), tests=DRAY_TESTS, alternative="two-sided")
    assert both["p_permutation"].tolist() == [0.02, 0.02]


@pytest.mark.parametrize(("end", "direction"), [(slice(-20, None), "greater"), (slice(20), "less")])
def test_alternatives(end, direction):
    data, tests = frame(MAP, spectrum(MAP)[1][:, end].sum(axis=1)), ["moran", "rank_moran", "geary", "mm"]
    tables = {side: by_test(data, tests=tests, alternative=side) for side in ("greater", "less", "two-sided")}
    assert (tables[direction]["p_permutation"] == 0.01).all()
    pd.testing.assert_frame_equal(tables["two-sided"][P_COLUMNS], 2 * tables[direction][P_COLUMNS])
    for side, table in tables.items():
        pd.testing.assert_frame_equal(table[["p_greater", "p_less"]], tables["less"][["p_greater", "p_less"]])
        if side != "two-sided":
            assert (table["p_permutation"] == table[f"p_{side}"]).all()


def test_one_wild_cell_blinds_only_the_classic_test():
    data = autoregressive(MAP, 0.7)
    data.iloc[np.argmax(MAP.counts), 0] *= 150
    p = by_test(data)["p_permutation"]
    assert p["moran"] > 0.3
    assert p[["rank_moran", "mm", "rewlse"]].max() <= 0.02


@pytest.mark.parametrize("style", ["row", "binary", "global"])
def test_the_moran_line_is_the_least_squares_line_of_the_scatterplot(style):
    data = autoregressive(MAP, 0.5)
    row, points = (
        by_test(data, tests="moran", style=style).iloc[0],
        vicinal.local_moran(data, MAP, style=style),
    )
    assert np.polyfit(points["value"], points["lag"], 1) == pytest.approx(
        [row["statistic"], row["intercept"]]
    )


def test_robust_lines_are_in_the_units_of_the_values():
    data = 1000 + 7 * autoregressive(MAP, 0.5)
    lines, points = by_test(data, tests=SLOPE_TESTS, permutations=0), vicinal.local_moran(data, MAP)
    for line in lines.itertuples():
        residuals = points["lag"] - line.intercept - line.statistic * points["value"]
        assert abs(residuals.median()) < 0.5 * residuals.std()


def test_row_order_threads_and_other_variables_change_no_byte(monkeypatch):
    data = autoregressive(MAP, 0.15, variables=5)
    data.iloc[3, 1] = data.iloc[[7, 9], 4] = np.nan
    original = data.copy()
    monkeypatch.setattr(kernels, "thread_count", lambda: 1)
    whole = dependence_tables(Dataset.of(data), MAP, tests=TESTS, other_permutations=299)
    pd.testing.assert_frame_equal(data, original)
    monkeypatch.setattr(kernels, "thread_count", lambda: 3)
    monkeypatch.setattr(subgraphs, "THREADED_FROM", 0)
    monkeypatch.setattr(refits, "BATCH_VALUES", 0)
    assert dependence_tables(Dataset.of(data), MAP, tests=[])["local_moran"].equals(whole["local_moran"])
    shuffled = data.sample(frac=1, random_state=0).iloc[:, ::-1]
    again = vicinal.autocorrelation(shuffled, MAP, TESTS, other_permutations=299)
    options = Options(other_permutations=299, study_variables=5)
    settled = settle(
        whole["autocorrelation"],
        options,
        lambda names, longer: global_tests(data[names], data[names], MAP, longer)[0],
    )
    assert again.to_csv() == settled.to_csv()
    part = dependence_tables(Dataset.of(data[["v002"]]), MAP, tests=["mm"], other_permutations=299)
    assert part["null_draws"]["v002"].equals(whole["null_draws"]["v002"])
    for name, keys in (("autocorrelation", ["variable", "test"]), ("local_moran", ["variable", "id"])):
        own = part[name].set_index(keys).drop(columns=["q_value"] * (name == "autocorrelation"))
        assert own.to_csv() == whole[name].set_index(keys).loc[own.index, own.columns].to_csv()


def test_another_seed_gives_other_shuffles():
    data = autoregressive(MAP, 0.0)
    assert len({tuple(by_test(data, seed=seed)["p_permutation"]) for seed in (1, 2)}) == 2


def test_a_missing_value_equals_a_smaller_map():
    data = autoregressive(MAP, 0.3)
    gappy = data.mask(data.index.isin(data.index[:9])[:, None])
    pd.testing.assert_frame_equal(by_test(gappy), by_test(data.iloc[9:]))


@pytest.mark.parametrize("factor", [1e-300, 1e-150, 1e150, 1e300])
def test_magnitude_does_not_matter(factor):
    data, columns = autoregressive(MAP, 0.2), ["statistic", *P_COLUMNS]
    pd.testing.assert_frame_equal(by_test(data * factor)[columns], by_test(data)[columns], rtol=1e-6)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (np.full(120, 0.1), "constant"),
        (np.resize([0.3, 0.1 + 0.2], 120), "constant"),
        (np.full(120, np.nan), "missing"),
        (np.r_[1, 2, 3, np.full(117, np.nan)], "too_few_units"),
    ],
)
def test_untestable_variables_get_a_reason_and_no_number(values, reason):
    data = frame(MAP, values)
    tables = dependence_tables(Dataset.of(data), MAP, tests=TESTS)
    assert (tables["autocorrelation"]["reason"] == reason).all()
    assert tables["autocorrelation"].select_dtypes(float).isna().all(axis=None)
    assert (tables["local_moran"][["cluster", "rank_cluster"]] == "not_tested").all(axis=None)
    assert (tables["local_moran"]["reason"] != "").all()
    assert tables["null_draws"].isna().all(axis=None)


def test_maps_without_information():
    apart, complete = from_dense(np.zeros((6, 6))), from_dense(1 - np.eye(6))
    values = [1, 5, 2, 8, 3, 4]
    assert (by_test(frame(apart, values), apart)["reason"] == "island").all()
    table = by_test(frame(complete, values), complete)
    assert (table.loc[list(CLASSIC_TESTS), "reason"] == "no_variance").all()
    assert (table.loc[[*DRAY_TESTS, *SLOPE_TESTS], "p_permutation"] == 1).all()
    ring = from_dense(np.roll(np.eye(50), 1, axis=1) + np.roll(np.eye(50), -1, axis=1))
    lone = by_test(frame(ring, np.r_[7.3, np.full(49, 0.1)]), ring, CLASSIC_TESTS)
    assert (lone["reason"] == "no_variance").all()


def test_reasons_of_single_tests():
    values = np.random.default_rng(0).standard_normal(120)
    assert by_test(frame(MAP, values))["reason"].pipe(lambda r: r[r != ""]).to_dict() == {
        "getis_ord": "negative_values"
    }
    reasons = by_test(frame(MAP, np.r_[1, np.zeros(119)]))["reason"]
    assert reasons[reasons != ""].to_dict() == {"getis_ord": "too_few_positive"} | dict.fromkeys(
        SLOPE_TESTS, "ties"
    )


def test_g_is_taken_on_the_plain_rates():
    plain = autoregressive(MAP, 0.3)
    table = by_test(plain - 20, tests="getis_ord", plain=plain[::-1])
    pd.testing.assert_frame_equal(table, by_test(plain, tests="getis_ord"))


def test_one_dispersed_variable_among_230_can_reach_a_fifth_of_alpha():
    data = frame(MAP, np.random.default_rng(0).standard_normal((120, 230)))
    data["v000"] = spectrum(MAP)[1][:, 0]
    table = vicinal.autocorrelation(data, MAP, "rank_moran", alternative="less")
    assert table["q_value"][0] <= 0.01
    assert table["permutations"].mean() < 2000


def test_null_draws_have_the_randomisation_moments():
    data = autoregressive(MAP, 0.0)
    draws = dependence_tables(Dataset.of(data), MAP, tests=[], permutations=9999)["null_draws"]["v000"]
    assert len(draws) == 9999
    assert [draws.mean(), draws.std()] == pytest.approx([0, 1], abs=0.04)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tests": ["morran"]}, "Did you mean 'moran'"),
        ({"tests": []}, "empty"),
        ({"alternative": "two_sided"}, "Did you mean 'two-sided'"),
        ({"style": "rows"}, "Did you mean 'row'"),
        ({"correction": "bonferroni"}, "'fdr', 'holm'"),
        ({"permutations": -1}, "`permutations`"),
        ({"permutations": 9.5}, "`permutations`"),
        ({"seed": None}, "`seed`"),
        ({"alpha": 5}, "`alpha`"),
        ({"plain": pd.DataFrame({"other": [1.0]})}, "`plain` lacks"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(vicinal.InputError, match=message):
        vicinal.autocorrelation(autoregressive(MAP, 0), MAP, **options)
