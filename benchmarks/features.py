"""Time every feature through the library, the command and plain Snakemake, on a map and on one ten times it.

    python -m benchmarks.features --units 3100

The study is dated, and has regions, counts, margins, a formula, rules, a model, an index and withheld counts.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import yaml
from tabulate import tabulate

import vicinal
from benchmarks import scenes
from benchmarks.harness import Call
from benchmarks.whole_run import BIN, timed
from vicinal.pipeline.installed import SNAKEFILE

YEARS = range(2019, 2025)
REGIONS_ACROSS = 4
STUDY = {
    "boundaries": {"source": "map.gpkg", "id": "id", "name": "name", "region": "region"},
    "tables": [{"source": "table.csv", "id": "id", "period": "year"}],
    "population": "residents",
    "variables": {
        "seniors": {"count": "old", "per": "residents", "scale": 100},
        "dependency": {"formula": "(young + old) / adults", "scale": 100},
        "income": {"value": "income", "margin": "income_moe"},
        **{name: {"value": name} for name in ("rent", "schooling", "commute")},
    },
    "rules": ["young + adults + old == residents"],
    "confidential": {"min_count": 5},
    "models": {"rent": {"explain": "rent", "by": ["income", "seniors"]}},
    "indices": {"standing": {"up": ["income", "schooling"], "down": ["commute"]}},
}
Timings = Iterator[tuple[str, float]]


def write_study(units: int, folder: Path) -> None:
    scene, rng = scenes.generated(units), np.random.default_rng(units)
    centres = scene.frame.centroid
    east, north = (pd.qcut(it, REGIONS_ACROSS, labels=False).astype(str) for it in (centres.x, centres.y))
    scene.frame.assign(name="Town " + scene.frame.index, region="R" + east + north).to_file(
        folder / "map.gpkg"
    )
    fields, sizes, years = scene.data(6).to_numpy().T - 50, rng.lognormal(8.5, 1, units), {}
    for year in YEARS:
        fields = fields + rng.normal(0.05, 0.1, fields.shape)
        residents = rng.poisson(sizes) + 1
        old = rng.binomial(residents, 1 / (1 + np.exp(1.5 - fields[0] / 8)))
        young = rng.binomial(residents - old, 1 / (1 + np.exp(1.2 - fields[1] / 8)))
        income, rent, schooling, commute = np.exp(fields[2:] / 10) * np.c_[[30_000, 800, 12, 25]]
        columns = {"residents": residents, "young": young, "adults": residents - old - young, "old": old}
        columns |= {"income": income, "income_moe": 3 * income / np.sqrt(residents)}
        columns |= {"rent": rent, "schooling": schooling, "commute": commute}
        years[year] = pd.DataFrame(columns, scene.frame.index).round(2)
    pd.concat(years, names=["year"]).to_csv(folder / "table.csv")
    (folder / "study.yaml").write_text(yaml.safe_dump(STUDY, sort_keys=False))


def commands(folder: Path) -> Timings:
    output = ["study.yaml", "--output", "out"]
    for name, *arguments in [
        ("init", "map.gpkg", "table.csv"),
        ("check", "study.yaml"),
        ("validate", *output),
        ("run", *output),
        ("refresh", *output),
        ("profile", "out/latest", "u000001", "--output", "profiles"),
    ]:
        # `validate` exits with 3 if a figure is suspect.
        yield f"vicinal {name}", timed(BIN / "vicinal", name, *arguments, cwd=folder, accepted=(0, 3))[0]


def rules(folder: Path) -> Timings:
    command = [BIN / "snakemake", "--snakefile", SNAKEFILE, "--cores", "all", "--configfile", "study.yaml"]
    yield "snakemake", timed(*command, cwd=folder)[0]
    jobs = list(folder.glob("results/study/work/benchmarks/*.tsv"))
    seconds = pd.Series([pd.read_csv(it, sep="\t")["s"].item() for it in jobs])
    yield from seconds.groupby([f"rule {it.stem.partition('-')[0]}" for it in jobs]).sum().items()


def library(folder: Path) -> Timings:
    dataset = vicinal.load(folder / "study.yaml")
    graph, release = vicinal.neighbours(dataset), vicinal.open_release(folder / "out/latest")
    calls = {
        "load": lambda: vicinal.load(folder / "study.yaml"),
        "open_release": lambda: vicinal.open_release(folder / "out/latest").units,
        "suspects": lambda: vicinal.suspects(dataset),
        "local_changes": lambda: vicinal.local_changes(dataset),
        "trends": lambda: vicinal.trends(dataset, graph),
        "change_clusters": lambda: vicinal.change_clusters(dataset, graph),
        "convergence": lambda: vicinal.convergence(dataset, graph),
        "zones": lambda: vicinal.zones(dataset, graph),
        "regional_figures": lambda: vicinal.regional_figures(dataset),
        "regression": lambda: vicinal.regression(
            "rent", dataset.select(["rent", "income", "seniors"]), graph
        ),
        "composite_index": lambda: vicinal.composite_index(dataset, **STUDY["indices"]["standing"]),
        "similar_places": lambda: vicinal.similar_places(dataset),
        "plot.clusters": lambda: vicinal.plot.clusters(release, "income").save(folder / "map.svg"),
    }
    for name, call in calls.items():
        yield f"vicinal.{name}", Call(call).seconds(perf_counter)


def measure(units: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        write_study(units, folder := Path(name))
        return dict(row for part in (commands, rules, library) for row in part(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--units", type=int, default=3100)
    units = parser.parse_args().units
    with tempfile.TemporaryDirectory() as name:
        # Compiles the kernels.
        write_study(200, Path(name))
        list(commands(Path(name)))
    table = pd.DataFrame({size: measure(size) for size in (units, 10 * units)})
    table["growth"] = table[10 * units] / table[units]
    print(tabulate(table, "keys", tablefmt="github", floatfmt=".3g"))


if __name__ == "__main__":
    main()
