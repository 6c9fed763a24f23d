"""Evidence that one cell of a row has its decimal point in the wrong place."""

from dataclasses import dataclass

import numpy as np

from vicinal.data.transforms import Transform
from vicinal.frames import Floats, Integers
from vicinal.outliers.cell_residuals import CellResiduals, log_density

# What a wrong cell may have to be multiplied by, and how likely each is beforehand.
CORRECTIONS = np.array([10, 0.1, 100, 0.01, 1000, 0.001])
PRIORS = np.array([0.35, 0.35, 0.075, 0.075, 0.075, 0.075])
# Cells within this many deviations of what the rest of the row suggests are not examined.
LEAST_SURPRISE = 2.0
RELATIVE_STEP = 1e-6


@dataclass(frozen=True)
class Cells:
    """The q variables as published, and how they enter the p standardised coordinates."""

    values: Floats
    """(n, q)"""
    units: Integers
    """(n,): the rows' positions, as the transforms know them."""
    transforms: list[Transform]
    directions: Floats
    """(q, p): the change of the coordinates per unit of each transformed variable."""
    caps: Floats
    """(q, 2): the range to which each transformed variable was clipped."""


@dataclass(frozen=True)
class Slips:
    """For each of n rows."""

    log_bayes_factor: Floats
    """Of one wrong cell against none."""
    allowance: Floats
    """How much of that is no evidence, because true values of this variable are often far off too."""
    variable: Integers
    """The likeliest wrong cell."""
    correction: Floats
    """What it should be multiplied by."""


def find_slips(cells: Cells, cell_residuals: CellResiduals, spread: Floats, excused: Floats) -> Slips:
    """Compare the density of each row with its densities once a cell is corrected.

    `spread` (n,) is each unit's relative error deviation. The densities are those of the published values, so
    the evidence does not hang on the transform. `excused` (n, q) is the part of each transformed value that
    the cell residuals put down to chance; a correction starts from the value as published.
    """
    n, q = cells.values.shape
    suspect = (np.abs(cell_residuals.values) > LEAST_SURPRISE) & (np.abs(cells.values) > 0)
    total, best = np.full(n, -np.inf), np.full(n, -np.inf)
    variable, correction = np.zeros(n, dtype=int), np.ones(n)
    for column in np.flatnonzero(suspect.any(axis=0)).tolist():
        rows = np.flatnonzero(suspect[:, column])
        change, log_jacobian = _corrected(cells, rows, column)
        before, degrees = cell_residuals.values[rows, column], cell_residuals.degrees[rows]
        after = before + (change + excused[rows, column]) * cell_residuals.gains[rows, column] / spread[rows]
        evidence = log_density(after, degrees) - log_density(before, degrees)
        evidence += log_jacobian + np.log(PRIORS / q)[:, None]
        evidence[np.isnan(evidence)] = -np.inf
        total[rows] = np.logaddexp(total[rows], np.logaddexp.reduce(evidence))
        better = evidence.max(axis=0) > best[rows]
        best[rows[better]] = evidence.max(axis=0)[better]
        variable[rows[better]], correction[rows[better]] = (
            column,
            CORRECTIONS[evidence.argmax(axis=0)[better]],
        )
    return Slips(total, cell_residuals.allowance(variable), variable, correction)


def _corrected(cells: Cells, rows: Integers, column: int) -> tuple[Floats, Floats]:
    """Under each correction (6, m): the change of the transformed value and the log ratio of Jacobians."""
    transform, units = cells.transforms[column], cells.units[rows]
    candidates = np.append(1, CORRECTIONS)[:, None] * cells.values[rows, column]
    transformed = transform.forward(candidates, units)
    slopes = np.abs(transformed - transform.forward(candidates * (1 - RELATIVE_STEP), units))
    log_slopes = np.log(np.where(slopes > 0, slopes, np.nan))
    transformed = np.clip(transformed, *cells.caps[column])
    return transformed[1:] - transformed[0], log_slopes[1:] - log_slopes[0]
