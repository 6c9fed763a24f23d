"""From Snakemake's configuration to a plan, for plain `snakemake` and for `module`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from snakemake.utils import update_config

from vicinal.errors import InputError, RunError, exit_code
from vicinal.files import without_home
from vicinal.pipeline.failures import clear_failures, first_failure
from vicinal.pipeline.installed import DEMOS
from vicinal.pipeline.plan import Plan, plan_study
from vicinal.pipeline.steps import Steps
from vicinal.release.pruning import prune_work
from vicinal.release.shelf import Shelf
from vicinal.study.load import load_study, parse_study
from vicinal.study.model import Study

# Keys that direct the workflow; all others belong to the study.
WORKFLOW_KEYS = ("study", "base_dir", "output", "replicates", "planned")
MOST_BATCHES = 100


def configure(config: dict[str, Any], workflow: Any) -> Steps:
    """The steps of the configured study, or of the demo if there is none."""
    settings = {key: value for key, value in config.items() if key not in WORKFLOW_KEYS}
    file = Path(config["study"]) if "study" in config else None
    given_files = workflow.overwrite_configfiles if workflow.modifier.is_main_snakefile() else []
    if file is None and len(given_files) == 1 and "boundaries" in settings:
        # Snakemake reads `NO` as false and `01000` as 512, so the file is read again.
        file = given_files[0]
        settings = {key: settings[key] for key in workflow.config_settings.config if key in settings}
    is_demo = file is None and not given_files and not settings.keys() & {"boundaries", "tables", "variables"}
    if is_demo:
        file = DEMOS["tokyo"]
    named = file or (given_files[0] if given_files else Path("study"))
    shelf = Shelf(Path(config.get("output", Path("results", named.stem))))
    if not workflow.is_main_process:
        return Steps(Plan.load(shelf), shelf)
    try:
        if config.get("planned"):
            plan = Plan.load(shelf)
        else:
            plan = plan_study(_study(file, settings), Path(config.get("base_dir", named.parent)), shelf)
            plan = replace(plan, replicates=config.get("replicates"), simulate_on_study=not is_demo)
    except (InputError, RunError) as error:
        _stop(error)
    # On one machine threads share the work, and every further job would pay for its imports.
    plan = replace(plan, batches=min(workflow.resource_settings.nodes or 1, MOST_BATCHES))
    plan.save(shelf)
    clear_failures(shelf)
    latest = shelf.latest()
    if latest is None or latest.id != plan.release:
        # Whatever an earlier run published, this one has yet to.
        prune_work(shelf, {"publish": []})
    return Steps(plan, shelf)


def _study(file: Path | None, overrides: dict[str, Any]) -> Study:
    settings = load_study(file).model_dump(mode="json") if file else {}
    update_config(settings, overrides)
    return parse_study(settings, "The configuration")


def stop_on_bad_input(shelf: Shelf) -> None:
    """End with the message and exit code that `vicinal run` would give."""
    failure = first_failure(shelf)
    if isinstance(failure, InputError):
        _stop(failure)


def _stop(error: Exception) -> NoReturn:
    print(f"Error: {without_home(str(error))}", file=sys.stderr)
    sys.exit(exit_code(error))
