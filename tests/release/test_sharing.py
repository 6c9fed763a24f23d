import errno
import os
import shutil

import pytest
from support.releases import making, results, shelve

from vicinal.release.folders import OutputFolder
from vicinal.release.pruning import prune_releases


@pytest.fixture
def outdir(tmp_path):
    return OutputFolder(tmp_path)


@pytest.fixture
def first(outdir):
    return shelve(outdir, making(1))


def revised():
    tables = results()
    tables["units"].loc[3, "income"] = 99.0
    return tables


def edit(path):
    path.chmod(0o644)
    path.write_text("edited")


@pytest.mark.parametrize("damage", [edit, os.unlink])
def test_by_default_damage_to_a_release_reaches_no_other_file(outdir, first, damage):
    second = shelve(outdir, making(2, first.id))
    others = {it: it.read_bytes() for it in outdir.root.rglob("*.csv") if second.folder not in it.parents}
    assert any(outdir.work in path.parents for path in others)
    for name in second.provenance["files"]:
        damage(second.folder / name)
    assert {path: path.read_bytes() for path in others} == others


def test_an_unchanged_file_is_cloned_from_the_earlier_release(outdir, first, monkeypatch):
    origins = {}

    def clone(source, path):
        origins[path.name] = source
        shutil.copyfile(source, path)

    monkeypatch.setattr("vicinal.release.sharing._clone", clone)
    assert shelve(outdir, making(2, first.id), revised()).damaged_files() == []
    assert origins["outliers.csv"] == first.path_of("outliers")
    assert outdir.work in origins["units.csv"].parents


def test_with_hard_links_only_changed_files_take_room_and_pruning_harms_none(outdir, first):
    second = shelve(outdir, making(2, first.id, hard_links=True), revised())
    files = {name: (second.folder / name).stat() for name in second.provenance["files"]}
    assert {name: it.st_nlink for name, it in files.items() if it.st_nlink != 2} == {"tables/units.csv": 1}
    assert not any(it.st_mode & 0o222 for it in files.values())
    third = shelve(outdir, making(3, second.id, hard_links=True))
    assert third.path_of("units").samefile(first.path_of("units"))
    assert prune_releases(outdir, keep=1) == [first, second]
    assert third.damaged_files() == []


@pytest.mark.parametrize("damage", [edit, os.unlink])
def test_a_damaged_file_is_not_shared(outdir, first, damage):
    damage(first.path_of("outliers"))
    assert shelve(outdir, making(2, first.id, hard_links=True)).damaged_files() == []
    assert first.damaged_files() == ["tables/outliers.csv"]


@pytest.mark.parametrize("hard_links", [False, True])
def test_without_links_or_clones_files_are_copied(outdir, first, monkeypatch, hard_links):
    def refuse(*_):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    monkeypatch.setattr("os.link", refuse)
    monkeypatch.setattr("fcntl.ioctl", refuse)
    second = shelve(outdir, making(2, first.id, hard_links=hard_links))
    assert second.damaged_files() == []
    assert {it.stat().st_nlink for it in second.folder.rglob("*.csv")} == {1}
