"""Local jobs as forks of one process that has the libraries loaded, since imports outlast a small job.

Snakemake still decides what runs and when, writes each job's script and measures it.
"""

import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

BLAS_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Only Linux can safely fork a process that has loaded numerical libraries.
CAN_FORK = sys.platform == "linux"
# What several jobs need, in the order in which they first do. A function is called.
LIBRARIES = (
    *("vicinal._startup", "snakemake.iocontainers", "snakemake.logging", "pandas", "pyarrow.parquet"),
    *("vicinal.pipeline.job", "vicinal.study.model", "shapely", "pyproj", "scipy.sparse.csgraph"),
    *("scipy.spatial", "scipy.special", "vicinal.kernels", "vicinal.pipeline.analysis"),
    "vicinal.kernels:load_compiler",
)


def fork_jobs(scripts: Path) -> None:
    """Make Snakemake run the scripts of this folder so, unless they have an environment of their own."""
    from snakemake.script import PythonScript

    afresh = PythonScript.execute_script

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        ours = script.is_local and Path(script.local_path).resolve().is_relative_to(scripts)
        if ours and not (script.conda_env or script.container_img or script.env_modules):
            _run(fname, script)
        else:
            afresh(script, fname, edit)

    if CAN_FORK:
        PythonScript.execute_script = execute_script
        server()


@cache
def server() -> socket.socket:
    """Starts the process. It ends when this one does."""
    ours, theirs = socket.socketpair()
    with theirs:
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=os.environ | dict.fromkeys(BLAS_THREADS, "1"),
        )
    return ours


def _run(path: str, script: Any) -> None:
    from snakemake.benchmark import benchmarked

    ours, theirs = socket.socketpair()
    with theirs:
        socket.send_fds(server(), [b"."], [theirs.fileno()])
    with ours, ours.makefile("rw") as channel:
        print(json.dumps([path, str(Path.cwd()), script.resources["tmpdir"]]), file=channel, flush=True)
        with benchmarked(int(channel.readline()), script.bench_record):
            code = int(channel.readline() or 1)
    if code:
        raise subprocess.CalledProcessError(code, path)


def _serve(requests: socket.socket) -> socket.socket:
    """Returns only in a fork, with its job's channel. Libraries are loaded while no job waits."""
    libraries = list(reversed(LIBRARIES))
    # It leaves no zombies, and no traceback when it is interrupted.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    while True:
        while libraries and not select.select([requests], [], [], 0)[0]:
            if callable(loaded := resolve_name(libraries.pop())):
                loaded()
        _, channels, _, _ = socket.recv_fds(requests, 1, 1)
        if not channels:
            os._exit(0)
        channel = socket.socket(fileno=channels[0])
        if not os.fork():
            requests.close()
            return channel
        channel.close()


def _attend(connection: socket.socket) -> str:
    """Tells the job's process and its exit code. Returns only in that process, with its script."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with connection, connection.makefile("rw") as channel:
        path, folder, os.environ["TMPDIR"] = json.loads(channel.readline())
        if not (job := os.fork()):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            os.chdir(folder)
            return str(path)
        print(job, file=channel, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(job, 0)[1]), file=channel, flush=True)
    os._exit(0)


if __name__ == "__main__":
    runpy.run_path(_attend(_serve(socket.socket(fileno=int(sys.argv[1])))), run_name="__main__")
    # A job that succeeded has closed its files. Taking the libraries apart would outlast a small one.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
