"""The study's `outliers`."""

from typing import get_args

from pydantic import Field

from vicinal.data.codes import Detector
from vicinal.study.section import Section


class Outliers(Section):
    """Detectors of places that differ from their surroundings."""

    methods: list[Detector] = list(get_args(Detector))
    """The detectors to run. `conditional` always runs, since the report rests on it."""
    k: int | None = Field(None, ge=4, le=50)
    """Nearest units that each place is compared with. Absent: each detector's own default."""
