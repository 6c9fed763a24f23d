"""What Vicinal asks of Slurm itself. Snakemake's executor submits and watches the jobs."""

import math
import re
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from typing import Any

from vicinal.errors import InputError, RunError
from vicinal.pipeline.installed import WORKFLOW_ROOT
from vicinal.pipeline.resources import MOST_THREADS

RUN_ID = re.compile(r"SLURM run ID: (\S+)")
ANSWER_SECONDS = 120
EXECUTOR = "snakemake_executor_plugin_slurm"
# The executor asks ever more seldom, down to once in 180 s, and squeue must still list a job that has ended.
SHORTEST_JOB_AGE = 300


def slurm_arguments(cores: int | None) -> list[str]:
    """Snakemake's arguments for this cluster."""
    if find_spec(EXECUTOR) is None:
        raise InputError("--profile slurm needs Snakemake's Slurm executor. Install Vicinal's `slurm` extra.")
    node_sizes = [int(size) for size in re.findall(r"\d+", _ask("sinfo", "--noheader", "--format=%c"))]
    options = {
        "--profile": WORKFLOW_ROOT / "workflow/profiles/slurm",
        "--cores": cores or min([MOST_THREADS, *node_sizes]),
        "--slurm-logdir": "work/logs/slurm",
        "--slurm-status-command": status_command(),
    }
    return [str(part) for option in options.items() for part in option]


def status_command(wanted: str | None = "sacct") -> str:
    """The program that can tell the end of every job here; `wanted` if both can."""
    settings = _ask("scontrol", "show", "config")
    has_database = re.search(r"AccountingStorageType\s*=.*slurmdbd", settings)
    age = re.search(r"MinJobAge\s*=\s*(\d+)", settings)
    # Zero means that jobs are never forgotten.
    if age is None or not 0 < int(age[1]) < SHORTEST_JOB_AGE:
        return "sacct" if has_database and wanted != "squeue" else "squeue"
    if not has_database:
        raise RunError(
            f"This Slurm has no accounting database and forgets a job {age[1]} s after its end, which a run "
            f"could miss. Have `MinJobAge` set to {SHORTEST_JOB_AGE} or more, or run without the Slurm "
            "profile inside one job."
        )
    return "sacct"


@cache
def mend_executor() -> None:
    """Make Snakemake's executor see the end of every job. It waits on any state that it does not know."""
    plugin: Any = sys.modules.get(EXECUTOR)
    if plugin is None:
        return
    start, query = plugin.Executor.__post_init__, plugin.query_job_status
    last: dict[str, str] = {}

    def start_with_command(executor: Any, *arguments: Any, **options: Any) -> None:
        settings = executor.workflow.executor_settings
        try:
            settings.status_command = status_command(settings.status_command)
        except RunError as error:
            raise plugin.WorkflowError(str(error)) from None
        start(executor, *arguments, **options)

    async def query_plainly(command: str, logger: Any) -> Any:
        states, seconds = await query(command, logger)
        if states is None:
            return states, seconds
        for job, state in states.items() - last.items():
            # The executor gives no cause for a group of rules.
            if state.startswith(("CANCELLED", "TIMEOUT", "OUT_OF_MEMORY")):
                logger.warning(f"Error in Slurm job {job}: {state}")
        last.update(states)
        # sacct writes "CANCELLED by 0".
        states = {job: state.partition(" ")[0] for job, state in states.items()}
        if "PREEMPTED" in states.values():
            queued = _queued(command.split()[-1])
            ended = [job for job, state in states.items() if state == "PREEMPTED" and job not in queued]
            states |= dict.fromkeys(ended, "CANCELLED")
        if command.startswith("squeue"):
            # Of a job that Slurm forgot while this process was suspended, only its outputs can tell.
            states = dict.fromkeys(last, "UNKNOWN") | states
        return states, seconds

    plugin.Executor.__post_init__, plugin.query_job_status = start_with_command, query_plainly
    # Or it would overrule our choice where MinJobAge is zero, for a sacct that has no database.
    plugin.get_min_job_age = lambda: math.inf


def _queued(run: str) -> list[str]:
    return _ask("squeue", "--noheader", "--format=%i", f"--name={run}").split()


def cancel(run: str) -> bool:
    """Cancel the jobs named after a run. False once none is left in the queue."""
    jobs = _queued(run)
    if jobs:
        _ask("scancel", "--quiet", *jobs)
    return bool(jobs)


def _ask(*command: str) -> str:
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True, timeout=ANSWER_SECONDS)
    except (OSError, subprocess.SubprocessError):
        raise RunError(
            f"Slurm's `{command[0]}` failed, so jobs can be neither started nor known to have stopped. "
            "Run on a machine where Slurm answers."
        ) from None
