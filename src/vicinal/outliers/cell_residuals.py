"""How far each cell lies from what the neighbours and the rest of its row suggest."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import betaln, stdtr, stdtrit

from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import batches
from vicinal.outliers.student import TINY, Distances, Student, missing_cells
from vicinal.robust.scale import median

CELL_DEGREES = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 14, 20, 40])
# A cell further out counts as this far when tails are fitted, or outliers would set their own standard.
FURTHEST = 30.0
# Variables share one scale, unless their own is this many times larger, as happens in wide tables.
LARGEST_SCALE_RATIO = 1.25


@dataclass(frozen=True)
class CellResiduals:
    """The t statistics of the cells of n rows and q variables, and the tails that they really have."""

    values: Floats
    """(n, q); zero in missing cells."""
    gains: Floats
    """(n, q): how fast each grows with the transformed value, in a unit of typical error variance."""
    rest: Floats
    """(n, q): the row's squared distance without that cell."""
    degrees: Floats
    """(n,): their degrees of freedom if the rows follow a multivariate t law."""
    scales: Floats
    """(len(CELL_DEGREES), q): each variable's scale under each t law."""
    fits: Floats
    """The log-likelihoods, likewise."""

    def with_tails_of(self, rows: Integers, belief: Floats) -> Self:
        """The same statistics, with tails learnt from the complete `rows` alone."""
        scales, fits = _tails(np.abs(self.values[rows]), belief[rows])
        return replace(self, scales=scales, fits=fits)

    def allowance(self, variable: Integers) -> Floats:
        """The log of how much likelier one cell of each row is under its variable's own tails; at least 0."""
        surprise, best = self.values[np.arange(len(variable)), variable], self.fits.argmax(axis=0)[variable]
        scale = self.scales[best, variable]
        own = log_density(surprise / scale, CELL_DEGREES[best]) - np.log(scale)
        return np.maximum(own - log_density(surprise, self.degrees), 0)

    def worst(self, least_degrees: float) -> tuple[Integers, Floats]:
        """Each row's furthest cell, and its p-value times the number of cells, under the pooled tails."""
        best = np.where(least_degrees <= CELL_DEGREES, self.fits.sum(axis=1), -np.inf).argmax()
        scales = self.scales[best]
        sizes = np.abs(self.values) / np.maximum(scales / LARGEST_SCALE_RATIO, np.median(scales))
        tail = 2 * stdtr(CELL_DEGREES[best], -sizes.max(axis=1))
        return sizes.argmax(axis=1), np.minimum(tail * np.maximum((self.gains > 0).sum(axis=1), 1), 1)


def find_cell_residuals(
    directions: Floats, law: Student, measured: Distances, absent: Flags, rows: Integers, belief: Floats
) -> CellResiduals:
    """`directions` (q, p) lead from each variable to the coordinates, of which `absent` (n, p) are missing.

    Tails are learnt from the complete `rows`, weighted by `belief` (n,).
    """
    lengths = np.abs(directions).max(axis=1)
    directions = directions / lengths[:, None]
    degrees = law.degrees + measured.observed - 1
    # Sherman-Morrison, since the gradient is that of the law fitted without this row.
    own = law.leverage / (1 + law.leverage * measured.squared)
    values, gains = measured.gradient @ directions.T, _curvatures(directions, law, absent)
    rest = np.empty_like(values)
    for at in batches(*values.shape):
        slopes = values[at]
        curvatures = gains[at] + (gains[at] > 0) * slopes**2 * own[at, None]
        shifts = np.divide(slopes, curvatures, out=np.zeros_like(slopes), where=curvatures > 0)
        rest[at] = np.maximum(measured.squared[at, None] - slopes * shifts, 0)
        gain = np.sqrt(np.maximum(curvatures, 0) * degrees[at, None] / (law.degrees + rest[at]))
        values[at], gains[at] = shifts * gain, gain * lengths
    return CellResiduals(values, gains, rest, degrees, *_tails(np.abs(values[rows]), belief[rows]))


def log_density(t: Floats, degrees: Floats) -> Floats:
    """Of Student's t."""
    return -betaln(0.5, degrees / 2) - np.log(degrees) / 2 - (degrees + 1) / 2 * np.log1p(t**2 / degrees)


def _tails(sizes: Floats, belief: Floats) -> tuple[Floats, Floats]:
    scales = np.maximum(median(sizes), TINY) / stdtrit(CELL_DEGREES, 0.75)[:, None]
    sizes = np.minimum(sizes, FURTHEST)
    fits = [belief @ log_density(sizes / scale, one) for scale, one in zip(scales, CELL_DEGREES, strict=True)]
    return scales, np.array(fits) - belief.sum() * np.log(scales)


def _curvatures(directions: Floats, law: Student, absent: Flags) -> Floats:
    """(n, q): the squared length of each direction under the precision of each row's observed cells."""
    pulls = directions @ law.precision
    curvatures = np.tile((pulls * directions).sum(axis=1), (len(absent), 1))
    for rows, cells in missing_cells(absent):
        crossed = pulls.T[cells]
        blocks = law.precision[cells[:, :, None], cells[:, None, :]]
        curvatures[rows] -= (crossed * np.linalg.solve(blocks, crossed)).sum(axis=1)
        curvatures[rows] *= ~(directions.T[cells] != 0).any(axis=1)
    return curvatures
