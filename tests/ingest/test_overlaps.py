import re

import geopandas as gpd
import numpy as np
import pytest
import shapely
import yaml
from support.maps import example, grid

from vicinal.errors import InputError
from vicinal.ingest.maps.overlaps import nested_pairs
from vicinal.ingest.propose.study import propose_study

TOWNS = grid(4).translate(150_000, 150_000).to_numpy()
CODES = [f"XA{row}{column}" for row in "1234" for column in "1234"]


def frame(codes, shapes, **own):
    return gpd.GeoDataFrame({"code": codes, **own}, geometry=list(shapes), crs=31370)


def three_levels():
    rows = [shapely.union_all(row) for row in TOWNS.reshape(4, 4)]
    codes = ["XA", "XA1", "XA2", "XA3", "XA4", *CODES]
    return frame(codes, [shapely.union_all(rows), *rows, *TOWNS], level=[len(code) - 2 for code in codes])


def following_the_advice(files, content, **keys):
    with pytest.raises(InputError, match="lies inside") as refusal:
        files.map(content, **keys)
    advice = yaml.safe_load(re.search("`(where: .*?)`", str(refusal.value))[1])
    return advice["where"], list(files.map(None, **keys | advice).shapes.index)


@pytest.mark.parametrize("seed", range(4))
def test_pairs_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    walks = rng.uniform(0, 12, (70, 1, 2)) + rng.normal(size=(70, 4, 2)).cumsum(axis=1)
    shapes = shapely.buffer(shapely.linestrings(walks), rng.lognormal(-0.7, 0.9, 70), quad_segs=2)
    shapes[0], shapes[1] = shapely.union(shapes[0], shapes[1]), shapely.box(0, 0, 9, 9) - shapes[2]
    area = shapely.area(shapes)
    over_half = shapely.area(shapely.intersection(shapes[:, None].copy(), shapes)) > area[:, None] / 2
    expected = np.argwhere(over_half & (area[:, None] < area)).tolist()
    assert len(expected) > 20
    assert sorted(nested_pairs(shapes).tolist()) == expected


def test_slivers_and_enclaves_pass(files):
    assert not len(nested_pairs(shapely.make_valid(example("tokyo").geometry.to_numpy())))
    enclave = TOWNS[0].buffer(-300)
    shifted = shapely.transform(TOWNS[2], lambda xy: xy - [490, 0])
    assert len(files.map(frame(list("abcd"), [TOWNS[0] - enclave, enclave, TOWNS[1], shifted])).shapes) == 4


def test_levels_in_one_file(files):
    assert following_the_advice(files, three_levels()) == ({"level": "2"}, CODES)
    assert following_the_advice(files, None, where={"LEVEL": {"min": 1}}) == ({"LEVEL": "2"}, CODES)


def test_an_outline_among_several_kinds_of_place(files):
    shapes, codes = [*TOWNS, shapely.union_all(TOWNS)], [*CODES, "NO"]
    plain = frame(codes, shapes, income=range(17))
    assert following_the_advice(files, plain) == ({"code": {"not": "NO"}}, CODES)
    assert following_the_advice(files, None, where={"code": {"not": "XA11"}})[1] == CODES[1:]
    assert following_the_advice(files, None, where={"income": {"min": 1}})[1] == CODES[1:]
    # Neither column tells the outline from every place.
    kinds = frame(codes, shapes, kind=["town"] * 15 + ["big"] * 2, coast=["y", "n"] * 8 + ["n"])
    assert following_the_advice(files, kinds)[1] == CODES


@pytest.mark.parametrize("order", [1, -1])
def test_one_shape_under_two_codes(files, order):
    twice = frame([*CODES, "XB"], [*TOWNS, TOWNS[5]])[::order]
    assert following_the_advice(files, twice) == ({"code": {"not": "XB"}}, CODES)


def test_a_pile_of_shapes_is_refused_without_listing_its_pairs(files):
    with pytest.raises(InputError, match="overlap many times over"):
        files.map(frame([f"u{number}" for number in range(500)], [TOWNS[0]] * 500))


@pytest.mark.parametrize(("rows", "units"), [(21, 16), (5, 4)])
def test_init_keeps_the_finest_level_that_the_table_has(files, rows, units):
    levels = three_levels()
    lines = [f"{code},{20_000 + 37 * at**2}\n" for at, code in enumerate(levels["code"][:rows])]
    text = propose_study(files.write(levels, "m.gpkg"), [files.write("geo,income\n" + "".join(lines))])
    area, (table,), _ = files.run(text)
    assert (len(area.shapes), table.detected["coverage"]) == (units, 1)


def test_all_levels_of_nuts(files, shared):
    nuts = (shared / "data/europe/NUTS_RG_60M_2021_4326.geojson").read_bytes()
    where, codes = following_the_advice(files, nuts, file="m.json", id="NUTS_ID")
    assert where == {"LEVL_CODE": "3"}
    assert {len(code) for code in codes} == {5}
