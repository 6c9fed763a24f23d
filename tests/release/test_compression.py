import gzip
import os
from zipfile import ZipFile

import pytest

from vicinal.release.compression import gzip_file, is_compressed, zip_file


def test_the_study_overrides_the_number_of_places():
    assert [is_compressed(None, places) for places in (20_000, 20_001)] == [False, True]
    assert (is_compressed(True, 9), is_compressed(False, 10**6)) == (True, False)


def unzipped(path):
    with ZipFile(path) as archive:
        return archive.read("a")


@pytest.mark.parametrize(
    ("pack", "unpacked"), [(gzip_file, lambda path: gzip.decompress(path.read_bytes())), (zip_file, unzipped)]
)
def test_packed_bytes_depend_on_neither_clock_nor_folder(tmp_path, monkeypatch, pack, unpacked):
    content, packed = b"0.125,none\n" * 30_000, []
    for moment in (1e9, 2e9):
        monkeypatch.setattr("time.time", lambda moment=moment: moment)
        (folder := tmp_path / str(moment)).mkdir()
        (folder / "a").write_bytes(content)
        os.utime(folder / "a", (moment, moment))
        pack(folder / "a")
        (path,) = folder.iterdir()
        assert unpacked(path) == content
        packed.append(path.read_bytes())
    assert packed[0] == packed[1]
    assert len(packed[0]) < len(content) / 10
