"""Empirical Bayes standardisation of rates (Assunção and Reis 1999), for binomial and Poisson counts.

Small places have noisy rates, and small places lie together: tests on plain rates mistake that for a pattern.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.dataset import MODELS, Dataset
from vicinal.dependence.moments import is_constant
from vicinal.errors import InputError, suggestion
from vicinal.frames import Floats


@dataclass(frozen=True)
class RateFit:
    """The overall rate, and each unit's standard deviation around it, in the units of the rates."""

    mean: float
    spread: Floats

    def adjusted(self, rates: Floats) -> Floats:
        """The z-scores of rates, shape (n,)."""
        return (rates - self.mean) / self.spread

    def rates(self, adjusted: Floats) -> Floats:
        """The rates that have these z-scores: the inverse of `adjusted`."""
        return self.mean + adjusted * self.spread


def fit_rates(rates: Floats, bases: Floats, model: str, scale: float = 1.0) -> RateFit:
    """Fit rates of `scale` * count / base, shape (n,). Units without a rate or a positive base get NaN.

    A count's variance is binomial under the model `share`, and Poisson under `events`.
    """
    if model not in MODELS:
        raise InputError(f"Unknown count model {model!r}. {suggestion(model, MODELS)}")
    known = ~np.isnan(rates) & (bases > 0)
    spread = np.full(len(rates), np.nan)
    plain, base = rates[known] / scale, bases[known]
    if not known.any() or is_constant(plain):
        # Equal rates stay as they are: standardising would blow their rounding errors up into a pattern.
        spread[known] = 1.0
        return RateFit(0.0, spread)
    mean = float(np.average(plain, weights=base))
    chance = max(0.0, mean * (1 - mean) if model == "share" else mean)
    between = max(0.0, float(np.average((plain - mean) ** 2, weights=base) - chance / base.mean()))
    spread[known] = scale * np.sqrt(between + chance / base)
    return RateFit(scale * mean, spread)


def rate_scale(rates: Floats, counts: Floats, bases: Floats) -> float:
    """The factor in rate = factor * count / base, such as 100 for a percentage."""
    known = ~np.isnan(rates) & (bases > 0) & (counts > 0)
    return float((rates[known] * bases[known]).sum() / counts[known].sum()) if known.any() else 1.0


def tested_values(dataset: Dataset) -> pd.DataFrame:
    """The values that tests of dependence get: the dataset's `adjusted_values`."""
    if not dataset.models:
        return dataset.values
    return adjusted_values(dataset.values, dataset.counts, dataset.bases, dataset.models)


def adjusted_values(
    values: pd.DataFrame, counts: pd.DataFrame, bases: pd.DataFrame, models: Mapping[Any, str]
) -> pd.DataFrame:
    """`values`, with each variable that has a count model replaced by its empirical Bayes z-scores.

    The frames are aligned by index. `counts` and `bases` need a column only for variables with a model.
    """
    adjusted = values.astype(np.float64)
    for name in values.columns:
        if models.get(name):
            rates, count, base = (
                frame[name].reindex(values.index).to_numpy(np.float64, na_value=np.nan)
                for frame in (values, counts, bases)
            )
            fit = fit_rates(rates, base, models[name], rate_scale(rates, count, base))
            adjusted[name] = fit.adjusted(rates)
    return adjusted
