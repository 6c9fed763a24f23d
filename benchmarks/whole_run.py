"""Time `vicinal run` and `snakemake` beside a script that does part of the work with esda.

    python -m benchmarks.whole_run --units 589 35000 --studies path/to/study.yaml
    python -m benchmarks.whole_run --units 35000 --periods 10 --alone

The demo compiles the kernels first. Memory is the peak of all of a run's processes together.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection
from contextlib import suppress
from itertools import product
from math import inf
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import psutil
import yaml
from tabulate import tabulate

from benchmarks import scenes
from vicinal.pipeline.installed import SNAKEFILE

BIN = Path(sys.executable).parent
VARIABLES = 14
LAST_YEAR = 2024
# Beyond this the peer takes many minutes, so it is given a few variables and its time for them is scaled.
PEER_WHOLE_UNITS = 4000
PEER_MOST_UNITS = 40_000


def timed(
    *command: object,
    cwd: Path,
    accepted: Collection[int] = (0,),
    most_seconds: float = inf,
    most_gigabytes: float = inf,
) -> tuple[float, float, str]:
    """Seconds, peak gigabytes and the printed text of a command, which is killed at either cap."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen([str(part) for part in command], cwd=cwd, stdout=log, stderr=log)
        while True:
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                code = process.wait(0.25)
                break
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                if peak > most_gigabytes * 1e9 or time.perf_counter() - start > most_seconds:
                    for member in family:
                        member.kill()
                    raise RuntimeError(f"stopped at {peak / 1e9:.1f} GB, {time.perf_counter() - start:.0f} s")
        seconds = time.perf_counter() - start
        log.seek(0)
        text = log.read()
    if code not in accepted:
        raise RuntimeError(text)
    return seconds, peak / 1e9, text


def generated_study(units: int, periods: int, folder: Path) -> Path:
    """With several periods, each place wanders back from the values that it has in a study of one."""
    scene = scenes.generated(units)
    scene.frame.to_file(folder / "map.gpkg")
    values = scene.data(VARIABLES)
    table = {"source": "table.csv", "id": "id"}
    if periods > 1:
        steps = np.random.default_rng(periods).normal(0.1, 0.2, (periods, *values.shape)).cumsum(axis=0)
        years = {LAST_YEAR - back: values - (steps[back] - steps[0]) for back in range(periods)}
        values, table = pd.concat(years, names=["year"]), table | {"period": "year"}
    values.round(4).to_csv(folder / "table.csv")
    study = {"boundaries": {"source": "map.gpkg", "id": "id"}, "tables": [table], "variables": list(values)}
    path = folder / f"generated-{units}{f'-{periods}-periods' if periods > 1 else ''}.yaml"
    path.write_text(yaml.safe_dump(study))
    return path


def peer_seconds(release: Path, folder: Path, cores: int) -> float | None:
    """The peer reads the joined map and values, so it is spared the reading and joining of raw files."""
    names = list(pd.read_csv(release / "tables/variables.csv")["variable"])
    units = gpd.read_file(next(release.glob("units.gpkg*")), columns=names).dropna()
    if len(units) > PEER_MOST_UNITS:
        return None
    units.to_file(folder / "peer.gpkg")
    tested = len(names) if len(units) <= PEER_WHOLE_UNITS else min(2, len(names))
    script = Path(__file__).with_name("esda_script.py")
    seconds, _, text = timed(sys.executable, script, "peer.gpkg", tested, cores, cwd=folder)
    testing = float(text.split()[-1])
    return seconds + testing * (len(names) / tested - 1)


def with_own_table(study: Path, folder: Path) -> tuple[Path, Path]:
    """A copy of the study, and of its first table, which may then be revised."""
    keys = yaml.safe_load(study.read_text())
    for source in (
        keys["boundaries"],
        *keys["tables"],
        *filter(None, (it.get("crosswalk") for it in keys["tables"])),
    ):
        source["source"] = str(study.parent / source["source"])
    table = folder / f"revised{Path(keys['tables'][0]['source']).suffix}"
    keys["tables"][0]["source"] = str(shutil.copyfile(keys["tables"][0]["source"], table))
    (copy := folder / f"own-{study.name}").write_text(yaml.safe_dump(keys, sort_keys=False))
    return copy, table


def revise(table: Path) -> None:
    """Change the last digit of the last row."""
    head, digit, rest = re.fullmatch(rb"(?s)(.*)(\d)(\D*)", table.read_bytes()).groups()
    table.write_bytes(head + b"%d" % ((int(digit) + 1) % 10) + rest)


def measure(source: Path, folder: Path, cores: int, alone: bool) -> list[object]:
    study, table = with_own_table(source, folder)
    ours = [BIN / "vicinal", "run", study, "--output", "out", "--cores", cores]
    seconds, gigabytes, _ = timed(*ours, cwd=folder)
    idle = timed(ours[0], "refresh", *ours[2:], cwd=folder)[0]
    revised = None
    if table.suffix == ".csv":
        revise(table)
        revised = timed(ours[0], "refresh", *ours[2:], cwd=folder)[0]
    peer = None if alone else peer_seconds(folder / "out/latest", folder, cores)
    plain = [BIN / "snakemake", "--snakefile", SNAKEFILE, "--cores", cores, "--configfile", study]
    snakemake = timed(*plain, cwd=folder)[0] if peer else None
    return [source.stem, seconds, gigabytes, snakemake, idle, revised, peer, peer and peer / seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--units", nargs="*", type=int, default=[589, 3100, 25_000, 35_000, 250_000])
    parser.add_argument("--studies", nargs="*", type=Path, default=[])
    parser.add_argument("--periods", type=int, default=1, help="also run each generated map with so many")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--alone", action="store_true", help="time only `vicinal run` and `refresh`")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        os.environ["NUMBA_CACHE_DIR"] = str(Path(name, "kernels"))
        first, second = (timed(BIN / "vicinal", "demo", "--output", run, cwd=Path(name))[0] for run in "ab")
        print(
            f"The demo takes {first:.0f} s at first, compiling included, and then {second:.0f} s.", flush=True
        )
        if options.periods > 1:
            # Compiles the kernels that only a dated study needs.
            measure(generated_study(589, options.periods, Path(name)), Path(name), options.cores, alone=True)
        generated = product(options.units, sorted({1, options.periods}))
        for source in [*options.studies, *generated]:
            with tempfile.TemporaryDirectory() as folder:
                study = (
                    source.resolve() if isinstance(source, Path) else generated_study(*source, Path(folder))
                )
                rows.append(measure(study, Path(folder), options.cores, options.alone))
                print(*rows[-1], flush=True)
    headers = [
        "study",
        "vicinal run",
        "GB",
        "snakemake",
        "idle refresh",
        "one cell revised",
        "esda script",
        "ratio",
    ]
    print("\n" + tabulate(rows, headers, tablefmt="github", floatfmt=".3g"))


if __name__ == "__main__":
    main()
