"""From Snakemake's configuration to a plan, for plain `snakemake` and for `module`."""

import os
import shlex
import sys
import threading
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NoReturn
from urllib.parse import unquote

from filelock import FileLock, Timeout
from snakemake.utils import update_config

from vicinal.analyses.registry import NOT_FROM_A_STUDY, Registry, parse_study
from vicinal.errors import InputError, RunError, exit_code
from vicinal.files import without_home
from vicinal.pipeline.dry_runs import is_dry, stand_in
from vicinal.pipeline.failures import clear_failures, settle_failure
from vicinal.pipeline.forks import fork_jobs
from vicinal.pipeline.installed import DEMOS, WORKFLOW_ROOT
from vicinal.pipeline.plan import Plan, check_claim, claim_for, plan_study
from vicinal.pipeline.wiring import WORKFLOW_KEYS, checked_registry
from vicinal.release.folders import OutputFolder
from vicinal.release.pruning import prune_work
from vicinal.study.load import read_settings
from vicinal.study.model import Study

DATA_KEYS = {"boundaries", "tables", "variables"}
MOST_BATCHES = 100
DEMO = DEMOS["tokyo"]


def configure_plugins(config: dict[str, Any], workflow: Any) -> tuple[list[str], Registry]:
    """The files named by `--config` or by the importing Snakefile, and the analyses of the run."""
    files, given = _layers(config, workflow)
    named = given.get("plugins") or []
    try:
        # A module may be handed the whole configuration, and with it whatever a study file holds.
        for file in map(Path, (*files, *workflow.configfiles)) if "plugins" in config else ():
            settings = read_settings(file)
            if isinstance(settings, dict) and "plugins" in settings:
                raise InputError(f"{file}: {NOT_FROM_A_STUDY}")
        paths = [_plugin_path(str(name)) for name in (named if isinstance(named, list | tuple) else [named])]
        return paths, checked_registry(paths)
    except InputError as error:
        _stop(error)


def _plugin_path(name: str) -> str:
    """The `vicinal` command gives URIs, which pass through YAML and a cluster's shells unharmed."""
    return str(Path(unquote(name.removeprefix("file://")) if name.startswith("file://") else name).resolve())


def configure(config: dict[str, Any], workflow: Any, registry: Registry) -> tuple[Plan, OutputFolder, Path]:
    """The plan of the configured study or of the demo, where it writes, and where its inputs are kept."""
    _name_python_for_shells()
    files, overrides = _layers(config, workflow)
    named = files[0] if files else Path("study")
    outdir = OutputFolder(Path(str(config.get("output", Path("results", named.stem)))))
    if not workflow.is_main_process:
        return Plan.load(outdir.plan), outdir, outdir.inputs
    store = outdir.inputs
    try:
        if set("{}") & set(str(outdir.root)):
            raise InputError(f"{outdir.root}: Snakemake reads braces as wildcards. Choose another `output`.")
        if planned := workflow.config_settings.config.get("planned"):
            plan = Plan.load(Path(planned))
        else:
            study = _study(files, overrides, registry)
            base = Path(str(config.get("base_dir", named.parent)))
            claim = outdir, _home(files, workflow), lambda: study, base, config.get("adopt") is True
            if dry := _is_dry(workflow):
                check_claim(*claim)
                store = stand_in(outdir, Path(mkdtemp(dir=workflow.snakemake_tmp_dir))).inputs
            else:
                _hold(outdir)
                claim_for(*claim)
            plan = replace(
                plan_study(study, registry, base, outdir, store),
                replicates=config.get("replicates"),
                simulate_on_study=named != DEMO,
                dry=dry,
            )
    except (InputError, RunError) as error:
        _stop(error)
    # On one machine threads share the work, and every further job would pay for its imports.
    plan = replace(plan, batches=min(workflow.resource_settings.nodes or 1, MOST_BATCHES))
    if not plan.dry:
        plan.save(outdir.plan)
        clear_failures(outdir)
        fork_jobs(WORKFLOW_ROOT / "scripts")
        if not plan.is_latest:
            # Whatever an earlier run published, this one has yet to.
            prune_work(outdir, "publish")
    return plan, outdir, store


def _is_dry(workflow: Any) -> bool:
    """Snakemake tells a workflow of `--dry-run`, but of `--dag` and its kin only once it has been read."""
    is_command = "snakemake" in Path(sys.argv[0]).parts[-2:]
    return bool(workflow.output_settings.dryrun) or (is_command and is_dry(sys.argv[1:]))


def _name_python_for_shells() -> None:
    """Snakemake puts Python's path into commands unquoted, which fails in a folder such as "My studies"."""
    if shlex.quote(sys.executable) != sys.executable:
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = os.pathsep.join([folder, *os.get_exec_path()])


def _layers(config: dict[str, Any], workflow: Any) -> tuple[list[Path], dict[str, Any]]:
    """The files that make up the study, each amending the last, and the settings that amend them all."""
    files, given = [], config
    if workflow.modifier.is_main_snakefile():
        # Snakemake reads `NO` as false and `01000` as 512, so its files are read again.
        files, given = list(workflow.overwrite_configfiles), workflow.config_settings.config
    if "study" in config:
        files.insert(0, Path(str(config["study"])))
    if not files and not given.keys() & DATA_KEYS:
        files = [DEMO]
    return files, dict(given)


def _study(files: list[Path], overrides: dict[str, Any], registry: Registry) -> Study:
    settings: dict[str, Any] = {}
    given = {key: value for key, value in overrides.items() if key != "plugins"}
    for layer in (*map(read_settings, files), given):
        update_config(settings, layer or {})
    origin = " and ".join(map(str, files)) or "The configuration"
    own = {key: value for key, value in settings.items() if key == "plugins" or key not in WORKFLOW_KEYS}
    return parse_study(own, origin, registry)


def _home(files: list[Path], workflow: Any) -> Path | None:
    """The file that makes this study what it is: the last to name its data, or the importing Snakefile."""
    naming = [file for file in files if DATA_KEYS & set(read_settings(file) or ())]
    if naming or workflow.modifier.is_main_snakefile():
        return naming[-1] if naming else None
    return Path(workflow.main_snakefile)


def _hold(outdir: OutputFolder) -> None:
    outdir.claim()
    try:
        _lock(outdir.lock.resolve()).acquire(blocking=False)
    except Timeout:
        raise RunError(f"{outdir.root} is held by another run. Wait for it to end.") from None


@cache
def _lock(path: Path) -> FileLock:
    """Cached, so that it is held until Snakemake ends."""
    return FileLock(path)


def cancel_wake_ups() -> None:
    """Snakemake's scheduler leaves timers behind, which would keep a finished run waiting for a second."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.function.__module__.startswith("snakemake.sched"):
            thread.cancel()


def stop_on_bad_input(outdir: OutputFolder) -> None:
    """End with the message and exit code that `vicinal run` would give."""
    failure = settle_failure(outdir)
    if isinstance(failure, InputError):
        _stop(failure)


def _stop(error: Exception) -> NoReturn:
    print(f"Error: {without_home(str(error))}", file=sys.stderr)
    sys.exit(exit_code(error))
