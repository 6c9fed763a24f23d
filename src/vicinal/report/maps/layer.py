"""A view of the map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.report.areas import Area
from vicinal.report.maps.classes import NO_RESULT, Classes, value_classes
from vicinal.report.measure import Measure
from vicinal.report.results import positions_in
from vicinal.report.wording import Wording


@dataclass(frozen=True)
class Layer:
    """`values` are (units,) or (indicators, units), as `Results.column` gives them.

    Numbers get classes with about as many places each. For codes, `legend` gives each one's label and colour;
    a place with any other code is hatched as not tested.
    """

    name: str
    title: str
    values: np.ndarray
    legend: Mapping[Any, tuple[str, str]] | None = None
    measures: Sequence[Measure] | None = None
    """How each row of numbers is written. Absent: without a unit."""
    in_regions: np.ndarray | None = None
    """The codes that regional pages show instead of `values`."""
    about: Integers | None = None
    """For (units,) values: the position of the indicator that each concerns, or -1. The tooltip gives it."""

    def __post_init__(self) -> None:
        if not self.legend and self.values.dtype.kind not in "fiu":
            raise ValueError(f"The layer {self.name!r} holds no numbers, so it needs a legend.")
        if len(self.legend or ()) > NO_RESULT:
            raise ValueError(f"The legend of the layer {self.name!r} has more than {NO_RESULT} classes.")

    @property
    def per_indicator(self) -> bool:
        return self.values.ndim == 2

    @cached_property
    def shown(self) -> Floats:
        """Its rows of numbers, rounded as they are written."""
        rows = np.atleast_2d(self.values)
        shown = np.empty(rows.shape)
        for measure, row, rounded in zip(self._measures, rows, shown, strict=True):
            rounded[:] = measure.rounded(row)
        return shown

    @cached_property
    def _measures(self) -> Sequence[Measure]:
        return self.measures or [Measure.of(row) for row in np.atleast_2d(self.values)]

    def classified(self, say: Wording) -> list[Classes]:
        """One item per row."""
        if not self.legend:
            return [value_classes(say, *row) for row in zip(self.shown, self._measures, strict=True)]
        labels, fills = map(list, zip(*self.legend.values(), strict=True))
        rows = (positions_in(row, self.legend) for row in np.atleast_2d(self.values))
        untested = say("legend.not_tested")
        return [
            Classes(np.where(row < 0, NO_RESULT, row).astype("u1"), fills, labels, untested) for row in rows
        ]

    def within(self, area: Area, say: Wording, whole: list[Classes]) -> list[Classes]:
        """`whole` are its classes on the whole map."""
        if area.region and not self.legend:
            return [
                area.value_classes(say, *row)
                for row in zip(self.shown[:, area.drawn], self._measures, strict=True)
            ]
        if area.region and self.in_regions is not None:
            own = replace(self, values=self.in_regions[..., area.drawn])
            return [area.bounded(classes) for classes in own.classified(say)]
        return [area.classes(classes) for classes in whole]
