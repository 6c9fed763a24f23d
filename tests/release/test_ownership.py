"""An output folder knows its study."""

import shutil

import pytest
import yaml
from support.releases import shelve
from support.shared import CHECKOUT
from support.studies import Project, write_project

from vicinal.driver import runs
from vicinal.driver.launch import Execution
from vicinal.driver.status import Status
from vicinal.errors import InputError
from vicinal.release.folders import OutputFolder, Release
from vicinal.release.naming import named
from vicinal.release.provenance import provenance_of


@pytest.fixture(autouse=True)
def without_the_analysis(monkeypatch):
    def launch(plan, outdir, *_, **__):
        shelve(outdir, named(provenance_of(plan.identity(), [{}], {}), plan.release) | {"changes": {}})

    monkeypatch.setattr(runs, "launch", launch)


def run(study, output, **options):
    runs.run(study, OutputFolder(output), Execution(), Status(), **options)
    return OutputFolder(output).latest()


def write(folder, table="code,income\n1,2", **keys):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "map.gpkg").write_text("a map")
    (folder / "t.csv").write_text(table)
    study = {"boundaries": {"source": "map.gpkg", "id": "c"}, "tables": [{"source": "t.csv", "id": "c"}]}
    (folder / "study.yaml").write_text(yaml.safe_dump(study | keys))
    return folder / "study.yaml"


REWRITTEN = {"table": "other", "title": "Other", "variables": ["other"]}


def is_refused(study, output):
    def content():
        return {path: path.read_bytes() for path in output.rglob("*") if path.is_file()}

    before = content()
    with pytest.raises(InputError, match=r"another study.*--output"):
        run(study, output)
    return content() == before


@pytest.mark.parametrize("difference", [{"table": "other"}, {"seed": 2}, REWRITTEN])
@pytest.mark.parametrize("moved", ["nothing", "output", "project", "output, beside the other"])
def test_another_study_is_refused_however_alike(tmp_path, moved, difference):
    root = tmp_path / "project"
    first = run(write(root / "a"), output := root / "out")
    write(root / "b", **difference)
    if moved == "project":
        root = root.rename(tmp_path / "elsewhere")
        output = root / "out"
    elif moved != "nothing":
        output = output.rename(tmp_path / "archive" if moved == "output" else root / "b/out")
    assert is_refused(root / "b/study.yaml", output)
    assert run(write(root / "a", **REWRITTEN), output).previous == first.id


def test_a_folder_moved_into_another_project_is_not_that_projects(tmp_path):
    run(write(tmp_path / "a"), tmp_path / "a/out")
    other = write(tmp_path / "b", **REWRITTEN)
    assert is_refused(other, (tmp_path / "a/out").rename(tmp_path / "b/out"))


def test_a_copied_project_may_be_edited_at_will(tmp_path):
    first = run(write(tmp_path / "a"), tmp_path / "a/out")
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b", symlinks=True)
    assert run(write(copy, **REWRITTEN), copy / "out").previous == first.id


def test_a_second_checkout_of_the_study_goes_on_in_the_same_folder(tmp_path):
    first = run(write(tmp_path / "build-1"), tmp_path / "out")
    assert run(write(tmp_path / "build-2"), tmp_path / "out") == first


@pytest.mark.parametrize("edit", [{"table": "revised", "seed": 2}, {"title": "New"}])
def test_a_study_that_moved_is_known_by_its_content(tmp_path, edit):
    first = run(write(tmp_path / "a"), output := tmp_path / "out")
    shutil.rmtree(tmp_path / "a")
    assert is_refused(write(tmp_path / "b", **REWRITTEN), output)
    assert run(write(tmp_path / "c", **edit), output).previous == first.id


def test_a_study_changed_beyond_recognition_is_adopted_once(tmp_path):
    first = run(write(tmp_path / "a"), output := tmp_path / "out")
    second = run(write(tmp_path / "b", **REWRITTEN), output, adopt=True)
    assert second.previous == first.id
    assert run(tmp_path / "b/study.yaml", output) == second


def test_a_folder_without_a_record_is_known_by_its_release(tmp_path):
    project = write_project(tmp_path / "a")
    shutil.copytree(CHECKOUT / "tests/release/format-1", project.output, symlinks=True)
    first, other = project.latest.name, Project(shutil.copytree(project.folder, tmp_path / "b"))
    other.edit(lambda study: study.update(title="Another"))
    with pytest.raises(InputError, match="another study, 'Nine by nine'"):
        run(other.study, project.output)
    assert run(project.study, project.output).previous == first


def test_no_other_command_takes_the_folder(tmp_path):
    run(write(tmp_path / "a"), output := tmp_path / "out")
    other = run(write(tmp_path / "b", title="B"), tmp_path / "theirs")
    with pytest.raises(InputError, match="another study"):
        runs.simulate("power", tmp_path / "b/study.yaml", 2, OutputFolder(output), Execution())
    with pytest.raises(InputError, match="another study"):
        runs.reproduce(Release(other.folder), tmp_path / "theirs/inputs", OutputFolder(output), Execution())


def test_the_record_does_not_name_the_user_nor_a_release_the_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "someone"))
    release = run(write(tmp_path / "someone/a"), output := tmp_path / "out")
    assert "someone" not in OutputFolder(output).mark.read_text()
    assert str(tmp_path) not in (release.folder / "provenance.json").read_text()
    assert is_refused(write(tmp_path / "someone/b", seed=2), output)
