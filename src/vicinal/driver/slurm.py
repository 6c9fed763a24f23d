"""What Vicinal asks of Slurm itself. Snakemake's executor submits and watches the jobs."""

import re
import subprocess
from importlib.util import find_spec

from vicinal.errors import InputError, RunError
from vicinal.pipeline.installed import WORKFLOW_ROOT
from vicinal.pipeline.resources import MOST_THREADS

RUN_ID = re.compile(r"SLURM run ID: (\S+)")
ANSWER_SECONDS = 120


def slurm_arguments(cores: int | None) -> list[str]:
    """Snakemake's arguments for this cluster."""
    if find_spec("snakemake_executor_plugin_slurm") is None:
        raise InputError("--profile slurm needs Snakemake's Slurm executor. Install Vicinal's `slurm` extra.")
    node_sizes = [int(size) for size in re.findall(r"\d+", _ask("sinfo", "--noheader", "--format=%c"))]
    # Without an accounting database the executor would wait on sacct for ever.
    has_database = re.search(r"AccountingStorageType\s*=.*slurmdbd", _ask("scontrol", "show", "config"))
    options = {
        "--profile": WORKFLOW_ROOT / "workflow/profiles/slurm",
        "--cores": cores or min([MOST_THREADS, *node_sizes]),
        "--slurm-logdir": "work/logs/slurm",
        "--slurm-status-command": "sacct" if has_database else "squeue",
    }
    return [str(part) for option in options.items() for part in option]


def cancel(run: str) -> bool:
    """Cancel the jobs named after a run. False once none is left in the queue."""
    jobs = _ask("squeue", "--noheader", "--format=%i", f"--name={run}").split()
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
