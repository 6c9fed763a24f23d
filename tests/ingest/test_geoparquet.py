import geopandas as gpd
import pytest
from geopandas.testing import assert_geodataframe_equal
from support.maps import example

from vicinal.ingest.maps import geoparquet
from vicinal.pipeline import store


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:3035"])
def test_geopandas_and_later_jobs_read_the_map_that_was_written(tmp_path, monkeypatch, crs):
    monkeypatch.setattr(geoparquet, "SHAPES_AT_ONCE", 30)
    monkeypatch.setattr(store, "SHAPES_AT_ONCE", 7)
    frame = example("sids2").set_index("FIPS")[["NAME", "geometry"]].set_crs(crs, allow_override=True)
    geoparquet.write_shapes(frame, tmp_path / "map.parquet")
    assert_geodataframe_equal(gpd.read_parquet(tmp_path / "map.parquet"), frame)
    assert_geodataframe_equal(store.load([store.Folder(tmp_path)], "map"), frame)
