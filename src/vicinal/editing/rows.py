"""What the rest of its row says of each cell, under a law that was fitted without that row."""

from dataclasses import dataclass

import numpy as np

from vicinal.frames import Flags, Floats
from vicinal.kernels import batches
from vicinal.outliers.student import TINY, missing_cells
from vicinal.robust.scale import median

DEGREES = 4.0
RIDGES = np.array([1e-9, 1e-6, 1e-4, 0.003, 0.02, 0.1, 0.4, 2])
STEPS = 3
MOST_ROWS = 4000


@dataclass(frozen=True)
class Rows:
    """Arrays are (places, variables)."""

    expected: Floats
    """Given the row's other shown cells."""
    deviation: Floats
    unrest: Floats
    """The mean squared distance of those other cells."""
    centre: Floats
    """Given the covariates alone."""
    precision: Floats
    """(variables, variables)"""

    def of_columns(self, at: slice) -> "Rows":
        arrays = (self.expected, self.deviation, self.unrest, self.centre)
        expected, deviation, unrest, centre = (it[:, at] for it in arrays)
        return Rows(expected, deviation, unrest, centre, self.precision)


def regress(features: list[Floats], target: Floats, weight: Floats, ridge: float = 1e-6) -> Floats:
    """Fitted values of each column of `target` on a constant and its own column of each feature."""
    absent = np.isnan(target)
    weight = np.where(absent, 0, weight).T[:, None, :]
    design = np.empty((target.shape[1], len(features) + 1, len(target)))
    total = weight.sum(axis=2, keepdims=True) + TINY
    design[:, 0] = 1
    for at, feature in enumerate(features, start=1):
        np.subtract(feature.T, (weight @ feature.T[..., None] / total)[:, 0], out=design[:, at])
    weighted = design * weight
    gram = weighted @ design.transpose(0, 2, 1)
    diagonal = np.arange(len(features) + 1)
    gram[:, diagonal[1:], diagonal[1:]] *= 1 + ridge / total[:, 0] + 1e-9
    gram[:, diagonal, diagonal] += 1e-10
    slopes = np.linalg.solve(gram, weighted @ np.where(absent, 0, target).T[..., None])
    return (slopes.transpose(0, 2, 1) @ design)[:, 0].T


def fit_rows(values: Floats, covariates: Floats, trusted: Flags, shown: Flags) -> Rows:
    """Fit a Student law to the `trusted` cells by EM, and forecast every cell from the `shown` ones."""
    n, p = values.shape
    used = slice(None, None, 1 + n // MOST_ROWS)
    middle, unit = _standard(np.where(trusted, values, np.nan))
    origin, length = _standard(covariates)

    def known(rows: slice) -> Floats:
        # The last column carries the mean.
        return np.pad((covariates[rows] - origin) / length, ((0, 0), (0, 1)), constant_values=1)

    gaps = ~trusted[used]
    sample = np.hstack([np.where(gaps, 0, values[used] - middle) / unit, known(used)])
    width = sample.shape[1]

    is_whole = ~gaps.any(axis=1)
    # Filled gaps would hide an identity, so whole rows go first if there are enough.
    belief = np.where(is_whole, 1, 1e-9 if is_whole.sum() > 4 * width else 1) * ~gaps.all(axis=1) + TINY
    weight, doubt = belief / (DEGREES + (sample[:, :p] ** 2).sum(axis=1)), np.zeros((width, width))
    for step in range(STEPS):
        weight /= weight.sum()
        precision = _precision(sample, weight, doubt, p)
        inner = precision[:p, :p]
        slopes = -np.linalg.solve(inner, precision[:p, p:]).T
        if step == STEPS - 1:
            break
        centre = sample[:, p:] @ slopes
        filled, _, spread = _complete(sample[:, :p] - centre, gaps, inner, weight)
        sample[:, :p], doubt[:p, :p] = centre + filled, spread
        squared = (filled @ inner * filled).sum(axis=1)
        squared /= np.maximum(1 - weight * squared, 0.01)
        weight = (TINY + ~gaps.all(axis=1)) * (DEGREES + (~gaps).sum(axis=1))
        weight /= DEGREES + p * squared / (np.median(squared) + TINY)

    # Sherman-Morrison takes a row out of the fit.
    own, leverage, squared = np.zeros((n, 1)), np.zeros((n, 1)), np.empty((n, 1))
    own[used, 0] = weight * (shown[used] == trusted[used]).all(axis=1)
    leverage[used, 0] = (sample @ precision * sample).sum(axis=1)
    left = np.maximum(1 - own * leverage, 0.01)
    expected, deviation, unrest, centres = (np.empty((n, p), order="F") for _ in range(4))
    for rows in batches(n, p):
        centre, seen = known(rows) @ slopes, shown[rows]
        errors = (values[rows] - middle) / unit - centre
        filled, diagonal, _ = _complete(errors, ~seen, inner, np.zeros(len(seen)))
        pull = filled @ inner
        squared[rows, 0] = np.einsum("ij,ij->i", filled, pull)
        surprise = pull / (left[rows] * diagonal + own[rows] * pull**2)
        expected[rows] = middle + unit * (centre + np.where(seen, filled - surprise, filled))
        unrest[rows] = np.maximum(squared[rows] - np.where(seen, pull**2 / diagonal, 0), 0) / left[rows]
        deviation[rows], centres[rows] = unit / np.sqrt(diagonal), middle + unit * centre
    count = shown.sum(axis=1, keepdims=True)
    unrest /= np.median(squared / np.maximum(count, 1)) + TINY
    unrest += 2
    unrest /= count + 2 - shown
    return Rows(expected, deviation, unrest, centres, inner / np.outer(unit, unit))


def _standard(table: Floats) -> tuple[Floats, Floats]:
    """Each column's median and mean distance from it, of the values present."""
    middle, present = np.nan_to_num(median(table)), ~np.isnan(table)
    unit = np.abs(table - middle).sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
    return middle, np.where(unit < TINY, 1, unit)


def _precision(sample: Floats, weight: Floats, doubt: Floats, p: int) -> Floats:
    """With the ridge under which the first p cells of each row are best foretold by the other rows."""
    scatter = sample.T * weight @ sample + doubt
    unit = np.sqrt(np.maximum(scatter.diagonal(), 1e-6))
    spectrum, axes = np.linalg.eigh(scatter / np.outer(unit, unit))
    axes /= unit[:, None]
    few = slice(None, None, 1 + len(sample) // 500)
    turned, own = sample[few] @ axes, weight[few, None]

    def misfit(inverse: Floats) -> float:
        pull, left = turned * inverse @ axes[:p].T, np.maximum(1 - own * (turned**2 @ inverse)[:, None], 1e-9)
        errors = pull / (left * (axes[:p] ** 2 @ inverse) + own * pull**2)
        return float(np.log(own[:, 0] ** 0.5 @ np.abs(errors) + TINY).sum())

    return axes * min(1 / (np.maximum(spectrum, 0) + RIDGES[:, None]), key=misfit) @ axes.T


def _complete(
    errors: Floats, absent: Flags, precision: Floats, weight: Floats
) -> tuple[Floats, Floats, Floats]:
    """Rows with gaps at their conditional means; each cell's precision given the row's other known cells;
    and the weighted sum of the gaps' conditional covariances."""
    filled = np.where(absent, 0, errors)
    diagonal, spread = np.tile(precision.diagonal(), (len(errors), 1)), np.zeros_like(precision)
    for rows, cells in missing_cells(absent):
        block = cells[:, :, None], cells[:, None, :]
        covariance, links = np.linalg.inv(precision[block]), precision[cells]
        slopes = covariance @ links
        filled[rows[:, None], cells] = -(slopes @ filled[rows, :, None])[..., 0]
        diagonal[rows] -= (slopes * links).sum(axis=1)
        diagonal[rows[:, None], cells] = 1 / np.einsum("rcc->rc", covariance)
        np.add.at(spread, block, weight[rows, None, None] * covariance)
    return filled, np.maximum(diagonal, TINY * precision.diagonal()), spread
