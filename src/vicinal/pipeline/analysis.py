"""The job of any analysis: `run` gets its rule's inputs and params by name, and its tables are published."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from vicinal.analyses.declaration import Analysis, resolved
from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import BUILT_IN, Registry
from vicinal.errors import NotApplicableError, RunError, some
from vicinal.pipeline.job import Job


def imported(name: str, plugin_files: Iterable[str]) -> Analysis:
    """The analysis with its code loaded, as a job needs it before it starts."""
    analysis = Registry(() if name in BUILT_IN else load_plugins(plugin_files))[name]
    resolved(analysis.run)
    return analysis


def analyse(analysis: Analysis, job: Job) -> None:
    params = {name: value for name, value in job.params.items() if name != "analysis"}
    if "settings" in params:
        from pydantic import TypeAdapter

        params["settings"] = TypeAdapter(analysis.key_type).validate_python(params["settings"])
    try:
        for reason in job.skipped().values():
            raise NotApplicableError(reason)
        inputs = {name: job.load(name) for name, folders in job.inputs.items() if folders}
        items = resolved(analysis.run)(**inputs, **params)
    except NotApplicableError as error:
        job.output.save(skipped={analysis.name: str(error)})
        items = {table.name: pd.DataFrame(columns=table.names) for table in analysis.tables}
    # A batch may be left without a variable.
    if "batch" in params and not items:
        return
    _check(analysis, items)
    items = dict(items)
    job.output.publish(analysis.tables, **{table.name: items.pop(table.name) for table in analysis.tables})
    job.output.save(**items)


def _check(analysis: Analysis, items: Any) -> None:
    declared = [table.name for table in analysis.tables]
    if not isinstance(items, Mapping):
        problem = f"returned a {type(items).__name__}. Return a dict with the tables {some(declared)}"
    elif missing := [name for name in declared if name not in items]:
        problem = f"did not return the table {some(missing)}. Return it, if need be without rows"
    elif analysis.name not in BUILT_IN and (others := [name for name in items if name not in declared]):
        problem = f"returned {some(others)}, which it does not declare. Add a `Table` for it"
    else:
        return
    raise RunError(f"The analysis {analysis.name!r} {problem}.")
