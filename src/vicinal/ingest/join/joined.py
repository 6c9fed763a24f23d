"""A table once it is joined to the map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

AUDIT_COLUMNS = ["table", "id", "status", "name", "code", "detail"]


class About(NamedTuple):
    """What is known of a column beside its values."""

    position: int
    """Its place in the file, from 0."""
    labels: str = ""
    """The header cells above it, one to a line."""
    declared: bool = False
    """Whether the study names it under `columns`."""
    unit: str = ""
    combine: str = ""
    """What merged and split units get: sum, mean, missing, or "" if only its use can tell."""
    rate: bool = False
    """Whether its header calls it a median, a rate or the like."""
    amount: bool = False
    """Whether a row of totals shows that it adds up over units."""
    role: str = ""
    """Why it is no variable unless the study asks for it: a `Reason`, or ""."""
    fault: str = ""
    """Why it cannot be read as numbers, or ""."""
    thousandths: str = ""
    """Whether "all" or "some" values may be whole numbers whose thousands were read as decimals, or ""."""
    label: str = ""
    """What the file or its dictionary calls it in words, or ""."""


@dataclass(frozen=True)
class Joined:
    columns: pd.DataFrame
    """Numbers by id. Merged and split units hold sums, which `about` says whether to trust."""
    about: pd.DataFrame
    """An `About` for each column, also for those that could not be read."""
    audit: pd.DataFrame
    """table, id, status, name, code, detail."""
    detected: dict[str, Any]
    """How the file was read, and its `coverage`."""
    absent: pd.DataFrame
    """column, id: the values that are missing because some of the unit's rows are."""
    flags: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By id: the publisher's flags, as text, of the columns that have any."""
    margins: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By id and `margin_key`: the margins that the study declares, added in quadrature."""
    period: str = ""
    """Empty for a table without dates."""
    earlier: tuple["Joined", ...] = ()
    """Its other periods, oldest first."""
    lacks: tuple[str, ...] = ()
    """The names under `columns` that have no figures for this period."""
    shortfall: str = ""
    """The error to raise if this period is the current one, since it covers too little of the map."""
    filled: int = 0
    """The most places that one of the period's own columns has a figure for."""
    needed: float = 0
    """Its `min_coverage`."""
    unmapped: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By code: the figures of places that have no polygon, and may end with this period."""
    order: pd.Series | None = None
    """By id: the rank of the unit's first row in the file."""


def margin_key(estimate: str, columns: Sequence[str]) -> str:
    return "\n".join([estimate, *columns])


def about_table(about: Mapping[str, About]) -> pd.DataFrame:
    return pd.DataFrame(
        list(about.values()), pd.Index(list(about), dtype="str", name="column"), About._fields
    )


def join_audit(joined: Sequence[Joined]) -> pd.DataFrame:
    """The audits of all tables, in the study's order."""
    empty = pd.DataFrame(columns=AUDIT_COLUMNS, dtype="str")
    return pd.concat([empty, *(table.audit for table in joined)], ignore_index=True)
