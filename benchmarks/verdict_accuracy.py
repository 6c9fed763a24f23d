"""How often verdicts on rare events are right: `python -m benchmarks.verdict_accuracy STUDY...`.

Counts are drawn on each study's real populations and neighbours. Its own indicators are then judged with and
without their sizes.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.dependence.decisions import judge
from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.options import Options
from vicinal.dependence.rates import adjusted_values, tested_values
from vicinal.dependence.sizes import size_frame
from vicinal.weights.adjacency import Adjacency

MEDIAN_COUNTS = (0.1, 0.3, 1, 3, 10, 50)
# Maps of noise and of patterns per figure, up to `LARGE` places and beyond; maps per draw of the shuffles.
MAPS, FEWER_MAPS, LARGE, BATCH = (6000, 200), (1000, 100), 5000, 50
# The fewest shuffles with which both tails reach their levels exactly.
PERMUTATIONS = 99
# The true log rates of a patterned map: Z = rho W Z + e, scaled to this standard deviation.
RHO, ROUNDS, SPREAD = 0.8, 30, 0.25


def rank_tests(
    data: pd.DataFrame, sizes: pd.DataFrame | None, adjacency: Adjacency, seed: int
) -> pd.DataFrame:
    options = Options(tests=["rank_moran"], permutations=PERMUTATIONS, seed=seed)
    table = global_tests(data, data, adjacency, options, sizes=sizes)[0].set_index("variable")
    return table.assign(verdict=judge(table["p_greater"], table["p_less"], options.alpha))


def verdicts(
    people: pd.Series, adjacency: Adjacency, median: float, spread: float, seed: int
) -> pd.DataFrame:
    """Of `BATCH` maps, declared as counts and given as ready-made rates."""
    rng, weights = np.random.default_rng([seed, int(10 * median)]), adjacency.standardised("row")
    field = noise = rng.standard_normal((len(people), BATCH))
    for _ in range(ROUNDS if spread else 0):
        field = RHO * (weights @ field) + noise
    bases = pd.DataFrame(dict.fromkeys(range(BATCH), people.where(people > 0)))
    mean = bases.fillna(0) * median / bases[0].median() * np.exp(spread * field / field.std(axis=0))
    counts = pd.DataFrame(rng.poisson(mean), people.index)
    rates, models = counts / bases, dict.fromkeys(range(BATCH), "events")
    forms = {"count": adjusted_values(rates, counts, bases, models), "rate": rates}
    sizes = size_frame(Dataset.of(rates, people))
    return pd.DataFrame(
        {form: rank_tests(data, sizes, adjacency, seed)["verdict"] for form, data in forms.items()}
    )


def accuracy(people: pd.Series, adjacency: Adjacency, median: float) -> dict[str, float]:
    def drawn(spread: float, maps: int) -> pd.DataFrame:
        return pd.concat([verdicts(people, adjacency, median, spread, seed) for seed in range(maps // BATCH)])

    noise, patterned = MAPS if len(people) <= LARGE else FEWER_MAPS
    false = (drawn(0, noise) != "no_evidence").mean().add_prefix("false, ")
    found = (drawn(SPREAD, patterned) == "clustered").mean().add_prefix("found, ")
    return (100 * pd.concat([false, found])).to_dict()


def report(path: Path) -> None:
    dataset = vicinal.load(path)
    adjacency, people = Adjacency.from_graph(vicinal.neighbours(dataset), dataset.ids), dataset.population
    table = pd.DataFrame({median: accuracy(people, adjacency, median) for median in MEDIAN_COUNTS})
    print(path.stem, table.round(1), sep="\n")
    adjusted, nulls = tested_values(dataset), {"whole map": None, "with sizes": size_frame(dataset)}
    tables = {name: rank_tests(adjusted, sizes, adjacency, 1) for name, sizes in nulls.items()}
    columns = ["verdict", "statistic", "expected", "bands"]
    print(pd.concat({name: it[columns] for name, it in tables.items()}, axis=1).round(3).to_string())


if __name__ == "__main__":
    for study in sys.argv[1:]:
        report(Path(study))
