"""A change reruns the rules that it affects, and no others."""

import os
import shutil

import pytest
from support.shared import CHECKOUT

LAST = {"suspects", "provenance", "report", "pdf", "csv_files", "exports", "publish"}
TESTS = {"zones", "autocorrelation", "crosscheck", "verdicts", "hot_spots", "noise"}
ANALYSIS = TESTS | {"joint", "similar", "outliers", "covariance"}


@pytest.mark.parametrize(
    ("change", "affected"),
    [
        (lambda study: study.update(title="Another", headline=["income"]), set()),
        (lambda study: study["variables"]["income"].update(label="Pay"), set()),
        (lambda study: study.update(seed=2), TESTS),
        (lambda study: study.update(covariance={"method": "blocked"}), {"covariance"}),
        (
            lambda study: study["variables"]["income"].update(transform="log"),
            {"joint", "outliers", "covariance", "similar", "verdicts", "noise"},
        ),
        (lambda study: study.update(weights={"rule": "rook"}), TESTS | {"weights", "covariance"}),
        (lambda study: study["variables"]["seniors"].update(scale=1), ANALYSIS | {"dataset", "regions"}),
    ],
    ids=["title", "label", "seed", "covariance", "transform", "weights", "formula"],
)
def test_a_setting(project, change, affected):
    project.edit(change)
    assert project.rules_pending() == affected | LAST


def test_a_commentary_file(project):
    (project.folder / "foreword.md").write_text("Read with care.")
    project.edit(lambda study: study.update(commentary={"summary": "foreword.md"}))
    assert project.rules_pending() == LAST


def test_a_large_input_rewritten_with_the_same_bytes(project):
    project.edit_table("money.csv", lambda table: table.assign(remark="x" * 20_000))
    project.vicinal("run", "--", "--until", "table")
    (project.folder / "money.csv").write_bytes((project.folder / "money.csv").read_bytes())
    assert (project.folder / "money.csv").stat().st_size > 1_000_000
    assert "table" not in project.rules_pending()


def test_other_bytes_with_an_older_date(project):
    project.edit_table("money.csv", lambda table: table.assign(noise=table["noise"] + 1))
    os.utime(project.folder / "money.csv", (0, 0))
    assert project.rules_pending() == ANALYSIS | LAST | {"table", "dataset", "regions"}


@pytest.mark.parametrize(
    ("module", "affected"),
    [("covariance/tables.py", {"covariance"}), ("fragility/verdicts.py", {"verdicts"}), (None, None)],
)
def test_an_edit_of_the_library(project, tmp_path, module, affected):
    for part in ("src", "scripts", "workflow"):
        shutil.copytree(CHECKOUT / part, tmp_path / part)
    shutil.copy(CHECKOUT / "Snakefile", tmp_path)
    if module:
        with (tmp_path / "src/vicinal" / module).open("a") as file:
            file.write("# edited\n")
    pending = project.rules_pending(env=os.environ | {"PYTHONPATH": str(tmp_path / "src")})
    assert pending == (affected | LAST if module else set())


def test_a_damaged_release_is_published_anew(project):
    (project.latest / "report.html").unlink()
    project.vicinal("run")
    assert (project.latest / "report.html").exists()
    assert project.rules_run == LAST


def test_only_a_library_that_can_change_a_result_makes_a_new_release(project, tmp_path):
    def upgraded(*names):
        for name in names:
            (tmp_path / f"{name}-999.dist-info").mkdir()
            (tmp_path / f"{name}-999.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 999\n")
        return os.environ | {"PYTHONPATH": str(tmp_path)}

    assert "Nothing changed" in project.vicinal("refresh", env=upgraded("rich", "typer", "requests")).stdout
    assert project.rules_pending(env=upgraded("pyproj")) >= ANALYSIS | LAST
