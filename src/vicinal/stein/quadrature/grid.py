"""Nodes on which a calculation takes its integrals or sums, and which then say whether they sufficed.

Every formula is written once against `Grid`, for continuous and lattice laws alike. The grid keeps a record
of each integral, works out backwards how much each cell mattered to the result, and proposes a finer or
longer grid until the result is accurate.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from vicinal.frames import Flags, Floats, Integers
from vicinal.stein.law import ConditionError, InfiniteError, Law
from vicinal.stein.quadrature.ends import End, Remainder
from vicinal.stein.quadrature.logs import Logs

LOG_TOLERANCE = np.log(1e-11)
LOG_WORST_ERROR = np.log(1e-7)
# A grid first reaches to where the mass has fallen by exp(-40), and each level doubles the exponent.
DEPTH = 40.0
LAST_LEVEL = 4
LEFT, RIGHT = 0, 1
INWARDS = (slice(None), slice(None, None, -1))


@dataclass(frozen=True)
class Cells:
    """Per cell: the integral, and the logarithms of its absolute integral and of its error."""

    integral: Logs
    mass: Floats
    error: Floats


@dataclass(frozen=True)
class Record:
    """An integral that starts from one end, or a total, which has a remainder at both."""

    what: str
    cells: Cells
    remainders: dict[int, Remainder]
    floor: float = 0.0

    @property
    def log_mass(self) -> Floats:
        """The logarithm of the absolute integral over all cells."""
        return Logs.exp(self.cells.mass).sum().log

    def scale(self, importance: Floats) -> Floats:
        """Per cell, the logarithm of the size against which its error counts."""
        beyond = np.logaddexp.reduce([remainder.size.log for remainder in self.remainders.values()])
        if len(self.remainders) == 2:
            whole = np.logaddexp(self.log_mass, beyond)
            return np.full(len(importance), np.logaddexp(whole, np.log(self.floor)))
        inwards = INWARDS[next(iter(self.remainders))]
        gathered = np.logaddexp(np.logaddexp.accumulate(self.cells.mass[inwards]), beyond)
        return np.fmin.accumulate((gathered - importance[inwards])[::-1])[::-1][inwards]


class Grid(ABC):
    """Nodes `x` with the law's `density` there. Results are accurate in the bulk and at `points`."""

    x: Floats
    density: Logs
    ends: tuple[End | None, End | None]

    def __init__(self, law: Law, points: Floats, levels: tuple[int, int]) -> None:
        self.law, self.points, self.levels = law, points, levels
        self.records: list[Record] = []

    def total(self, integrand: Logs, what: str, floor: float = 0.0) -> float:
        """The integral over the support. Errors count against its absolute integral plus `floor`."""
        record = self._record(integrand, what, (LEFT, RIGHT), floor)
        left, right = (remainder.size for remainder in record.remainders.values())
        return float((record.cells.integral.sum() + left + right).value)

    def below(self, integrand: Logs, step: int, what: str) -> Logs:
        """At each node x, the integral up to x; on a lattice with step +1, up to x - 1."""
        return self._running(integrand, self._record(integrand, what, (LEFT,)), LEFT, strict=step == 1)

    def above(self, integrand: Logs, step: int, what: str) -> Logs:
        """At each node x, the integral from x on; on a lattice with step -1, from x + 1."""
        return self._running(integrand, self._record(integrand, what, (RIGHT,)), RIGHT, strict=step == -1)

    def centred(self, values: Floats, what: str) -> Floats:
        """Values at the nodes, less their mean."""
        shifted = values - values[np.searchsorted(self.x, self.law.centre)]
        return shifted - self.total(self.density * shifted, what)

    def inverse(self, centred: Floats, step: int, what: str) -> Logs:
        """p L h, gathered from the nearer end, where nothing cancels."""
        weighted = self.density * centred
        left, right = self.below(weighted, step, what), self.above(weighted, step, what)
        return Logs.where(self.x <= self.law.centre, left, -right)

    def improved(self, may_refine: bool) -> Self | None:
        """A grid on which to try again, or None if this one sufficed."""
        # Importance is the logarithm of the share of the result that rests on a cell.
        importance = np.full(self._cell_count(), -np.inf)
        importance[self._cells_of(np.append(self.points, self.law.centre))] = 0
        judged = []
        for record in reversed(self.records):
            scale = record.scale(importance)
            importance = np.fmax(importance, record.cells.mass - scale)
            doubts = {side: end.doubt - scale[INWARDS[side]][0] for side, end in record.remainders.items()}
            judged.append((record, record.cells.error - scale, doubts))
        # The first integral to fail is the cause of the others.
        judged.reverse()
        for record, _, doubts in judged:
            if longer := self._past_doubts(record, doubts):
                return longer
        rough = np.zeros(len(importance), dtype=bool)
        for _, errors, _ in judged:
            rough |= errors > LOG_TOLERANCE
        if may_refine and (finer := self._finer(rough)):
            return finer
        for record, errors, doubts in judged:
            _require_accuracy(record.what, np.append(errors, list(doubts.values())))
        return None

    def _past_doubts(self, record: Record, doubts: dict[int, Floats]) -> Self | None:
        for side, remainder in record.remainders.items():
            if not doubts[side] > LOG_TOLERANCE:
                continue
            if self.levels[side] < LAST_LEVEL and not (remainder.diverges and remainder.steady):
                return self._longer(
                    (self.levels[LEFT] + (side == LEFT), self.levels[RIGHT] + (side == RIGHT))
                )
            if remainder.diverges:
                raise InfiniteError(record.what)
        return None

    def _record(self, integrand: Logs, what: str, sides: tuple[int, ...], floor: float = 0.0) -> Record:
        if (integrand.log == np.inf).any():
            raise InfiniteError(what)
        if (undefined := np.isnan(integrand.log)).any():
            raise ConditionError(
                f"This needs {what}, but a function in it is undefined at x = {self.x[undefined][0]:g}."
            )
        remainders = {
            side: end.remainder(integrand) if (end := self.ends[side]) else Remainder(Logs.of(0.0))
            for side in sides
        }
        self.records.append(Record(what, self._integrate(integrand), remainders, floor))
        return self.records[-1]

    @abstractmethod
    def at(self, values: Logs, x: Floats) -> Logs:
        """A running integral, given at the nodes, at some of the grid's `points`."""

    @abstractmethod
    def _cell_count(self) -> int: ...

    @abstractmethod
    def _cells_of(self, x: Floats) -> Integers: ...

    @abstractmethod
    def _integrate(self, integrand: Logs) -> Cells: ...

    @abstractmethod
    def _running(self, integrand: Logs, record: Record, side: int, strict: bool) -> Logs: ...

    @abstractmethod
    def _longer(self, levels: tuple[int, int]) -> Self: ...

    @abstractmethod
    def _finer(self, rough: Flags) -> Self | None: ...


def _require_accuracy(what: str, errors: Floats) -> None:
    if np.logaddexp.reduce(errors[errors > LOG_TOLERANCE], initial=-np.inf) > LOG_WORST_ERROR:
        raise ConditionError(
            f"This needs {what}, which does not converge. It may be infinite, a function may oscillate in "
            "a heavy tail, or scipy's density may be too imprecise there."
        )


class Memo:
    """A costly function, evaluated once per point while a grid is refined."""

    def __init__(self, function: Callable[[Floats], Floats]) -> None:
        self.function = function
        self.known, self.values = np.array([np.inf]), np.array([np.nan])

    def __call__(self, x: Floats) -> Floats:
        new = np.unique(x[self.known[np.searchsorted(self.known, x)] != x])
        if len(new):
            slots = np.searchsorted(self.known, new)
            self.values = np.insert(self.values, slots, self.function(new))
            self.known = np.insert(self.known, slots, new)
        return self.values[np.searchsorted(self.known, x)]
