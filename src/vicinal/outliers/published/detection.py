"""What every published detector returns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vicinal.frames import Flags, Floats


@dataclass(frozen=True)
class Detection:
    """One entry per unit. A higher score is more unusual; units that were not tested have NaN."""

    score: Floats
    flagged: Flags
    tested: Flags
    homogeneity: Floats | None = None
    """Ernst and Haesbroeck only: the share of neighbourhoods at least as homogeneous as the unit's."""

    @classmethod
    def above(cls, score: Floats, cutoff: float) -> Self:
        """Every unit is tested, and flagged if its score exceeds `cutoff`."""
        return cls(score, score > cutoff, np.ones(len(score), dtype=bool))
