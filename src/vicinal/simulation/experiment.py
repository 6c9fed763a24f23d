"""What an experiment declares about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Chart:
    """One figure of one measure. `x`, `series`, `panels` and `where` name design columns.

    A numeric `x` gives lines; a text `x` gives one row of dots per value. Each combination of `panels`
    gets its own plot. `where` keeps the rows with the given value, or with one of a tuple of values.
    """

    measure: str
    title: str
    caption: str
    x: str
    series: str | None = None
    panels: tuple[str, ...] = ()
    where: Mapping[str, object] = field(default_factory=dict)
    percent: bool = False
    log: bool = False
    reference: float | None = None


@dataclass(frozen=True)
class Experiment:
    """The page's text and figures. `labels` gives readable names to columns, measures and design values."""

    title: str
    introduction: tuple[str, ...]
    charts: tuple[Chart, ...]
    labels: Mapping[str, str] = field(default_factory=dict)
