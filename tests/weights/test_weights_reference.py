import json

import geopandas as gpd
import pytest
from support.maps import example, from_r

from vicinal.weights.rules import build_adjacency

SPDEP_CASES = [
    *((name, "queen", 0, "queen") for name in ("columbus", "sids2", "georgia")),
    ("columbus", "rook", 0, "rook"),
    ("sids2", "rook", 0, "rook"),
    ("georgia", "rook", 0, "rook_shared_edge"),
    *(("tokyo", rule, tolerance, f"{rule}_snapped") for rule in ("queen", "rook") for tolerance in (0.01, 1)),
]
MAPS = {
    "belgium": "belgium/municipalities_589.gpkg",
    "belgium-merged": "belgium/derived/municipalities_565.gpkg",
    "netherlands": "netherlands/Gemeente_2015_layer.json",
    "france": "france/communes_2018.geojson.zip",
    "italy": "italy/limits_IT_municipalities.topo.json",
    "germany": "germany/landkreise_kreisfreie_staedte.json",
    "usa": "usa/gz_2010_us_050_00_20m.json",
}


@pytest.mark.parametrize(("name", "rule", "tolerance_m", "key"), SPDEP_CASES)
def test_weights_agree_with_spdep(name, rule, tolerance_m, key):
    expected = from_r("weights")[name][key]
    adjacency = build_adjacency(example(name).geometry, rule=rule, tolerance_m=tolerance_m)
    assert adjacency.counts.tolist() == expected["counts"]
    assert adjacency.components()["component"].max() == expected["components"]
    for style, letter in (("row", "W"), ("binary", "B")):
        weights = adjacency.standardised(style)
        both = weights + weights.T
        sums = {"S0": weights.sum(), "S1": (both**2).sum() / 2, "S2": (both.sum(axis=1) ** 2).sum()}
        assert sums == pytest.approx(expected[letter], rel=1e-10)


@pytest.mark.parametrize("study", MAPS)
def test_national_maps_have_their_pairs(shared, study):
    expected = json.loads((shared / "studies/expected.json").read_text())[study]
    shapes = gpd.read_file(shared / "data" / MAPS[study], columns=[]).geometry
    shapes = shapes[shapes.count_coordinates() > 0]
    assert build_adjacency(shapes.set_crs(shapes.crs or 4326)).matrix.nnz == 2 * expected["pairs"]
