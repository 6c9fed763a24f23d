"""The grid of a lattice law: every point of a window, summed exactly."""

from typing import Self

import numpy as np

from vicinal.frames import Flags, Floats, Integers
from vicinal.stein.law import ConditionError, Law
from vicinal.stein.quadrature.ends import End
from vicinal.stein.quadrature.grid import DEPTH, INWARDS, LEFT, RIGHT, Cells, Grid, Record
from vicinal.stein.quadrature.logs import Logs

REACHES = 2.0 ** np.arange(4, 23)
# A heavy tail never falls far enough. It is cut at this many quartile widths, and its power extrapolated.
HEAVY_REACH = 2**13


class Window(Grid):
    def __init__(self, law: Law, points: Floats, levels: tuple[int, int] = (0, 0)) -> None:
        super().__init__(law, points, levels)
        (left, left_open), (right, right_open) = self._reach(LEFT), self._reach(RIGHT)
        self.x = law.centre + np.arange(-left, right + 1.0)
        self.density = Logs.exp(law.log_density(self.x))
        probes = np.array([1, 2, 4])
        self.ends = (
            End(left - left // probes, left / probes, lattice=True) if left_open else None,
            End(left + right // probes, right / probes, lattice=True) if right_open else None,
        )

    def _reach(self, side: int) -> tuple[int, bool]:
        """How many points the window has on one side, and whether the support goes on."""
        law, direction = self.law, 2 * side - 1
        room = np.round(direction * (law.ends[side] - law.centre))
        anchor = np.round(np.max(direction * (self.points - law.centre), initial=0))
        if anchor >= REACHES[-1]:
            raise ConditionError(
                f"Sums stop {REACHES[-1]:,.0f} points from the median, and "
                f"x = {law.centre + direction * anchor:g} is farther. Use a continuous law there."
            )
        floor = law.log_density(law.centre + direction * np.array([0, anchor])).min()
        floor -= DEPTH * 2 ** self.levels[side]
        heavy = max(HEAVY_REACH * law.widths[side], 4 * anchor) * 4 ** self.levels[side]
        for reach in REACHES[anchor < REACHES]:
            # A short support is summed whole, in case its mass rises again.
            if room <= max(reach, HEAVY_REACH):
                return int(room), False
            if reach >= heavy or law.log_density(np.array([law.centre + direction * reach]))[0] < floor:
                break
        return int(reach), True

    def at(self, values: Logs, x: Floats) -> Logs:
        return values[self._cells_of(x)]

    def _cell_count(self) -> int:
        return len(self.x)

    def _cells_of(self, x: Floats) -> Integers:
        return np.round(x - self.x[0]).astype(np.int64)

    def _integrate(self, integrand: Logs) -> Cells:
        return Cells(integrand, integrand.log, np.full(len(self.x), -np.inf))

    def _running(self, integrand: Logs, record: Record, side: int, strict: bool) -> Logs:
        sums = integrand[INWARDS[side]].running_sum(record.remainders[side].size)
        return (sums[:-1] if strict else sums[1:])[INWARDS[side]]

    def _longer(self, levels: tuple[int, int]) -> Self:
        return type(self)(self.law, self.points, levels)

    def _finer(self, rough: Flags) -> None:
        return None
