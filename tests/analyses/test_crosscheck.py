import tracemalloc

import numpy as np
import pytest
from libpysal.weights import W
from support.lattices import autoregressive, frame, lopsided, triangulated

import vicinal
from vicinal.analyses.crosscheck.peer_weights import FixedWeights
from vicinal.analyses.crosscheck.run import DisagreementError, crosscheck
from vicinal.data.dataset import Dataset
from vicinal.dependence import moments
from vicinal.dependence.clusters import cluster_table
from vicinal.dependence.options import CLASSIC_TESTS, Options
from vicinal.dependence.spots import hot_spots

MAP = triangulated(150)


def analytic(data, adjacency=MAP, **options):
    return vicinal.autocorrelation(data, adjacency, CLASSIC_TESTS, 0, **options)


@pytest.mark.parametrize("adjacency", [MAP, lopsided(150)], ids=["contiguity", "lopsided"])
@pytest.mark.parametrize(
    ("style", "alternative"), [("row", "greater"), ("binary", "less"), ("global", "two-sided")]
)
def test_awkward_data_raise_no_false_alarm(adjacency, style, alternative):
    data = autoregressive(adjacency, 0.5)
    x, first = data["v000"], data.index == data.index[0]
    data = data.assign(
        huge=x * 1e150,
        tiny=x * 1e-150,
        offset=x + 1e13,
        negative=-x,
        wild=x.mask(first, 1e13),
        wilder=x.mask(first, 1e150),
        lone=first * 1.0,
        gappy=x.where(x > 20),
        constant=3.0,
        empty=np.nan,
    )
    table = analytic(data, adjacency, style=style, alternative=alternative)
    checks = crosscheck(Dataset.of(data), adjacency, table, style, alternative)
    assert set(checks["variable"]) == set(data.columns) - {"constant", "empty"}
    assert set(checks["peer"]) == {"esda", "statsmodels"}
    assert checks.loc[checks["quantity"] == "statistic", "difference"].abs().max() < 1e-5


@pytest.mark.parametrize("wrong", [1 + 1e-5, np.nan])
@pytest.mark.parametrize(
    ("test", "quantity"),
    [*((test, "statistic") for test in CLASSIC_TESTS), ("geary", "z_score"), ("moran", "p_normal")],
)
def test_a_wrong_figure_fails_the_check(test, quantity, wrong):
    data = autoregressive(MAP, 0.1)
    table = analytic(data)
    table.loc[table["test"] == test, quantity] *= wrong
    with pytest.raises(DisagreementError, match=rf"v000 +{test} +{quantity}"):
        crosscheck(Dataset.of(data), MAP, table, "row")


def test_a_fault_in_our_formulas_fails_the_check(monkeypatch):
    data = autoregressive(MAP, 0.3)
    monkeypatch.setattr(moments, "kurtosis", lambda centred: 3.0)
    with pytest.raises(DisagreementError, match="z_score"):
        crosscheck(Dataset.of(data), MAP, analytic(data), "row")


def test_nothing_to_check_gives_an_empty_table():
    data = frame(MAP, np.ones(150))
    checks = crosscheck(Dataset.of(data), MAP, analytic(data), "row")
    assert checks.empty
    assert "agrees" in checks


def test_no_dense_array_is_built():
    adjacency = triangulated(5000)
    data = autoregressive(adjacency, 0.9)
    table = analytic(data, adjacency)
    clusters = cluster_table(data, adjacency, Options(), beside_ranks=True)
    hot_spots(clusters, adjacency)
    tracemalloc.start()
    crosscheck(Dataset.of(data), adjacency, table, "row")
    hot_spots(clusters, adjacency)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000**2


def test_fixed_weights_have_the_sums_of_an_ordinary_w():
    matrix = lopsided(40).standardised("row")
    ours, theirs = FixedWeights(matrix), W.from_sparse(matrix)
    assert [ours.n, ours.s0, ours.s1, ours.s2] == pytest.approx([theirs.n, theirs.s0, theirs.s1, theirs.s2])
