"""A plugin's rule: its inputs and params follow from the names of the parameters of its `run`."""

import inspect
import re
from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from vicinal.analyses.declaration import resolved
from vicinal.analyses.plugins import Plugin, load_plugins
from vicinal.analyses.registry import BUILT_IN_ONLY, Registry
from vicinal.data.tables import Table
from vicinal.errors import InputError, some, suggestion
from vicinal.pipeline.installed import WORKFLOW_ROOT
from vicinal.study.model import Study
from vicinal.study.section import Section

# Keys that direct the workflow; all others belong to the study.
WORKFLOW_KEYS = ("study", "base_dir", "output", "replicates", "adopt", "plugins")
# What the rules before the analyses hand on or publish.
READ_BY = {
    "boundaries": ("points", "geometry", "shapes", "other_names"),
    "dataset": (
        "dataset",
        "units",
        "margins",
        "join",
        "left_out",
        "set_aside",
        "broken_rules",
        "flags",
        "small_counts",
    ),
    "weights": ("adjacency", "neighbours", "neighbourhoods"),
    "joint": ("joint",),
}
PARAMS = ("settings", "seed")


@dataclass(frozen=True)
class Wiring:
    name: str
    inputs: dict[str, str]
    """By parameter, the rule that gives it."""
    params: list[str]


def checked_registry(files: Iterable[str | Path]) -> Registry:
    """The analyses of a run, once every plugin is known to fit in."""
    registry = Registry(load_plugins(files))
    if registry.plugins:
        _check_names(registry)
        wirings(registry)
    return registry


def wirings(registry: Registry) -> list[Wiring]:
    """One for each plugin, after those whose tables it reads."""
    makers = {item: rule for rule, items in READ_BY.items() for item in items}
    makers |= {table.name: analysis.name for analysis in registry for table in analysis.tables}
    applying = [plugin for plugin in registry.plugins if registry.applies(plugin.analysis)]
    found = {plugin.analysis.name: _wiring(plugin, makers) for plugin in applying}
    for plugin in (plugin for plugin in applying if not plugin.analysis.needs_periods):
        dated = {analysis.name for analysis in registry if analysis.needs_periods}
        if read := [name for name, maker in found[plugin.analysis.name].inputs.items() if maker in dated]:
            raise plugin.refuse(f"only a dated study has {some(read)}. Declare `needs_periods=True`.")
    try:
        order = list(
            TopologicalSorter({name: it.inputs.values() for name, it in found.items()}).static_order()
        )
    except CycleError as error:
        raise InputError(
            f"The analyses {some(error.args[1][1:])} wait for their own tables. Remove a parameter of `run`."
        ) from None
    return [found[name] for name in order if name in found]


def _wiring(plugin: Plugin, makers: dict[str, str]) -> Wiring:
    run = resolved(plugin.analysis.run)
    if not callable(run):
        raise plugin.refuse('`run` must be a function, or its name as "module:function".')
    params = [name for name in PARAMS if name != "settings" or plugin.analysis.settings]
    parameters = inspect.signature(run).parameters
    for name, parameter in parameters.items():
        if name not in (*makers, *params) and parameter.default is parameter.empty:
            remedy = "Declare `settings=`." if name == "settings" else suggestion(name, [*params, *makers])
            raise plugin.refuse(f"nothing gives the parameter {name!r} of its `run`. {remedy}")
    inputs = {name: makers[name] for name in parameters if name in makers}
    return Wiring(plugin.analysis.name, inputs, [name for name in params if name in parameters])


def _check_names(registry: Registry) -> None:
    text = "".join(path.read_text() for path in (WORKFLOW_ROOT / "workflow/rules").glob("*.smk"))
    names = dict.fromkeys([*Study.model_fields, *dir(Study), *WORKFLOW_KEYS], "a key of the study")
    names |= dict.fromkeys(
        ["all", *re.findall(r"^ *(?:rule|checkpoint) (\w+):", text, re.MULTILINE)], "a rule"
    )
    tables = dict.fromkeys([*PARAMS, *(item for items in READ_BY.values() for item in items)], "an input")
    tables |= dict.fromkeys(BUILT_IN_ONLY.tables, "a table of Vicinal")
    for plugin in registry.plugins:
        _check_types(plugin)
        name = plugin.analysis.name
        if name in names or name.startswith("simulate_"):
            raise plugin.refuse(
                f"{name!r} is already the name of {names.get(name, 'a rule')}. Choose another."
            )
        names[name] = f"the analysis of {plugin.source}"
        for table in plugin.analysis.tables:
            if table.name in tables:
                raise plugin.refuse(
                    f"its table {table.name!r} has the name of {tables[table.name]}. Rename it."
                )
            tables[table.name] = f"a table of {plugin.source}"


def _check_types(plugin: Plugin) -> None:
    name, tables, settings = plugin.analysis.name, plugin.analysis.tables, resolved(plugin.analysis.settings)
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]*", name)):
        raise plugin.refuse(f"{name!r} cannot name a rule. Use lower-case letters, digits and underscores.")
    if not (tables and isinstance(tables, list | tuple) and all(isinstance(it, Table) for it in tables)):
        raise plugin.refuse("`tables` must list one `Table` or more.")
    if settings and not (isinstance(settings, type) and issubclass(settings, Section)):
        raise plugin.refuse("`settings` must be a subclass of `vicinal.plugin.Settings`.")
    if plugin.analysis.chapter and not hasattr(resolved(plugin.analysis.chapter), "catalogue"):
        raise plugin.refuse("`chapter` must be a subclass of `vicinal.plugin.Chapter`.")
