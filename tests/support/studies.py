"""A small study on disk, and running the commands on it as a user would."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import yaml
from support.maps import grid
from support.shared import CHECKOUT

BIN = Path(sys.executable).parent
SIDE = 9
WILD_PLACE = "u000040"


def command(program, *arguments, cwd=None, expect=0, env=None, **options):
    done = subprocess.run(
        [BIN / program, *map(str, arguments)], cwd=cwd, env=env, capture_output=True, text=True, **options
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def tables_of(release):
    """The bytes of a release's tables, but for changes.csv."""
    tables = {path.name: path.read_bytes() for path in (release / "tables").iterdir()}
    tables.pop("changes.csv", None)
    assert tables
    return tables


def rules_in(log):
    """The rules that Snakemake's log lists as having work to do."""
    listing = log.partition("Job stats:")[2].partition("total")[0]
    return set(re.findall(r"^(\w+) +\d+$", listing, re.MULTILINE)) - {"all"}


@dataclass(frozen=True)
class Project:
    """A folder with a map, two tables, study.yaml and, once run, out/."""

    folder: Path

    @property
    def study(self):
        return self.folder / "study.yaml"

    @property
    def output(self):
        return self.folder / "out"

    @property
    def latest(self):
        return (self.output / "latest").resolve()

    @property
    def status(self):
        return json.loads((self.output / "status.json").read_text())

    @property
    def rules_run(self):
        return rules_in((self.output / "work/logs/snakemake.log").read_text())

    def releases(self):
        return sorted(path.name for path in (self.output / "releases").iterdir())

    def table(self, name):
        return pd.read_csv(self.latest / "tables" / f"{name}.csv", dtype={"id": str})

    def vicinal(self, verb, *arguments, **options):
        return command("vicinal", verb, self.study, "--output", self.output, *arguments, **options)

    def snakemake(self, *arguments, config=(), **options):
        """Plain Snakemake, in the project's folder."""
        study = ["--snakefile", CHECKOUT / "Snakefile", "--configfile", "study.yaml", "--cores", 1]
        config = ["--config", "output=out", *config]
        return command("snakemake", *study, *config, *arguments, cwd=self.folder, **options)

    def rules_pending(self, **options):
        return rules_in(self.vicinal("run", "--", "--dry-run", **options).stdout)

    def edit(self, change):
        study = yaml.safe_load(self.study.read_text())
        change(study)
        self.study.write_text(yaml.safe_dump(study, sort_keys=False))

    def edit_table(self, name, change):
        change(pd.read_csv(self.folder / name)).to_csv(self.folder / name, index=False)


def write_example_plugin(folder):
    example = (CHECKOUT / "docs/plugins.md").read_text().split("```python\n")[1].split("```")[0]
    (folder / "gaps.py").write_text(example)
    return folder / "gaps.py"


def write_project(folder):
    """Income rises eastwards, but one place's is ten times too high; `noise` has no pattern."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(4)
    shapes = grid(SIDE).translate(150_000, 150_000)
    north, east = np.divmod(np.arange(SIDE * SIDE), SIDE)
    places = {"code": shapes.index, "town": [f"Town {number}" for number in range(len(shapes))]}
    places["province"] = np.where(east < 4, "West", "East")
    gpd.GeoDataFrame(places, geometry=shapes.to_numpy(), crs="EPSG:31370").to_file(folder / "map.gpkg")
    residents = rng.integers(2000, 9000, len(shapes))
    seniors = rng.binomial(residents, 0.12 + 0.01 * north)
    people = pd.DataFrame({"code": shapes.index, "residents": residents, "seniors": seniors})
    people.to_csv(folder / "people.csv", index=False)
    money = pd.DataFrame(
        {"code": shapes.index, "income": 20_000 + 900 * east + rng.integers(0, 900, len(shapes))}
    )
    money.loc[money["code"] == WILD_PLACE, "income"] *= 10
    money.assign(noise=rng.integers(100, 200, len(shapes))).to_csv(folder / "money.csv", index=False)
    study = {
        "title": "Nine by nine",
        "boundaries": {"source": "map.gpkg", "id": "code", "name": "town", "region": "province"},
        "tables": [{"source": "people.csv", "id": "code"}, {"source": "money.csv", "id": "code"}],
        "population": "residents",
        "variables": {
            "seniors": {"count": "seniors", "per": "residents", "scale": 100, "unit": "%"},
            "income": {"value": "income", "label": "Income"},
            "noise": {"value": "noise"},
        },
        "autocorrelation": {"permutations": 999, "other_permutations": 99},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return Project(folder)


def write_years(folder, years):
    """A year's rows do not depend on which others there are."""
    codes, rows = grid(SIDE).index, []
    north, east = np.divmod(np.arange(SIDE * SIDE), SIDE)
    for year in years:
        rng = np.random.default_rng(year)
        residents = np.random.default_rng(4).integers(2000, 9000, len(codes)) + rng.integers(
            0, 50, len(codes)
        )
        returns = rng.binomial(residents, 0.6)
        columns = {
            "seniors": rng.binomial(residents, 0.12 + 0.01 * north * (year >= 2012)),
            "earned": returns * (20_000 + 900 * east + rng.integers(0, 900, len(codes))),
            "noise": rng.integers(100, 200, len(codes)),
        }
        rows.append(
            pd.DataFrame({"code": codes, "year": year, "residents": residents, "returns": returns} | columns)
        )
    pd.concat(rows).to_csv(folder / "years.csv", index=False)


def write_dated_project(folder):
    """The same map from 2008 to 2015, with a variable for each way to form an overall figure."""
    project = write_project(folder)
    write_years(folder, range(2008, 2016))

    def date(study):
        study["tables"] = [{"source": "years.csv", "id": "code", "period": "year"}]
        study["variables"] |= {
            "income": {"value": "earned", "per": "returns"},
            "people": {"value": "residents"},
        }
        study["variables"] = {"earning": {"formula": "100 * returns / (residents + seniors)"}} | study[
            "variables"
        ]

    project.edit(date)
    return project
