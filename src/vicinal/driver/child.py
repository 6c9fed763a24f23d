"""Snakemake as a child process. It dies, with its local jobs, when the command that started it does."""

import os
import signal
import sys
import threading

from vicinal import _startup
from vicinal.pipeline import forks


def _die_with_parent(lifeline: int) -> None:
    # Only the parent holds the pipe's other end, so this returns when the parent is gone.
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_die_with_parent, args=[int(sys.argv.pop(1))], daemon=True).start()
    if forks.CAN_FORK:
        # It loads its libraries while Snakemake loads its own.
        forks.server()
    from snakemake.cli import main

    _startup.resume()
    main()
