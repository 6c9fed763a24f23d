"""What a published table declares about itself. The Snakefile reads these, so nothing heavy is imported."""

import builtins
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import EnumType, StrEnum

from vicinal.data.codes import Reason
from vicinal.errors import InputError, some


@dataclass(frozen=True)
class Column:
    """Its `type` is str, float, int, bool, a StrEnum or a tuple of words. Any cell may be empty."""

    name: str
    type: type | tuple[str, ...]
    meaning: str = ""

    @property
    def codes(self) -> list[str]:
        """The words that it may hold, if they are a closed set."""
        return [str(code) for code in self.type] if isinstance(self.type, tuple | EnumType) else []

    @property
    def plain_type(self) -> builtins.type:
        """str, float, int or bool."""
        return self.type if isinstance(self.type, type) and not self.codes else str


def columns(names: str, kind: type | tuple[str, ...], meaning: str) -> list[Column]:
    """Several that one sentence explains. Their names are parted by spaces."""
    return [Column(name, kind, meaning) for name in names.split()]


@dataclass(frozen=True)
class Watch:
    """A column of words, or of flags ("true", "false"), whose changes are rows of changes.csv."""

    kind: str
    """That of those rows."""
    column: str
    meaning: str = ""
    _: KW_ONLY
    where: Mapping[str, Collection[str]] = field(default_factory=dict)
    """Only rows that hold one of these words are compared."""
    same: Sequence[str] = ()
    """Columns that, like the keys, must be equal in both releases."""
    finding: str | None = None
    """If given, only its coming and going count, as `kind`_added and `kind`_removed."""
    variable: str = "variable"
    """The column that changes.csv shows as `variable`."""
    settings: Collection[str] | None = None
    """The study's keys, beside those of its data, that can cause a change. By default, any."""

    @property
    def kinds(self) -> tuple[str, ...]:
        return (self.kind,) if self.finding is None else (f"{self.kind}_added", f"{self.kind}_removed")


@dataclass(frozen=True, eq=False)
class Table:
    """A file of a release's tables/.

    >>> gap = Column("gap", float, "In the variable's unit")
    >>> Table("gaps", "Values less those nearby.", [ID, VARIABLE, gap], keys=["id", "variable"]).names
    ['id', 'variable', 'gap']
    """

    name: str
    meaning: str
    columns: Sequence[Column]
    _: KW_ONLY
    keys: Sequence[str] = ()
    """The columns that together tell its rows apart, and are never empty."""
    per_variable: str = ""
    """If a column of numbers follows for each variable, what these mean."""
    watch: Sequence[Watch] = ()
    bulky: bool = False
    """Whether it is a `.csv.gz` in a compressed release."""

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise InputError(f"The declaration of the table {self.name!r}: {problem}.")

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __getitem__(self, name: str) -> Column:
        """A column, which may be a variable's."""
        for column in self.columns:
            if column.name == name:
                return column
        if not self.per_variable:
            raise KeyError(name)
        return Column(name, float, self.per_variable)

    def _problem(self) -> str | None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            return "a name has lower-case letters, digits and underscores"
        if twice := {name for name in self.names if self.names.count(name) > 1}:
            return f"{some(sorted(twice))} is listed twice"
        if untyped := [column.name for column in self.columns if not _is_type(column.type)]:
            return f"the type of {some(untyped)} must be str, float, int, bool, a StrEnum or a tuple"
        watched = [name for it in self.watch for name in (it.column, *it.where, *it.same)]
        shown = [it.variable for it in self.watch if it.variable != "variable"]
        if unknown := [name for name in (*self.keys, *watched, *shown) if name not in self.names]:
            return f"{some(unknown)} is not among its columns"
        if self.watch and not self.keys:
            return "it needs `keys` to be watched"
        if fixed := [it.column for it in self.watch if it.column in (*self.keys, *it.same)]:
            return f"{some(fixed)} is a key, and cannot change"
        # An old number could give away a value that has since been withdrawn, even a neighbour's.
        if numbers := [name for name in (*watched, *shown) if self[name].type in (float, int)]:
            return f"{some(numbers)} holds numbers, and only words and flags can be watched"
        words = [(it.column, it.finding) for it in self.watch if it.finding]
        words += [(name, word) for it in self.watch for name, some_of in it.where.items() for word in some_of]
        for name, word in words:
            if word not in (self[name].codes or [word]):
                return f"{name!r} never holds {str(word)!r}"
        return None


def _is_type(kind: object) -> bool:
    if isinstance(kind, tuple):
        return bool(kind) and all(isinstance(word, str) for word in kind)
    return kind in (str, float, int, bool) or (isinstance(kind, type) and issubclass(kind, StrEnum))


ID = Column("id", str, "The place's code, as in the boundaries")
REGION = Column("region", str, "A value of `boundaries.region`")
VARIABLE = Column("variable", str, "The variable's name in the study")
REASON = Column("reason", Reason, "Why a step could not apply")
NAME = Column("name", str, "The place's name")
DETAIL = Column("detail", str, "Particulars")
