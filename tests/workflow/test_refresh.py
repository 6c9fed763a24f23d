"""Refreshing from a web server, as a scheduler would."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml
from support.server import Page
from support.shared import CHECKOUT
from support.studies import BIN, WILD_PLACE, command

ADDRESS = "/money.csv?key=sesame-in-query"


@pytest.fixture
def served(project, server):
    """The project with one table on the web. Its own folder is its user's home."""
    server.pages[ADDRESS] = Page((project.folder / "money.csv").read_bytes(), headers={"ETag": '"1"'})
    project.edit(
        lambda study: study["tables"][1].update(source=server.url + ADDRESS, token_env="OFFICE_TOKEN")
    )
    environment = os.environ | {"OFFICE_TOKEN": "sesame-in-header", "HOME": str(project.folder)}
    environment.setdefault("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))  # noqa: PTH111

    def refresh(*arguments, expect=0):
        done = project.vicinal("refresh", *arguments, env=environment, expect=expect)
        written = [path for path in project.output.rglob("*") if path.is_file()]
        texts = [done.stdout.encode(), done.stderr.encode(), *(path.read_bytes() for path in written)]
        assert not any(b"sesame" in text or os.fsencode(project.folder) in text for text in texts)
        return done

    refresh()
    return refresh


def test_only_a_change_gives_a_release_and_it_says_what_changed(project, server, served):
    first, releases = project.latest, project.releases()
    assert json.loads(served("--json").stdout)["outcome"] == "unchanged"
    server.pages[ADDRESS].headers = {"Last-Modified": "Wed, 01 Jan 2025 00:00:00 GMT"}
    assert "Nothing changed" in served().stdout
    assert server.statuses == [200, 304, 200]
    assert project.releases() == releases

    def correct(table):
        table.loc[table["code"] == WILD_PLACE, "income"] //= 10
        return table

    project.edit_table("money.csv", correct)
    server.pages[ADDRESS] = Page((project.folder / "money.csv").read_bytes())
    served()
    assert not project.rules_run & {"boundaries", "weights", "outline"}
    assert re.search(r"^table +1$", (project.output / "work/logs/snakemake.log").read_text(), re.MULTILINE)
    changed = project.table("changes").set_index("kind")
    assert changed.loc["value", ["variable", "id", "cause"]].tolist() == ["income", WILD_PLACE, "data"]
    assert WILD_PLACE in changed.loc[["outlier_removed"], "id"].tolist()
    assert (project.status["outcome"], project.status["changes"]["value"]) == ("published", 1)
    assert "What changed" in (project.latest / "report.html").read_text()
    assert (first / "report.html").exists()

    command("vicinal", "prune", project.output, "--keep", 1)
    assert project.releases() == [project.latest.name]


def test_a_broken_source_fails_with_its_cause_and_changes_nothing(project, server, served):
    before, table = project.latest, server.pages[ADDRESS].body
    two_rows_fewer = b"".join(table.splitlines(keepends=True)[:-2])
    faults = [
        (Page(b"gone", 404), 1, "404"),
        (Page(b"<html>Down for maintenance</html>"), 1, "web page"),
        (Page(table.replace(b"income", b"revenue")), 2, "income"),
        (Page(two_rows_fewer), 2, "coverage fell"),
    ]
    for server.pages[ADDRESS], code, cause in faults:
        (link := project.output / "latest").unlink()
        shutil.copytree(before, link)  # as zip and unzip leave it
        assert cause in served(expect=code).stderr
        assert cause in project.status["cause"]
        assert project.latest == before
    assert "Nothing changed" in project.vicinal("run").stdout

    served("--accept")
    assert project.table("join")["status"].eq("no_row").sum() == 2


def scheduled_commands():
    folder = CHECKOUT / "config/schedules"
    cron = (folder / "crontab").read_text().splitlines()[-1]
    assert re.match(r"([\d*/,-]+ ){5}", cron)
    service = re.search("^ExecStart=(.*)", (folder / "vicinal.service").read_text(), re.MULTILINE)[1]
    steps = yaml.safe_load((folder / "github-actions.yaml").read_text())["jobs"]["refresh"]["steps"]
    action = next(step["run"] for step in steps if "vicinal refresh" in step.get("run", ""))
    return {
        "cron": cron.split(maxsplit=5)[5],
        "systemd": service.replace("%h", "$HOME"),
        "ci": f"cd census && {action}",
    }


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_timer_and_its_service(tmp_path):
    for name in ("vicinal.timer", "vicinal.service"):
        unit = (CHECKOUT / "config/schedules" / name).read_text()
        (tmp_path / name).write_text(unit.replace("%h/census/.venv/bin", str(BIN)))
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    assert (done.returncode, "vicinal" in done.stderr) == (0, False), done.stderr


@pytest.mark.parametrize("scheduler", ["cron", "systemd", "ci"])
def test_the_schedule_examples_run_in_a_bare_environment(project, tmp_path, scheduler):
    census = project.folder.rename(tmp_path / "census")
    (census / ".venv").symlink_to(BIN.parent)

    def run():
        environment = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
        line = scheduled_commands()[scheduler]
        return subprocess.run(
            ["sh", "-c", line], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert run().returncode == 0
    assert json.loads((census / "out/status.json").read_text())["outcome"] == "unchanged"
    (census / "money.csv").unlink()
    failed = run()
    assert failed.returncode == 2
    assert "money.csv" in failed.stdout + failed.stderr


def test_probable_errors_hold_a_refresh_until_they_are_accepted(project):
    def set_at(place, **values):
        return lambda table: table.assign(
            **{name: table[name].mask(table["code"] == place, it) for name, it in values.items()}
        )

    before = project.latest
    project.edit(lambda study: study["variables"]["noise"].update(range={"max": 200}))
    project.edit_table("money.csv", set_at("u000020", noise=221))
    project.edit_table(
        "people.csv", lambda table: set_at("u000060", residents=table["residents"] * 10)(table)
    )
    for _ in range(2):
        project.vicinal("refresh", expect=2)
        cause = project.status["cause"]
        assert all(it in cause for it in ("2 probable errors", "Town 20", "Town 60", "validate", "--accept"))
        assert project.latest == before
    assert "3 probable errors" in project.vicinal("refresh", "--accept").stderr
    assert project.status["probable_errors"] == 3
    assert not project.vicinal("refresh").stderr
