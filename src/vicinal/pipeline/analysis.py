"""The job of any analysis: `run` gets its rule's inputs and params by name, and its tables are published."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from vicinal.analyses.declaration import Analysis, resolved
from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import BUILT_IN, Registry
from vicinal.errors import NotApplicableError, RunError, some
from vicinal.pipeline.job import Job
from vicinal.pipeline.reuse import add_earlier_rows, earlier_folders, variable_digests
from vicinal.pipeline.store import in_order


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
        if analysis.by_variable:
            _analyse_variables(analysis, job, inputs | params)
        else:
            _keep(analysis, job, resolved(analysis.run)(**inputs, **params))
    except NotApplicableError as error:
        job.output.save(skipped={analysis.name: str(error)})
        _keep(analysis, job, {table.name: pd.DataFrame(columns=table.names) for table in analysis.tables})


def _analyse_variables(analysis: Analysis, job: Job, given: dict[str, Any]) -> None:
    """Those of the job's batch that no earlier job has done. A batch may be left without any."""
    dataset, batch = given["dataset"], slice(given.pop("batch", 0), None, given.pop("batches", 1))
    others = {
        name: [it.path.name for it in job.folders(name)]
        for name, _ in job.inputs.items()
        if name != "dataset"
    }
    setting = [others, {name: it for name, it in job.params.items() if name not in ("batch", "batches")}]
    digests = variable_digests(dataset, dataset.variables.index[batch], setting)
    earlier = earlier_folders(job.outdir.work, analysis.name, digests)
    if names := [name for name in digests if name not in earlier]:
        items = resolved(analysis.run)(**given, names=names)
        _keep(analysis, job, {name: in_order(frame) for name, frame in items.items()})
    add_earlier_rows(job.output.path, earlier, digests)


def _keep(analysis: Analysis, job: Job, items: Any) -> None:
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
