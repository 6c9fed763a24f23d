"""The chain of releases outlasts archives and wrong clocks."""

import shutil

import pytest
from support.releases import making, shelve

from vicinal.driver.runs import prune
from vicinal.files import draft_beside, remove, write_json
from vicinal.pipeline.plan import plan_release
from vicinal.release.links import mend_latest
from vicinal.release.publish import publish_simulation
from vicinal.release.shelf import Shelf


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path / "out")


@pytest.fixture
def chain(shelf):
    """Four releases, made by a clock that jumps about."""
    releases = []
    for day in (5, 9, 1, 3):
        releases.append(shelve(shelf, making(day, releases[-1].id if releases else None)))
    return releases


UNZIPPED = {
    "copy": lambda link, folder: shutil.copytree(folder, link),
    "empty folder": lambda link, folder: link.mkdir(),
    "text": lambda link, folder: link.write_text(f"releases/{folder.name}"),
    "absent": lambda link, folder: None,
    "dangling": lambda link, folder: link.symlink_to("releases/gone"),
    "only the copy": lambda link, folder: folder.rename(link),
}


@pytest.mark.parametrize("form", UNZIPPED)
def test_history_goes_on_whatever_became_of_the_link(shelf, chain, form):
    shelf.link.unlink()
    UNZIPPED[form](shelf.link, chain[-1].folder)
    mend_latest(shelf)
    assert shelf.link.resolve() == chain[-1].folder
    assert plan_release({}, {}, shelf).previous == chain[-1].id
    assert shelf.all() == chain
    assert {path.name for path in shelf.root.iterdir()} == {"latest", "releases", "work"}


def test_what_a_user_put_in_the_copy_is_kept(shelf, chain):
    shelf.link.unlink()
    (shutil.copytree(chain[-1].folder, shelf.link) / "notes.txt").write_text("mine")
    mend_latest(shelf)
    assert shelf.link.resolve() == chain[-1].folder
    assert [path.read_text() for path in shelf.root.glob("latest.kept-*/notes.txt")] == ["mine"]


def test_a_simulation_is_published_over_a_copy_of_the_last(shelf, tmp_path):
    (page := tmp_path / "report.html").write_text("first")
    publish_simulation(shelf, "power", "a", {}, [page])
    (link := shelf.simulations / "power").unlink()
    shutil.copytree(shelf.simulations / "power-a", link)
    publish_simulation(shelf, "power", "b", {}, [page])
    assert link.resolve().name == "power-b"
    assert len(list(shelf.simulations.iterdir())) == 3


@pytest.mark.parametrize("has_link", [True, False])
def test_pruning_follows_the_chain(shelf, chain, has_link):
    if not has_link:
        shelf.link.unlink()
    assert prune(shelf, 2) == chain[:2]
    assert shelf.all() == chain[2:]


def test_a_damaged_latest_gives_way_to_the_one_before_it_in_the_chain(shelf, chain):
    remove(chain[-1].folder / "tables")
    assert plan_release({}, {}, shelf).previous == chain[-2].id
    mended = shelve(shelf, making(2, chain[-2].id))
    prune(shelf, 2)
    assert shelf.all() == [chain[-2], mended]


def test_pruning_leaves_the_drafts_and_inputs_of_jobs_that_hold_no_lock(shelf, chain):
    live = [draft_beside(shelf.releases / "next"), draft_beside(shelf.plan), shelf.inputs / ("e" * 64)]
    for path in live:
        path.mkdir(parents=True)
    write_json(shelf.plan, {"inputs": {"tables.1": {"sha256": "e" * 64}}})
    assert prune(shelf, 1) == chain[:3]
    assert all(path.exists() for path in live)


@pytest.mark.parametrize(("checked", "deleted"), [(False, [1]), (True, [0, 1])])
def test_pruning_spares_another_study_that_shared_the_folder(shelf, checked, deleted):
    releases = []
    for day, keys in enumerate(
        [{"title": "A", "table": "a"}, {"title": "B", "table": "d"}, {"title": "B"}], 1
    ):
        provenance = making(day, releases[-1].id if releases else None, **{"table": "e"} | keys)
        if not checked:
            del provenance["study_checked"]
        releases.append(shelve(shelf, provenance))
    assert prune(shelf, 1) == [releases[position] for position in deleted]
