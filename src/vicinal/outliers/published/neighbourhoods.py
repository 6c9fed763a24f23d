"""Steps that the published detectors share. They work in batches of units, so memory stays linear."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from vicinal.data.codes import Reason
from vicinal.errors import InputError, NotApplicableError
from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import batches, map_threads
from vicinal.outliers.gaps import short_medians
from vicinal.robust.scale import standardise
from vicinal.weights.nearest import nearest

NEIGHBOURS = 10
FEWEST_UNITS = 10
BATCH_VALUES = 1 << 18
NARROW = 40

# As `neighbours_of`. Detectors that run on the same points can be given one that searches only once.
Search = Callable[[Floats, int | None], Integers]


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


def standardised(values: Floats) -> Floats:
    """The variables of complete `values` (n, p) that vary, by median and MAD."""
    if len(values) < FEWEST_UNITS:
        raise NotApplicableError(Reason.TOO_FEW_UNITS)
    if not np.isfinite(values).all():
        raise InputError("The published detectors need finite values. Leave out units with missing cells.")
    z = standardise(values)
    varies = z.any(axis=0)
    if not varies.any():
        raise NotApplicableError(Reason.CONSTANT)
    return np.ascontiguousarray(z[:, varies])


def require_affordable_local_fits(n: int, p: int, most_work: float) -> None:
    """Fitting a matrix at each unit costs about n p^3. Narrow tables always run, others up to `most_work`."""
    if p > NARROW and n * p**3 > most_work:
        raise NotApplicableError(Reason.TOO_MANY_VARIABLES)


def neighbours_of(points: Floats, k: int | None) -> Integers:
    """Positions (n, k) of each unit's nearest others: ten by default, and at most all."""
    if k is not None and k < 1:
        raise InputError(f"k is {k}. Compare each unit with at least one neighbour.")
    return nearest(points, min(k or NEIGHBOURS, len(points) - 1))[0]


def in_batches(function: Callable[[slice], Floats], n: int, values_per_unit: int) -> Floats:
    """`function` of consecutive slices of the n units, joined along the first axis."""
    return np.concatenate(map_threads(function, batches(n, values_per_unit, BATCH_VALUES)))


def median_differences(z: Floats, neighbours: Integers) -> Floats:
    """Each row of `z` (n, p) less the componentwise median of its neighbours."""
    n, p = z.shape
    return z - in_batches(
        lambda units: short_medians(z.take(neighbours[units], axis=0).mT), n, neighbours.shape[1] * p
    )


def distances_from_median(windows: Floats) -> Floats:
    """The single start (b, 1, k) of local C-steps on `windows` (b, k, p)."""
    return squared_norms(windows - short_medians(windows.mT)[:, None])[:, None]


def squared_norms(vectors: Floats) -> Floats:
    return np.einsum("...p,...p->...", vectors, vectors)
