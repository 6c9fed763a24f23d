"""Time `vicinal run` and `snakemake` beside a script that does part of the work with esda.

    python -m benchmarks.whole_run --units 589 35000 --studies path/to/study.yaml

The demo compiles the kernels first. Memory is the peak of all of a run's processes together.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import geopandas as gpd
import pandas as pd
import psutil
import yaml
from tabulate import tabulate

from benchmarks import scenes
from vicinal.pipeline.installed import SNAKEFILE

BIN = Path(sys.executable).parent
VARIABLES = 14
# Beyond this the peer takes many minutes, so it is given a few variables and its time for them is scaled.
PEER_WHOLE_UNITS = 4000
PEER_MOST_UNITS = 40_000


def timed(*command: object, cwd: Path) -> tuple[float, float, str]:
    """Seconds, peak gigabytes and the printed text of a command."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen([str(part) for part in command], cwd=cwd, stdout=log, stderr=log)
        while True:
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                code = process.wait(0.2)
                break
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
        seconds = time.perf_counter() - start
        log.seek(0)
        text = log.read()
    if code:
        raise RuntimeError(text)
    return seconds, peak / 1e9, text


def generated_study(units: int, folder: Path) -> Path:
    scene = scenes.generated(units)
    scene.frame.to_file(folder / "map.gpkg")
    values = scene.data(VARIABLES)
    values.round(4).to_csv(folder / "table.csv")
    study = {
        "boundaries": {"source": "map.gpkg", "id": "id"},
        "tables": [{"source": "table.csv", "id": "id"}],
        "variables": list(values),
    }
    (folder / f"generated-{units}.yaml").write_text(yaml.safe_dump(study))
    return folder / f"generated-{units}.yaml"


def peer_seconds(release: Path, folder: Path, cores: int) -> float | None:
    """The peer reads the joined map and values, so it is spared the reading and joining of raw files."""
    names = list(pd.read_csv(release / "tables/variables.csv")["variable"])
    units = gpd.read_file(release / "units.gpkg", columns=names).dropna()
    if len(units) > PEER_MOST_UNITS:
        return None
    units.to_file(folder / "peer.gpkg")
    tested = len(names) if len(units) <= PEER_WHOLE_UNITS else min(2, len(names))
    script = Path(__file__).with_name("esda_script.py")
    seconds, _, text = timed(sys.executable, script, "peer.gpkg", tested, cores, cwd=folder)
    testing = float(text.split()[-1])
    return seconds + testing * (len(names) / tested - 1)


def measure(study: Path, folder: Path, cores: int, alone: bool) -> list[object]:
    ours = [BIN / "vicinal", "run", study, "--output", "out", "--cores", cores]
    seconds, gigabytes, _ = timed(*ours, cwd=folder)
    idle = timed(ours[0], "refresh", *ours[2:], cwd=folder)[0]
    peer = None if alone else peer_seconds(folder / "out/latest", folder, cores)
    plain = [BIN / "snakemake", "--snakefile", SNAKEFILE, "--cores", cores, "--configfile", study]
    snakemake = timed(*plain, cwd=folder)[0] if peer else None
    return [study.stem, seconds, gigabytes, snakemake, idle, peer, peer and peer / seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--units", nargs="*", type=int, default=[589, 3100, 25_000, 35_000, 250_000])
    parser.add_argument("--studies", nargs="*", type=Path, default=[])
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--alone", action="store_true", help="time only `vicinal run` and an idle refresh")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        os.environ["NUMBA_CACHE_DIR"] = str(Path(name, "kernels"))
        first, second = (timed(BIN / "vicinal", "demo", "--output", run, cwd=Path(name))[0] for run in "ab")
        print(
            f"The demo takes {first:.0f} s at first, compiling included, and then {second:.0f} s.", flush=True
        )
        for source in [*options.studies, *options.units]:
            with tempfile.TemporaryDirectory() as folder:
                study = (
                    source.resolve() if isinstance(source, Path) else generated_study(source, Path(folder))
                )
                rows.append(measure(study, Path(folder), options.cores, options.alone))
                print(*rows[-1], flush=True)
    headers = ["study", "vicinal run", "GB", "snakemake", "idle refresh", "esda script", "ratio"]
    print("\n" + tabulate(rows, headers, tablefmt="github", floatfmt=".3g"))


if __name__ == "__main__":
    main()
