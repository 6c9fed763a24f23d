"""The level and power of the trends: `python -m benchmarks.trend_accuracy STUDY [PANELS] [SEED]`.

Panels of ten years are drawn on the study's real populations and neighbours, with 3% inflation.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import breadth_first_order

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.weights.adjacency import Adjacency

YEARS = np.arange(2011, 2021)
NOISE, INFLATION, PATTERN = 0.02, 0.03, 0.2
MEMORY = {"white": 0.0, "AR(1)": 0.7, "random walk": 1.0}
MOVED = ["new_hot", "new_cold", "fading_hot", "fading_cold"]


class Panels:
    """Arrays are (years, places)."""

    def __init__(self, sizes: pd.Series, adjacency: Adjacency, seed: int) -> None:
        self.sizes, self.adjacency, self.rng = sizes, adjacency, np.random.default_rng(seed)
        self.shape, self.weights = (len(YEARS), len(sizes)), adjacency.standardised("row")
        self.relative = sizes.to_numpy() / sizes.median()

    def smooth(self, rows: int) -> np.ndarray:
        field = noise = self.rng.standard_normal((self.shape[1], rows))
        for _ in range(15):
            field = 0.8 * (self.weights @ field) + noise
        return field.T / field.std()

    def noise(self, memory: float, shocks: np.ndarray | None = None) -> np.ndarray:
        """Half of the median place's variance falls with size."""
        walk = self.rng.standard_normal(self.shape) if shocks is None else shocks
        walk[0] /= np.sqrt(1 - memory**2) if memory < 1 else 1
        for year in range(1, len(walk)):
            walk[year] += memory * walk[year - 1]
        return NOISE * walk * np.sqrt((1 + 1 / self.relative) / 2)

    def amounts(self, logs: np.ndarray) -> np.ndarray:
        return 100 * np.exp(logs + INFLATION * (YEARS - YEARS[0])[:, None])

    def nulls(self) -> Iterator[tuple[str, np.ndarray]]:
        pattern = PATTERN * self.smooth(1)
        for name, memory in MEMORY.items():
            yield name, self.amounts(self.noise(memory))
            yield f"{name}, pattern", self.amounts(pattern + self.noise(memory))
        yield (
            "AR(1), pattern, shared shocks",
            self.amounts(pattern + self.noise(0.7, self.smooth(len(YEARS)))),
        )
        heavy = self.rng.standard_t(4, self.shape)
        yield "random walk, pattern, t(4) steps", self.amounts(pattern + self.noise(1, heavy))
        for mean in (1, 20):
            counts = self.rng.poisson(mean * self.relative * np.exp(pattern), self.shape)
            yield f"counts near {mean}, pattern", counts / self.sizes.to_numpy()
        wrong = self.amounts(pattern + self.noise(0.7))
        wrong[self.rng.choice([0, -1]), self.rng.integers(self.shape[1])] *= 1000
        yield "AR(1), pattern, one cell x 1000", wrong
        gappy = self.amounts(pattern + self.noise(1))
        yield "random walk, pattern, 15% missing", np.where(self.rng.random(self.shape) < 0.15, np.nan, gappy)

    def judged(self, values: np.ndarray) -> tuple[pd.DataFrame, ...]:
        panel = pd.DataFrame(values, YEARS, self.sizes.index).stack()
        functions = vicinal.trends, vicinal.change_clusters, vicinal.convergence
        return tuple(function(panel, self.adjacency, self.sizes) for function in functions)

    def claims(self, values: np.ndarray) -> dict[str, bool]:
        trends, changes, whole = self.judged(values)
        clustered = changes.set_index(["span", "test"])["verdict"] == "clustered"
        return {
            "trend": (trends["q_value"] <= 0.05).any(),
            "new, fading": trends["hot_spot_trend"].isin(MOVED).any(),
            "lasting": trends["hot_spot_trend"].str.startswith("lasting").any(),
            **{test: clustered[:, test].mean() for test in ("moran", "rank_moran", "mm")},
            **{name: whole[name].isin(["grew", "shrank"]).any() for name in ("gap", "clustering")},
        }

    def power(self, noise: Callable[[], np.ndarray]) -> dict[str, float]:
        n, years, pattern = self.shape[1], (YEARS - YEARS[0])[:, None], PATTERN * self.smooth(1)
        found, planted = {}, self.rng.random(n) < 0.02
        for gain in (0.02, 0.04):
            trends = self.judged(self.amounts(pattern + noise() + gain * years * planted))[0]
            found[f"{gain:.0%} a year"] = (trends["trend"][planted] == "pulling_away").mean()
        start = self.rng.choice(np.flatnonzero(self.adjacency.counts > 3))
        patch = np.isin(np.arange(n), breadth_first_order(self.adjacency.matrix, start)[0][:30])
        core = patch & (self.weights @ ~patch == 0)
        level = PATTERN * self.rng.standard_normal(n)
        for name, when in {"new": years >= 8, "lasting": years >= 0, "fading": years < 6}.items():
            trends = self.judged(self.amounts(level + noise() + 3 * PATTERN * patch * when))[0]
            found[name] = (trends["hot_spot_trend"][core] == f"{name}_hot").mean()
        _, changes, whole = self.judged(self.amounts(level + pattern * years / 12 + noise()))
        found["changes cluster"] = (changes["verdict"][changes["span"] == "whole"] == "clustered").all()
        return found | {name: (whole[name] == "grew").all() for name in ("gap", "clustering")}


def panels_on(dataset: Dataset, seed: int) -> Panels:
    dataset = dataset.at(dataset.ids[dataset.population > 0])
    adjacency = Adjacency.from_graph(vicinal.neighbours(dataset.geometry), dataset.ids)
    return Panels(dataset.population, adjacency, seed)


def main(study: str, count: str = "100", seed: str = "1") -> None:
    panels = panels_on(vicinal.load(study), int(seed))
    rows = [{"null": name} | panels.claims(it) for _ in range(int(count)) for name, it in panels.nulls()]
    print(pd.DataFrame(rows).groupby("null", sort=False).mean().round(2).to_string())
    noises = {name: partial(panels.noise, memory) for name, memory in MEMORY.items()}
    noises["AR(1), shared shocks"] = lambda: panels.noise(0.7, panels.smooth(len(YEARS)))
    rows = [{"noise": name} | panels.power(it) for name, it in noises.items() for _ in range(int(count) // 5)]
    print(pd.DataFrame(rows).groupby("noise", sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
