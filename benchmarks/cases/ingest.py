"""Reading tables and maps, beside pandas and geopandas."""

import tempfile
import zipfile
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from benchmarks.harness import Call, Case
from vicinal.ingest.join.table import join_table
from vicinal.ingest.maps.boundaries import read_boundaries
from vicinal.study.sources import Boundaries, Table

CUBE_ROWS = 457_051
CUBE_UNITS = 589
VARIABLES = 14
CUBE = Table(
    source="cube.zip",
    id="unit",
    aggregate="sum",
    columns={
        "residents": "people",
        "divorced": {"column": "people", "where": {"status": "40"}},
        "foreign": {"column": "people", "where": {"nationality": "ETR"}},
        "seniors": {"column": "people", "where": {"age": {"min": 65}}},
    },
)


def places(ids):
    return pd.DataFrame({"name": ids, "region": ""}, pd.Index(ids, name="id"))


def write_cube(path, copies):
    """A zipped file shaped like Statbel's population cube: 22 columns, mostly labels, 100 MB a copy."""
    rng = np.random.default_rng(0)
    unit = rng.integers(CUBE_UNITS, size=CUBE_ROWS)
    nationality, status = rng.integers(2, size=CUBE_ROWS), rng.integers(4, size=CUBE_ROWS)
    columns = {"sex": rng.choice(["F", "M"], CUBE_ROWS)}
    for name, level, codes, label in [
        ("unit", unit, 11_000 + np.arange(CUBE_UNITS), "Commune"),
        ("district", unit // 14, 1000 * np.arange(43), "Arrondissement de Liège"),
        ("province", unit // 60, 10_000 * np.arange(10), "Province de Liège"),
        ("region", unit // 200, ["02000", "03000", "04000"], "Région wallonne"),
        ("nationality", nationality, ["BEL", "ETR"], "Belges"),
        ("status", status, [10, 20, 30, 40], "Marié"),
    ]:
        labels = pd.Categorical.from_codes(level, [f"{label} {at}" for at in range(len(codes))])
        columns |= {name: pd.Categorical.from_codes(level, codes), f"{name}_fr": labels, f"{name}_nl": labels}
    columns |= {
        "age": rng.integers(100, size=CUBE_ROWS),
        "people": rng.geometric(0.04, CUBE_ROWS),
        "year": 2015,
    }
    header, _, body = pd.DataFrame(columns).to_csv(sep="|", index=False).encode().partition(b"\n")
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("cube.txt", "w") as member,
    ):
        member.write(header + b"\n")
        for _ in range(copies):
            member.write(body)


def sum_with_pandas(path):
    cube = pd.read_csv(path, sep="|")
    slices = [True, cube["status"] == 40, cube["nationality"] == "ETR", cube["age"] >= 65]
    return [(cube["people"] * kept).groupby(cube["unit"]).sum() for kept in slices]


def once():
    """The same four sums per unit. pandas is told the layout, and checks nothing."""
    ids = [str(11_000 + at) for at in range(CUBE_UNITS)]
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            write_cube(path := Path(folder, "cube.zip"), copies)
            yield Case(
                f"Read and join a cube of {copies * CUBE_ROWS:,} rows",
                Call(partial(join_table, path, None, CUBE, places(ids), 1, path.name)),
                {"pandas read_csv and groupby": Call(partial(sum_with_pandas, path))},
                target=1,
            )


def cases(scene):
    with tempfile.TemporaryDirectory() as folder:
        table, area = Path(folder, "table.csv"), Path(folder, "map.gpkg")
        scene.data(VARIABLES).round(2).rename_axis("unit").to_csv(table)
        scene.frame.geometry.rename_axis("unit").to_file(area)
        spec, on = Table(source=table.name, id="unit"), places(scene.frame.index)
        yield Case(
            "Read and join a wide table",
            Call(lambda: join_table(table, None, spec, on, 1, table.name)),
            {
                "pandas read_csv and join": Call(
                    lambda: on.join(pd.read_csv(table, dtype={"unit": str}, index_col="unit"))
                )
            },
            variables=VARIABLES,
        )
        yield Case(
            "Read and repair boundaries",
            Call(lambda: read_boundaries(area, Boundaries(source=area.name, id="unit"), area.name)),
            {"geopandas read_file and make_valid": Call(lambda: gpd.read_file(area).make_valid())},
        )
