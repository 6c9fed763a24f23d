"""On a real Slurm. Start one with `sudo tools/slurm.sh start` and set VICINAL_TEST_SLURM=1."""

import os
import subprocess

import pytest
from support.studies import command, tables_of, write_dated_project, write_example_plugin, write_project

from vicinal.driver.lock import LockOwner, holding
from vicinal.pipeline.resources import Size
from vicinal.release.folders import OutputFolder

needs_slurm = pytest.mark.skipif(
    not os.environ.get("VICINAL_TEST_SLURM"), reason="needs tools/slurm.sh start, and VICINAL_TEST_SLURM=1"
)
ON_SLURM = ["--profile", "slurm"]
pytestmark = pytest.mark.xdist_group("slurm")


def slurm(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split()


def same_on_slurm(tmp_path, result, *arguments):
    """Run here and on Slurm, compare the tables, and return the number of Slurm jobs."""
    command("vicinal", *arguments, "--output", tmp_path / "here")
    command("vicinal", *arguments, "--output", tmp_path / "là bas", *ON_SLURM)
    assert tables_of(tmp_path / "là bas" / result) == tables_of(tmp_path / "here" / result)
    return (
        (tmp_path / "là bas/work/logs/snakemake.log").read_text().count("has been submitted with SLURM jobid")
    )


@needs_slurm
def test_the_demo_runs_with_its_small_rules_grouped(tmp_path):
    assert same_on_slurm(tmp_path, "latest", "demo") == 5


@needs_slurm
def test_the_belgian_variables_fan_out(shared, tmp_path):
    assert same_on_slurm(tmp_path, "latest", "run", shared / "studies/belgium.yaml") == 6


@needs_slurm
def test_a_plugin_runs_on_the_nodes(tmp_path):
    project = write_project(tmp_path / "l'étude")
    plugin = write_example_plugin(project.folder)
    assert same_on_slurm(tmp_path, "latest", "run", project.study, "--plugin", plugin) == 6
    assert "gaps.csv" in tables_of(tmp_path / "là bas/latest")


@needs_slurm
def test_periods_fan_out(tmp_path):
    same_on_slurm(tmp_path, "latest", "run", write_dated_project(tmp_path / "years").study)
    log = (tmp_path / "là bas/work/logs/snakemake.log").read_text()
    submitted = [line for line in log.splitlines() if "has been submitted with SLURM jobid" in line]
    assert sum("/rule_earlier/" in line for line in submitted) == 2


@needs_slurm
def test_replicates_fan_out(tmp_path):
    assert same_on_slurm(tmp_path, "simulations/covariance", "simulate", "covariance", "--replicates", 2) == 3


@needs_slurm
def test_a_dead_drivers_jobs_are_cancelled_before_the_next_run(tmp_path):
    submit = ["sbatch", "--parsable", "--mem=10", "--output=/dev/null", "--wrap=sleep 300"]
    [orphan], [other] = (slurm(*submit, f"--job-name={name}") for name in ("dead-run", "other-run"))
    LockOwner(tmp_path.stat().st_ino, slurm_run="dead-run").save(OutputFolder(tmp_path))
    with holding(OutputFolder(tmp_path)):
        queued = slurm("squeue", "--noheader", "--format=%i")
    slurm("scancel", other)
    assert (orphan in queued, other in queued) == (False, True)


def test_requests_grow_with_the_study_and_with_each_retry():
    small, large = (Size(lambda cells=cells: cells) for cells in (1e4, 6e6))
    assert (small.threads(None), large.threads(None)) == (1, 8)
    for request in ("megabytes", "minutes"):
        first, retry = (getattr(large, request)()(None, attempt) for attempt in (1, 2))
        assert getattr(small, request)()(None, 1) < first
        assert retry == pytest.approx(2 * first, abs=1)
