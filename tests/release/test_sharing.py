import errno
import os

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


def links(release):
    return {name: (release.folder / name).stat().st_nlink for name in release.provenance["files"]}


def history(outdir, first, count, **keys):
    releases = [first]
    for day in range(2, count + 1):
        releases.append(shelve(outdir, making(day, releases[-1].id, **keys)))
    return releases


def test_an_unchanged_file_is_stored_once_and_a_table_twice_however_many_releases(outdir, first):
    releases = history(outdir, first, 6)
    for name in first.provenance["files"]:
        stored = {(it.folder / name).stat().st_ino for it in releases}
        assert len(stored) == (2 if name.startswith("tables/") else 1), name
    assert not any(it.stat().st_mode & 0o222 for it in releases[-1].folder.rglob("*.*"))


def test_only_changed_files_take_room_and_pruning_harms_none(outdir, first):
    earlier = history(outdir, first, 2)
    third = shelve(outdir, making(3, earlier[-1].id), revised())
    assert [name for name, count in links(third).items() if count == 1] == ["tables/units.csv"]
    assert prune_releases(outdir, keep=1) == earlier
    assert third.damaged_files() == []


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("damage", [edit, os.unlink])
def test_damage_to_the_latest_leaves_the_one_before_to_compare_with(outdir, first, damage, count):
    *_, before, latest = history(outdir, first, count)
    work = {it: it.read_bytes() for it in outdir.work.rglob("*.csv")}
    for name in latest.provenance["files"]:
        damage(latest.folder / name)
    assert outdir.last_whole() == before
    assert work
    assert {path: path.read_bytes() for path in work} == work


@pytest.mark.parametrize("damage", [edit, os.unlink])
def test_a_damaged_file_is_not_shared(outdir, first, damage):
    damage(first.path_of("outliers"))
    assert history(outdir, first, 3)[-1].damaged_files() == []
    assert first.damaged_files() == ["tables/outliers.csv"]


def test_a_study_may_ask_for_copies(outdir, first):
    assert set(links(history(outdir, first, 3, hard_links=False)[-1]).values()) == {1}


def test_without_links_files_are_copied(outdir, first, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    monkeypatch.setattr("os.link", refuse)
    latest = history(outdir, first, 3)[-1]
    assert latest.damaged_files() == []
    assert set(links(latest).values()) == {1}
