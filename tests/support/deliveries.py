"""Two deliveries of one table, the second with a fault of each kind, and a reviewer's spreadsheet."""

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import yaml
from support.maps import grid
from support.studies import Project

SIDE = 20
FIGURES = ["residents", "men", "women", "seniors", "poor", "income", "rent", "tax"]
STUDY = """
boundaries: {source: map.gpkg, id: code, name: town, region: province}
tables: [{source: table.csv, id: code}]
population: residents
variables:
  old: {count: seniors, per: residents, scale: 100, label: Seniors}
  poverty: {count: poor, per: residents, scale: 100}
  income: {value: income}
  rent: {value: rent}
  tax: {value: tax}
rules: [men + women == residents]
reviewed: out/suspects.xlsx
autocorrelation: {permutations: 99, other_permutations: 99}
"""


def delivery(number):
    """Each place keeps its character, and moves a little from one delivery to the next."""
    own, moves, size = np.random.default_rng(1), np.random.default_rng(10 + number), SIDE * SIDE
    north, east = np.divmod(np.arange(size), SIDE)

    def figure(level, spread):
        wave = np.sin(own.uniform(0.1, 0.4) * north + own.uniform(0, 6)) + np.sin(
            own.uniform(0.1, 0.4) * east
        )
        return level * np.exp(
            0.15 * wave + own.normal(0, spread, size) + moves.normal(0.01 * number, 0.006, size)
        )

    residents = figure(12_000, 0.4).round()
    men = (residents * own.normal(0.49, 0.005, size)).round()
    columns = [
        residents,
        men,
        residents - men,
        *((residents * figure(it, 0.05)).round() for it in (0.2, 0.08)),
    ]
    columns += [figure(21_000, 0.05).round(), figure(700, 0.05).round(1), figure(2400, 0.05).round()]
    codes = pd.Index([f"{at // 40:02}{at % 40 + 1:03}" for at in range(size)], name="code")
    return pd.DataFrame(dict(zip(FIGURES, columns, strict=True)), codes)


def spoilt(clean, before):
    """The table, and for each kind of fault the places that have it."""
    table, ids = clean.copy(), clean.index
    lone = ["slip", "factor", "digit", "zero", "columns", "copy", "base"]
    at = {kind: [ids[7 + 33 * number]] for number, kind in enumerate(lone)}
    at |= {"rows": [ids[22], ids[250]], "unit": list(ids[280:320]), "shift": list(ids[360:])}
    table.loc[at["slip"], "income"] /= 10
    table.loc[at["factor"], "poor"] *= 3
    digits = f"{table.loc[at['digit'][0], 'tax']:.0f}"
    table.loc[at["digit"], "tax"] = float("7" + digits[1:])
    table.loc[at["zero"], "rent"] = 0
    table.loc[at["columns"], ["rent", "tax"]] = clean.loc[at["columns"], ["tax", "rent"]].to_numpy()
    table.loc[at["copy"]] = before.loc[at["copy"]]
    table.loc[at["base"], "residents"] *= 10
    table.loc[at["rows"]] = clean.loc[at["rows"][::-1]].to_numpy()
    table.loc[at["unit"], "income"] /= 1000
    table.loc[at["shift"]] = np.roll(clean.loc[at["shift"]].to_numpy(), 1, axis=0)
    return table, at


def write_delivery(folder, table):
    shapes = grid(SIDE).translate(150_000, 150_000).to_numpy()
    places = {"code": table.index, "town": "=Town " + table.index, "province": "P" + table.index.str[:2]}
    gpd.GeoDataFrame(places, geometry=shapes, crs="EPSG:31370").to_file(folder / "map.gpkg")
    table.to_csv(folder / "table.csv")
    (folder / "study.yaml").write_text(yaml.safe_dump(yaml.safe_load(STUDY), sort_keys=False))
    return Project(folder)


def lines_in(path):
    """The rows of a workbook's first sheet, and whether each is folded away."""
    sheet = openpyxl.load_workbook(path).worksheets[0]
    header, *rows = sheet.values
    folded = [sheet.row_dimensions[at].hidden for at in range(2, len(rows) + 2)]
    return pd.DataFrame(rows, columns=header).assign(folded=folded)


def review(path, decide, saved=None):
    """`decide` gives what to type on each line that is not folded, by column."""
    book = openpyxl.load_workbook(path)
    lines = lines_in(path)
    for at, line in lines[~lines["folded"]].iterrows():
        for name, text in (decide(line) or {}).items():
            book.worksheets[0].cell(at + 2, lines.columns.get_loc(name) + 1).value = text
    book.save(saved or path)
