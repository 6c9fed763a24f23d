"""Try each stated limit on files under caps on memory and time: just within it, and just beyond.

    python -m benchmarks.limits --gigabytes 12 --seconds 600 [--only columns]

`vicinal check` reads each file, and is killed at a cap. benchmarks.whole_run runs a million places.
"""

import argparse
import json
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyreadstat
import shapely
import yaml
from tabulate import tabulate

from benchmarks.whole_run import BIN, timed
from vicinal.ingest.limits import LIMITS

PLACES = 100
SUMMED = {"aggregate": "sum", "columns": {"v": {"column": "v0", "combine": "sum"}}}
Keys = dict[str, object]


def write_map(folder: Path, places: int) -> None:
    x, y = np.divmod(np.arange(places), 1000)
    shapes = gpd.GeoSeries(shapely.box(x, y, x + 1, y + 1), crs="EPSG:3035").affine_transform(
        [100, 0, 0, 100, 4e6, 3e6]
    )
    gpd.GeoDataFrame({"id": codes(places, places)}, geometry=shapes).to_file(folder / "map.gpkg")


def codes(rows: int, places: int = PLACES) -> pd.Series:
    return "u" + pd.Series(np.arange(rows) % places).astype("str")


def frame(rows: int, columns: int, places: int = PLACES) -> pd.DataFrame:
    values = np.random.default_rng(0).integers(100, 120, (rows, columns - 1), np.int8)
    return pd.DataFrame(values).add_prefix("v").assign(id=codes(rows, places))


def repeated(file, head: str, block: str, times: int, tail: str = "") -> None:
    with file:
        for text, count in ((head, 1), (block, times), (tail, 1)):
            content = text.encode()
            for _ in range(count):
                file.write(content)


def text(folder: Path, size: int, label: str, in_cells: bool = False, zipped: bool = False) -> Keys:
    """A long table of about so many bytes or cells."""
    rows = frame(10_000, 10).assign(**{f"label{at}": label for at in range(10)})
    head, _, block = rows.to_csv(index=False).partition("\n")
    times = size // (rows.size if in_cells else len(block))
    if zipped:
        with zipfile.ZipFile(folder / "t", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            repeated(archive.open("t.csv", "w", force_zip64=True), head + "\n", block, times)
    else:
        repeated((folder / "t").open("wb"), head + "\n", block, times)
    return SUMMED


def columns(folder: Path, size: int) -> Keys:
    frame(PLACES, size).to_csv(folder / "t", index=False)
    return {}


def records(folder: Path, size: int) -> Keys:
    block = frame(10_000, 10).to_json(orient="records")[1:-1]
    repeated((folder / "t").open("wb"), f"[{block}", f",{block}", size // len(block) - 1, "]")
    return SUMMED


def cube(folder: Path, size: int) -> Keys:
    sizes = {"id": PLACES, "a": 100, "b": size // PLACES // 100}
    levels = {name: codes(count, count).tolist() for name, count in sizes.items()}
    dimensions = {name: {"category": {"index": it}} for name, it in levels.items()}
    values = np.random.default_rng(0).integers(100, 120, np.prod([*sizes.values()])).tolist()
    keys = {"version": "2.0", "class": "dataset", "id": [*sizes], "size": [*sizes.values()]}
    (folder / "t").write_text(json.dumps(keys | {"dimension": dimensions, "value": values}))
    return {"aggregate": "sum", "columns": {"v": "value"}}


def stata(folder: Path, size: int) -> Keys:
    pyreadstat.write_dta(frame(size // 50, 50), folder / "t")
    return SUMMED


def workbook(folder: Path, size: int) -> Keys:
    """Written as XML, since a spreadsheet library would take far longer than the reading."""
    frame(1, 2).to_excel(folder / "seed.xlsx", index=False, engine="xlsxwriter")
    rows = frame(1000, 50)

    def row(cells: list[object]) -> str:
        parts = (
            f'<c t="str"><v>{it}</v></c>' if isinstance(it, str) else f"<c><v>{it}</v></c>" for it in cells
        )
        return f"<row>{''.join(parts)}</row>"

    with (
        zipfile.ZipFile(folder / "seed.xlsx") as seed,
        zipfile.ZipFile(folder / "t", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in seed.namelist():
            if "worksheets/" not in name:
                book.writestr(name, seed.read(name))
        head = f'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>{row([*rows])}'
        block = "".join(map(row, rows.to_numpy().tolist()))
        sheet = book.open("xl/worksheets/sheet1.xml", "w", force_zip64=True)
        repeated(sheet, head, block, size // rows.size, "</sheetData></worksheet>")
    return SUMMED


def units(folder: Path, size: int) -> Keys:
    write_map(folder, size)
    frame(size, 15, size).to_csv(folder / "t", index=False)
    return {}


def panel(folder: Path, places: int, periods: int) -> Keys:
    write_map(folder, places)
    months = pd.period_range("1980-01", periods=periods, freq="M").astype(str)
    rows = frame(places * periods, 15, places).assign(month=np.repeat(months, places))
    pa.csv.write_csv(pa.Table.from_pandas(rows), folder / "t")
    return {"period": "month"}


WRITERS: dict[str, Callable[[Path, int], Keys]] = {
    "bytes": lambda folder, size: text(folder, size, "Arrondissement"),
    "unzipped bytes": lambda folder, size: text(folder, size, "Arrondissement", zipped=True),
    "columns": columns,
    "cells": lambda folder, size: text(folder, size, "", in_cells=True),
    "workbook cells": workbook,
    "Stata or SPSS cells": stata,
    "cube cells": cube,
    "bytes of JSON": records,
    "units": units,
    "periods": lambda folder, size: panel(folder, PLACES, size),
    "places times periods": lambda folder, size: panel(folder, size // 100, 100),
}


def attempt(limit: str, share: float, options: argparse.Namespace) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        write_map(folder := Path(name), PLACES)
        table = {"source": "t", "id": "id"} | WRITERS[limit](folder, int(share * LIMITS[limit]))
        study = {"boundaries": {"source": "map.gpkg", "id": "id"}, "tables": [table]}
        (folder / "study.yaml").write_text(yaml.safe_dump(study))
        caps = {"most_seconds": options.seconds, "most_gigabytes": options.gigabytes}
        try:
            seconds, gigabytes, said = timed(
                BIN / "vicinal", "check", "study.yaml", cwd=folder, accepted=(0, 2), **caps
            )
        except RuntimeError as error:
            return [f"FAILED: {str(error)[-200:]}", None, None]
        outcome = (
            "refused" if "beyond the limit" in said else said[:200] if said.startswith("Error") else "read"
        )
        return [outcome, seconds, gigabytes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--gigabytes", type=float, default=12)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--only", nargs="+", choices=WRITERS, default=[*WRITERS])
    options, rows = parser.parse_args(), []
    for limit in options.only:
        rows.append([limit, *attempt(limit, 0.99, options), *attempt(limit, 1.01, options)])
        print(*rows[-1], flush=True)
    print("\n" + tabulate(rows, ["limit", "within", "s", "GB", "beyond", "s", "GB"], "github", ".3g"))


if __name__ == "__main__":
    main()
