"""Each unit's status: is it far from its neighbours overall, or in one value, or probably at fault?"""

from dataclasses import dataclass, replace

import numpy as np

from vicinal.data.codes import Status
from vicinal.data.thresholds import UNUSUAL_CELL_LEVEL, UNUSUAL_LEVEL
from vicinal.dependence.corrections import q_values
from vicinal.frames import Flags, Floats, Integers
from vicinal.outliers.conditional import LEAST_POSTERIOR, Findings, Problem
from vicinal.outliers.gaps import FURTHEST, chance_limit, in_usual_gaps, neighbour_gaps, overall, size_spreads
from vicinal.outliers.student import radial_law

FALSE_DISCOVERY_RATE = 0.05
# Tails heavier than these are made by the very cells that are sought, which must not excuse each other.
LEAST_CELL_DEGREES = 10
LEAST_SMALL_CELL_DEGREES = 7
SMALL_SHARE = 0.25
LEAST_SMALL_UNITS = 20
SMALL_CENSORED = 0.01
# The bars are fixed, in usual gaps: a bar that is learnt from the map moves from year to year.
CLOSE = 2.0
FAR = 7.0
FAR_GIVEN_ROW = 6.3
LEAST_OVERALL = 2.6
# A value that is far only given the rest of its row must be this many times, or this part of, the expected.
LEAST_FACTOR = 1.5
# Chance may take this many units per map past the bar for the overall gap.
CHANCE_UNITS = 0.1
# The prediction, which allows for slopes, small numbers and margins, must confirm this share of the bar.
CONFIRMED = 0.8
# Fewer units than this past the bar could still be chance, and must pass it by this factor.
LEAST_COMPANY = 5
ALONE = 1.5
# The median of fewer neighbours would follow a pair of wrong ones.
LEAST_NEAREST = 5
# The neighbours foretell nothing if no variable correlates this well with its prediction.
LEAST_PATTERN = 0.2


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


def decide(problem: Problem, found: Findings, expected: Floats, k: int) -> Decision:
    """`expected` (n, q) is in the user's units, from `k` nearest.

    The smallest quarter of places is judged by its own tails, where those are heavier than the map's.
    """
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
    is_extreme = is_explained | (np.minimum(q, _q_values(cell_p, is_explained)) <= FALSE_DISCOVERY_RATE)
    errors = in_usual_gaps(found.errors, np.sqrt(found.law.scatter.diagonal()))
    furthest = np.abs(errors).max(axis=1)
    is_far = (furthest > FAR) | _is_out_of_proportion(problem, found, expected, cell)
    is_far |= (is_explained & (furthest > CLOSE)) | (found.slipped >= LEAST_POSTERIOR)
    is_far_overall = _is_far_overall(problem, found, errors, k)
    # Without a pattern to depart from, a gap is only the tail of the map's own values, and must beat that.
    is_outlier = (is_extreme & (is_far | is_far_overall)) | (is_far_overall & _has_pattern(problem, found))
    is_unusual = is_explained | (p < UNUSUAL_LEVEL) | (cell_p < UNUSUAL_CELL_LEVEL)
    status = np.select([is_outlier, is_unusual], [Status.OUTLIER, Status.UNUSUAL], Status.ORDINARY)
    return Decision(p, q, cutoff, cell, cell_p, status)


def _is_far_overall(problem: Problem, found: Findings, errors: Floats, k: int) -> Flags:
    """By the plain gap with the nearest half of the `k` units, over all variables."""
    gaps = neighbour_gaps(problem.scores, problem.around.neighbours[:, : max(k // 2, LEAST_NEAREST)])
    gaps = in_usual_gaps(gaps / size_spreads(found.log_variance, problem.size)[:, None])
    bar = max(chance_limit(gaps[problem.fitted], CHANCE_UNITS / len(gaps)), LEAST_OVERALL)
    is_far = (overall(gaps) > bar) & (overall(errors) > CONFIRMED * bar)
    return is_far if is_far.sum() >= LEAST_COMPANY else is_far & (overall(errors) > ALONE * bar)


def _has_pattern(problem: Problem, found: Findings) -> bool:
    both = np.clip([problem.scores[problem.fitted], found.predicted[problem.fitted]], -FURTHEST, FURTHEST)
    both -= both.mean(axis=1, keepdims=True)
    return bool((both.prod(axis=0).mean(axis=0) > LEAST_PATTERN * both.std(axis=1).prod(axis=0)).any())


def _is_out_of_proportion(problem: Problem, found: Findings, expected: Floats, cell: Integers) -> Flags:
    """Whether each row's `cell` is far given its other values, and no mere shade off the expected one."""
    at = np.arange(len(cell)), cell
    low, high = np.sort(np.abs([problem.cells.values[at], expected[at]]), axis=0)
    surprises = found.cell_residuals.values
    surprises = in_usual_gaps(np.where(found.cell_residuals.gains > 0, surprises, np.nan))
    return (np.abs(surprises[at]) > FAR_GIVEN_ROW) & (high > LEAST_FACTOR * low)


def _q_values(p: Floats, is_explained: Flags) -> Floats:
    """Benjamini-Hochberg. Faults that are already explained do not lower the bar for the other units."""
    return np.where(is_explained, q_values(p), q_values(np.where(is_explained, np.nan, p)))
