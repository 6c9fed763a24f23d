"""The editing benchmark of `vicinal simulate outliers` over several studies, beside robpy's DDC and Banff.

    python -m benchmarks.suspect_accuracy STUDY... [--peers PYTHON]

It prints average precision by fault, seconds per table, the probable errors in each unaltered table, and how
often findings of each probability were planted. The peers need older libraries, and so a Python of their own:

    python -m venv build/peers && build/peers/bin/pip install robpy banff
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import vicinal
from benchmarks.event_accuracy import banff_scores
from vicinal.editing.detection import find_suspects
from vicinal.simulation import suspects
from vicinal.simulation.scores import average_precision
from vicinal.weights.ground import ground_points

BINS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1)
DDC = """
import sys, time, numpy as np, pandas as pd
from robpy.outliers import DDC
found = []
for table in np.load(sys.argv[1]).values():
    frame, start = pd.DataFrame(table), time.process_time()
    # It refuses a column with few distinct values, and cannot scale one that is mostly the same.
    frame = frame.loc[:, (frame.nunique() > 3) & ((frame - frame.median()).abs().median() > 0)]
    scores, filled = np.zeros(len(frame)), frame.notna().any(axis=1)
    fitted = DDC().fit(pd.DataFrame(frame[filled].to_numpy()))
    scores[filled] = np.nan_to_num(np.abs(fitted.standardized_residuals_)).max(axis=1)
    found.append([*scores, time.process_time() - start])
np.save(sys.argv[2], found)
"""


def ddc_scores(python, tables):
    """For each table, each row's largest cell residual, and the seconds."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(given := Path(folder, "tables.npz"), *tables)
        subprocess.run(
            [python, "-W", "ignore", "-c", DDC, given, found := Path(folder, "found.npy")], check=True
        )
        return [(row[:-1], row[-1]) for row in np.load(found)]


def hidiroglou_berthelot(python, trials):
    """Each value against the last period's, or else its neighbours' median. It takes no signed values."""
    pairs = []
    for _, data, points, _ in trials:
        new = suspects.logarithms(data.values, data)
        old = (
            suspects.logarithms(data.earlier[-1].values, data)
            if data.earlier
            else suspects.neighbours_median(new, points)
        )
        usable = (data.values[new.columns].min() >= 0) & ((new - old).nunique() > 3)
        pairs.append(np.exp(np.stack([old.loc[:, usable].T, new.loc[:, usable].T], axis=1)))
    scores, seconds = banff_scores(python, np.concatenate(pairs))
    parts = np.split(np.nan_to_num(scores), np.cumsum([len(it) for it in pairs])[:-1])
    return [(part.max(axis=0, initial=0), seconds * len(part) / len(scores)) for part in parts]


def of_peers(python, trials):
    logs = [suspects.logarithms(it.dataset.values, it.dataset) for it in trials]
    residuals = [suspects.residuals(it.dataset, it.points) for it in trials]
    scored = {
        "ddc_logs": ddc_scores(python, logs),
        "ddc_residuals": ddc_scores(python, residuals),
        "banff": hidiroglou_berthelot(python, trials),
    }
    return [
        (trial, name, *it) for name, found in scored.items() for trial, it in zip(trials, found, strict=True)
    ]


def of_ours(trials, findings):
    """Adds each finding's probability, and whether it was planted, to `findings`."""
    for trial in trials:
        _, data, points, is_wrong = trial
        start = time.process_time()
        found = find_suspects(data, points, order=data.order, threshold=0)
        seconds = time.process_time() - start
        yield trial, "suspects", suspects.probabilities(found, data), seconds
        yield from ((trial, *it, np.nan) for it in suspects.baselines(data, points).items())
        found = found.assign(planted=is_wrong[data.ids.get_indexer(found["id"])], earlier=len(data.earlier))
        blocks = found[found["group"] != ""].groupby("group")[["earlier", "probability", "planted"]].mean()
        findings += [
            found.loc[found["group"] == "", blocks.columns],
            blocks.assign(planted=blocks["planted"] > 0.5),
        ]


def show(title, table, decimals=2):
    print(f"\n{title}\n{table.round(decimals).to_string()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", nargs="+", type=Path)
    parser.add_argument("--replicates", type=int, default=3)
    parser.add_argument("--seed", type=int, default=81840)
    parser.add_argument("--peers", help="a Python that has robpy and banff")
    parser.add_argument("--save", type=Path, help="a CSV file for the score of each trial")
    given = parser.parse_args()
    rows, findings, clean = [], [], []
    for path in given.studies:
        dataset = vicinal.load(path)
        points = ground_points(dataset.geometry)
        for table in suspects.histories(dataset):
            clean.append((path.stem, len(table.earlier), *table.values.shape, suspects.alarms(table, points)))
        for replicate in range(given.replicates):
            trials = list(suspects.trials(dataset, points, np.random.default_rng([given.seed, replicate])))
            scored = [*of_ours(trials, findings), *(of_peers(given.peers, trials) if given.peers else ())]
            rows += [
                (
                    path.stem,
                    replicate,
                    len(it.dataset.earlier),
                    it.fault,
                    name,
                    average_precision(it.is_wrong, -scores),
                    seconds,
                )
                for it, name, scores, seconds in scored
            ]
    table = pd.DataFrame(
        rows, columns=["study", "replicate", "earlier", "fault", "detector", "precision", "seconds"]
    )
    if given.save:
        table.to_csv(given.save, index=False)
    for earlier, part in table.groupby("earlier"):
        by_study = part.pivot_table("precision", ["fault", "study"], "detector", sort=False)
        means = by_study.groupby("fault", sort=False).mean()
        show(
            f"Average precision, {earlier} earlier periods",
            pd.concat([means, means.mean().to_frame("mean").T]),
        )
        show("Of suspects, by study", by_study["suspects"].unstack(sort=False))
    show("Seconds per table", table.pivot_table("seconds", "study", "detector", sort=False), 3)
    show(
        "Unaltered tables",
        pd.DataFrame(clean, columns=["study", "earlier", "places", "variables", "probable"]),
    )
    found = pd.concat(findings).astype(float)
    bins = found.groupby(["earlier", pd.cut(found["probability"], BINS)], observed=True)
    show(
        "Calibration",
        bins.agg(findings=("planted", "size"), said=("probability", "mean"), planted=("planted", "mean")),
    )


if __name__ == "__main__":
    main()
