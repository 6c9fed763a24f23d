"""Starting Snakemake on a plan, and turning its end into a result or one clear error."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from platformdirs import user_cache_path

from vicinal.analyses.registry import Registry
from vicinal.driver.leftovers import TOKEN_VARIABLE
from vicinal.driver.lock import LockOwner
from vicinal.driver.slurm import RUN_ID, slurm_arguments
from vicinal.errors import InputError, RunError
from vicinal.files import without_home
from vicinal.pipeline.dry_runs import is_dry
from vicinal.pipeline.failures import clear_failures, settle_failure
from vicinal.pipeline.installed import SNAKEFILE
from vicinal.pipeline.plan import Plan
from vicinal.pipeline.wiring import checked_registry
from vicinal.release.folders import OutputFolder

OUR_OPTIONS = re.compile(r"-[Cds]|--(config(files?)?|directory|snakefile)(=|$)")
SHOWN_LINES = 12
# Our own lock stands in for Snakemake's, and the names of folders for its records.
ARGUMENTS = ["--nolock", "--rerun-incomplete", "--drop-metadata", "--rerun-triggers", "mtime"]


@dataclass(frozen=True)
class Execution:
    """Where jobs run, and with which files of plugins. `arguments` go to Snakemake unchanged."""

    cores: int | None = None
    profile: str | None = None
    arguments: Sequence[str] = ()
    plugins: Sequence[Path] = ()

    def __post_init__(self) -> None:
        if taken := [argument for argument in self.arguments if OUR_OPTIONS.match(argument)]:
            raise InputError(f"Vicinal sets Snakemake's {taken[0]} itself. Edit the study, or use --output.")

    @cached_property
    def dry(self) -> bool:
        return is_dry(self.arguments)

    @cached_property
    def registry(self) -> Registry:
        return checked_registry(self.plugins)


def launch(
    plan: Plan, outdir: OutputFolder, owner: LockOwner, execution: Execution, target: str = "all"
) -> None:
    """Run Snakemake in the output folder, so that every path in its log is a relative one."""
    from vicinal.driver.progress import Progress  # An idle refresh need not import rich.

    plan.save(outdir.plan)
    outdir.logs.mkdir(exist_ok=True)
    clear_failures(outdir)
    command = _command(target, outdir, outdir.plan, execution)
    lines = []
    with (
        (outdir.logs / "snakemake.log").open("wb", buffering=0) as log,
        Progress(verbose=bool(execution.arguments)) as progress,
        _child(command, outdir, owner) as process,
    ):
        for line in map(without_home, process.stdout or ()):
            lines.append(line)
            log.write(line.encode())
            progress.read(line)
            if slurm := RUN_ID.search(line):
                owner.slurm_run = slurm[1]
                owner.save(outdir)
        failed = process.wait() != 0
    if failed:
        raise settle_failure(outdir) or _unexplained(lines)


def launch_dry(plan: Plan, scratch: OutputFolder, execution: Execution, target: str = "all") -> None:
    """Let Snakemake print, in a stand-in for the output folder."""
    path = scratch.root / scratch.plan.name
    replace(plan, dry=True).save(path)
    command = [sys.executable, "-P", "-m", "snakemake", *_command(target, scratch, path, execution)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, env=_environment(scratch.root))
    if done.returncode:
        raise RunError(f"Snakemake ended with exit code {done.returncode}.")


def _command(target: str, outdir: OutputFolder, plan: Path, execution: Execution) -> list[str]:
    config = [f"planned={plan.relative_to(outdir.root)}", "output=."]
    if execution.plugins:
        config.append(f"plugins=[{','.join(path.resolve().as_uri() for path in execution.plugins)}]")
    command = [target, "--snakefile", str(SNAKEFILE), "--directory", str(outdir.root.resolve())]
    command += [*_placement(execution), *ARGUMENTS, "--config", *config]
    return [*command, "--scheduler", "greedy", *execution.arguments]


def _placement(execution: Execution) -> list[str]:
    if execution.profile is None:
        return ["--cores", str(execution.cores or "all")]
    if execution.profile == "slurm":
        return slurm_arguments(execution.cores)
    return ["--profile", execution.profile, *(["--cores", str(execution.cores)] if execution.cores else [])]


@contextmanager
def _child(command: list[str], outdir: OutputFolder, owner: LockOwner) -> Iterator[subprocess.Popen[str]]:
    environment = _environment(outdir.work) | {TOKEN_VARIABLE: owner.token, "PYTHONIOENCODING": "utf-8"}
    lifeline, ours = os.pipe()
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "vicinal.driver.child", str(lifeline), *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=environment,
        pass_fds=[lifeline],
        start_new_session=True,
    )
    os.close(lifeline)
    with process:
        try:
            yield process
        finally:
            os.close(ours)
            process.wait()
            _tidy_logs(outdir)


def _environment(spare: Path) -> dict[str, str]:
    """Service accounts often have no home to keep kernels and Snakemake's sources in."""
    with suppress(OSError):
        if os.access(user_cache_path("vicinal", ensure_exists=True), os.W_OK):
            return dict(os.environ)
    return os.environ | {"XDG_CACHE_HOME": str(spare.resolve() / "cache")}


def _tidy_logs(outdir: OutputFolder) -> None:
    """Snakemake's own logs hold home paths. Ours is a copy without them; Slurm's are rewritten."""
    for path in outdir.root.glob(".snakemake/log/*.snakemake.log"):
        if b"planned=work/plan.json" in path.read_bytes():
            path.unlink()
    for path in outdir.logs.glob("slurm/**/*.log"):
        path.write_text(without_home(path.read_text(errors="replace")))


def _unexplained(lines: list[str]) -> RunError:
    errors = [line for line in lines if re.search("error|exception", line, re.IGNORECASE)]
    shown = "".join(errors[:SHOWN_LINES] or lines[-SHOWN_LINES:])
    return RunError(f"The workflow stopped (see work/logs/snakemake.log):\n{shown.rstrip()}")
