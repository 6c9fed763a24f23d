"""Which metric's five nearest best predict a held-out indicator, and what one wrong cell does to the lists.

python -m benchmarks.similar_accuracy STUDY.yaml ...
python -m benchmarks.similar_accuracy 250000    # time and recall on this many simulated places
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd

import vicinal
from vicinal.data.joint import joint_variables
from vicinal.robust.scale import standardise
from vicinal.similarity.metric import coordinates
from vicinal.similarity.search import nearest
from vicinal.similarity.tables import LEAST_PRESENT, find_similar

K, WRONG_CELLS, VARIABLES, CHECKED = 5, 20, 14, 500


def held_out_errors(dataset) -> dict[str, float]:
    """The absolute error of the five's mean over that of the map's median, averaged over the indicators.

    Every place with the held-out value counts. One without a list is predicted by the median.
    """
    joint, errors = joint_variables(dataset).values, []
    for name in joint:
        truth, rest = standardise(joint[name]), joint.drop(columns=name)
        known = ~np.isnan(truth)
        present = rest.notna().mean(axis=1).to_numpy()
        plain = {"z-scores": dataset.values[rest.columns], "transformed z-scores": rest}
        spaces = {key: ((it - it.mean()) / it.std()).fillna(0).to_numpy() for key, it in plain.items()}
        spaces |= {f"whitening {it}": coordinates(rest, it) for it in (0, 0.5, 1)}
        spaces["ours"] = coordinates(rest)
        errors.append({})
        for key, points in spaces.items():
            rows = nearest(points, K, present >= LEAST_PRESENT, known & (present == 1)).rows
            guess = np.where(rows[:, 0] >= 0, truth[rows].mean(axis=1), 0)
            errors[-1][key] = np.abs(truth - guess)[known].mean() / np.abs(truth[known]).mean()
    return pd.DataFrame(errors).mean().to_dict()


def changed_by_a_wrong_cell(dataset) -> dict[str, float]:
    """The percentage of the other places' similar places that a tenfold cell replaces."""
    rng, joint, shares = np.random.default_rng(17), joint_variables(dataset), []
    before = find_similar(joint, K).rows
    for _ in range(WRONG_CELLS):
        row, name = rng.choice(np.flatnonzero(before[:, 0] >= 0)), rng.choice(joint.values.columns)
        values = dataset.values.copy()
        values.loc[dataset.ids[row], name] *= 10
        if dataset.models.get(name) == "share":
            # A run sets aside a count above its base.
            values[name] = values[name].mask(values[name] > dataset.variables["scale"][name])
        after = find_similar(joint_variables(replace(dataset, values=values)), K).rows
        kept = (before[:, :, None] == after[:, None]).any(axis=2)
        others = (before[:, 0] >= 0) & (np.arange(len(before)) != row)
        shares.append(100 * (1 - kept[others].mean()))
    return {"median % changed": np.median(shares), "most % changed": max(shares)}


def at_scale(n: int) -> dict[str, float]:
    """On Gaussian indicators with correlations 0.5 ** lag. `recall` is the share of the true five found."""
    lags = np.abs(np.subtract.outer(np.arange(VARIABLES), np.arange(VARIABLES)))
    data = pd.DataFrame(
        np.random.default_rng(17).normal(size=(n, VARIABLES)) @ np.linalg.cholesky(0.5**lags).T
    )
    vicinal.similar_places(data[:100])
    start = time.process_time()
    table = vicinal.similar_places(data)
    seconds = time.process_time() - start
    points, found = (
        coordinates(joint_variables(vicinal.Dataset.of(data)).values),
        table["similar_id"].to_numpy(),
    )
    squares = (points**2).sum(axis=1)
    true = (np.argpartition(squares - 2 * (points @ points[at]), K)[: K + 1].copy() for at in range(CHECKED))
    recall = np.mean([np.isin(found[K * at : K * at + K], it) for at, it in enumerate(true)])
    return {"CPU seconds": seconds, "proven exact": (table["reason"] == "").mean(), "recall": recall}


def measured(what: str) -> dict[str, float]:
    if what.isdigit():
        return at_scale(int(what))
    dataset = vicinal.load(what)
    return held_out_errors(dataset) | changed_by_a_wrong_cell(dataset)


if __name__ == "__main__":
    print(pd.DataFrame({what: measured(what) for what in sys.argv[1:]}).T.round(3).to_string())
