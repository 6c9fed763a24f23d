"""Each unit's status, from its posterior and from two tests of whether it is extreme."""

from dataclasses import dataclass, replace

import numpy as np

from vicinal.data.codes import Status
from vicinal.data.thresholds import UNUSUAL_CELL_LEVEL, UNUSUAL_LEVEL
from vicinal.dependence.corrections import q_values
from vicinal.frames import Flags, Floats, Integers
from vicinal.outliers.conditional import LEAST_POSTERIOR, Findings, Problem
from vicinal.outliers.student import radial_law

FALSE_DISCOVERY_RATE = 0.05
# Tails heavier than these are made by the very cells that are sought, which must not excuse each other.
LEAST_CELL_DEGREES = 10
LEAST_SMALL_CELL_DEGREES = 7
SMALL_SHARE = 0.25
LEAST_SMALL_UNITS = 20
SMALL_CENSORED = 0.01


@dataclass(frozen=True)
class Decision:
    """Of n units: is the row extreme as a whole, or in its furthest cell?"""

    p_value: Floats
    q_value: Floats
    cutoff: Floats
    """The squared distance at which the unit becomes unusual."""
    cell: Integers
    cell_p_value: Floats
    status: np.ndarray


def decide(problem: Problem, found: Findings) -> Decision:
    """The smallest quarter of places is judged by its own tails, where those are heavier than the map's."""
    measured, belief = found.measured, found.belief
    p, cutoff = measured.p_value(), measured.cutoff(UNUSUAL_LEVEL)
    cell, cell_p = found.cell_residuals.worst(LEAST_CELL_DEGREES)

    is_small = problem.is_among_smallest(SMALL_SHARE)
    rows = problem.fitted[is_small[problem.fitted]]
    if len(rows) >= LEAST_SMALL_UNITS:
        dimensions = problem.scores.shape[1]
        scale, degrees = radial_law(measured.squared[rows], belief[rows], dimensions, SMALL_CENSORED)
        own = replace(measured, squared=measured.squared / scale, degrees=degrees)
        p = np.maximum(p, is_small * own.p_value())
        cutoff = np.maximum(cutoff, is_small * scale * own.cutoff(UNUSUAL_LEVEL))
        _, own_p = found.cell_residuals.with_tails_of(rows, belief).worst(LEAST_SMALL_CELL_DEGREES)
        cell_p = np.maximum(cell_p, is_small * own_p)

    is_explained = found.posterior >= LEAST_POSTERIOR
    q = _q_values(p, is_explained)
    is_outlier = is_explained | (np.minimum(q, _q_values(cell_p, is_explained)) <= FALSE_DISCOVERY_RATE)
    is_unusual = (p < UNUSUAL_LEVEL) | (cell_p < UNUSUAL_CELL_LEVEL)
    status = np.select([is_outlier, is_unusual], [Status.OUTLIER, Status.UNUSUAL], Status.ORDINARY)
    return Decision(p, q, cutoff, cell, cell_p, status)


def _q_values(p: Floats, is_explained: Flags) -> Floats:
    """Benjamini-Hochberg. Faults that are already explained do not lower the bar for the other units."""
    return np.where(is_explained, q_values(p), q_values(np.where(is_explained, np.nan, p)))
