"""The grid of a continuous law: Chebyshev panels, split wherever an integrand is rough."""

from typing import Self

import numpy as np
from numpy.polynomial import chebyshev

from vicinal.frames import Flags, Floats, Integers
from vicinal.stein.law import ConditionError, Law
from vicinal.stein.quadrature.ends import End
from vicinal.stein.quadrature.grid import DEPTH, INWARDS, LEFT, RIGHT, Cells, Grid, Memo, Record
from vicinal.stein.quadrature.ladder import distances, side_edges
from vicinal.stein.quadrature.logs import Logs

# The nodes include both edges, so that no jump can hide between the last node and the next panel.
WIDTH = 17
NODES = chebyshev.chebpts2(WIDTH)
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, WIDTH - 1))
TO_RUNNING = chebyshev.chebvander(NODES, WIDTH) @ chebyshev.chebint(TO_SERIES, lbnd=-1)
TO_RUNNING[0] = 0
WEIGHTS = TO_RUNNING[-1]
TO_LAST_TERMS = TO_SERIES[-3:]
TO_SLOPES = chebyshev.chebvander(NODES, WIDTH - 2) @ chebyshev.chebder(TO_SERIES)

CUTS = np.array([0.25, 0.5, 0.75])
NARROWEST_IN_ULPS = 64
ROUNDING = 2 * np.finfo(np.float64).eps
LARGEST_CORRECTION = 1e-3
MOST_PANELS = 8_000
PANELS_PER_POINT = 40
MOST_PANELS_FOR_POINTS = 300_000

# A function jumps if its change over a panel is not the integral of its slope, however narrow the panel.
SLOPE_TOLERANCE = 1e-4
VALUE_TOLERANCE = 1e-9
ERROR_MARGIN = 100
JUMP_WIDTH = 1e-8
MOST_JUMPS = 200
BULK_DEPTH = 30


class Panels(Grid):
    def __init__(
        self,
        law: Law,
        points: Floats,
        levels: tuple[int, int] = (0, 0),
        layout: tuple[Floats, list[Floats], Memo] | None = None,
    ) -> None:
        super().__init__(law, points, levels)
        self.edges, self.probes, self.log_density = layout or self._first_layout()
        if (points < self.edges[0]).any() or (points > self.edges[-1]).any():
            # Values past the last edge are extrapolated from those at the probes.
            self.points = np.union1d(points, self.probes)
        self.half_widths = np.diff(self.edges) / 2
        nodes = self.edges[:-1, None] + self.half_widths[:, None] * (NODES + 1)
        nodes[:, -1] = self.edges[1:]
        self.x = nodes.ravel()
        self.density = Logs.exp(self._unrounded_log_density(nodes).ravel())
        left, right = (
            End(np.searchsorted(self.x, probes), distances(law, side, probes))
            for side, probes in enumerate(self.probes)
        )
        self.ends = (left, right)
        self.size = np.maximum(np.abs(self.edges[:-1]), np.abs(self.edges[1:]))
        middle = nodes[:, WIDTH // 2]
        self.room = np.minimum(law.to_end(middle), law.spread + np.abs(middle - law.centre))
        # Rounding a node moves the integrand by this many ulps; no splitting can cure that.
        self.jitter = self.size / self.room
        self.unexplained = np.zeros(len(middle), dtype=bool)

    def _first_layout(self) -> tuple[Floats, list[Floats], Memo]:
        sides = [
            side_edges(self.law, side, self.points, DEPTH * 2 ** self.levels[side]) for side in (LEFT, RIGHT)
        ]
        edges = np.unique(np.concatenate([[self.law.centre], *(edges for edges, _ in sides)]))
        return edges, [probes for _, probes in sides], Memo(self.law.log_density)

    def _unrounded_log_density(self, nodes: Floats) -> Floats:
        """log p where the nodes should be. Beside an end such as 1, rounding them changes it visibly."""
        log_density = self.log_density(self.x).reshape(nodes.shape)
        missed = NODES + 1 - (nodes - self.edges[:-1, None]) / self.half_widths[:, None]
        correction = missed * (log_density @ TO_SLOPES.T)
        return log_density + np.where(np.abs(correction) < LARGEST_CORRECTION, correction, 0)

    def at(self, values: Logs, x: Floats) -> Logs:
        cells = self._cells_of(x)
        rows, shift = values.rows(WIDTH)
        position = (x - self.edges[cells]) / self.half_widths[cells] - 1
        series = (TO_SERIES @ rows.T)[:, cells]
        result = Logs.of(chebyshev.chebval(position, series, tensor=False), shift[cells])
        for side, beyond in enumerate([x < self.edges[0], x > self.edges[-1]]):
            if beyond.any() and (end := self.ends[side]):
                result = Logs.where(beyond, end.extrapolate(values, distances(self.law, side, x)), result)
        return result

    def require_continuous(self, values: Floats, slopes: Floats, what: str) -> None:
        """Raise unless `values` are the integral of `slopes` wherever the law has weight."""
        values, slopes = values.reshape(-1, WIDTH), slopes.reshape(-1, WIDTH) * self.half_widths[:, None]
        centre = self._cells_of(np.array([self.law.centre]))[0]
        magnitude = np.abs(values).max(axis=1)
        tolerance = (
            ERROR_MARGIN * np.abs(slopes @ TO_LAST_TERMS.T).sum(axis=1)
            + SLOPE_TOLERANCE * np.abs(slopes) @ WEIGHTS
            + VALUE_TOLERANCE * (magnitude + magnitude[centre])
        )
        height = self.density.log.reshape(-1, WIDTH).max(axis=1)
        unexplained = np.abs(values[:, -1] - values[:, 0] - slopes @ WEIGHTS) > tolerance
        unexplained &= height + np.log(self.room) > -BULK_DEPTH
        jumps = unexplained & ((self.half_widths < JUMP_WIDTH * self.room) | ~self._splittable())
        if jumps.any():
            raise ConditionError(
                f"This needs {what} to be continuous, and it jumps at x = "
                f"{np.round(self.edges[:-1][jumps][0] / self.law.spread, 6) * self.law.spread + 0:.4g}."
            )
        if unexplained.sum() > MOST_JUMPS:
            raise ConditionError(f"This needs {what} to be the integral of its derivative, and it is not.")
        self.unexplained |= unexplained

    def _splittable(self) -> Flags:
        return self.half_widths > NARROWEST_IN_ULPS * np.spacing(self.size)

    def _cell_count(self) -> int:
        return len(self.half_widths)

    def _cells_of(self, x: Floats) -> Integers:
        return np.clip(np.searchsorted(self.edges, x) - 1, 0, len(self.edges) - 2)

    def _integrate(self, integrand: Logs) -> Cells:
        rows, shift = integrand.rows(WIDTH)
        absolute = np.abs(rows) @ WEIGHTS
        noise = ROUNDING * (np.abs(shift) + self.jitter) * absolute
        error = np.abs(rows @ TO_LAST_TERMS.T).sum(axis=1) - noise
        shift = shift + np.log(self.half_widths)
        mass = np.log(absolute) + shift
        return Cells(Logs.of(rows @ WEIGHTS, shift), mass, np.log(np.maximum(error, 0)) + shift)

    def _running(self, integrand: Logs, record: Record, side: int, strict: bool) -> Logs:
        inwards = INWARDS[side]
        rows, shift = integrand[inwards].rows(WIDTH)
        within = Logs.of(rows @ TO_RUNNING.T, (shift + np.log(self.half_widths[inwards]))[:, None])
        before = record.cells.integral[inwards].running_sum(record.remainders[side].size)
        running = within + before[:-1, None]
        return Logs(running.sign.ravel(), running.log.ravel())[inwards]

    def _longer(self, levels: tuple[int, int]) -> Self:
        return type(self)(self.law, self.points, levels)

    def _finer(self, rough: Flags) -> Self | None:
        rough = (rough | self.unexplained) & self._splittable()
        most = MOST_PANELS + min(PANELS_PER_POINT * len(self.points), MOST_PANELS_FOR_POINTS)
        if not rough.any() or len(rough) > most:
            return None
        cuts = self.edges[:-1][rough, None] + 2 * self.half_widths[rough, None] * CUTS
        layout = (np.sort(np.append(self.edges, cuts)), self.probes, self.log_density)
        return type(self)(self.law, self.points, self.levels, layout)
