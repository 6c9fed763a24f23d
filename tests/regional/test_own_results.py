"""Each region's own verdicts and zones."""

from dataclasses import replace

import numpy as np
import pandas as pd
from support.maps import grid

from vicinal.data.dataset import Dataset
from vicinal.dependence.options import Options
from vicinal.regional import parts
from vicinal.regional.verdicts import regional_verdicts
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.tables import level_tables, regional_tables

SIDE = 20
IDS = grid(SIDE).index
NORTH, EAST = np.divmod(np.arange(SIDE**2), SIDE)
ROOK = abs(NORTH[:, None] - NORTH) + abs(EAST[:, None] - EAST) == 1
LINKS = Adjacency.from_positions(IDS, *np.nonzero(ROOK))
HALVES = np.where(EAST < SIDE / 2, "West", "East")


def study(regions, **columns):
    dataset = Dataset.of(pd.DataFrame(columns, IDS))
    return replace(dataset, places=dataset.places.assign(region=regions))


def stepped():
    """All of the east is high, and the west alone rises to the north."""
    noise = np.random.default_rng(3).normal(size=SIDE**2)
    return study(HALVES, x=noise + np.where(HALVES == "East", 100, NORTH))


def test_a_verdict_is_rank_moran_on_the_regions_own_links():
    dataset, west = stepped(), HALVES == "West"
    table = regional_verdicts(dataset, LINKS, Options()).set_index("region")
    ranks = dataset.values["x"][west].rank().to_numpy()
    ranks, links = ranks - ranks.mean(), ROOK[west][:, west]
    assert np.isclose(
        table.loc["West", "rank_moran"], ranks @ (links @ ranks / links.sum(1)) / (ranks @ ranks)
    )
    assert table["verdict"].to_dict() == {"East": "no_evidence", "West": "clustered"}
    assert table["strength"].to_dict()["West"] == "strong"


def test_too_few_places_and_no_data_give_reasons():
    regions = np.where(np.arange(SIDE**2) < 3, "Tiny", np.where(NORTH > 15, "", HALVES))
    dataset = study(regions, x=np.where(regions == "East", np.nan, NORTH + EAST))
    table = regional_verdicts(dataset, LINKS, Options()).set_index("region")
    assert table["reason"].to_dict() == {"East": "missing", "Tiny": "too_few_units", "West": ""}
    assert table.loc[["East", "Tiny"], "rank_moran"].isna().all()


def test_few_regions_of_noise_get_a_verdict_though_their_levels_differ():
    rng, blocks = np.random.default_rng(2), NORTH // 5 * 4 + EAST // 4 * 100
    columns = {f"x{at}": blocks * 10 + rng.normal(size=SIDE**2) for at in range(5)}
    table = regional_verdicts(study(blocks.astype(str), **columns), LINKS, Options())
    # Of 20 regions, at 6% each.
    assert len(table) == 100 and table.loc[table["verdict"] != "no_evidence", "region"].nunique() <= 3


def test_zones_are_those_of_the_region_alone_with_both_figures():
    dataset, west = stepped(), HALVES == "West"
    zones, members = regional_tables(dataset, LINKS, 1)
    alone, its_members = level_tables(dataset.at(IDS[west]), LINKS.restrict(west)[0], 1)
    assert set(zones["side"]) == {"high", "low"} and set(zones["region"]) == {"West"}
    same = alone.columns.drop("name")
    pd.testing.assert_frame_equal(zones[same], alone[same])
    pd.testing.assert_frame_equal(members, its_members)
    assert set(zones["national"]) == {dataset.values["x"].median()}


def test_no_regions_or_too_many_give_no_rows(monkeypatch):
    assert regional_verdicts(study("", x=NORTH), LINKS, Options()).empty
    monkeypatch.setattr(parts, "MOST_REGIONS", 1)
    assert regional_verdicts(stepped(), LINKS, Options()).empty
    assert regional_tables(stepped(), LINKS, 1)[0].empty
