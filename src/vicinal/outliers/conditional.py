"""The default detector: predict each unit from trusted neighbours, then weigh three explanations of its error.

A unit fits its place, or is misplaced (a row from elsewhere on the map), or has one cell off by a power of ten.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh

from vicinal.dependence.corrections import q_values
from vicinal.errors import NotApplicableError
from vicinal.frames import Flags, Floats, Integers
from vicinal.outliers.kriging import Surroundings, choose_models, krige
from vicinal.outliers.mixture import posteriors
from vicinal.outliers.reasons import Reason, Status
from vicinal.outliers.sampling import evenly
from vicinal.outliers.slips import Cells, Slips, find_slips
from vicinal.outliers.spread import log_variances, size_covariates
from vicinal.outliers.student import Distances, Student, distances, fit_student
from vicinal.weights.nearest import nearest

DEFAULT_K = 16
LEAST_UNITS = 30
ROUNDS = 4
SPACING_NEIGHBOURS = 12
SPREAD_NEIGHBOURS = 24
LEAST_SPACING = 0.001
# Parameters are estimated from at most this many units, and the correlation models chosen on fewer still.
MOST_FITTED = 10_000
MOST_TRIED = 1500
# With fewer units per variable, rotating the variables would fit each unit's own noise.
UNITS_PER_ROTATED_VARIABLE = 10
FALSE_DISCOVERY_RATE = 0.025
LEAST_POSTERIOR = 0.5
UNUSUAL_LEVEL = 0.01


@dataclass(frozen=True)
class Problem:
    """n units to test. Only complete ones predict others."""

    scores: Floats
    """(n, p) coordinates standardised by median and MAD, NaN where missing."""
    cells: Cells
    around: Surroundings
    """With the most neighbours that any step needs."""
    map_spacing: float
    sizes: list[Floats]
    fitted: Integers
    """The complete units from which parameters are estimated."""


@dataclass(frozen=True)
class Predictor:
    """Kriging of each component (scores - centre) @ rotation under its own correlation model."""

    centre: Floats
    rotation: Floats
    choice: Integers


@dataclass(frozen=True)
class Findings:
    """What one round concludes about n units."""

    predictor: Predictor
    predicted: Floats
    log_variance: Floats
    law: Student
    """Of the residuals, each divided by its unit's standard deviation."""
    measured: Distances
    whole: Student
    """Of the scores, wherever they lie."""
    log_bayes_factor: Floats
    slips: Slips
    misplaced: Floats
    slipped: Floats

    @property
    def posterior(self) -> Floats:
        return np.minimum(self.misplaced + self.slipped, 1)

    @property
    def belief(self) -> Floats:
        """How much each unit counts in estimates of what is ordinary."""
        return np.maximum(1 - self.posterior, 1e-12)

    @property
    def trust(self) -> Floats:
        """How much each unit counts as a neighbour."""
        return self.belief * np.minimum(self.measured.weight(), 1)

    def tests(self) -> tuple[Floats, Floats, np.ndarray]:
        """P-values, q-values and statuses."""
        p = self.measured.p_value()
        q = np.asarray(q_values(p, "fdr"))
        is_outlier = (self.posterior >= LEAST_POSTERIOR) | (q <= FALSE_DISCOVERY_RATE)
        return (
            p,
            q,
            np.select([is_outlier, p < UNUSUAL_LEVEL], [Status.OUTLIER, Status.UNUSUAL], Status.ORDINARY),
        )


def pose(scores: Floats, cells: Cells, points: Floats, population: Floats | None, most_k: int) -> Problem:
    """Find the nearest complete units, enough of them for any k up to `most_k`."""
    complete: Flags = ~np.isnan(scores).any(axis=1)
    if complete.sum() < LEAST_UNITS:
        raise NotApplicableError(Reason.TOO_FEW_UNITS)
    neighbours, distance = nearest(points, min(max(most_k, SPREAD_NEIGHBOURS), complete.sum() - 1), complete)
    spacing = distance[:, :SPACING_NEIGHBOURS].mean(axis=1)
    typical = float(np.median(spacing))
    if typical == 0:
        raise NotApplicableError(Reason.SAME_LOCATION)
    around = Surroundings(points / typical, neighbours, np.maximum(spacing / typical, LEAST_SPACING))
    fitted = evenly(np.flatnonzero(complete), MOST_FITTED)
    return Problem(scores, cells, around, typical, size_covariates(population), fitted)


def detect(problem: Problem, k: int) -> Findings:
    """Alternate between predicting each unit from its `k` nearest and deciding whom to trust."""
    around, scores = _nearest(problem, k), problem.scores
    belief = np.ones(len(scores))
    whole = fit_student(scores, problem.fitted, belief, centred=False)
    trust = np.minimum(distances(whole, scores).weight(), 1)
    predictor = _train(problem, around, whole.centre, np.eye(scores.shape[1]), trust, trust)
    found = _judge(problem, around, predictor, whole, trust, belief, np.zeros(len(scores)))
    for _ in range(ROUNDS - 1):
        whole = fit_student(scores, problem.fitted, np.maximum(1 - found.slipped, 1e-12), centred=False)
        importance = found.belief * found.measured.weight() * np.exp(-found.log_variance)
        predictor = _train(problem, around, whole.centre, _rotation(problem, found), found.trust, importance)
        found = _judge(problem, around, predictor, whole, found.trust, found.belief, found.log_variance)
    return found


def with_other_k(problem: Problem, found: Findings, k: int) -> Findings:
    """One more round from `found`, with `k` nearest units."""
    around = _nearest(problem, k)
    return _judge(
        problem, around, found.predictor, found.whole, found.trust, found.belief, found.log_variance
    )


def _nearest(problem: Problem, k: int) -> Surroundings:
    return replace(problem.around, neighbours=problem.around.neighbours[:, :k])


def _rotation(problem: Problem, found: Findings) -> Floats:
    """Components ordered from the smoothest to the roughest (Switzer & Green 1984)."""
    p = problem.scores.shape[1]
    if len(problem.fitted) < UNITS_PER_ROTATED_VARIABLE * p:
        return np.eye(p)
    return eigh(found.law.scatter, found.whole.scatter)[1]


def _train(
    problem: Problem,
    around: Surroundings,
    centre: Floats,
    rotation: Floats,
    trust: Floats,
    importance: Floats,
) -> Predictor:
    components = (problem.scores - centre) @ rotation
    rows = evenly(problem.fitted, MOST_TRIED)
    return Predictor(centre, rotation, choose_models(around, components, trust, rows, importance))


def _judge(
    problem: Problem,
    around: Surroundings,
    predictor: Predictor,
    whole: Student,
    trust: Floats,
    belief: Floats,
    log_variance: Floats,
) -> Findings:
    scores, rows = problem.scores, problem.fitted
    components, layout = krige(
        around, (scores - predictor.centre) @ predictor.rotation, trust, predictor.choice
    )
    predicted = predictor.centre + components @ np.linalg.inv(predictor.rotation)
    residuals = scores - predicted

    _, measured = _measure(residuals, log_variance, rows, belief)
    covariates = [layout, np.log(around.spacing), *problem.sizes]
    nearby = problem.around.neighbours[:, :SPREAD_NEIGHBOURS]
    log_variance = log_variances(measured, log_variance, layout, covariates, nearby, belief, rows)
    law, measured = _measure(residuals, log_variance, rows, belief)

    in_place = measured.log_density() - measured.observed / 2 * log_variance
    log_bayes_factor = distances(whole, scores).log_density() - in_place
    slips = find_slips(problem.cells, law, measured, np.exp(log_variance / 2), np.isnan(scores))
    faults = posteriors(log_bayes_factor, slips.log_bayes_factor)
    return Findings(
        predictor, predicted, log_variance, law, measured, whole, log_bayes_factor, slips, *faults
    )


def _measure(
    residuals: Floats, log_variance: Floats, rows: Integers, belief: Floats
) -> tuple[Student, Distances]:
    scaled = residuals * np.exp(-log_variance / 2)[:, None]
    law = fit_student(scaled, rows, belief, centred=True)
    return law, distances(law, scaled)
