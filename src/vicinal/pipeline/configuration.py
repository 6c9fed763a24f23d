"""From Snakemake's configuration to a plan, for plain `snakemake` and for `module`."""

import os
import shlex
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock, Timeout
from snakemake.utils import update_config

from vicinal.analyses.registry import parse_study
from vicinal.errors import InputError, RunError, exit_code
from vicinal.files import without_home
from vicinal.pipeline.failures import clear_failures, settle_failure
from vicinal.pipeline.installed import DEMOS
from vicinal.pipeline.plan import Plan, claim_for, plan_study
from vicinal.release.folders import OutputFolder
from vicinal.release.pruning import prune_work
from vicinal.study.load import read_settings
from vicinal.study.model import Study

# Keys that direct the workflow; all others belong to the study.
WORKFLOW_KEYS = ("study", "base_dir", "output", "replicates", "adopt", "planned")
DATA_KEYS = {"boundaries", "tables", "variables"}
MOST_BATCHES = 100
DEMO = DEMOS["tokyo"]


def configure(config: dict[str, Any], workflow: Any) -> tuple[Plan, OutputFolder]:
    """The plan of the configured study, or of the demo if there is none, and where it writes."""
    _name_python_for_shells()
    files, overrides = _layers(config, workflow)
    named = files[0] if files else Path("study")
    outdir = OutputFolder(Path(str(config.get("output", Path("results", named.stem)))))
    if not workflow.is_main_process:
        return Plan.load(outdir), outdir
    try:
        if config.get("planned"):
            plan = Plan.load(outdir)
        else:
            study = _study(files, overrides)
            _hold(outdir)
            base = Path(str(config.get("base_dir", named.parent)))
            claim_for(outdir, _home(files, workflow), lambda: study, base, config.get("adopt") is True)
            plan = plan_study(study, base, outdir)
            plan = replace(plan, replicates=config.get("replicates"), simulate_on_study=named != DEMO)
    except (InputError, RunError) as error:
        _stop(error)
    # On one machine threads share the work, and every further job would pay for its imports.
    plan = replace(plan, batches=min(workflow.resource_settings.nodes or 1, MOST_BATCHES))
    plan.save(outdir)
    clear_failures(outdir)
    latest = outdir.latest()
    if latest is None or latest.id != plan.release:
        # Whatever an earlier run published, this one has yet to.
        prune_work(outdir, "publish")
    return plan, outdir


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


def _study(files: list[Path], overrides: dict[str, Any]) -> Study:
    settings: dict[str, Any] = {}
    for layer in (*map(read_settings, files), overrides):
        update_config(settings, layer or {})
    origin = " and ".join(map(str, files)) or "The configuration"
    return parse_study({key: value for key, value in settings.items() if key not in WORKFLOW_KEYS}, origin)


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


def stop_on_bad_input(outdir: OutputFolder) -> None:
    """End with the message and exit code that `vicinal run` would give."""
    failure = settle_failure(outdir)
    if isinstance(failure, InputError):
        _stop(failure)


def _stop(error: Exception) -> NoReturn:
    print(f"Error: {without_home(str(error))}", file=sys.stderr)
    sys.exit(exit_code(error))
