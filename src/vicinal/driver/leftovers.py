"""Stopping the jobs of a run that has ended. They outlive a killed driver, here and on Slurm."""

import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from vicinal.driver import slurm
from vicinal.errors import RunError

# Every process of a run inherits this variable, which no reuse of process numbers can confuse.
TOKEN_VARIABLE = "VICINAL_RUN"
PATIENCE_SECONDS = 300


def kill_local_jobs(token: str) -> None:
    """Kill this machine's processes of the run, and wait until they are gone."""

    def kill_some() -> bool:
        found = False
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(TOKEN_VARIABLE) == token:
                    process.kill()
                    found = True
        return found

    _repeat_while(kill_some, 0.05, "Processes of an earlier run will not stop. Run again once they have.")


def cancel_slurm_jobs(run: str) -> None:
    """Cancel the Slurm jobs of the run, whose name they bear, and wait until they have left the queue."""

    _repeat_while(
        lambda: slurm.cancel(run), 1, f"The Slurm jobs named {run} will not stop. Run again once they have."
    )


def _repeat_while(attempt: Callable[[], bool], pause: float, failure: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while attempt():
        if time.monotonic() > deadline:
            raise RunError(failure)
        time.sleep(pause)
