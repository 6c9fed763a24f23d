"""Failed rules, killed runs, full disks and rivals."""

import os
import resource
import shutil
import signal
import subprocess
import time

import psutil
import pytest
from support.shared import CHECKOUT
from support.studies import BIN, Project, command, tables_of

from vicinal.release.folders import Release

# Python imports sitecustomize in every process; this one makes one rule's script fail or hang.
SABOTAGE = """
import os, pathlib, sys, time
def sabotage(event, arguments):
    if event == "open" and "work/logs/{rule}-" in str(arguments[0]) and ".snakemake" in sys.argv[0]:
        pathlib.Path(__file__).with_name("reached").touch()
        {action}
sys.addaudithook(sabotage)
"""


def sabotaged(folder, action, rule="covariance"):
    (folder / "sitecustomize.py").write_text(SABOTAGE.format(action=action, rule=rule))
    return os.environ | {"PYTHONPATH": str(folder)}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def edited(project):
    project.edit(lambda study: study.update(covariance={"method": "sample"}))
    return project


def is_recovered(project):
    return (
        project.table("covariance_summary")["method"].item() == "sample"
        and not Release(project.latest).damaged_files()
    )


def test_a_retry_after_a_failed_rule_does_not_leave_the_old_report(edited, tmp_path):
    before = edited.latest
    edited.vicinal("run", env=sabotaged(tmp_path, "os._exit(1)"), expect=1)
    assert edited.latest == before
    edited.vicinal("run")
    assert is_recovered(edited)
    assert (edited.latest / "report.html").read_bytes() != (before / "report.html").read_bytes()


def test_a_crash_before_publishing_reuses_the_report(edited, tmp_path):
    edited.vicinal("run", env=sabotaged(tmp_path, "os._exit(1)", "publish"), expect=1)
    assert len(edited.releases()) == 1
    edited.vicinal("run")
    assert edited.rules_run == {"publish"}
    assert is_recovered(edited)
    assert f"Fingerprint {edited.latest.name[-8:]}" in (edited.latest / "report.html").read_text()


@pytest.mark.parametrize("how", ["kill the command", "kill the command and Snakemake", "terminate"])
def test_a_killed_run_leaves_no_job_and_no_lock(edited, tmp_path, how):
    before = tables_of(edited.latest)
    arguments = [BIN / "vicinal", "run", edited.study, "--output", edited.output]
    with subprocess.Popen(
        arguments, env=sabotaged(tmp_path, "time.sleep(300)"), stderr=subprocess.DEVNULL
    ) as run:
        wait_until((tmp_path / "reached").exists)
        snakemake, *jobs = psutil.Process(run.pid).children(recursive=True)
        assert f"process {run.pid} " in edited.vicinal("run", expect=1).stderr
        if how == "kill the command and Snakemake":
            snakemake.suspend()
            run.kill()
            snakemake.kill()
        else:
            run.send_signal(signal.SIGTERM if how == "terminate" else signal.SIGKILL)
    if how != "kill the command and Snakemake":
        wait_until(lambda: all(map(gone, jobs)))
    assert edited.status["outcome"] == ("failed" if how == "terminate" else "unfinished")
    assert tables_of(edited.latest) == before
    edited.vicinal("run")
    assert all(map(gone, jobs))
    assert is_recovered(edited)


def test_a_plain_snakemake_run_is_safe_from_pruning(edited, tmp_path):
    arguments = ["--snakefile", CHECKOUT / "Snakefile", "--cores", "1", "--configfile", "study.yaml"]
    with subprocess.Popen(
        [BIN / "snakemake", *arguments, "--config", "output=out"],
        cwd=edited.folder,
        env=sabotaged(tmp_path, "time.sleep(300)"),
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as run:
        try:
            wait_until((tmp_path / "reached").exists)
            assert (
                "held by another run"
                in command("vicinal", "prune", edited.output, "--keep", 1, expect=1).stderr
            )
        finally:
            os.killpg(run.pid, signal.SIGKILL)


def test_another_executor_is_passed_through(edited):
    executor = ["--executor", "cluster-sync", "--cluster-sync-submit-cmd", "sh", "--jobs", 1]
    log = edited.vicinal("run", "--cores", 1, "--", *executor, "--seconds-between-status-checks", 1).stderr
    assert "Provided remote nodes: 1" in log
    assert is_recovered(edited)


def test_a_file_that_cannot_grow_fails_the_run_and_the_next_recovers(edited):
    before = edited.latest
    done = edited.vicinal(
        "run", expect=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000,) * 2)
    )
    assert "Traceback" not in done.stderr
    assert edited.latest == before
    edited.vicinal("run")
    assert is_recovered(edited)


def test_a_full_disk_is_named_and_the_next_run_recovers(edited, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        project = Project(shutil.copytree(edited.folder, disk / "study", symlinks=True))
        before = project.latest
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 400_000))
        message = project.vicinal("run", expect=1).stderr
        assert "No space left" in message
        assert "Traceback" not in message
        assert project.latest == before
        assert Release(before).damaged_files() == []
        (disk / "filler").unlink()
        project.vicinal("run")
        assert is_recovered(project)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
