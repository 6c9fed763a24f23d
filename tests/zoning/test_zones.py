"""Zones against brute force, planted truths and noise."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from libpysal.weights import lat2W
from scipy import ndimage, stats
from scipy.sparse import triu
from support.lattices import triangulated
from support.shared import CHECKOUT

import vicinal
from vicinal import Dataset, InputError
from vicinal.dependence import rates as adjustment
from vicinal.dependence.shuffles import Shuffles
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.groups import THRESHOLD, Terrain
from vicinal.zoning.names import Gazetteer
from vicinal.zoning.necks import split
from vicinal.zoning.search import _heaviest

SIDE = 20
IDS = pd.RangeIndex(SIDE**2)
GRID = Adjacency.from_graph(lat2W(SIDE, SIDE, rook=False), IDS)
ROW, COLUMN = np.divmod(IDS.to_numpy(), SIDE)
LOW, HIGH = (ROW < 7) & (COLUMN < 7), (ROW > 11) & (COLUMN > 11)
PEOPLE = pd.Series(np.random.default_rng(1).integers(1000, 2000, SIDE**2), dtype=float)


def planted(shift=3, seed=0):
    noise = np.random.default_rng(seed).normal(50, 1, SIDE**2)
    return pd.Series(noise + shift * (1.0 * HIGH - LOW), name="x")


def members(found, side):
    return found.members.merge(found.zones).query("side == @side")["id"].to_numpy()


def test_the_threshold_lies_midway_between_the_means_of_its_groups():
    assert pytest.approx(stats.truncnorm(THRESHOLD, np.inf).mean() / 2, abs=1e-3) == THRESHOLD


@pytest.mark.parametrize("bands", [None, np.arange(SIDE**2) % 23])
def test_masses_agree_with_image_labelling(bands):
    scores, box = np.random.default_rng(0).normal(size=SIDE**2).astype(np.float32), np.ones((3, 3))
    shuffles, expected = Shuffles.draw(SIDE**2, 0, bands), []
    numbers = shuffles.numbers(9, 300)
    for image in scores[shuffles.orders(numbers)].reshape(-1, SIDE, SIDE):
        sums, counts = (ndimage.convolve(it, box, mode="constant") for it in (image, np.ones_like(image)))
        masses = []
        for sign in (1, -1):
            labels, count = ndimage.label((sign * sums / counts > THRESHOLD) & (sign * image > 0), box)
            masses += [*ndimage.sum(sign * sums / counts, labels, range(1, count + 1))]
        expected.append(max(masses))
    found = _heaviest(Terrain.of(GRID.matrix, shuffles.seats), scores, shuffles, numbers)
    assert found == pytest.approx(expected, rel=1e-5)


def test_zones_depend_on_neither_other_variables_nor_threads(monkeypatch):
    data = pd.DataFrame({"gappy": planted(1, 1).where(ROW != 3), "x": planted(1.5)})
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    alone = vicinal.zones(data["x"], GRID, PEOPLE).zones
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    together = vicinal.zones(data, GRID, PEOPLE).zones.query("variable == 'x'")
    assert len(alone)
    pd.testing.assert_frame_equal(alone, together.reset_index(drop=True))


def test_planted_zones_get_their_places_figures_and_names():
    values, names = planted(), pd.Series([f"Town {it}" for it in IDS])
    found = vicinal.zones(values[::-1], GRID, PEOPLE, names)
    assert sorted(found.zones["side"]) == ["high", "low"]
    for row in found.zones.itertuples():
        own, truth = members(found, row.side), set(IDS[LOW if row.side == "low" else HIGH])
        assert len(truth & set(own)) / len(truth | set(own)) > 0.8
        assert (row.places, row.population) == (len(own), PEOPLE[own].sum())
        assert row.value == pytest.approx(np.average(values[own], weights=PEOPLE[own]))
        assert row.overall == pytest.approx(np.average(values, weights=PEOPLE))
        main = [row.first_id, row.second_id, row.third_id]
        assert PEOPLE[main].tolist() == PEOPLE[own].nlargest(3).tolist()
        assert (row.name, row.formed_as) == (", ".join(names[main]), "weighted_mean")


def test_a_rate_is_summed_counts_over_summed_bases():
    counts = np.random.default_rng(2).poisson(PEOPLE * np.where(HIGH, 0.02, 0.01))
    model = pd.DataFrame({"model": "events"}, ["x"])
    data = Dataset.of((counts / PEOPLE).rename("x"), bases=PEOPLE.to_frame("x"), variables=model)
    found = vicinal.zones(data, GRID)
    own, row = members(found, "high"), found.zones.iloc[0]
    assert (row["formed_as"], row["value"]) == ("rate", pytest.approx(counts[own].sum() / PEOPLE[own].sum()))


def test_medians_stand_in_where_a_wrong_cell_reverses_the_means():
    values = planted()
    clean = vicinal.zones(values, GRID, PEOPLE)
    values[10 * SIDE + 2] *= 100
    found = vicinal.zones(values, GRID, PEOPLE)
    row = found.zones.query("side == 'high'").iloc[0]
    assert (row["formed_as"], row["overall"]) == ("median", values.median())
    assert row["value"] == values[members(found, "high")].median()
    assert len(set(clean.members["id"]) ^ set(found.members["id"])) <= 1


@pytest.mark.parametrize("declared", [True, False])
def test_rare_events_among_clustered_populations_show_few_zones(declared):
    rng, maps = np.random.default_rng(3), 150
    people = pd.Series(np.exp(5 + COLUMN / 4 + rng.normal(0, 0.3, SIDE**2)))
    bases = pd.DataFrame(dict.fromkeys(range(maps), people))
    rates, model = (
        rng.poisson(0.5 * bases / people.median()) / bases,
        pd.DataFrame({"model": "events"}, bases.columns),
    )
    data = Dataset.of(rates, bases=bases, variables=model) if declared else Dataset.of(rates, people)
    assert vicinal.zones(data, GRID).zones["variable"].nunique() <= 0.05 * maps
    # Shuffled over the whole map, the same noise does show zones.
    assert (
        vicinal.zones(adjustment.tested_values(data).iloc[:, :40], GRID).zones["variable"].nunique()
        > 0.05 * 40
    )


@pytest.mark.parametrize("most_dense", [0, SIDE**2])
def test_a_dumbbell_is_split_at_its_neck_and_a_block_is_not(most_dense, monkeypatch):
    monkeypatch.setattr("vicinal.zoning.necks.MOST_DENSE", most_dense)

    def sizes(shape, least=10):
        links = np.array(triu(GRID.matrix[shape][:, shape]).nonzero())
        return sorted(map(len, split(links, np.ones(shape.sum()), least)))

    dumbbell = (ROW < 8) & ((COLUMN < 8) | (COLUMN > 11) | (ROW == 4))
    assert len(parts := sizes(dumbbell)) == 2
    assert (min(parts) >= 64, sum(parts)) == (True, 132)
    assert sizes(dumbbell, least=70) == [132]
    assert sizes(ROW < 8) == [160]


def test_regions_follow_names_that_do_not_tell():
    places = pd.DataFrame(
        {"name": ["Kings", "Queens", "Kings", "Bergen"], "region": ["NY", "NY", "CA", "NJ"]}
    )
    known, unknown = Gazetteer(places, np.array([4.0, 3, 1, 2])), Gazetteer(places, np.full(4, np.nan))
    assert known.name(np.array([0, 3, 1])) == "Kings, Queens (NY), Bergen (NJ)"
    assert known.name(np.array([1, 3])) == "Queens, Bergen"
    assert unknown.name(np.array([1, 3])) == "Queens (NY), Bergen (NJ)"


def dated(growth, broken=None):
    before = planted(0) * 10
    after = before * (growth + np.random.default_rng(5).normal(0, 0.005, SIDE**2))
    then, now = (Dataset.of(it, PEOPLE) for it in (before, after))
    if broken is not None:
        now = replace(now, flags=pd.DataFrame({"x": np.where(broken, "break", "")}))
    return replace(now, period="2021", earlier=(replace(then, period="2011"),))


@pytest.mark.parametrize(
    ("usual", "own", "course"),
    [
        (1.2, 1.3, "rose_more"),
        (1.2, 1.1, "rose_less"),
        (1.2, 0.9, "fell"),
        (0.8, 1.1, "rose"),
        (0.8, 0.7, "fell_more"),
    ],
)
def test_a_change_is_told_beside_the_whole_maps(usual, own, course):
    found = vicinal.zones(dated(np.where(HIGH, own, usual)), GRID)
    row = found.changes.iloc[0]
    assert (row["course"], row["start"], row["end"]) == (course, "2011", "2021")
    assert row["value"] / row["value_before"] == pytest.approx(own, abs=0.02)
    inside, truth = set(found.change_members.query("zone == 1")["id"]), set(IDS[HIGH])
    assert len(inside & truth) / len(inside | truth) > 0.8


def test_a_break_is_no_change():
    assert vicinal.zones(dated(np.where(HIGH, 2, 1.1), broken=HIGH), GRID).changes.empty


def test_gaps_islands_and_constants_give_no_zone_and_no_error():
    graph = triangulated(30)
    data = pd.DataFrame({"flat": 1.0, "empty": np.nan, "one": [1.0] + [np.nan] * 29}, graph.ids)
    found = vicinal.zones(data, graph)
    assert (len(found.zones), len(found.members), found.zones.columns[2]) == (0, 0, "side")
    with pytest.raises(InputError, match="`names` must be a Series"):
        vicinal.zones(data, graph, names=["a"])


def test_hainaut_and_central_brussels_are_separate_zones():
    if not (study := CHECKOUT.parent / "shared/studies/belgium.yaml").exists():
        pytest.skip("needs ../shared")
    data = vicinal.load(study).select(["income_per_resident"])
    names = vicinal.zones(data, vicinal.neighbours(data)).zones.query("side == 'low'")["name"].tolist()
    assert {"Mons, La Louvière, Tournai", "Bruxelles, Schaerbeek, Anderlecht"} <= set(names)
