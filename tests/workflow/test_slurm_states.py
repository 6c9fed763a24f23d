"""However a job ends, the run ends too. Shell scripts stand in for Slurm's programs."""

import os

import pytest
from support.shared import CHECKOUT
from support.studies import command, write_project

from vicinal.driver.slurm import status_command

pytest.importorskip("snakemake_executor_plugin_slurm")

HUNG_SECONDS = 90
QUICKLY = ["--retries", 0, "--latency-wait", 0, "--slurm-init-seconds-before-status-checks", 1]
QUICKLY += ["--seconds-between-status-checks", 1, "--scheduler", "greedy"]
ONE_JOB = """
import asyncio
from snakemake_executor_plugin_slurm import Executor
from vicinal.driver.slurm import mend_executor
Executor.sleep = lambda _: asyncio.sleep(0.1)
mend_executor()
rule one:
    output: "done"
    shell: "touch done"
"""
# Only the executor asks for all states. Without that option, squeue lists the jobs that are alive.
STATES = 'case "$*" in *--states=all*) {};; *) {};; esac'


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(database, age=300, **programs):
        storage = f"accounting_storage/{'slurmdbd' if database else 'none'}"
        usual = dict.fromkeys(["sacct", "sacctmgr", "scancel", "squeue", "sshare"], "true") | {
            "scontrol": f"echo 'AccountingStorageType = {storage}'; echo 'MinJobAge = {age} sec'",
            "sinfo": "echo '2*'",
            "sbatch": f"touch '{tmp_path}/submitted'; echo 7",
        }
        for name, script in (usual | programs).items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)

    return install


def one_job(folder, expect):
    (folder / "Snakefile").write_text(ONE_JOB)
    arguments = ["--profile", CHECKOUT / "workflow/profiles/slurm"]
    return command("snakemake", *arguments, *QUICKLY, cwd=folder, expect=expect, timeout=HUNG_SECONDS).stderr


def test_a_job_cancelled_by_an_administrator_fails_the_run(cluster, tmp_path):
    cluster(True, sacct="""case "$*" in *JobIdRaw*) echo '7|CANCELLED by 0';; esac""")
    project = write_project(tmp_path / "study")
    project.vicinal("run", "--profile", "slurm", "--", *QUICKLY, expect=1, timeout=HUNG_SECONDS)
    assert "Slurm job 7: CANCELLED by 0" in project.status["cause"]
    assert project.status["outcome"] == "failed"


def test_a_preempted_job_is_awaited_only_while_it_is_queued(cluster, tmp_path):
    once = f"[ -e '{tmp_path}/asked' ] || echo 7; echo >> '{tmp_path}/asked'"
    cluster(False, age=0, squeue=STATES.format("echo '7|PREEMPTED'", once))
    assert "CANCELLED" in one_job(tmp_path, expect=1)
    assert (tmp_path / "asked").read_text() == "\n\n"


def test_a_job_that_slurm_forgot_is_judged_by_its_output(cluster, tmp_path):
    once = f"[ -e '{tmp_path}/done' ] || echo '7|RUNNING'; touch '{tmp_path}/done'"
    cluster(False, squeue=STATES.format(once, "true"))
    assert "1 of 1 steps" in one_job(tmp_path, expect=0)


def test_no_job_is_submitted_whose_end_could_be_missed(cluster, tmp_path):
    cluster(False, age=299)
    said = one_job(tmp_path, expect=1)
    assert "Have `MinJobAge` set to 300" in said
    assert "Traceback" not in said
    assert not (tmp_path / "submitted").exists()


@pytest.mark.parametrize(
    ("database", "age", "wanted", "used"),
    [
        (True, 300, "sacct", "sacct"),
        (True, 300, "squeue", "squeue"),
        (True, 10, "squeue", "sacct"),
        (False, 300, "sacct", "squeue"),
    ],
)
def test_the_status_command_is_one_that_the_cluster_can_answer(cluster, database, age, wanted, used):
    cluster(database, age)
    assert status_command(wanted) == used
