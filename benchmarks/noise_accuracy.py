"""How well the noise checks do where the truth is known: `python -m benchmarks.noise_accuracy STUDY...`.

Counts are drawn on each study's real populations and neighbours.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import vicinal
from vicinal.noise.counts import Events
from vicinal.noise.places import chance_variances, local_chance
from vicinal.noise.tables import chance_share
from vicinal.weights.adjacency import Adjacency

MAPS = 100
MEDIAN_COUNTS = (0.1, 1, 10, 50)
# The standard deviation of the true log rates, on maps that have real differences.
SPREAD = 0.5


def accuracy(sizes: pd.Series, adjacency: Adjacency, median: float) -> dict[str, float]:
    rng, links = np.random.default_rng(2), adjacency.standardised("binary")
    exposure = sizes.to_numpy()
    mean = exposure * median / np.median(exposure)

    def places(count: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"count": 1.0 * count, "exposure": exposure})

    def shares(counts: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame([chance_share(chance_variances(places(count), "events")) for count in counts])

    def beyond_chance(count: np.ndarray) -> pd.Series:
        return local_chance(places(count), places(count), links, "events", len(count))["p_adjusted"] <= 0.05

    noise, factors = rng.poisson(mean, (MAPS, len(mean))), rng.lognormal(0, SPREAD, len(mean))
    varied = rng.poisson(mean * factors, (MAPS, len(mean)))
    level = rng.poisson(mean * np.average(factors, weights=mean), (10 * MAPS, len(mean)))
    links_drawn = Events(1).link(varied, exposure) - Events(1).link(level, exposure).mean(axis=0)
    planted = rng.integers(len(mean), size=MAPS)
    tripled = rng.poisson(mean * np.where(np.arange(len(mean)) == planted[:, None], 3, 1))
    pure = shares(noise)
    return {
        "noise: share": pure["value"].mean(),
        "noise: reaches 100%": (pure["high"] == 1).mean(),
        "varied: share": shares(varied)["value"].mean(),
        "varied: truth": links_drawn.var(axis=0, ddof=1).mean() / links_drawn.var(axis=1, ddof=1).mean(),
        "noise: beyond chance": np.mean([beyond_chance(count).any() for count in noise]),
        "tripled: beyond chance": np.mean(
            [beyond_chance(count)[place] for count, place in zip(tripled, planted, strict=True)]
        ),
    }


def main(studies: list[Path]) -> None:
    rows = {}
    for path in studies:
        dataset = vicinal.load(path)
        sizes = dataset.population[dataset.population > 0]
        adjacency = Adjacency.from_graph(vicinal.neighbours(dataset), sizes.index)
        rows |= {(path.stem, median): accuracy(sizes, adjacency, median) for median in MEDIAN_COUNTS}
    print(pd.DataFrame(rows).T.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
