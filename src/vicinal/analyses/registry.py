"""The analyses of a run, and the study file that their settings add up to."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from vicinal.analyses.declaration import Analysis, resolved
from vicinal.data import input_tables
from vicinal.data.periods import PERIOD
from vicinal.data.tables import Table
from vicinal.errors import InputError, some

if TYPE_CHECKING:
    from vicinal.analyses.plugins import Plugin
    from vicinal.study.model import Study

# Folders of this package, in the order of the report.
BUILT_IN = (
    "suspects",
    "outliers",
    "autocorrelation",
    "verdicts",
    "hot_spots",
    "zones",
    "change_zones",
    "trends",
    "noise",
    "events",
    "covariance",
    "models",
    "regions",
    "indices",
    "similar",
    "history",
    "crosscheck",
)
NOT_FROM_A_STUDY = (
    "a study cannot name `plugins`, since they are code. Remove the key, and give --plugin FILE "
    "(to Snakemake, --config plugins=FILE)."
)


@dataclass(frozen=True)
class Registry:
    """A job that looks up one analysis imports no other."""

    plugins: "tuple[Plugin, ...]" = ()
    dated: bool = True
    """If not, it leaves out the analyses that need periods."""
    requested: frozenset[str] | None = None
    """If given, it leaves out the other analyses that run on request."""

    def of(self, study: Mapping[str, Any]) -> Self:
        """The analyses that apply to a study."""
        return replace(self, dated=is_dated(study), requested=frozenset(filter(study.get, study)))

    def plugin(self, name: str) -> "Plugin | None":
        return next((plugin for plugin in self.plugins if plugin.analysis.name == name), None)

    def __getitem__(self, name: str) -> Analysis:
        if plugin := self.plugin(name):
            return plugin.analysis
        analysis: Analysis = import_module(f"vicinal.analyses.{name}").ANALYSIS
        return analysis

    def __iter__(self) -> Iterator[Analysis]:
        every = map(self.__getitem__, [*BUILT_IN, *(plugin.analysis.name for plugin in self.plugins)])
        return filter(self.applies, every)

    def applies(self, analysis: Analysis) -> bool:
        unasked = analysis.on_request and self.requested is not None and analysis.name not in self.requested
        return (self.dated or not analysis.needs_periods) and not unasked

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Every table of a release, by name."""
        tables = [*input_tables.TABLES, *(table for analysis in self for table in analysis.tables)]
        if twice := [name for name, count in Counter(table.name for table in tables).items() if count > 1]:
            raise InputError(f"The tables {some(twice)} are declared twice. Give each its own name.")
        return {table.name: table for table in tables}

    @cached_property
    def study(self) -> "type[Study]":
        """The model of the study file, with a key for each analysis that has settings."""
        from pydantic import Field, create_model

        from vicinal.study.model import Study

        keys: dict[str, Any] = {
            it.name: (
                it.key_type,
                Field({} if it.on_request else _defaults(settings), description=settings.__doc__),
            )
            for it in self
            if (settings := resolved(it.settings))
        }
        return create_model("Study", __base__=Study, __doc__=Study.__doc__, **keys)


BUILT_IN_ONLY = Registry()


def is_dated(study: Mapping[str, Any]) -> bool:
    """Whether a table has a column of periods, or `{period}` in any of its keys."""
    return any(table.get("period") or PERIOD.search(str(table)) for table in study.get("tables", ()))


def _defaults(settings: Any) -> Any:
    """pydantic's mark of a required key, if a setting has no default."""
    return ... if any(field.is_required() for field in settings.model_fields.values()) else settings()


def load_study(path: str | Path, registry: Registry = BUILT_IN_ONLY) -> "Study":
    """The study in a YAML or JSON file. Its paths stay as written."""
    from vicinal.study.load import read_settings

    return parse_study(read_settings(Path(path)), str(path), registry)


def parse_study(mapping: object, origin: str, registry: Registry = BUILT_IN_ONLY) -> "Study":
    """The study that a mapping describes. `origin` names it in messages."""
    from vicinal.study.load import validated

    if isinstance(mapping, dict) and "plugins" in mapping:
        raise InputError(f"{origin}: {NOT_FROM_A_STUDY}")
    return validated(registry.study, mapping, origin)
