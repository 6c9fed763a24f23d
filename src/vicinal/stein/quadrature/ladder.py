"""The first panels of a continuous law: ever wider towards infinity, ever narrower towards an end."""

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.stein.law import Law

RUNGS_PER_OCTAVE = 8
RUNGS_AT_ONCE = 32
FEWEST_RUNGS = 2 * RUNGS_PER_OCTAVE
# The bulk starts with finer panels, so that a narrow feature of a function is less easily missed.
BULK_RUNGS = np.arange(0, 5 * RUNGS_PER_OCTAVE, 2)
CORE_SHARES = np.array([0.25, 0.5, 0.75])
# A density that drops to zero from above this has ended; from below it, it has underflowed.
LOG_UNDERFLOW = -600.0
SMALLEST_DISTANCE = 1e-305


def side_edges(law: Law, side: int, points: Floats, depth: float) -> tuple[Floats, Floats]:
    """The edges on one side of the centre, and three of them an octave apart, outermost first."""
    last = _last_rung(law, side, points, depth)
    octaves = np.arange(last, -1, -RUNGS_PER_OCTAVE)
    edges = _position(law, side, np.append(octaves, BULK_RUNGS[last > BULK_RUNGS]))
    core = law.centre + CORE_SHARES * (_position(law, side, BULK_RUNGS[:1]) - law.centre)
    return np.append(edges, core), edges[:3]


def distances(law: Law, side: int, x: Floats) -> Floats:
    """The distance of which a tail is a power: to a finite end, or else from the centre."""
    return np.abs(x - (law.ends[side] if np.isfinite(law.ends[side]) else law.centre))


def _position(law: Law, side: int, rungs: Integers) -> Floats:
    direction, end = 2 * side - 1, law.ends[side]
    stride = law.widths[side] * 2 ** (rungs / RUNGS_PER_OCTAVE)
    room = abs(end - law.centre)
    return np.where(
        stride < room,
        law.centre + direction * stride / (1 + stride / room),
        end - direction * room / (1 + stride / room),
    )


def _log_mass(law: Law, x: Floats, log_density: Floats) -> Floats:
    """Roughly the mass of an octave around each point."""
    return log_density + np.log(np.minimum(np.abs(x - law.centre), law.to_end(x)))


def _last_rung(law: Law, side: int, points: Floats, depth: float) -> int:
    """The first rung from which on the mass stays `depth` below that of the bulk and of every point."""
    direction, end = 2 * side - 1, law.ends[side]
    anchor = direction * np.max(
        direction * np.append(points, _position(law, side, BULK_RUNGS[:1])), keepdims=True
    )
    at_anchor = _log_mass(law, anchor, law.log_density(anchor))[0]
    floor = (min(at_anchor, 0) if np.isfinite(at_anchor) else 0) - depth
    # Nearer to an end than this, rounding the nodes costs more than extrapolating the density.
    nearest = np.sqrt(np.spacing(abs(end)) * abs(end - law.centre)) / 16 if np.isfinite(end) and end else 0
    last, start = FEWEST_RUNGS, 0
    while last >= start:
        rungs = np.arange(start, start + RUNGS_AT_ONCE + 1)
        x = _position(law, side, rungs)
        log_density = law.log_density(x)
        needed = (direction * x <= direction * anchor) | (_log_mass(law, x, log_density) > floor)
        underflows = (log_density[1:] == -np.inf) & (log_density[:-1] < LOG_UNDERFLOW)
        underflows &= log_density[:-1] > -np.inf
        blocked = underflows | ~(np.abs(end - x[1:]) > max(nearest, SMALLEST_DISTANCE))
        usable = ~np.logical_or.accumulate(blocked)
        last = int(np.max(rungs[1:][needed[:-1] & usable], initial=last))
        if blocked.any():
            break
        start += RUNGS_AT_ONCE
    return last
