"""Run a calculation on better and better grids."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from vicinal.frames import Floats
from vicinal.stein.law import ConditionError, Law, describe_law
from vicinal.stein.quadrature.grid import Grid, Memo
from vicinal.stein.quadrature.logs import quietly
from vicinal.stein.quadrature.panels import Panels
from vicinal.stein.quadrature.window import Window

Result = TypeVar("Result")

MOST_ROUNDS = 100
# scipy's masses are off by a few millionths when the mean is a billion.
MASS_TOLERANCE = 1e-5


@quietly
def compute(law: Law, calculation: Callable[[Grid], Result], points: Floats | None = None) -> Result:
    """The result of `calculation` on a grid that makes its totals, and its values at `points`, accurate."""
    grid: Grid = (Window if law.lattice else Panels)(law, np.empty(0) if points is None else points)
    rounds = 0
    while True:
        result = calculation(grid)
        rounds += 1
        if (better := grid.improved(may_refine=rounds < MOST_ROUNDS)) is None:
            return result
        grid = better


def expect(law: Law, function: Callable[[Floats], Floats], what: str, floor: float = 0.0) -> float:
    """The mean of a function, which is evaluated once per point and only where the law has weight."""
    remembered = Memo(function)

    def calculation(grid: Grid) -> float:
        values = np.zeros(len(grid.x))
        weighted = grid.density.sign > 0
        values[weighted] = remembered(grid.x[weighted])
        return grid.total(grid.density * values, what, floor)

    return compute(law, calculation)


@quietly
def read_law(source: Any) -> tuple[Law, Grid]:
    """A scipy.stats law whose mass is exactly 1, and a grid that resolves its density."""
    law = describe_law(source)
    mass, grid = compute(law, lambda grid: (grid.total(grid.density, "the law's total mass"), grid))
    if abs(mass - 1) > MASS_TOLERANCE:
        kind = (
            "on consecutive integers, shifted by loc"
            if law.lattice
            else "on one interval, with no far-off second mode"
        )
        raise ConditionError(f"This needs a law {kind}, but the mass found there is {mass:.6g}, not 1.")
    return replace(law, log_mass=np.log(mass)), grid
