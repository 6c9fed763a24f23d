"""How far LTS stops above its exact minimum: `PYTHONPATH=tests python -m benchmarks.slope_accuracy`."""

from itertools import product

import numpy as np
import pandas as pd
from support import lines

from vicinal.robust.slopes import METHODS, moran_slopes

SIZES = (25, 60, 150)
REPLICATES = 10
LTS = METHODS.index("lts")


def excess(n: int, shape: str, rho: float, trim: bool, rng: np.random.Generator) -> float:
    values, weights = lines.random_map(n, shape, rho, rng)
    fitted = np.abs(values) <= (3 if trim else np.inf)
    x, y = values[fitted], (weights @ values)[fitted]
    fit = moran_slopes(values, weights, np.arange(n)[None], ["lts"], trim)
    reached = lines.trimmed_squares(y - fit.intercepts[0, LTS] - fit.slopes[0, LTS] * x)
    return reached / lines.least_trimmed_squares(x, y) - 1


def main() -> None:
    rng = np.random.default_rng(1)
    designs = product(SIZES, lines.SHAPES, (0, 0.8), (True, False), range(REPLICATES))
    table = pd.DataFrame(
        [(design[0], excess(*design[:4], rng)) for design in designs], columns=["n", "excess"]
    )
    summary = table.groupby("n")["excess"].agg(
        plots="size",
        exact=lambda e: (e < 1e-8).sum(),
        within_1_percent=lambda e: (e < 0.01).sum(),
        worst="max",
    )
    print(summary.round(4).to_string())


if __name__ == "__main__":
    main()
