"""The editing benchmark: one kind of fault at a time in a real table, and how early its places are ranked."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.editing.detection import find_suspects
from vicinal.errors import NotApplicableError
from vicinal.frames import Flags, Floats
from vicinal.simulation.faults import FAULTS, with_fault
from vicinal.simulation.scores import average_precision
from vicinal.simulation.sites import window
from vicinal.weights.nearest import nearest

MOST_PLACES, EARLIER_PERIODS, NEIGHBOURS = 3200, 3, 10
PROBABLE, PER_PLACES = 0.9, 2000
KEPT_SHARE, TRIMMINGS, RIDGE = 0.75, 5, 1e-3


class Trial(NamedTuple):
    fault: str
    dataset: Dataset
    points: pd.DataFrame
    is_wrong: Flags
    """By place."""


def histories(dataset: Dataset) -> list[Dataset]:
    """The current period alone and, if there are any, with its last earlier ones."""
    alone = replace(dataset, earlier=())
    return (
        [alone, replace(dataset, earlier=dataset.earlier[-EARLIER_PERIODS:])] if dataset.earlier else [alone]
    )


def trials(dataset: Dataset, points: pd.DataFrame, rng: np.random.Generator) -> Iterator[Trial]:
    """Each fault that the table can have. Of a large map, adjacent places are taken."""
    part = dataset.at(window(points, MOST_PLACES, rng))
    for table in histories(part):
        for fault in FAULTS:
            with suppress(NotApplicableError):
                faulty, wrong = with_fault(table, fault, rng)
                yield Trial(fault, faulty, points.loc[part.ids], np.asarray(wrong.any(axis=1)))


def editing_scores(
    dataset: Dataset, points: pd.DataFrame, rng: np.random.Generator
) -> Iterator[tuple[int, str, str, str, float]]:
    """Earlier periods, fault, detector, measure and value."""
    if len(points) <= NEIGHBOURS:
        return
    for fault, faulty, places, is_wrong in trials(dataset, points, rng):
        found = find_suspects(faulty, places, order=faulty.order, threshold=0)
        for name, scores in {"suspects": probabilities(found, faulty), **baselines(faulty, places)}.items():
            yield len(faulty.earlier), fault, name, "average_precision", average_precision(is_wrong, -scores)
    for table in histories(dataset.at(window(points, MOST_PLACES, rng))):
        rate = PER_PLACES * alarms(table, points.loc[table.ids]) / len(table.ids)
        yield len(table.earlier), "none", "suspects", "probable_errors", rate


def probabilities(found: pd.DataFrame, dataset: Dataset) -> Floats:
    """Each place's highest."""
    return found.groupby("id")["probability"].max().reindex(dataset.ids).to_numpy(float)


def alarms(dataset: Dataset, points: pd.DataFrame) -> int:
    """How many findings are probable errors. A block is one."""
    groups = find_suspects(dataset, points, order=dataset.order, threshold=PROBABLE)["group"]
    return int(((groups == "") | ~groups.duplicated()).sum())


def baselines(dataset: Dataset, points: pd.DataFrame) -> dict[str, Floats]:
    """What a careful person would do by hand: a place's largest residual, or their trimmed distance."""
    scores = residuals(dataset, points).fillna(0).to_numpy()
    kept = np.ones(len(scores), bool)
    for _ in range(TRIMMINGS):
        centred = scores - scores[kept].mean(axis=0)
        scatter = centred[kept].T @ centred[kept] / kept.sum() + RIDGE * np.eye(scores.shape[1])
        distances = (centred @ np.linalg.inv(scatter) * centred).sum(axis=1)
        kept = distances <= np.quantile(distances, KEPT_SHARE)
    return {"largest_residual": np.abs(scores).max(axis=1, initial=0), "mahalanobis": distances}


def residuals(dataset: Dataset, points: pd.DataFrame) -> pd.DataFrame:
    """Logarithms, or their change since the last period, minus the neighbours' median, over the MAD."""
    own = logarithms(dataset.values, dataset)
    if dataset.earlier:
        own -= logarithms(dataset.earlier[-1].values, dataset)
    gaps = own - neighbours_median(own, points)
    spread = (gaps - gaps.median()).abs()
    return gaps / spread.median().where(spread.median() > 0, spread.mean())


def logarithms(values: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """A zero counts as half the least value. Signed variables stay as they are, and sizes are left out."""
    now = dataset.values
    logs = np.log(values.clip(lower=now.where(now > 0).min().fillna(1) / 2, axis=1))
    mixed = np.where((now < 0).any(), values, logs)
    return pd.DataFrame(mixed, now.index, now.columns).loc[:, ~dataset.variables["size_only"].to_numpy(bool)]


def neighbours_median(values: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    around = np.sort(values.to_numpy()[nearest(points.to_numpy(), NEIGHBOURS)[0]], axis=1)
    # Missing values are sorted last.
    present = np.isfinite(around).sum(axis=1, keepdims=True)
    middle = np.take_along_axis(around, np.concatenate([(present - 1) // 2, present // 2], axis=1), axis=1)
    return pd.DataFrame(middle.mean(axis=1), values.index, values.columns)
