"""How often variables are called related: `python -m benchmarks.covariance_accuracy STUDY MAPS P...`.

The study lends its places, queen neighbours and population. Each cell is the per cent of MAPS maps with P
variables. With 14 variables, some that are truly related follow.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import eye_array
from scipy.sparse.linalg import splu

import vicinal
from vicinal.analyses.covariance.chapter import CHANCE_PLACES, notable_pair
from vicinal.covariance.tables import covariance_tables
from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.simulation.sites import Sites
from vicinal.weights.adjacency import Adjacency
from vicinal.weights.ground import ground_points

WIDTH = 14
WAVES = 64
REGIONS = 12
# Three of 14 variables share a factor, which is as clustered as the rest.
SHARING, CORRELATIONS, POWER_RHOS = 3, (0.2, 0.4, 0.6), (0, 0.8, 0.95)


class Fields:
    """Unrelated variables (n, p) on one map."""

    def __init__(self, sites: Sites, rng: np.random.Generator):
        self.rng, self.n = rng, len(sites.points)
        points = (sites.points - sites.points.median()).to_numpy()
        self.points = points / np.median(np.linalg.norm(points, axis=1))
        people = sites.dataset.population.where(sites.dataset.population > 0)
        self.people = people.fillna(people.median()).to_numpy()[:, None]
        weights = sites.adjacency.standardised("row")
        self.factor = cache(lambda rho: splu((eye_array(self.n) - rho * weights).tocsc()))

    def noise(self, p):
        return self.rng.standard_normal((self.n, p))

    def autoregressive(self, p, rho):
        return self.factor(rho).solve(self.noise(p))

    def unequal(self, p):
        return np.hstack([self.autoregressive(1, rho) for rho in self.rng.choice([0, 0.5, 0.8, 0.95], p)])

    def waves(self, p, length, nugget=0.3):
        """With a Gaussian kernel, and noise."""
        columns = []
        for _ in range(p):
            phases = self.points @ self.rng.normal(0, 1 / length, (self.points.shape[1], WAVES))
            columns.append(np.cos(phases + self.rng.uniform(0, 2 * np.pi, WAVES), dtype="f4").sum(axis=1))
        return np.transpose(columns) / np.sqrt(WAVES / 2) + nugget * self.noise(p)

    def trends(self, p):
        return self.points @ self.rng.standard_normal((self.points.shape[1], p)) + self.noise(p)

    def regions(self, p):
        seats = self.points[self.rng.choice(self.n, REGIONS, replace=False)]
        region = np.linalg.norm(self.points[:, None] - seats, axis=2).argmin(axis=1)
        return self.rng.standard_normal((REGIONS, p))[region] + self.noise(p)

    def small_places(self, p):
        return self.autoregressive(p, 0.8) + self.noise(p) * np.sqrt(np.median(self.people) / self.people)

    def wrong_cell(self, p):
        values = self.autoregressive(p, 0.8) + 20
        values[self.rng.integers(self.n), 0] *= 10
        return values

    def rates(self, p, median):
        rate = median / np.median(self.people)
        return self.rng.poisson(rate * self.people, (self.n, p)) / self.people

    def shared(self, correlation, rho):
        values = self.autoregressive(WIDTH, rho)
        values[:, :SHARING] += np.sqrt(correlation / (1 - correlation)) * self.autoregressive(1, rho)
        return values

    def unrelated(self):
        return {
            **{f"rho {rho}": lambda p, rho=rho: self.autoregressive(p, rho) for rho in (0, 0.7, 0.85, 0.95)},
            "unequal rho": self.unequal,
            "short waves": lambda p: self.waves(p, 0.1),
            "long waves": lambda p: self.waves(p, 0.7, 0.02),
            "trends": self.trends,
            "regions": self.regions,
            "small places": self.small_places,
            "wrong cell": self.wrong_cell,
            **{
                f"{how} {m}": lambda p, m=m: self.rates(p, m)
                for how in ("counts", "rates")
                for m in (1.5, 10)
            },
        }


def stage(sites: Sites, values: np.ndarray, declared: bool = False) -> dict[str, pd.DataFrame]:
    """The pipeline's tables. `declared` values are shares of the population."""
    data = pd.DataFrame(values, sites.points.index).rename(columns=str)
    bases = pd.DataFrame(
        dict.fromkeys(data.columns if declared else [], sites.dataset.population), data.index
    )
    shares = pd.DataFrame({"model": "share"}, bases.columns)
    dataset = Dataset.of(data, sites.dataset.population, bases=bases, variables=shares)
    return covariance_tables(dataset, joint_variables(dataset), sites.points, sites.adjacency)


def claims(tables: dict[str, pd.DataFrame]) -> dict[str, bool]:
    about = tables["covariance_summary"].iloc[0]
    largest = np.abs(np.triu(tables["correlation"].iloc[:, 1:], 1)).max()
    return {
        "component": about.signal_components > 0,
        "without the spatial null": tables["eigenvalues"]["sample"].max() > about.mp_upper,
        "pair": largest > np.ceil(about.chance_correlation * 10**CHANCE_PLACES) / 10**CHANCE_PLACES,
        "page one": notable_pair(tables) is not None,
    }


def read(path: Path) -> Sites:
    dataset = vicinal.load(path)
    if dataset.population is None:
        sys.exit(f"{path} has no population. Give a study that declares one.")
    adjacency = Adjacency.from_graph(vicinal.neighbours(dataset), dataset.ids)
    return Sites(ground_points(dataset.geometry), adjacency, dataset)


def measure(sites: Sites, maps: int, widths: list[int]) -> pd.DataFrame:
    fields = Fields(sites, np.random.default_rng(2))
    rows = [
        {"fields": kind, "p": p, **claims(stage(sites, draw(p), "counts" in kind))}
        for p in widths
        for kind, draw in fields.unrelated().items()
        for _ in range(maps)
    ]
    rows += [
        {"fields": f"shared {r}, rho {rho}", "p": WIDTH, **claims(stage(sites, fields.shared(r, rho)))}
        for r in CORRELATIONS
        for rho in POWER_RHOS
        if WIDTH in widths
        for _ in range(maps)
    ]
    return 100 * pd.DataFrame(rows).groupby(["p", "fields"], sort=False).mean()


if __name__ == "__main__":
    maps, *widths = map(int, sys.argv[2:])
    print(measure(read(Path(sys.argv[1])), maps, widths).round(1).to_string())
