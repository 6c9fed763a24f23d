"""The keys that say where the data are and how variables are formed."""

from typing import Literal

from pydantic import Field

from vicinal.study.section import Section


class Source(Section):
    """A file on disk or on the web."""

    source: str
    """A path, relative to the study file, or an http(s) URL."""
    sha256: str | None = Field(None, pattern="^[0-9a-fA-F]{64}$")
    """Pins the file: any other content stops the run."""
    token_env: str | None = None
    """The environment variable that holds a bearer token for the URL."""


class Range(Section):
    """Numbers between two inclusive limits."""

    min: float | None = None
    max: float | None = None


Where = dict[str, str | list[str] | Range]


class Boundaries(Source):
    """The map."""

    id: str
    """The column of unit codes."""
    id_pattern: str | None = None
    name: str | None = None
    region: str | None = None
    where: Where = {}
    crs: str | None = None
    layer: str | None = None


class Crosswalk(Source):
    """From a table's codes to the map's."""

    from_: str = Field(alias="from")
    to: str
    weight: str | None = None


class Table(Source):
    """A table with a row, or several, per unit."""

    id: str
    crosswalk: Crosswalk | None = None


class Variable(Section):
    """One indicator."""

    value: str | None = None
    count: str | None = None
    per: str | None = None
    scale: float = 1
    model: Literal["share", "events"] | None = None
    label: str | None = None
    unit: str | None = None
    transform: Literal["auto", "none", "log", "logit"] = "auto"
