import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from support.lattices import autoregressive, frame, triangulated

from vicinal.dependence.clusters import cluster_table
from vicinal.dependence.options import Options
from vicinal.dependence.spots import hot_spots

MAP = triangulated(400)
FIELD = autoregressive(MAP, 0.95, variables=2).apply(lambda column: (column - column.mean()) / column.std())


def spots_of(data, adjacency):
    return hot_spots(cluster_table(data, adjacency, Options(), beside_ranks=True), adjacency)


@pytest.mark.parametrize("factor", [1, -1e150])
def test_hot_spots_follow_the_textbook_formula(factor):
    data = autoregressive(MAP, 0.9)
    table, x = spots_of(factor * data, MAP), np.sign(factor) * data["v000"].to_numpy()
    size = MAP.counts + 1
    z = (MAP.matrix @ x + x - size * x.mean()) / (x.std() * np.sqrt(size * (400 - size) / 399))
    np.testing.assert_allclose(table["z_score"], z, atol=1e-9)
    assert set(table["spot"][z > 4.5]) == {"hot"}
    assert set(table["spot"][z < -4.5]) == {"cold"}
    assert set(table["spot"][np.abs(z) < 1]) == {"none"}


def test_skewed_noise_has_hardly_any_hot_spots():
    table = spots_of(frame(MAP, np.random.default_rng(0).lognormal(0, 1.5, (400, 40))), MAP)
    by_variable = pd.DataFrame({"ours": table["spot"] != "none", "normal": table["z_score"] > 4})
    share = by_variable.groupby(table["variable"]).any().mean()
    assert share["ours"] <= 0.15
    assert share["normal"] > 0.5


def test_rank_spots_resist_a_tenfold_cell():
    clean = 20 + FIELD[["v000"]]
    wrong = clean.copy()
    wrong.iloc[7] *= 10
    before, after = (
        hot_spots(cluster_table(data, MAP, Options(), beside_ranks=True), MAP) for data in (clean, wrong)
    )
    for column, least, most in (("spot", 0, 0.8), ("rank_spot", 0.9, 1)):
        assert least <= (after[column][before[column] == "hot"] == "hot").mean() <= most
    ranks, size = rankdata(wrong["v000"]), MAP.counts + 1
    z = (MAP.matrix @ ranks + ranks - size * 200.5) / (ranks.std() * np.sqrt(size * (400 - size) / 399))
    np.testing.assert_allclose(after["rank_z_score"], z, atol=1e-9)


def test_spots_follow_gaps_constants_and_the_order_of_rows():
    data = FIELD.assign(flat=1.0)
    data.iloc[:5, 0] = np.nan
    table = cluster_table(data, MAP, Options(), beside_ranks=True)
    spots = hot_spots(table, MAP)
    assert spots["z_score"].isna().equals(table["reason"] != "")
    assert hot_spots(table.sample(frac=1, random_state=0), MAP).sort_index().equals(spots)
