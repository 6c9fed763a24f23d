"""The default detector: predict each unit from trusted neighbours, then weigh explanations of its error.

A unit fits its place, or has a row from elsewhere on the map, or has one cell off by a power of ten.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.linalg import eigh

from vicinal.data.codes import Reason
from vicinal.dependence.estimates import Estimates
from vicinal.errors import NotApplicableError
from vicinal.frames import Flags, Floats, Integers
from vicinal.outliers.cell_residuals import CellResiduals, find_cell_residuals
from vicinal.outliers.chance import Rate, deviations, survey_deviations
from vicinal.outliers.exchanges import Exchanges, candidate_pairs, find_exchanges, no_exchanges
from vicinal.outliers.kriging import FIRST_MODEL, Surroundings, choose_models, krige
from vicinal.outliers.mixture import posteriors, temperature
from vicinal.outliers.slips import Cells, Slips, find_slips
from vicinal.outliers.spread import broken_line, level_spreads, log_sizes, log_variances
from vicinal.outliers.student import TINY, Distances, Student, distances, fit_student
from vicinal.robust.sampling import evenly
from vicinal.weights.nearest import nearest

LEAST_UNITS = 30
TRAINING_ROUNDS = 2
SPACING_NEIGHBOURS = 12
SPREAD_NEIGHBOURS = 24
LEAST_SPACING = 0.001
# Parameters are estimated from at most this many units, and the correlation models chosen on fewer still.
MOST_FITTED = 10_000
MOST_TRIED = 1500
# With fewer units per variable, rotating the variables would fit each unit's own noise.
UNITS_PER_ROTATED_VARIABLE = 10
LEAST_POSTERIOR = 0.5
# Robust deviations from the map's median.
WILD_SCORE = 4.0
# Errors within this many deviations are ordinary, and need no excuse.
LEAST_EXCUSED = 1.0


@dataclass(frozen=True)
class Problem:
    """n units to test. Only complete ones predict others."""

    scores: Floats
    """(n, p) coordinates standardised by median and MAD, NaN where missing."""
    cells: Cells
    around: Surroundings
    """With the most neighbours that any step needs."""
    map_spacing: float
    size: Floats
    """(n,): log population; all zero if none is given."""
    fitted: Integers
    """The complete units from which parameters are estimated."""
    rates: list[Rate] = field(default_factory=list)
    estimates: dict[int, Estimates] = field(default_factory=dict)
    """By column, the variables that have margins of error."""

    @property
    def nearby(self) -> Integers:
        """The units that show how much values vary around each unit."""
        return self.around.neighbours[:, :SPREAD_NEIGHBOURS]

    def is_among_smallest(self, share: float) -> Flags:
        """No unit is, if all are of one size."""
        return (self.size <= np.quantile(self.size, share)) & (self.size < self.size.max())


@dataclass(frozen=True)
class Predictor:
    """Kriging of each component (scores - centre) @ rotation under its own correlation model."""

    centre: Floats
    rotation: Floats
    choice: Integers


@dataclass(frozen=True)
class Start:
    """All that a round takes over from the one before, whose (n, p) arrays can then be let go."""

    predictor: Predictor
    whole: Student
    trust: Floats
    belief: Floats
    log_variance: Floats


@dataclass(frozen=True)
class Findings:
    """What one round concludes about n units."""

    predictor: Predictor
    predicted: Floats
    residuals: Floats
    """Less what small numbers and margins excuse and, in the end, what their level does."""
    weight: Floats
    """Small for a unit that is far from its prediction, whether by chance or not."""
    log_variance: Floats
    law: Student
    """Of the residuals, each divided by its unit's standard deviation."""
    measured: Distances
    whole: Student
    """Of the scores, wherever they lie."""
    log_bayes_factor: Floats
    cell_residuals: CellResiduals
    slips: Slips
    slipped: Floats
    exchanges: Exchanges

    @property
    def errors(self) -> Floats:
        """The residuals, each over its unit's standard deviation."""
        return self.residuals * np.exp(-self.log_variance / 2)[:, None]

    @property
    def posterior(self) -> Floats:
        return np.minimum(self.exchanges.misplaced + self.slipped, 1)

    @property
    def belief(self) -> Floats:
        """How much each unit counts in estimates of what is ordinary."""
        return np.maximum(1 - self.posterior, TINY)

    @property
    def trust(self) -> Floats:
        """How much each unit counts as a neighbour."""
        return self.belief * np.minimum(self.weight, 1)

    @property
    def next_start(self) -> Start:
        return Start(self.predictor, self.whole, self.trust, self.belief, self.log_variance)


def pose(scores: Floats, cells: Cells, points: Floats, population: Floats | None, most_k: int) -> Problem:
    """Find the nearest complete units, enough of them for any k up to `most_k`."""
    complete = np.isnan(scores).sum(axis=1) == 0
    if complete.sum() < LEAST_UNITS:
        raise NotApplicableError(Reason.TOO_FEW_UNITS)
    neighbours, distance = nearest(points, min(max(most_k, SPREAD_NEIGHBOURS), complete.sum() - 1), complete)
    spacing = distance[:, :SPACING_NEIGHBOURS].mean(axis=1)
    typical = float(np.median(spacing))
    if typical == 0:
        raise NotApplicableError(Reason.SAME_LOCATION)
    around = Surroundings(points / typical, neighbours, np.maximum(spacing / typical, LEAST_SPACING))
    fitted = evenly(np.flatnonzero(complete), MOST_FITTED)
    return Problem(scores, cells, around, typical, log_sizes(population, len(points)), fitted)


def detect(problem: Problem, k: int) -> Findings:
    """Alternate between predicting each unit from its `k` nearest and deciding whom to trust."""
    around, scores = _nearest(problem, k), problem.scores
    belief = np.ones(len(scores))
    whole = fit_student(scores, problem.fitted, belief, centred=False)
    trust = np.minimum(distances(whole, scores).weight(), 1)
    predictor = Predictor(whole.centre, np.eye(scores.shape[1]), np.full(scores.shape[1], FIRST_MODEL))
    start = Start(predictor, whole, trust, belief, np.zeros(len(scores)))
    for _ in range(TRAINING_ROUNDS):
        start = _train(problem, around, _judge(problem, around, start))
    return last_round(problem, _judge(problem, around, start).next_start, k)


def last_round(problem: Problem, start: Start, k: int) -> Findings:
    """Predict and judge once more, from `k` nearest units, with the correlation models of `start`."""
    return _allow_for_levels(problem, _judge(problem, _nearest(problem, k), start))


def _allow_for_levels(problem: Problem, found: Findings) -> Findings:
    """Measure each error against those at its own level, for the tests of whether a unit is extreme."""
    law, rows = found.law, problem.fitted
    spread = np.exp(found.log_variance / 2)[:, None]
    errors, usual = found.residuals / spread, np.sqrt(law.scatter.diagonal())
    errors = _nearer(law, errors, errors / level_spreads(errors / usual, found.predicted, rows))
    measured = distances(law, errors)
    cell_residuals = find_cell_residuals(
        problem.cells.directions, law, measured, np.isnan(errors), rows, found.belief
    )
    return replace(found, residuals=errors * spread, measured=measured, cell_residuals=cell_residuals)


def _nearest(problem: Problem, k: int) -> Surroundings:
    return replace(problem.around, neighbours=problem.around.neighbours[:, :k])


def _rotation(problem: Problem, found: Findings) -> Floats:
    """Components ordered from the smoothest to the roughest (Switzer & Green 1984)."""
    p = problem.scores.shape[1]
    if len(problem.fitted) < UNITS_PER_ROTATED_VARIABLE * p:
        return eigh(found.whole.scatter)[1]
    return eigh(found.law.scatter, found.whole.scatter)[1]


def _train(problem: Problem, around: Surroundings, found: Findings) -> Start:
    whole = fit_student(problem.scores, problem.fitted, np.maximum(1 - found.slipped, TINY), centred=False)
    rotation = _rotation(problem, found)
    components = (problem.scores - whole.centre) @ rotation
    importance = found.belief * found.weight * np.exp(-found.log_variance)
    rows = evenly(problem.fitted, MOST_TRIED)
    choice = choose_models(around, components, found.trust, rows, importance)
    return replace(found.next_start, predictor=Predictor(whole.centre, rotation, choice), whole=whole)


def _judge(problem: Problem, around: Surroundings, start: Start) -> Findings:
    scores, rows = problem.scores, problem.fitted
    predictor, whole, trust, belief = start.predictor, start.whole, start.trust, start.belief
    predicted, layout = krige(
        around, (scores - predictor.centre) @ predictor.rotation, trust, predictor.choice
    )
    predicted = predictor.centre + predicted @ np.linalg.inv(predictor.rotation)
    residuals = scores - predicted

    _, measured = _measure(residuals, start.log_variance, rows, belief)
    covariates = [layout, np.log(around.spacing), *broken_line(problem.size)]
    log_variance = log_variances(
        measured, start.log_variance, layout, covariates, problem.nearby, belief, rows
    )
    law, measured = _measure(residuals, log_variance, rows, belief)

    weight, excused = measured.weight(), np.zeros(problem.cells.values.shape)
    if problem.rates or problem.estimates:
        spread = np.exp(log_variance / 2)[:, None]
        errors = residuals / spread
        if problem.rates:
            limits = deviations(problem.rates, problem.nearby, trust)
            errors = _within_chance(problem, errors, law, [rate.column for rate in problem.rates], limits)
        if problem.estimates:
            limits = survey_deviations(problem.estimates.values(), problem.nearby, trust)
            errors = _within_chance(problem, errors, law, list(problem.estimates), limits)
        excused = np.nan_to_num(residuals - errors * spread) @ np.linalg.pinv(problem.cells.directions)
        residuals, measured = errors * spread, distances(law, errors)
        scores = predicted + residuals

    in_place = measured.log_density() - measured.observed / 2 * log_variance
    evidence = distances(whole, scores).log_density() - in_place
    factor = temperature(evidence)
    evidence *= factor
    cell_residuals = find_cell_residuals(
        problem.cells.directions, law, measured, np.isnan(scores), rows, belief
    )
    slips = find_slips(problem.cells, cell_residuals, np.exp(log_variance / 2), excused)
    is_wild = np.nanmax(np.abs(problem.scores), axis=1) > WILD_SCORE
    misplaced, slipped, rival = posteriors(evidence, slips.log_bayes_factor, slips.allowance, is_wild)
    exchanges = no_exchanges(misplaced)
    if misplaced.max() >= LEAST_POSTERIOR:
        pairs = candidate_pairs(scores, predicted, log_variance, law, evidence, around.neighbours)
        pairs = replace(pairs, log_bayes_factor=factor * pairs.log_bayes_factor)
        exchanges = find_exchanges(pairs, evidence, rival, misplaced, ~is_wild)
    slipped = np.minimum(slipped, 1 - exchanges.exchanged)
    return Findings(
        predictor,
        predicted,
        residuals,
        weight,
        log_variance,
        law,
        measured,
        whole,
        evidence,
        cell_residuals,
        slips,
        slipped,
        exchanges,
    )


def _within_chance(
    problem: Problem, errors: Floats, law: Student, columns: list[int], limits: Floats
) -> Floats:
    """The scaled `errors` (n, p), with none of these variables more deviations out than its `limits`."""
    readings = np.linalg.pinv(problem.cells.directions)[:, columns]
    by_rate = np.nan_to_num(errors) @ readings
    limits = np.maximum(limits, LEAST_EXCUSED)
    limits *= np.sqrt((readings * (law.scatter @ readings)).sum(axis=0))
    excess = (by_rate - np.clip(by_rate, -limits, limits)) @ problem.cells.directions[columns]
    return _nearer(law, errors, errors - excess)


def _nearer(law: Student, errors: Floats, drawn_in: Floats) -> Floats:
    """Each row's nearer form: among correlated variables, drawing one cell in can make the row stranger."""
    is_nearer = distances(law, drawn_in).squared < distances(law, errors).squared
    return np.where(is_nearer[:, None], drawn_in, errors)


def _measure(
    residuals: Floats, log_variance: Floats, rows: Integers, belief: Floats
) -> tuple[Student, Distances]:
    scaled = residuals * np.exp(-log_variance / 2)[:, None]
    law = fit_student(scaled, rows, belief, centred=True)
    return law, distances(law, scaled)
