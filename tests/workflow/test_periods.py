"""A dated study: its history, and the jobs that a new or revised period starts."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from support.shared import CHECKOUT
from support.studies import Project, command, rules_in, tables_of, write_dated_project, write_years

from vicinal.files import write_json
from vicinal.pipeline.periods import INDEX_FILE, Periods
from vicinal.release.folders import Release

READING = {"table", "dataset", "periods"}
OVER_TIME = {
    "suspects",
    "change_zones",
    "regions",
    "history",
    "events",
    "trends",
    "provenance",
    "report",
    "pdf",
    "csv_files",
    "exports",
    "publish",
}
CURRENT = {
    "joint",
    "outliers",
    "autocorrelation",
    "verdicts",
    "hot_spots",
    "zones",
    "noise",
    "covariance",
    "similar",
    "crosscheck",
}


@pytest.fixture(scope="session")
def first(tmp_path_factory, worker_id):
    """2008 to 2015, run in the folder of an undated release of format 1."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "au fil des ans"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            project = write_dated_project(folder)
            shutil.copytree(CHECKOUT / "tests/release/format-1", project.output, symlinks=True)
            project.vicinal("refresh", "--cores", 2)
    return Project(folder)


@pytest.fixture
def project(first, tmp_path):
    return Project(shutil.copytree(first.folder, tmp_path / "copy", symlinks=True))


def work(project):
    return {path.name: path.stat().st_mtime_ns for path in project.output.glob("work/*-*")}


def made(before, after):
    """The jobs that wrote a folder, without their keys."""
    return {re.sub(r"(-\d)?-\w+$", "", name) for name, _ in after.items() - before.items()}


def test_history_holds_the_figures_of_the_raw_file(first):
    raw = pd.read_csv(first.folder / "years.csv")
    sums = raw.assign(weighted=raw["noise"] * raw["residents"]).groupby("year").sum()
    expected = {
        "seniors": ("rate", 100 * sums["seniors"] / sums["residents"]),
        "income": ("ratio", sums["earned"] / sums["returns"]),
        "earning": ("ratio", 100 * sums["returns"] / (sums["residents"] + sums["seniors"])),
        "people": ("sum", sums["residents"]),
        "noise": ("weighted_mean", sums["weighted"] / sums["residents"]),
    }
    history = first.table("history").set_index(["variable", "period"])
    for name, (formed, overall) in expected.items():
        assert set(history.loc[name, "formed_as"]) == {formed}
        for column in ("overall", "comparable"):
            np.testing.assert_allclose(history.loc[name, column], overall, rtol=1e-12)
    assert history.loc["noise", "median"].tolist() == raw.groupby("year")["noise"].median().tolist()
    verdicts = first.table("verdicts").set_index("variable")[["rank_moran", "verdict"]]
    pd.testing.assert_frame_equal(history.xs(2015, level="period")[list(verdicts)], verdicts)
    # Seniors lie in the north from 2012 on.
    assert (history.loc["seniors", "verdict"] == "clustered").tolist() == [False] * 4 + [True] * 4


def test_an_undated_release_of_format_1_is_followed_reproduced_and_pruned(project, tmp_path):
    old, new = (
        Release(project.output / "releases" / name)
        for name in sorted(project.releases(), key=lambda it: it == project.latest.name)
    )
    assert (new.previous, new.provenance["format_version"]) == (old.id, 1)
    assert (project.status["changes"]["period_added"], project.status["changes"].get("value")) == (8, None)
    # Tables have gained columns since, so it is rebuilt with other bytes.
    done = command("vicinal", "reproduce", old.folder, "--output", tmp_path / "old", expect=1)
    assert "The software differs" in done.stderr
    assert tables_of(tmp_path / "old/latest")["units.csv"] == tables_of(old.folder)["units.csv"]
    command("vicinal", "prune", project.output, "--keep", 1)
    assert project.releases() == [new.id]
    assert "same bytes" in command("vicinal", "reproduce", new.folder, "--output", tmp_path / "again").stdout


def test_a_new_year_leaves_the_old_ones_alone(project):
    before, verdicts = work(project), project.table("verdicts")
    write_years(project.folder, range(2008, 2017))
    project.vicinal("refresh")
    assert made(before, work(project)) == READING | CURRENT | OVER_TIME | {"period", "earlier-2015_2019"}
    assert len([name for name in work(project).keys() - before if name.startswith("period-")]) == 1
    counts = project.status["changes"]
    assert (counts["period_added"], counts["current_period"], counts.get("value")) == (1, 1, None)
    assert "One period is new:" in (project.latest / "report.html").read_text()
    last_year = project.table("history").query("period == 2015")
    for column in ("rank_moran", "verdict"):
        assert last_year[column].tolist() == verdicts[column].tolist()


def test_an_old_years_revision_leaves_the_current_analyses_alone(project):
    """Under plain Snakemake, which has more reasons to rerun a job than `vicinal run` leaves it."""
    before = work(project)
    project.edit_table("years.csv", lambda it: it.assign(noise=it["noise"].where(it.index != 2, 7)))
    project.snakemake()
    assert made(before, work(project)) == READING | OVER_TIME | {"period", "earlier-2005_2009"}
    assert len(work(project)) == len(before)
    revised = project.table("changes").query("kind == 'value'")
    assert revised[["variable", "id", "period"]].to_numpy().tolist() == [["noise", "u000002", 2008]]
    assert "Town 2, 2008 (" in (project.latest / "report.html").read_text()


def test_dry_runs_change_nothing_and_show_what_might_run(project):
    assert not project.rules_pending() & (READING | CURRENT | {"earlier"})
    before = work(project)
    write_years(project.folder, range(2008, 2017))
    everything = READING | CURRENT | OVER_TIME | {"earlier"}
    assert project.rules_pending() == rules_in(project.snakemake("-n").stdout) == everything
    assert work(project) == before


def test_a_lost_period_folder_is_made_again(project):
    before = work(project)
    for path in [*project.output.glob("work/period-*"), *project.output.glob("work/earlier-2010*")]:
        shutil.rmtree(path)
    for rule in ("periods", "earlier"):
        project.vicinal("run", "--", "--until", rule)
    assert work(project).keys() == before.keys()


def test_another_workflow_imports_a_dated_study(first, tmp_path):
    write_dated_project(tmp_path / "census")
    example = (CHECKOUT / "docs/operations.md").read_text().split("```snakemake\n")[1].split("```")[0]
    (tmp_path / "Snakefile").write_text(example)
    command("snakemake", "--cores", 2, cwd=tmp_path)
    assert tables_of(tmp_path / "results/census/latest") == tables_of(first.latest)
    assert (tmp_path / "verdicts.csv").exists()


@pytest.mark.parametrize(
    ("cells", "jobs"),
    [(500, {"2015_2019": 2, "2020_2024": 1}), (500_000, {"2019-Q3": 1, "2019-Q4": 1, "2020-Q1": 1})],
)
def test_only_a_small_maps_periods_share_a_job(tmp_path, cells, jobs):
    folders = {period: f"period-{period}" for period in ("2019-Q3", "2019-Q4", "2020-Q1", "2020-Q2")}
    for name in folders.values():
        (tmp_path / name).mkdir()
    write_json(tmp_path / "periods-0" / INDEX_FILE, {"cells": cells, "folders": folders})
    assert {job: len(own) for job, own in Periods(tmp_path / "periods-0", None).earlier().items()} == jobs
