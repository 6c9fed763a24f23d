"""Agreement with spdep, and with figures computed by esda on real studies."""

import json
from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from libpysal.graph import Graph
from support.maps import example, from_r

import vicinal
from vicinal.dependence import moments
from vicinal.robust.scale import midranks
from vicinal.weights.adjacency import Adjacency

CLASSIC = ["moran", "rank_moran", "geary", "getis_ord"]
STYLES = {"W": "row", "B": "binary"}


@cache
def queen(name):
    return Graph.build_contiguity(example(name), rook=False, strict=True)


def test_columbus_crime():
    tests = [*CLASSIC, "dray_positive"]
    table = vicinal.autocorrelation(example("columbus")["CRIME"], queen("columbus"), tests).set_index("test")
    assert table["statistic"].tolist()[:4] == pytest.approx(
        [0.500189, 0.572971, 0.540528, 0.127807], abs=1e-6
    )
    assert table["z_score"].tolist()[:2] == pytest.approx([5.589383, 6.340264], abs=1e-6)
    assert table.loc["moran", ["minimum", "maximum"]].tolist() == pytest.approx(
        [-0.674537, 1.011578], abs=1e-6
    )
    assert table.loc["dray_positive", "statistic"] == pytest.approx(0.568833, abs=2e-5)
    assert table["p_permutation"].tolist() == [1e-4, 1e-4, 1e-4, 1e-3, 1e-3]


def test_islands_leave_the_test_altogether():
    columbus = example("columbus")
    cut = [(unit, other) for unit in (1, 2, 3) for other in queen("columbus").neighbors[unit]]
    row = vicinal.autocorrelation(columbus["CRIME"], vicinal.neighbours(columbus, remove=cut), "moran").iloc[
        0
    ]
    assert (row["n"], row["statistic"]) == (46, pytest.approx(0.495700, abs=1e-6))


@pytest.mark.parametrize("name", ["columbus", "sids2", "georgia"])
@pytest.mark.parametrize("code", STYLES)
def test_global_statistics_match_spdep(name, code):
    reference = from_r("global")[name]
    table = vicinal.autocorrelation(
        example(name)[list(reference)], queen(name), CLASSIC, 0, style=STYLES[code]
    )
    assert len(table) == 16
    for row in table.itertuples():
        if row.test == "getis_ord":
            known = reference[row.variable]["B"][row.test]
            theirs, ours = [known["z"], known["p"]], [row.z_score, row.p_randomisation]
        else:
            known = reference[row.variable][code][row.test]
            theirs = [known["z_R"], known["p_R"], known["p_N"]]
            ours = [row.z_score, row.p_randomisation, row.p_normal]
        expected = [known["statistic"], known["expectation"], *theirs]
        assert [row.statistic, row.expected, *ours] == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("name", ["columbus", "sids2", "georgia"])
def test_g_on_row_weights_matches_spdep(name):
    reference = from_r("global")[name]
    data = example(name)[list(reference)]
    for row in vicinal.autocorrelation(data, queen(name), "getis_ord", 0, g_style="row").itertuples():
        known = reference[row.variable]["W"]["getis_ord"]
        expected = [known[key] for key in ("statistic", "expectation", "z", "p")]
        ours = [row.statistic, row.expected, row.z_score, row.p_randomisation]
        assert ours == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("code", STYLES)
def test_moments_match_spdep_with_tokyo_s_islands_kept(code):
    tokyo = example("tokyo")
    graph = Graph.build_contiguity(tokyo, rook=False)
    weights = Adjacency.from_graph(graph, tokyo.index).standardised(STYLES[code])
    sums = moments.weight_sums(weights)
    for variable, styles in from_r("global")["tokyo"].items():
        values, known = tokyo[variable].to_numpy(float), styles[code]
        centred, ranks = moments.deviations(values), moments.deviations(midranks(values))
        pairs = [
            (moments.moran(centred, weights, sums), known["moran"]["statistic"]),
            (moments.moran_variance(sums, moments.kurtosis(ranks)), known["rank_moran"]["variance_R"]),
            (moments.geary(centred, weights, sums), known["geary"]["statistic"]),
            (moments.geary_variance(sums, moments.kurtosis(centred)), known["geary"]["variance_R"]),
            (moments.getis_ord(values, weights), known["getis_ord"]["statistic"]),
            (moments.getis_ord_variance(values, sums), known["getis_ord"]["variance"]),
        ]
        np.testing.assert_allclose(*zip(*pairs, strict=True), rtol=1e-9)


@pytest.mark.parametrize("name", ["columbus", "sids2", "georgia"])
def test_local_moran_matches_spdep(name):
    reference = from_r("local_moran")[name]
    data = example(name)[list(reference)]
    ours = vicinal.local_moran(data, queen(name)).pivot(index="id", columns="variable", values="statistic")
    np.testing.assert_allclose(ours.loc[data.index, data.columns], pd.DataFrame(reference), rtol=0, atol=1e-9)


def test_belgium(shared):
    expected = pd.DataFrame(
        json.loads((shared / "studies/expected.json").read_text())["belgium"]["variables"]
    ).T
    shapes = gpd.read_file(shared / "data/belgium/municipalities_589.gpkg")
    shapes.index = shapes["CD_MUNTY_REFNIS"].astype(int)
    data = pd.read_csv(shared / "data/belgium/derived/indicators_589.csv", index_col="nis")[expected.index]
    table = vicinal.autocorrelation(data, vicinal.neighbours(shapes.geometry), ["moran", "rank_moran"], 0)
    ours = table.pivot(index="variable", columns="test", values="statistic")
    np.testing.assert_allclose(ours, expected.loc[ours.index, ours.columns], rtol=0, atol=1e-8)
