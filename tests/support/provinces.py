"""A made-up country of 16 provinces, whose table is delivered year after year."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset

X, Y = np.divmod(np.arange(576), 24)
IDS = pd.Index([f"{10 + x // 6 * 4 + y // 6}{x % 6}{y % 6}" for x, y in zip(X, Y, strict=True)])
POINTS = pd.DataFrame({"x": X * 1000.0, "y": Y * 1000.0}, IDS).sort_index()


def delivery(year=0, seed=0):
    rng, drift = np.random.default_rng(seed), np.random.default_rng([seed, year + 1])
    x, y = POINTS.to_numpy().T / 1000
    waves = np.column_stack([np.sin(x / 2 + it) + np.cos(y / 2 - 2 * it) for it in range(5)])
    levels = np.exp(0.2 * waves + rng.normal(0, 0.05, waves.shape) + drift.normal(0, 0.01, waves.shape))
    people = np.round(np.exp(rng.normal(9, 0.7, len(x)) + drift.normal(0, 0.01, len(x))))
    values = pd.DataFrame(levels * 1.02**year, POINTS.index, ["income", "rent", "area", "old", "young"])
    values[["income", "rent", "area"]] = (values[["income", "rent", "area"]] * [20000, 800, 90]).round(2)
    bases = pd.DataFrame({"old": people, "young": people}, values.index)
    values[bases.columns] = (values[bases.columns] * bases / 5).round() / bases * 100
    shares = pd.DataFrame({"model": "share", "scale": 100}, bases.columns)
    return Dataset.of(values, bases["old"], bases=bases, variables=shares)


def spoilt(dataset, ids, columns, change):
    values = dataset.values.copy()
    values.loc[ids, columns] = change(values.loc[ids, columns].to_numpy())
    return replace(dataset, values=values)


def figures(dataset):
    return dataset.table().drop(columns=["name", "region"])


def probable(found, least=0.5):
    rows, _ = found
    return rows[rows["probability"] >= least]
