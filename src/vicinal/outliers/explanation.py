"""The default detector's findings, in the user's own variables and units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.data.codes import Kind, Status
from vicinal.data.joint import Joint
from vicinal.dependence.estimates import Estimates
from vicinal.frames import Flags, Floats, Integers
from vicinal.outliers import conditional
from vicinal.outliers.chance import Rate, declared_rate, inferred_rate
from vicinal.outliers.conditional import Findings, Problem
from vicinal.outliers.gaps import in_usual_gaps
from vicinal.outliers.slips import Cells
from vicinal.outliers.status import Decision, decide
from vicinal.outliers.student import TINY
from vicinal.robust.sampling import evenly
from vicinal.robust.scale import median_and_mad, scores

# Scores are capped, so that a distance keeps its precision when one wild cell's part is taken out of it.
LARGEST_SCORE = 1e5
SMALLEST_P = 1e-300
# A slip, a misplaced row or an exchange is named only if it is this probable.
LIKELY_ERROR = 0.9
# One cell explains a row only if the other cells have at least this p-value.
REST_LEVEL = 1e-4
REMOTE_RATIO = 5.0
# A value or a ratio speaks for itself from this many usual gaps.
TELLING = 4.0
# A ratio is a reason only if it lies this many times further out than either of its values.
RATIO_GAIN = 1.5


@dataclass(frozen=True)
class Run:
    """The default detector, run on the units `tested`."""

    joint: Joint
    tested: Integers
    centre: Floats
    scale: Floats
    problem: Problem
    found: Findings
    k: int

    @cached_property
    def expected(self) -> Floats:
        """What the neighbours suggest (m, q), in the user's units."""
        coordinates = self.centre + self.scale * self.found.predicted
        return self.joint.in_user_units(coordinates, self.problem.cells.values, self.tested)

    @cached_property
    def decision(self) -> Decision:
        return decide(self.problem, self.found, self.expected, self.k)

    def under_other_k(self) -> Callable[[int], np.ndarray]:
        """Gives each unit's status (m,) after one more round with k nearest, and holds none of `found`."""
        posed, start = (self.joint, self.tested, self.centre, self.scale, self.problem), self.found.next_start
        return lambda k: Run(*posed, conditional.last_round(posed[-1], start, k), k).decision.status


def run_conditional(
    joint: Joint,
    values: pd.DataFrame,
    points: Floats,
    population: Floats | None,
    tested: Integers,
    k: int,
    most_k: int,
    estimates: dict[int, Estimates],
) -> Run:
    """Test the units at positions `tested`. Raises NotApplicableError with a reason code."""
    coordinates = joint.values.to_numpy()[tested]
    centre, scale = median_and_mad(coordinates)
    scale = np.where(scale > 0, scale, 1.0)
    standard = np.clip(scores(coordinates, centre, scale), -LARGEST_SCORE, LARGEST_SCORE)

    caps = joint.loadings @ centre + np.outer([-1, 1], np.abs(joint.loadings) @ scale * LARGEST_SCORE)
    published = values[list(joint.transforms)].to_numpy(float)[tested]
    cells = Cells(published, tested, list(joint.transforms.values()), joint.loadings / scale, caps.T)
    sizes = None if population is None else population[tested]
    problem = conditional.pose(standard, cells, points[tested], sizes, most_k)
    problem = replace(problem, estimates={column: one.at(tested) for column, one in estimates.items()})
    problem = replace(problem, rates=_rates(joint, problem, sizes))
    found = conditional.detect(problem, k)
    return Run(joint, tested, centre, scale, problem, found, k)


def _rates(joint: Joint, problem: Problem, population: Floats | None) -> list[Rate]:
    """The variables that chance in small numbers can move."""
    rates: list[Rate | None] = []
    for column, name in enumerate(joint.transforms):
        values = problem.cells.values[:, column]
        if counted := joint.counted.get(name):
            bases = counted.bases[problem.cells.units]
            rates.append(declared_rate(column, values, bases, counted.scale, counted.is_share))
        elif population is not None and column not in problem.estimates:
            rates.append(inferred_rate(column, values, population, problem.nearby, problem.fitted))
    return [rate for rate in rates if rate]


def explain(run: Run, is_global: Flags) -> dict[str, np.ndarray]:
    """Columns of the outlier table for the tested units."""
    found, around = run.found, run.problem.around
    decision = run.decision
    p, status = decision.p_value, decision.status
    is_slip = found.slipped >= np.maximum(found.exchanges.misplaced, conditional.LEAST_POSTERIOR / 2)
    rest = found.cell_residuals.rest[np.arange(len(p)), found.slips.variable]
    is_slip &= (status == Status.OUTLIER) & (rest <= found.measured.cutoff(REST_LEVEL))
    kind = np.select(
        [status == Status.ORDINARY, is_slip, is_global, found.exchanges.misplaced >= LIKELY_ERROR],
        ["", Kind.POWER_OF_TEN, Kind.EXTREME_GLOBAL, Kind.MISPLACED],
        Kind.EXTREME,
    )
    shares = _contributions(run) / np.maximum(found.measured.squared, TINY)[:, None]
    driver = np.select(
        [is_slip, decision.cell_p_value < p],
        [found.slips.variable, decision.cell],
        np.nanargmax(shares, axis=1),
    )
    driver, other = _reasons(run, driver, is_slip)
    names = np.fromiter([*run.joint.transforms, ""], dtype=object)
    cell = (np.arange(len(driver)), driver)
    observed = run.problem.cells.values[cell]
    is_exchanged = found.exchanges.exchanged >= LIKELY_ERROR
    partners = run.joint.values.index[run.tested[found.exchanges.partner]].to_numpy(object)
    nearby_spacing = np.median(around.spacing[around.neighbours[:, : conditional.SPACING_NEIGHBOURS]], axis=1)
    return {
        "score": -np.log10(np.maximum(p, SMALLEST_P)) + 0.0,
        "status": status,
        "p_value": p,
        "q_value": decision.q_value,
        "cell_p_value": decision.cell_p_value,
        "evidence": -np.log(np.maximum(np.minimum(p, decision.cell_p_value), SMALLEST_P)),
        "log_bayes_factor": found.log_bayes_factor,
        "posterior": found.posterior,
        "kind": kind,
        "driver": names[driver],
        "driver_value": observed,
        "driver_expected": run.expected[cell],
        "driver_share": np.clip(shares[cell], 0, 1),
        "likely_error": is_slip & (found.slipped >= LIKELY_ERROR),
        "suggested_value": np.where(is_slip, observed * found.slips.correction, np.nan),
        "exchanged_with": np.where(is_exchanged, partners, ""),
        "local_distance": np.sqrt(found.measured.squared),
        "local_cutoff": np.sqrt(decision.cutoff),
        "spacing": around.spacing * run.problem.map_spacing,
        "remote": around.spacing > REMOTE_RATIO * nearby_spacing,
        "ratio_to": names[other],
    }


def _reasons(run: Run, driver: Integers, is_slip: Flags) -> tuple[Integers, Integers]:
    """Each unit's driver, and the variable to which its ratio is the reason, or -1.

    A `driver` whose value tells little stays if a ratio tells more, and else gives way to the furthest value.
    """
    gaps = _by_variable(run, run.found.errors * run.scale)
    gaps = np.where(np.isnan(gaps), -1, np.abs(in_usual_gaps(gaps)))
    is_weak = (gaps[np.arange(len(driver)), driver] < TELLING) & (run.decision.status != Status.ORDINARY)
    other, sample = np.full(len(driver), -1), evenly(run.problem.fitted, conditional.MOST_TRIED)
    with np.errstate(all="ignore"):
        logs = np.log(run.problem.cells.values / run.expected) * np.exp(-run.found.log_variance / 2)[:, None]
    logs[~np.isfinite(logs)] = np.nan
    for column in np.unique(driver[is_weak]):
        rows = np.flatnonzero(is_weak & (driver == column))
        ratios = logs[np.append(rows, sample)]
        ratios = np.abs(in_usual_gaps(ratios - ratios[:, [column]]))[: len(rows)]
        ratios[ratios < RATIO_GAIN * np.maximum(gaps[rows], gaps[rows, column][:, None])] = 0
        other[rows] = np.where(ratios.max(axis=1) >= TELLING, ratios.argmax(axis=1), -1)
    return np.where(is_weak & (other < 0) & ~is_slip, gaps.argmax(axis=1), driver), other


def _by_variable(run: Run, coordinates: Floats) -> Floats:
    """(m, q) from (m, p); NaN where a variable rests on a missing coordinate."""
    absent, loadings = np.isnan(coordinates), run.joint.loadings
    is_absent = absent @ (loadings.T != 0).astype(float) > 0
    return np.where(is_absent, np.nan, np.where(absent, 0, coordinates) @ loadings.T)


def _contributions(run: Run) -> Floats:
    """Each variable's part (m, q) of the squared distance; they sum to it. NaN where it is missing."""
    found = run.found
    return _by_variable(run, found.errors * run.scale) * _by_variable(
        run, found.measured.gradient / run.scale
    )
