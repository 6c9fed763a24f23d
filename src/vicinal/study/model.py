"""The keys of a study that belong to no analysis. The registry adds the others."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field

from vicinal.errors import InputError, suggestion
from vicinal.study.commentary import check_subjects
from vicinal.study.periods import Periods
from vicinal.study.section import Section
from vicinal.study.sources import Boundaries, Rule, Table, Text, Variable
from vicinal.study.weights import Weights


class Confidential(Section):
    """Which counts a release must not give away."""

    min_count: int = Field(5, ge=2)
    """Counts from 1 to below this are withheld, with whatever gives them back."""


class Study(Section):
    """What to read, what to compute and how to present it."""

    title: str | None = None
    """The report's title."""
    organisation: str | None = None
    """The publisher, shown on the report."""
    logo: str | None = None
    """A PNG, JPEG or SVG file for the report."""
    data_date: str | None = None
    """The date or period that the data describe. A day is printed in words. Absent: the current period."""
    periods: Periods = None
    """The periods to read, as `{from: 2015, to: 2020}` or a list. Absent: all that the tables have."""
    language: Literal["en", "fr", "nl"] = "en"
    """The language and number format of the report."""
    commentary: dict[str, Text] = {}
    """The authors' words by section or variable: Markdown, or the path of a `.md` file."""
    boundaries: Boundaries
    """The map. Its own columns are a table too."""
    tables: list[Table] = []
    """Tables to join to the map by code."""
    min_coverage: float = Field(0.95, ge=0, le=1)
    """The share of polygons that each table must match, or the run stops."""
    max_coverage_fall: float = Field(0, ge=0, le=1)
    """How far a table's coverage may fall below the last release's before `vicinal refresh` stops."""
    population: str | None = None
    """The column that gives each unit's size."""
    population_label: str | None = None
    """What the report calls `population`, when it counts something else, such as households."""
    variables: dict[str, Variable] | list[str] | None = None
    """Indicators by name, or a list of columns. Absent: every numeric column that is no code."""
    headline: list[str] = Field([], max_length=6)
    """The variables that page one maps and describes. Absent: three, the first if most have a label."""
    rules: list[Rule] = []
    """What must hold in every place and period, such as `men + women == residents` or `poor <= residents`."""
    reviewed: str | None = None
    """The file of decisions on suspect figures, such as the workbook that `vicinal validate` writes."""
    confidential: Confidential | None = None
    """Withholds small counts, as in `{min_count: 5}`. Absent: every figure is published."""
    confidence: float = Field(0.9, ge=0.5, lt=1)
    """The level of the margins of error and bounds, both those given and those published."""
    compositions: dict[str, list[str]] = {}
    """Groups of variables that are parts of a whole. Outliers and covariance use their log-ratios."""
    weights: Weights = Weights()
    """Who neighbours whom."""
    seed: int = Field(1, ge=0, lt=2**63)
    """Seeds every shuffle and simulation."""
    compress: bool | None = None
    """Publishes long tables as `.csv.gz`, and `units.gpkg.zip`. Absent: for over 20,000 places."""
    hard_links: bool = True
    """Stores the unchanged files of releases as hard links. With `false`, each release has copies."""

    def check_variables(self, known: Collection[str], origin: str) -> None:
        """Refuse a request, such as an index, whose `variables` are not all `known`."""
        for name in self.headline:
            if name not in known:
                raise InputError(f"{origin}: headline: {name!r} is no variable. {suggestion(name, known)}")
        check_subjects(self.commentary, known, origin)
        for key, requests in self:
            for title, request in requests.items() if isinstance(requests, dict) else ():
                for name in getattr(request, "variables", ()):
                    if name not in known:
                        advice = suggestion(name, known)
                        raise InputError(f"{origin}: {key}.{title}: {name!r} is no variable. {advice}")
