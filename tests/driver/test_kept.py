import pytest
from support.maps import grid

from vicinal.errors import InputError
from vicinal.files import without_home
from vicinal.ingest.sources.copies import keep


def test_a_shapefile_is_kept_with_its_side_files(tmp_path):
    grid(2).set_crs(31370).to_file(tmp_path / "map.shp")
    (tmp_path / "map.csv").write_text("another file")
    first = keep(tmp_path / "map.shp", tmp_path / "inputs")
    names = {path.name for path in first.path(tmp_path / "inputs").parent.iterdir()}
    assert names == {"map.shp", "map.shx", "map.dbf", "map.prj", "map.cpg"}
    grid(2).set_crs(3857).to_file(tmp_path / "map.shp")
    assert keep(tmp_path / "map.shp", tmp_path / "inputs").sha256 != first.sha256


def test_a_folder_is_kept_whole(tmp_path):
    (tmp_path / "map.gdb").mkdir()
    (tmp_path / "map.gdb/a").write_text("a")
    assert (
        keep(tmp_path / "map.gdb", tmp_path / "inputs").path(tmp_path / "inputs") / "a"
    ).read_text() == "a"


def test_a_damaged_copy_is_replaced(tmp_path):
    (tmp_path / "t.csv").write_text("a,b")
    copy = keep(tmp_path / "t.csv", tmp_path / "inputs").path(tmp_path / "inputs")
    copy.write_text("a,c")
    keep(tmp_path / "t.csv", tmp_path / "inputs")
    assert copy.read_text() == "a,b"


@pytest.mark.parametrize("name", ["absent.csv", "absent.shp", "no/where.shp"])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=name):
        keep(tmp_path / name, tmp_path / "inputs")


def test_only_the_home_folder_is_hidden(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    assert (
        without_home("'/home/ann/a' in /home/ann. /home/anna /mnt/home/ann")
        == "'~/a' in ~. /home/anna /mnt/home/ann"
    )
