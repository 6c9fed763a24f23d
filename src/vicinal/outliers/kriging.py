"""Each unit's values, predicted from its nearest units by kriging."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.kernels import batches, kernel, map_threads
from vicinal.outliers.student import TINY

# A correlation model is a row: smooth (0 or 1), range in spacings, nugget relative to the semivariance at one
# spacing, and whether the spacing is the unit's own (1) or the map's (0).
MODELS = np.array(list(product((0, 1), (1.5, 4, 16), (0.02, 0.1, 0.3, 1, 4, 30), (0, 1))), dtype=float)
# Exponential, of middling range and nugget: it serves until there are errors to learn from.
FIRST_MODEL = MODELS.tolist().index([0, 4, 0.3, 1])
# A column leaves the model that suits all columns best only for this much more log-likelihood.
LEAST_OWN_GAIN = 4.0
# Units are solved side by side, so that the loops over them vectorise.
LANES = 32
CHUNK = 512
LEAST_TRUST = 1e-12


@dataclass(frozen=True)
class Surroundings:
    """Where n units lie, and which k units each is predicted from."""

    points: Floats
    """(n, d), in units of the map's median spacing."""
    neighbours: Integers
    """(n, k), nearest first."""
    spacing: Floats
    """(n,): each unit's mean distance to its nearest units."""


def choose_models(
    around: Surroundings, values: Floats, trust: Floats, rows: Integers, importance: Floats
) -> Integers:
    """For each column of `values` (n, p), the row of `MODELS` that predicts the units `rows` best.

    `importance` (n,) weights their squared errors.
    """

    def losses(part: Integers) -> Floats:
        weights, _ = _solve(around, part, trust, MODELS)
        errors = weights @ values.take(around.neighbours[part], axis=0)
        errors -= values[part, None, :]
        return np.tensordot(importance[part], np.square(errors, out=errors), axes=1)

    parts = [rows[it] for it in batches(len(rows), 1, 2 * LANES)]
    misfits = len(rows) / 2 * np.log(np.sum(map_threads(losses, parts), axis=0) + TINY)
    misfits[misfits.sum(axis=1).argmin()] -= LEAST_OWN_GAIN
    return misfits.argmin(axis=0)


def krige(around: Surroundings, values: Floats, trust: Floats, choice: Integers) -> tuple[Floats, Floats]:
    """Predictions (n, p) of centred `values`, and the mean over columns of the log kriging variance (n,).

    Column j uses `MODELS[choice[j]]`. A neighbour's news counts in proportion to its `trust` (n,), 0 to 1.
    """
    used, slot = np.unique(choice, return_inverse=True)

    def predict(part: Integers) -> tuple[Floats, Floats]:
        weights, variances = _solve(around, part, trust, MODELS[used])
        under_each = weights @ values.take(around.neighbours[part], axis=0)
        return under_each[:, slot, np.arange(len(slot))], np.log(variances) @ np.bincount(slot) / len(slot)

    units = np.arange(len(values))
    parts = [units[it] for it in batches(len(units), 1, CHUNK)]
    predictions, log_variances = zip(*map_threads(predict, parts), strict=True)
    return np.concatenate(predictions), np.concatenate(log_variances)


def _solve(around: Surroundings, rows: Integers, trust: Floats, models: Floats) -> tuple[Floats, Floats]:
    """Weights (m, models, k) and variances (m, models) of the units `rows`."""
    padded = np.resize(rows, (-(-len(rows) // LANES), LANES))
    neighbours = around.neighbours[padded].transpose(0, 2, 1)
    offsets = around.points.take(neighbours, axis=0) - around.points[padded][:, None]
    doubt = 1 / np.maximum(trust[neighbours], LEAST_TRUST) - 1
    weights = np.empty((padded.size, len(models), neighbours.shape[1]))
    variances = np.empty((padded.size, len(models)))
    _weights(
        np.ascontiguousarray(offsets.transpose(0, 1, 3, 2)),
        np.ascontiguousarray(doubt),
        around.spacing[padded],
        models,
        weights,
        variances,
    )
    return weights[: len(rows)], variances[: len(rows)]


@kernel(inline="always")
def _correlation(u: float, smooth: float) -> float:
    """Matérn 1/2 or 3/2, averaged over a gamma law of ranges: still valid, and needs no call to exp."""
    base = 1 / (1 + u / 16)
    power = base * base
    power *= power
    power *= power
    return power * power * (1 + smooth * u * base)


@kernel()
def _weights(
    offsets: Floats,
    doubt: Floats,
    spacing: Floats,
    models: Floats,
    weights: Floats,
    variances: Floats,
) -> None:
    """`offsets` (blocks, k, d, LANES) lead from each unit to its neighbours; the unit itself is row k."""
    blocks, k, dimensions, lanes = offsets.shape
    distance = np.empty((k + 1, k + 1, lanes))
    factor = np.empty((k + 1, k + 1, lanes))
    solution = np.empty((k + 1, lanes))
    rate = np.empty(lanes)
    total = np.empty(lanes)
    for block in range(blocks):
        for a in range(k + 1):
            for b in range(a):
                for lane in range(lanes):
                    total[lane] = 0.0
                for axis in range(dimensions):
                    here, there = offsets[block, min(a, k - 1), axis], offsets[block, b, axis]
                    is_neighbour = 1.0 if a < k else 0.0
                    for lane in range(lanes):
                        step = is_neighbour * here[lane] - there[lane]
                        total[lane] += step * step
                for lane in range(lanes):
                    distance[a, b, lane] = np.sqrt(total[lane])

        for model in range(len(models)):
            smooth, reach, is_local = models[model, 0], models[model, 1], models[model, 3]
            semivariance = 1 - _correlation(1 / reach, smooth)
            nugget = models[model, 2] * semivariance
            news = nugget + semivariance * (0.5 - 0.4 * smooth)
            for lane in range(lanes):
                rate[lane] = 1 / (reach * (spacing[block, lane] if is_local else 1.0))

            # Cholesky, with reciprocals on the diagonal. The last pivot is the kriging variance.
            for a in range(k + 1):
                for b in range(a + 1):
                    if b < a:
                        for lane in range(lanes):
                            total[lane] = _correlation(distance[a, b, lane] * rate[lane], smooth)
                    else:
                        for lane in range(lanes):
                            total[lane] = 1 + nugget + (news * doubt[block, a, lane] if a < k else 0.0)
                    for c in range(b):
                        for lane in range(lanes):
                            total[lane] -= factor[a, c, lane] * factor[b, c, lane]
                    if b < a:
                        for lane in range(lanes):
                            factor[a, b, lane] = total[lane] * factor[b, b, lane]
                    else:
                        for lane in range(lanes):
                            factor[a, a, lane] = 1 / np.sqrt(total[lane])
            for lane in range(lanes):
                variances[block * lanes + lane, model] = total[lane] / news

            for a in range(k - 1, -1, -1):
                for lane in range(lanes):
                    total[lane] = factor[k, a, lane]
                for b in range(a + 1, k):
                    for lane in range(lanes):
                        total[lane] -= factor[b, a, lane] * solution[b, lane]
                for lane in range(lanes):
                    solution[a, lane] = total[lane] * factor[a, a, lane]
            for lane in range(lanes):
                for a in range(k):
                    weights[block * lanes + lane, model, a] = solution[a, lane]
