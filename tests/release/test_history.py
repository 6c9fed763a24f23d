"""The chain of releases outlasts archives and wrong clocks."""

import shutil

import pytest
from support.releases import making, shelve

from vicinal.driver.runs import prune
from vicinal.files import draft_beside, remove, write_json
from vicinal.pipeline.plan import plan_release
from vicinal.release.folders import OutputFolder
from vicinal.release.links import mend_latest
from vicinal.release.publish import publish_simulation


@pytest.fixture
def outdir(tmp_path):
    return OutputFolder(tmp_path / "out")


@pytest.fixture
def chain(outdir):
    """Four releases, made by a clock that jumps about."""
    releases = []
    for day in (5, 9, 1, 3):
        releases.append(shelve(outdir, making(day, releases[-1].id if releases else None)))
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
def test_history_goes_on_whatever_became_of_the_link(outdir, chain, form):
    outdir.link.unlink()
    UNZIPPED[form](outdir.link, chain[-1].folder)
    mend_latest(outdir)
    assert outdir.link.resolve() == chain[-1].folder
    assert plan_release({}, {}, outdir).previous == chain[-1].id
    assert outdir.all() == chain
    assert {path.name for path in outdir.root.iterdir()} == {"latest", "releases", "work"}


def test_what_a_user_put_in_the_copy_is_kept(outdir, chain):
    outdir.link.unlink()
    (shutil.copytree(chain[-1].folder, outdir.link) / "notes.txt").write_text("mine")
    mend_latest(outdir)
    assert outdir.link.resolve() == chain[-1].folder
    assert [path.read_text() for path in outdir.root.glob("latest.kept-*/notes.txt")] == ["mine"]


def test_a_simulation_is_published_over_a_copy_of_the_last(outdir, tmp_path):
    (page := tmp_path / "report.html").write_text("first")
    publish_simulation(outdir, "power", "a", {}, [page])
    (link := outdir.simulations / "power").unlink()
    shutil.copytree(outdir.simulations / "power-a", link)
    publish_simulation(outdir, "power", "b", {}, [page])
    assert link.resolve().name == "power-b"
    assert len(list(outdir.simulations.iterdir())) == 3


@pytest.mark.parametrize("has_link", [True, False])
def test_pruning_follows_the_chain(outdir, chain, has_link):
    if not has_link:
        outdir.link.unlink()
    assert prune(outdir, 2) == chain[:2]
    assert outdir.all() == chain[2:]


def test_a_damaged_latest_gives_way_to_the_one_before_it_in_the_chain(outdir, chain):
    remove(chain[-1].folder / "tables")
    assert plan_release({}, {}, outdir).previous == chain[-2].id
    mended = shelve(outdir, making(2, chain[-2].id))
    prune(outdir, 2)
    assert outdir.all() == [chain[-2], mended]


def test_pruning_leaves_the_drafts_and_inputs_of_jobs_that_hold_no_lock(outdir, chain):
    live = [draft_beside(outdir.releases / "next"), draft_beside(outdir.plan), outdir.inputs / ("e" * 64)]
    for path in live:
        path.mkdir(parents=True)
    write_json(outdir.plan, {"inputs": {"tables.1": {"sha256": "e" * 64}}})
    assert prune(outdir, 1) == chain[:3]
    assert all(path.exists() for path in live)


@pytest.mark.parametrize(("checked", "deleted"), [(False, [1]), (True, [0, 1])])
def test_pruning_spares_another_study_that_shared_the_folder(outdir, checked, deleted):
    releases = []
    for day, keys in enumerate(
        [{"title": "A", "table": "a"}, {"title": "B", "table": "d"}, {"title": "B"}], 1
    ):
        provenance = making(day, releases[-1].id if releases else None, **{"table": "e"} | keys)
        if not checked:
            del provenance["study_checked"]
        releases.append(shelve(outdir, provenance))
    assert prune(outdir, 1) == [releases[position] for position in deleted]
