"""Time each feature beside its fastest peer, on one thread each, and print one table."""

import argparse
import os
import pkgutil
import time
from importlib import import_module
from pathlib import Path

# Before numpy and numba are imported; R inherits them too.
os.environ.update(dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"))

import pandas as pd
from tabulate import tabulate

from benchmarks import cases, scenes
from benchmarks.harness import measure

STAGES = [module.name for module in pkgutil.iter_modules(cases.__path__)]
COLUMNS = ["work", "map", "units", "variables", "seconds", "peer", "peer_seconds", "ratio", "target"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--units", nargs="*", type=int, default=[589, 3100, 35_000, 250_000])
    parser.add_argument("--maps", nargs="*", type=Path, default=[], help="real boundary files to add")
    parser.add_argument("--only", default="", help="time only the work whose name holds this text")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, for a busy machine")
    parser.add_argument("--csv", type=Path, help="also write the table here")
    return parser.parse_args()


def all_cases(options: argparse.Namespace):
    modules = [import_module(f"benchmarks.cases.{stage}") for stage in options.stages]
    for module in modules:
        for case in getattr(module, "once", list)():
            yield {}, case
    on_maps = [module for module in modules if hasattr(module, "cases")]
    makers = [(scenes.generated, n) for n in options.units] + [(scenes.real, path) for path in options.maps]
    for make, source in makers if on_maps else []:
        scene = make(source)
        for module in on_maps:
            for case in module.cases(scene):
                yield {"map": scene.name, "units": scene.units}, case


def main() -> None:
    options = arguments()
    clock = time.process_time if options.cpu_time else time.perf_counter
    rows = []
    for where, case in all_cases(options):
        if options.only.casefold() in case.work.casefold():
            rows.append(where | measure(case, clock))
            print(
                *(f"{cell:.3g}" if isinstance(cell, float) else cell for cell in rows[-1].values()),
                flush=True,
            )
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"units": "Int64", "variables": "Int64"})
    table = table.sort_values(["work", "variables", "units"], kind="stable")
    if options.csv:
        table.to_csv(options.csv, index=False)
    cells = table.astype(object).where(table.notna(), None).to_numpy()
    print("\n" + tabulate(cells, COLUMNS, tablefmt="github", floatfmt=".3g"))


main()
