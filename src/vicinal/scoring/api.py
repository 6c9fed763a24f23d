"""A composite index, such as deprivation."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason
from vicinal.data.dataset import Dataset
from vicinal.data.index_parts import signed_weights
from vicinal.errors import InputError, suggestion
from vicinal.robust.blas import one_blas_thread
from vicinal.scoring.intervals import rank_intervals, weighted
from vicinal.scoring.parts import LARGEST_SCORE, scored
from vicinal.scoring.structure import cleaned_covariance, filled, influence

FEWEST_PLACES = 10
# A place needs values for more than half of the weight, whatever rounding makes of a half.
LEAST_WEIGHT = 0.5 + 1e-9
RANKS = ["rank", "rank_low", "rank_high"]


@dataclass(frozen=True)
class CompositeIndex:
    scores: pd.DataFrame
    """By id: score, rank, rank_low, rank_high, gaps, reason."""
    weights: pd.DataFrame
    """By variable: direction, weight, effective_weight, correlation, against, reason."""


@one_blas_thread()
def composite_index(
    data: pd.DataFrame | Dataset,
    *,
    up: Sequence[Hashable] = (),
    down: Sequence[Hashable] = (),
    weights: Mapping[Any, float] | None = None,
    errors: pd.DataFrame | None = None,
    confidence: float = 0.9,
    seed: int = 1,
) -> CompositeIndex:
    """Score and rank places by the weighted mean of their variables' normal scores.

    Parameters
    ----------
    data
        Places x variables. A Dataset brings its margins of error and its counts, whose chance is allowed for.
    up, down
        The variables that raise the index, and those that lower it: two or more in all.
    weights
        Positive, by variable. One that is not named has 1.
    errors
        Standard errors of any of the variables.
    confidence
        The level of the ranks' intervals. They allow for errors, gaps, and each weight from half to double.
    seed
        Seeds the draws behind the intervals.

    Returns
    -------
    `scores`, indexed like the data, in which rank 1 is the highest score, and `weights`, by variable.
    A place without values for more than half of the weight has a `reason` and no score.

    >>> data = pd.DataFrame({"poverty": np.arange(20.0), "income": -np.arange(20.0) ** 2})
    >>> composite_index(data, up=["poverty"], down=["income"]).scores["rank"].tail(3).tolist()
    [3, 2, 1]
    """
    up, down = ([it] if isinstance(it, str) else list(it) for it in (up, down))
    if not isinstance(weights, Mapping | pd.Series | None):
        raise InputError("Give `weights` by variable, as in {'income': 2}.")
    if not 0.5 <= confidence < 1:
        raise InputError(f"`confidence` must be from 0.5 to below 1, as in 0.9, and is {confidence}.")
    stated = pd.Series(signed_weights(up, down, {} if weights is None else dict(weights)))
    dataset = _parts_of(data, [*up, *down], errors)
    # In the order of their names, so that the order of the parts changes no draw.
    names = sorted(stated.index, key=str)
    scores, parts = _index(dataset.select(names), stated[names].to_numpy(), confidence, seed)
    order = data.index if isinstance(data, pd.DataFrame) else dataset.ids
    return CompositeIndex(scores.reindex(order), parts.reindex(stated.index).rename_axis("variable"))


def _parts_of(data: pd.DataFrame | Dataset, names: list[Hashable], errors: pd.DataFrame | None) -> Dataset:
    """Other columns of a frame may hold anything."""
    frame = data if isinstance(data, pd.DataFrame) else Dataset.of(data).values
    for name in names:
        if name not in frame.columns:
            advice = suggestion(str(name), map(str, frame.columns))
            raise InputError(f"The index names {name!r}, which is no variable. {advice}")
    if not isinstance(data, pd.DataFrame):
        return Dataset.of(data, errors=errors)
    with_errors = [it for it in getattr(errors, "columns", ()) if it in frame.columns and it not in names]
    return Dataset.of(frame[names + with_errors], errors=errors)


def _index(
    dataset: Dataset, signed: np.ndarray, confidence: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    values, weights = dataset.values, np.abs(signed)
    if dataset.population is not None:
        values = values.mask(dataset.population <= 0, axis=0)
    complete = values.notna().all(axis=1).to_numpy()
    faults = _faults(values, complete)
    parts = pd.DataFrame({"direction": np.where(signed > 0, "up", "down"), "weight": weights}, values.columns)
    parts = parts.assign(effective_weight=np.nan, correlation=np.nan, against=False, reason=faults)
    table = pd.DataFrame(np.nan, dataset.ids, ["score", *RANKS]).assign(gaps=values.isna().sum(axis=1))
    if any(faults):
        table["reason"] = next(filter(None, faults))
    else:
        scores, errors = np.stack([scored(dataset, it, values[it].to_numpy()) for it in values], axis=-1)
        scores *= np.sign(signed)
        covariance = cleaned_covariance(pd.DataFrame(scores[complete], dataset.ids[complete]))
        parts = parts.assign(**influence(covariance, weights, complete.sum()))
        ranked = ~np.isnan(scores) @ weights > LEAST_WEIGHT
        scores, doubt = filled(scores[ranked], covariance, weights)
        scores = np.clip(scores, -LARGEST_SCORE, LARGEST_SCORE)
        ranks = rank_intervals(scores, errors[ranked], doubt, weights, confidence, seed)
        table.loc[ranked, ["score", *RANKS]] = np.column_stack([weighted(scores, weights), *ranks])
        table["reason"] = np.where(ranked, "", Reason.MISSING.value)
    return table.astype(dict.fromkeys(RANKS, "Int64")), parts


def _faults(values: pd.DataFrame, complete: np.ndarray) -> list[str]:
    """Why each part stops the index, or "". Too few complete places are laid at the gappiest."""
    if complete.sum() < FEWEST_PLACES:
        known = values.count()
        return np.where(known == known.min(), Reason.TOO_FEW_UNITS.value, "").tolist()
    return np.where(values[complete].min() == values[complete].max(), Reason.CONSTANT.value, "").tolist()
