"""How often zones are right: `python -m benchmarks.zone_accuracy PART STUDY...`.

PART is `noise`, `planted`, `tenfold` or `time`. Maps are drawn on each study's real populations and
neighbours.
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import breadth_first_order

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.weights.adjacency import Adjacency

SEED = 17
NOISE_MAPS, PLANTED_MAPS, WRONG_CELLS = 200, 6, 60
MEDIAN_COUNTS = (0.1, 1, 10)
# Two high and two low zones, each this share of the map, shifted by so many standard deviations.
PLANTED_SHARE, SHIFTS = 0.04, (1.0, 1.25, 1.5, 1.75, 2.0)


def noise_maps(people: pd.Series, rng: np.random.Generator) -> Iterator[tuple[str, Dataset]]:
    bases = pd.DataFrame(dict.fromkeys(range(NOISE_MAPS), people.where(people > 0)))
    relative = bases / bases[0].median()
    yield "normal", Dataset.of(0 * bases + rng.standard_normal(bases.shape), people)
    for median in MEDIAN_COUNTS:
        rates = rng.poisson(median * relative.fillna(0)) / bases
        model = pd.DataFrame({"model": "events"}, bases.columns)
        yield f"count {median}", Dataset.of(rates, people, bases=bases, variables=model)
        yield f"rate {median}", Dataset.of(rates, people)
    sample = np.ceil(30 * relative)
    shares = rng.binomial(sample.fillna(1).astype(int), 0.1) / sample
    yield "survey", Dataset.of(shares, people, errors=np.sqrt(shares * (1 - shares) / sample))
    before, after = (Dataset.of(rng.poisson(relative.fillna(0)) / bases, people) for _ in range(2))
    yield "two periods", replace(after, period="2021", earlier=(replace(before, period="2020"),))


def noise(dataset: Dataset, graph: Adjacency, rng: np.random.Generator) -> pd.Series:
    """Per cent of maps with a zone of any kind."""
    shares = {}
    for kind, maps in noise_maps(dataset.population, rng):
        found = vicinal.zones(maps, graph, seed=SEED)
        shares[kind] = 100 * len({*found.zones["variable"], *found.changes["variable"]}) / NOISE_MAPS
    return pd.Series(shares)


def planted_signs(graph: Adjacency, rng: np.random.Generator) -> pd.Series:
    signs, size = np.zeros(len(graph.ids)), int(PLANTED_SHARE * len(graph.ids))
    for sign in (1, -1, 1, -1):
        ball = np.empty(0, int)
        while len(ball) < size or signs[ball].any():
            ball = breadth_first_order(graph.matrix, rng.integers(len(signs)))[0][:size]
        signs[ball] = sign
    return pd.Series(signs, graph.ids)


def overlap(truth: pd.Series, found: pd.Series) -> float:
    """Jaccard's index, in which a place counts only on its true side."""
    found = found.reindex(truth.index).fillna(0)
    return ((found == truth) & (truth != 0)).sum() / ((found != 0) | (truth != 0)).sum()


def planted(dataset: Dataset, graph: Adjacency, rng: np.random.Generator) -> pd.DataFrame:
    rows = []
    for shift in np.repeat(SHIFTS, PLANTED_MAPS):
        truth = planted_signs(graph, rng)
        values = shift * truth + rng.standard_normal(len(truth))
        found = vicinal.zones(values, graph, dataset.population)
        sides = found.members.merge(found.zones).set_index("id")["side"].map({"high": 1, "low": -1})
        local = vicinal.local_moran(values, graph, population=dataset.population).set_index("id")["cluster"]
        clusters = local.astype(str).map({"high-high": 1, "low-low": -1})
        rows.append((shift, overlap(truth, sides), overlap(truth, clusters)))
    return pd.DataFrame(rows, columns=["shift", "zones", "local_moran"]).groupby("shift").mean()


def tenfold(dataset: Dataset, graph: Adjacency, rng: np.random.Generator) -> pd.Series:
    """Per cent of the members that come, go or change sides when one of the study's own cells is wrong."""

    def members(one: Dataset) -> set[tuple[str, str]]:
        found = vicinal.zones(one, graph)
        return set(found.members.merge(found.zones)[["id", "side"]].itertuples(index=False, name=None))

    names = dataset.values.columns[~dataset.variables["size_only"].astype(bool)]
    changed = []
    for name in names:
        one = replace(dataset.select([name]), earlier=())
        clean = members(one)
        for place in rng.choice(one.values.dropna().index, -(-WRONG_CELLS // len(names))) if clean else ():
            factor = np.where(one.ids == place, 10, 1)
            wrong = replace(one, values=one.values.mul(factor, axis=0), counts=one.counts.mul(factor, axis=0))
            changed.append(100 * len(clean ^ members(wrong)) / len(clean))
    shares = pd.Series(changed)
    return pd.Series(
        {"cells": len(shares), "mean": shares.mean(), "most": shares.max(), "2% or more": (shares >= 2).sum()}
    )


def seconds(dataset: Dataset, graph: Adjacency, _: np.random.Generator) -> pd.Series:
    """Of processor time, per variable."""
    taken, zones = {}, vicinal.zones
    for name in dataset.values:
        start = time.process_time()
        zones(dataset.select([name]), graph)
        taken[name] = time.process_time() - start
    return pd.Series(taken)


PARTS = {"noise": noise, "planted": planted, "tenfold": tenfold, "time": seconds}

if __name__ == "__main__":
    for study in sys.argv[2:]:
        data = vicinal.load(study)
        adjacency = Adjacency.from_graph(vicinal.neighbours(data), data.ids)
        table = PARTS[sys.argv[1]](data, adjacency, np.random.default_rng(SEED))
        print(study, table.round(2).to_string(), sep="\n", flush=True)
