"""A multivariate t law with a cleaned scatter matrix, and each row's distance under the law of the others."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, fdtri, gammaln

from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.scale import mad

# Stopping at 80 allows for the error of everything that is fitted before the tails.
DEGREES = np.array([2, 3, 4, 5, 6, 7, 8, 9.5, 11, 14, 18, 25, 40, 80])
# Shares by which the correlation matrix may be shrunk towards the identity.
SHRINKAGES = np.array([1e-6, 1e-4, 0.001, 0.003, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.5, 0.75, 0.95])
# The furthest rows count only as being far, or outliers would fatten the tail that they are judged by.
CENSORED = 0.1
# Whatever is estimated from few rows gives heavy tails even to Gaussian data.
ROWS_PER_DEGREE = 4
# Wider tables keep the median as their centre. Rows sum to zero about their mean, so in a wide table the
# others would foretell each row exactly, and leaving it out would prove nothing.
ROWS_PER_AVERAGED_COLUMN = 2
EM_STEPS = 5
SCALE_STEPS = 3
STARTING_DEGREES = 4.0
# Incomplete rows are solved in batches of about this many numbers.
MOST_CELLS = 2_000_000
# Keeps logarithms and divisions finite when rows are predicted exactly.
TINY = 1e-12


@dataclass(frozen=True)
class Student:
    """A t law in p dimensions."""

    centre: Floats
    scatter: Floats
    whitener: Floats
    """(p, p): `(x - centre) @ whitener` is spherical."""
    precision: Floats
    log_determinant: float
    degrees: float
    leverage: Floats
    """(n,): `scatter` holds this multiple of each row's outer product; zero for rows outside the fit."""


@dataclass(frozen=True)
class Distances:
    """n rows measured on their observed cells, each under the law fitted without it."""

    squared: Floats
    observed: Integers
    """The number of cells."""
    log_determinant: Floats
    degrees: float
    gradient: Floats
    """(n, p): precision @ row, zero in missing cells."""

    def log_density(self) -> Floats:
        half = (self.degrees + self.observed) / 2
        constant = (
            gammaln(half) - gammaln(self.degrees / 2) - self.observed / 2 * np.log(np.pi * self.degrees)
        )
        return constant - self.log_determinant / 2 - half * np.log1p(self.squared / self.degrees)

    def weight(self) -> Floats:
        """Each row's expected precision, given its distance: small for outlying rows."""
        return (self.degrees + self.observed) / (self.degrees + self.squared)

    def p_value(self) -> Floats:
        return fdtrc(self.observed, self.degrees, self.squared / self.observed)

    def cutoff(self, level: float) -> Floats:
        """The squared distance at which the p-value is `level`."""
        cells = np.arange(1, self.observed.max() + 1)
        return (cells * fdtri(cells, self.degrees, 1 - level))[self.observed - 1]


def fit_student(values: Floats, rows: Integers, belief: Floats, *, centred: bool) -> Student:
    """Fit the complete `rows` of `values` (n, p), weighted by `belief` (n,), by EM.

    Shrinkage, scale and degrees of freedom maximise the likelihood of each row under the other rows, so
    distances keep their meaning with more columns than rows.
    """
    sample, belief = values[rows], belief[rows]
    p = sample.shape[1]
    centre = np.zeros(p) if centred else np.median(sample, axis=0)
    squared = (((sample - centre) / np.maximum(mad(sample), TINY)) ** 2).sum(axis=1)
    degrees = STARTING_DEGREES
    for _ in range(EM_STEPS):
        weight = belief / (degrees + squared)
        weight /= weight.sum()
        if not centred and len(rows) >= ROWS_PER_AVERAGED_COLUMN * p:
            centre = weight @ sample
        deviations = sample - centre
        spread = np.sqrt(np.maximum(weight @ deviations**2, TINY**2))
        deviations /= spread
        spectrum, axes = np.linalg.eigh(deviations.T * weight @ deviations)
        shrinkage, spectrum, squared = _shrink(
            np.maximum(spectrum, 0), (deviations @ axes) ** 2, weight, belief
        )
        scale, degrees = radial_law(squared, belief, p, CENSORED, len(rows) / ROWS_PER_DEGREE)
        squared /= scale

    leverage = np.zeros(len(values))
    leverage[rows] = (1 - shrinkage) * weight * scale
    root = spread[:, None] * axes * np.sqrt(scale * spectrum)
    whitener = axes / np.sqrt(scale * spectrum) / spread[:, None]
    log_determinant = float(np.log(scale * spectrum).sum() + 2 * np.log(spread).sum())
    return Student(centre, root @ root.T, whitener, whitener @ whitener.T, log_determinant, degrees, leverage)


def _shrink(
    spectrum: Floats, squares: Floats, weight: Floats, belief: Floats
) -> tuple[float, Floats, Floats]:
    """The best shrinkage, with its spectrum and its leave-one-out squared distances."""
    kept = 1 - SHRINKAGES[:, None]
    spectra = kept * spectrum + SHRINKAGES[:, None]
    squared = 1 / spectra @ squares.T
    remainder = np.maximum(1 - kept * weight * squared, TINY)
    squared /= remainder
    log_volumes = len(spectrum) * np.log(squared + TINY) + np.log(remainder)
    best = (log_volumes @ belief / belief.sum() + np.log(spectra).sum(axis=1)).argmin()
    return SHRINKAGES[best], spectra[best], squared[best]


def radial_law(
    squared: Floats, belief: Floats, p: int, censored: float, most_degrees: float = np.inf
) -> tuple[float, float]:
    """The scale and degrees of freedom under which `squared` / (p * scale) follows the F law best.

    The furthest share, `censored`, counts only as being far.
    """
    degrees = DEGREES[: DEGREES.searchsorted(most_degrees, side="right")]
    share = belief / belief.sum()
    scale = max(float(np.median(squared)), TINY) / (p * fdtri(p, degrees, 0.5))
    for _ in range(SCALE_STEPS):
        weight = 1 / ((degrees * scale)[:, None] + squared)
        scale = np.maximum(weight @ (share * squared) / (p * (weight @ share)), TINY)
    half = (degrees + p) / 2
    limit = np.quantile(squared, 1 - censored, weights=share, method="inverted_cdf")
    bulk = np.where(squared <= limit, share, 0)
    tails = np.log1p(squared / (degrees * scale)[:, None]) @ bulk
    constant = gammaln(half) - gammaln(degrees / 2) - p / 2 * np.log(degrees * scale)
    beyond = np.log(fdtrc(p, degrees, limit / (p * scale)) + TINY)
    best = (bulk.sum() * constant - half * tails + (1 - bulk.sum()) * beyond).argmax()
    return float(scale[best]), float(degrees[best])


def distances(law: Student, values: Floats) -> Distances:
    """Of `values` (n, p), with NaN in missing cells; every row has at least one cell."""
    filled, log_determinant = complete_rows(values - law.centre, law.precision)
    gradient = filled @ law.precision
    squared = np.maximum(np.einsum("ij,ij->i", filled, gradient), 0)
    # Sherman-Morrison takes each row out of the scatter matrix.
    remainder = np.maximum(1 - law.leverage * squared, TINY)
    return Distances(
        squared / remainder,
        (~np.isnan(values)).sum(axis=1),
        law.log_determinant + log_determinant + np.log(remainder),
        law.degrees,
        gradient / remainder[:, None],
    )


def complete_rows(deviations: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """Rows with each missing cell at its conditional mean, which gives them their observed cells' distance.

    Also what leaving out those cells adds to the log-determinant of the scatter matrix (n,).
    """
    absent = np.isnan(deviations)
    filled = np.where(absent, 0.0, deviations)
    log_determinant = np.zeros(len(filled))
    for rows, cells in missing_cells(absent):
        blocks = precision[cells[:, :, None], cells[:, None, :]]
        pull = np.take_along_axis(filled[rows] @ precision, cells, axis=1)
        filled[rows[:, None], cells] = -np.linalg.solve(blocks, pull[..., None])[..., 0]
        log_determinant[rows] = np.linalg.slogdet(blocks)[1]
    return filled, log_determinant


def missing_cells(absent: Flags) -> list[tuple[Integers, Integers]]:
    """Incomplete rows (m,) and their missing cells (m, c), in groups that lack equally many."""
    counts = absent.sum(axis=1)
    groups = []
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        groups += np.array_split(rows, min(1 + len(rows) * count * absent.shape[1] // MOST_CELLS, len(rows)))
    return [(rows, np.nonzero(absent[rows])[1].reshape(len(rows), -1)) for rows in groups]
