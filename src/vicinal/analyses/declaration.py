"""What an analysis declares. Every run reads the declarations, so they import nothing heavy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from types import GenericAlias
from typing import TYPE_CHECKING, Any

from vicinal.data.tables import Table

if TYPE_CHECKING:
    from vicinal.study.section import Section


@dataclass(frozen=True)
class Analysis:
    """Code may be named as "module:attribute", and is then imported only by the job that needs it."""

    name: str
    """Also that of its rule, and of its key in the study."""
    run: Callable[..., Mapping[str, Any]] | str
    """Takes its rule's inputs and params by name. Returns its tables, and whatever else it hands on."""
    tables: Sequence[Table] = ()
    settings: "type[Section] | str | None" = None
    chapter: type | str | None = None
    """Its part of the report."""
    needs_periods: bool = False
    """If so, a study without dates has no job, table or chapter of it."""
    on_request: bool = False
    """If so, its key maps names to `settings`, and a study that names none has nothing of it either."""
    by_variable: bool = False
    """If so, `run` takes the `names` of the variables to do, and gives frames whose rows for a `variable`
    depend on no other's figures. Those of unchanged variables are taken from the last run."""

    @property
    def key_type(self) -> Any:
        """That of its key in the study."""
        settings = resolved(self.settings)
        return GenericAlias(dict, (str, settings)) if self.on_request else settings


def resolved(code: Any) -> Any:
    return resolve_name(code) if isinstance(code, str) else code
