"""Measure `local_changes` on planted errors and on clean panels.

    python -m benchmarks.event_accuracy planted STUDY...   errors in each dated study's latest period
    python -m benchmarks.event_accuracy clean              the share of simulated panels that show an event
    python -m benchmarks.event_accuracy time               ten periods of 35,000 places and 14 variables

`planted` and `time` also run Hidiroglou-Berthelot if `--banff` names a Python that has the package `banff`.
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import vicinal
from vicinal.simulation.panels import NOISES, clean_panel
from vicinal.simulation.scores import average_precision

FACTORS = (1.1, 1.25, 2.0)
WRONG_SHARE = 0.02
# Banff needs an older pandas. With so narrow an interval, it reports the effect of all but the middle places.
BANFF = """
import sys, time, banff, numpy as np, pandas as pd
pairs, seconds = np.load(sys.argv[1]), 0.0
scores = np.zeros(pairs.shape[::2])
for row, pair in zip(scores, pairs):
    old, new = (pd.DataFrame({"id": np.arange(len(it)).astype(str), "x": it}) for it in pair)
    start = time.perf_counter()
    found = banff.outlier(method="HISTORIC", indata=new, indata_hist=old, unit_id="id", var="x", mii=0.5,
                          exponent=0.5, mdm=0.05, outlier_stats=True, capture=None)
    seconds += time.perf_counter() - start
    rows = found.outstatus_detailed.to_pandas()
    middle = found.outsummary.to_pandas()["M"][0]
    bounds = np.where(rows["EFFECT"] < middle, rows["IMP_BND_L"], rows["IMP_BND_R"])
    row[rows["id"].astype(int)] = (rows["EFFECT"] - middle) / (bounds - middle)
np.savez(sys.argv[2], scores=scores, seconds=seconds)
"""


def banff_scores(python: str, pairs: np.ndarray) -> tuple[np.ndarray, float]:
    """For (series, old and new, places): each effect over its half of the interval, and Banff's seconds."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(given := Path(folder, "pairs.npy"), pairs)
        subprocess.run(
            [python, "-c", BANFF, given, found := Path(folder, "found.npz")], check=True, capture_output=True
        )
        with np.load(found) as result:
            return result["scores"], float(result["seconds"])


def planted(data: vicinal.Dataset, seeds, banff=None) -> pd.DataFrame:
    """One cell of the latest period is multiplied or divided by a factor in 2% of the places."""
    before, rows, pairs, truths = data.earlier[-1].values.to_numpy(), [], [], []
    complete = np.flatnonzero(np.isfinite(before + data.values.to_numpy()).all(axis=1))
    for factor in FACTORS:
        for seed in seeds:
            rng, values = np.random.default_rng(seed), data.values.to_numpy(copy=True)
            places = rng.choice(complete, round(WRONG_SHARE * len(complete)), replace=False)
            columns = rng.integers(values.shape[1], size=len(places))
            values[places, columns] *= factor ** rng.choice([-1, 1], len(places))
            faulty = replace(data, values=pd.DataFrame(values, data.ids, data.values.columns))
            found, wrong = vicinal.local_changes(faulty).loc[data.period], np.isin(range(len(values)), places)
            precision = average_precision(wrong, -found["score"].to_numpy())
            rows.append((factor, precision, (found["status"] == "outlier")[wrong].mean()))
            pairs += list(np.stack([before.T, values.T], axis=1))
            truths.append(wrong)
    table = pd.DataFrame(rows, columns=["factor", "vicinal", "found_as_events"])
    if banff:
        scores = banff_scores(banff, np.array(pairs))[0].reshape(len(rows), -1, len(before)).max(axis=1)
        table["banff"] = list(map(average_precision, truths, -scores))
    return table.groupby("factor").mean()


def clean(seeds) -> pd.DataFrame:
    """The share of panels with an event, and with any row in events.csv. Sizes take turns."""
    sizes, rows = [(400, 8), (60, 5), (1000, 2), (150, 15), (400, 3)], []
    for noise in NOISES:
        for seed in seeds:
            statuses = vicinal.local_changes(*clean_panel(noise, seed, *sizes[seed % len(sizes)]))["status"]
            rows.append((noise, (statuses == "outlier").any(), statuses.isin(["outlier", "unusual"]).any()))
    return pd.DataFrame(rows, columns=["noise", "event", "any_row"]).groupby("noise", sort=False).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["planted", "clean", "time"])
    parser.add_argument("studies", nargs="*", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 1010), metavar=("FROM", "TO"))
    parser.add_argument("--banff")
    options = parser.parse_args()
    if options.what == "clean":
        print(clean(range(*options.seeds)).round(3))
    if options.what == "time":
        panel, geometry, population = clean_panel("serial", 0, 35_000, 10, 14)
        start = time.process_time()
        vicinal.local_changes(panel, geometry, population)
        print(f"vicinal: {time.process_time() - start:.1f} s")
        if options.banff:
            series = panel.to_numpy().reshape(10, -1, 14).transpose(2, 0, 1)
            pairs = np.stack([series[:, :-1], series[:, 1:]], axis=2).reshape(14 * 9, 2, -1)
            print(f"banff: {banff_scores(options.banff, pairs)[1]:.1f} s")
    for study in options.studies:
        table = planted(vicinal.load(study), range(*options.seeds), options.banff)
        print(study.stem, table.round(2).T, sep="\n")


if __name__ == "__main__":
    main()
