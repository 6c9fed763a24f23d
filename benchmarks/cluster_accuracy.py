"""How local clusters do on real maps: `python -m benchmarks.cluster_accuracy STUDY [MAPS] [PLACES]`.

The study needs a `population`. PLACES keeps the first so many by code, and MAPS counts the maps per figure.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.dependence.clusters import cluster_table
from vicinal.dependence.options import Options
from vicinal.dependence.rates import tested_values
from vicinal.dependence.sizes import size_frame
from vicinal.weights.adjacency import Adjacency

MEDIAN_COUNTS = (0.1, 0.3, 1, 3, 10, 50)
PLANTED = ((1, 4), (3, 3), (10, 2), (50, 1.5))
PLANTED_SHARE = 0.05
SEEDS = 12


def clusters(
    rates: pd.DataFrame, people: pd.Series | None, adjacency: Adjacency, model: str = "", seed: int = 1
) -> pd.DataFrame:
    """As a run finds them: for declared counts under a `model`, or else for ready-made rates."""
    bases = pd.DataFrame(dict.fromkeys(rates, people)) if model else None
    dataset = Dataset.of(rates, people, bases=bases, variables=pd.DataFrame({"model": model}, rates.columns))
    table = cluster_table(
        tested_values(dataset),
        adjacency,
        Options(seed=seed),
        beside_ranks=True,
        sizes=size_frame(dataset),
        plain=rates,
    )
    return table.assign(
        classic=table["cluster"].str.contains("-"), rank=table["rank_cluster"].str.contains("-")
    )


def false_clusters(people: pd.Series, adjacency: Adjacency, maps: int) -> Iterator[dict]:
    """Per cent of noise maps with any cluster, which every hot spot is. Half are Poisson, half binomial."""
    rng, size = np.random.default_rng(1), people.to_numpy().astype(int)
    for median in MEDIAN_COUNTS:
        chance, found = median / people.median(), []
        for seed in range(maps):
            model = ("events", "share")[seed % 2]
            counts = rng.poisson(size * chance) if model == "events" else rng.binomial(size, chance)
            rates = (counts / people).to_frame("noise")
            tables = {"declared": model, "ready-made": ""}.items()
            found.append(
                pd.concat(
                    {
                        name: clusters(rates, people, adjacency, how, seed)[["rank", "classic"]].any()
                        for name, how in tables
                    }
                )
            )
        yield {"median count": median, **(100 * pd.DataFrame(found).mean())}


def power(people: pd.Series, adjacency: Adjacency, maps: int) -> Iterator[dict]:
    """Per cent of the places of a patch of raised risk that are in a rank cluster, and of clusters astray."""
    rng = np.random.default_rng(2)
    for median, risk in PLANTED:
        shares = []
        for seed in range(maps):
            patch = _patch(adjacency, rng)
            rates = (
                rng.poisson(people / people.median() * median * np.where(patch, risk, 1)) / people
            ).to_frame("risk")
            near, row = patch | (adjacency.matrix @ patch > 0), {}
            for name, sizes in (("by size", people), ("whole map", None)):
                found = clusters(rates, sizes, adjacency, seed=seed)["rank"].to_numpy()
                row[name, "found"], row[name, "astray"] = (
                    found[patch].mean(),
                    found[~near].sum() / max(found.sum(), 1),
                )
            shares.append(row)
        yield {"median count": median, "risk": risk, **(100 * pd.DataFrame(shares).mean())}


def _patch(adjacency: Adjacency, rng: np.random.Generator) -> np.ndarray:
    """The places that a short walk from a random one is likeliest to reach."""
    reach, steps = np.zeros(len(adjacency.ids)), adjacency.standardised("row")
    size = round(PLANTED_SHARE * len(reach))
    parts = adjacency.components()["component"].to_numpy()
    reach[rng.choice(np.flatnonzero(parts == np.bincount(parts).argmax()))] = 1
    while np.count_nonzero(reach) < 2 * size:
        reach += steps @ reach
    return reach >= np.sort(reach)[-size]


def real_indicators(values: pd.DataFrame, people: pd.Series, adjacency: Adjacency) -> pd.DataFrame:
    """Rank clusters with and without sizes. Counts are taken as ready-made rates."""
    tables = {"by size": clusters(values, people, adjacency), "whole map": clusters(values, None, adjacency)}
    counts = {name: table.groupby("variable")["rank"].sum() for name, table in tables.items()}
    both = (
        (tables["by size"]["rank"] & tables["whole map"]["rank"]).groupby(tables["by size"]["variable"]).sum()
    )
    return pd.DataFrame(counts).assign(
        both=both, borderline=tables["by size"].groupby("variable")["rank_borderline"].sum()
    )


def wrong_cell(values: pd.DataFrame, people: pd.Series, adjacency: Adjacency) -> Iterator[dict]:
    """The places in clusters, over all indicators, before and after a random cell of each is made tenfold."""
    cells = np.random.default_rng(3).integers(len(values), size=values.shape[1])
    wrong = values.mask(np.arange(len(values))[:, None] == cells, 10 * values)
    before, after = (clusters(table, people, adjacency) for table in (values, wrong))
    for kind, label in (("classic", "cluster"), ("rank", "rank_cluster")):
        kept = before[kind] & (before[label] == after[label])
        yield {"kind": kind, "before": before[kind].sum(), "after": after[kind].sum(), "kept": kept.sum()}


def seeds(values: pd.DataFrame, people: pd.Series, adjacency: Adjacency) -> Iterator[dict]:
    """The range of the number of clusters, and the most places that differ from the majority unmarked."""
    tables = [clusters(values, people, adjacency, seed=seed) for seed in range(1, SEEDS + 1)]
    for kind, mark in (("classic", "borderline"), ("rank", "rank_borderline")):
        found, marked = (np.array([table[name] for table in tables]) for name in (kind, mark))
        odd = (found != (found.mean(axis=0) > 0.5)) & ~marked
        yield {
            "kind": kind,
            "least": found.sum(axis=1).min(),
            "most": found.sum(axis=1).max(),
            "borderline": marked.sum(axis=1).mean(),
            "unmarked": odd.sum(axis=1).max(),
        }


def main(path: str, maps: str = "200", places: str | None = None) -> None:
    whole = vicinal.load(path)
    dataset = whole.at(whole.ids[whole.population > 0][: int(places) if places else None])
    adjacency = Adjacency.from_graph(vicinal.neighbours(dataset), dataset.ids)
    values, people = dataset.values, dataset.population
    for table in (
        real_indicators(values, people, adjacency),
        wrong_cell(values, people, adjacency),
        seeds(values.iloc[:, :1], people, adjacency),
        false_clusters(people, adjacency, int(maps)),
        power(people, adjacency, max(1, int(maps) // 10)),
    ):
        print(pd.DataFrame(table).round(1).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
