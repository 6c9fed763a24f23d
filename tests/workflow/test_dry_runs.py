"""Looking at the workflow prints, and leaves the output folder alone."""

import shutil

import pytest
from support.studies import command, rules_in, write_project

from vicinal.pipeline.dry_runs import is_dry


def content(folder):
    return {
        path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in (folder, *folder.rglob("*"))
    }


def through(program, project, *arguments):
    return project.vicinal("run", "--", *arguments) if program == "vicinal" else project.snakemake(*arguments)


@pytest.mark.parametrize("program", ["vicinal", "snakemake"])
def test_a_folder_with_work_to_do_stays_as_it_is(project, program):
    project.edit_table("money.csv", lambda table: table.assign(noise=table["noise"] + 1))
    (project.output / "work/logs/table-0.failure").write_text("{}")
    before = content(project.output)
    pending = rules_in(through(program, project, "-np").stdout)
    assert {"table", "outliers", "publish"} <= pending
    assert "boundaries" not in pending
    assert through(program, project, "--dag").stdout.startswith("digraph")
    assert "work/outliers-" in through(program, project, "--summary").stdout
    assert content(project.output) == before


@pytest.mark.parametrize("program", ["vicinal", "snakemake"])
def test_no_folder_is_made(tmp_path, program):
    project = write_project(tmp_path)
    assert "boundaries" in rules_in(through(program, project, "--dry-run").stdout)
    through(program, project, "--lint")
    assert not project.output.exists()


def test_a_lost_release_is_seen_to_need_publishing(project):
    shutil.rmtree(project.output / "releases")
    before = content(project.output)
    assert project.rules_pending() == {"publish"}
    assert content(project.output) == before


def test_the_other_commands_make_no_folder(published, tmp_path):
    again = command("vicinal", "reproduce", published.latest, "--", "-n", cwd=tmp_path).stdout
    assert "publish" in rules_in(again)
    assert "same bytes" not in again
    assert "replicates" in command("vicinal", "simulate", "power", "--", "--rulegraph", cwd=tmp_path).stdout
    assert list(tmp_path.iterdir()) == []


def test_arguments_that_run_jobs_are_told_from_those_that_print():
    for printing in ("-pn", "--dryrun", "--rulegr", "--dag mermaid-js", "-S", "--list-rules", "-e dryrun"):
        assert is_dry(printing.split()), printing
    for running in ("", "--until table", "--nolock -p", "--forcerun dag"):
        assert not is_dry(running.split()), running


def test_braces_in_a_study_are_text(tmp_path):
    project = write_project(tmp_path / "{a}")
    (project.folder / "money.csv").rename(project.folder / "{key}.csv")
    project.edit_table("{key}.csv", lambda table: table.rename(columns={"noise": "{batch}"}))

    def change(study):
        study["title"], study["tables"][1]["source"] = "{title} {", "{key}.csv"
        study["variables"] = ["income", "{batch}", "seniors"]
        study["compositions"] = {"{x}": ["{batch}", "seniors"]}

    project.edit(change)
    project.vicinal("run")
    assert "{batch}" in set(project.table("verdicts")["variable"])
    assert "{title} {" in (project.latest / "report.html").read_text()
    assert "braces" in project.snakemake("-n", config=["output={out}"], expect=2).stderr
