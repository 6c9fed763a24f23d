"""The library's regression."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.dependence.options import Options
from vicinal.errors import InputError
from vicinal.frames import aligned, numeric_frame
from vicinal.modelling.model import Model
from vicinal.modelling.sample import Sample
from vicinal.modelling.tables import model_tables
from vicinal.robust.blas import one_blas_thread
from vicinal.weights.adjacency import Adjacency

# Fewer shuffles cannot reach a p-value of 0.05.
LEAST_PERMUTATIONS = 19


@dataclass(frozen=True, eq=False)
class Regression:
    """The rows of a model's tables in a release. `summary` is its row of models.csv."""

    summary: pd.DataFrame
    coefficients: pd.DataFrame
    fits: pd.DataFrame
    tests: pd.DataFrame
    impacts: pd.DataFrame
    residuals: pd.DataFrame
    zones: pd.DataFrame

    @property
    def recommendation(self) -> str:
        """`ols`, `robust`, `error` or `lag`; empty if nothing could be fitted."""
        return str(self.summary["recommended"].iloc[0])


def regression(
    y: pd.Series | str,
    X: pd.DataFrame | pd.Series | Dataset,
    graph: Any,
    *,
    population: pd.Series | None = None,
    errors: pd.Series | None = None,
    permutations: int = 999,
    seed: int = 1,
) -> Regression:
    """Fit `y` on predictors in four ways, and test whether what they leave unexplained is clustered.

    Parameters
    ----------
    y : the values to explain, by place, or the name of the variable of `X` that holds them.
    X : a column per predictor, or a Dataset, as from `dataset.select([...])`, which brings its counts,
        margins and population. A constant is added. Places with a gap are left out, and so are predictors
        that are constant or follow from earlier ones.
    graph : a libpysal `Graph` or `W`. Its weights are row-standardised. Islands stay in the fits.
    population : each place's size, or the base of `y`. Give it for any rate: residuals are then shuffled
        and judged among places of like size.
    errors : the standard errors of `y`, if it is a survey estimate.
    permutations, seed : of the residuals' shuffles.

    Returns
    -------
    `.summary` answers the question, and `.recommendation` names the fit to quote. `.coefficients` and `.fits`
    have the estimators `ols`, `robust`, `error` and `lag`, `.tests` the Moran and Lagrange multiplier tests,
    `.impacts` the lag model's, `.residuals` a row per place and `.zones` one per zone of residuals.
    Whatever cannot be computed has a `reason`.

    >>> import numpy as np
    >>> from libpysal.weights import lat2W
    >>> east, north = np.divmod(np.arange(100), 10)
    >>> y = pd.Series(2 * east + north + np.random.default_rng(1).normal(size=100))
    >>> for by in ({"east": east}, {"east": east, "north": north}):
    ...     print(regression(y, pd.DataFrame(by), lat2W(10, 10)).summary["verdict"].item())
    still_clustered
    no_longer_clustered
    """
    Options(permutations=permutations, seed=seed)
    if permutations < LEAST_PERMUTATIONS:
        raise InputError(f"`permutations` must be at least {LEAST_PERMUTATIONS}, got {permutations}.")
    dataset = _response_first(y, X)
    if isinstance(errors, pd.Series):
        errors = errors.rename(dataset.values.columns[0])
    dataset = Dataset.of(dataset, population, errors=errors)
    model = Model(Sample.of(dataset), Adjacency.from_graph(graph, dataset.ids), permutations, seed)
    with one_blas_thread():
        return Regression(**model_tables(model))


def _response_first(y: pd.Series | str, predictors: pd.DataFrame | pd.Series | Dataset) -> Dataset:
    dataset = Dataset.of(predictors)
    if isinstance(y, str):
        return dataset.select([y, *(name for name in dataset.values.columns if name != y)])
    if not isinstance(y, pd.Series):
        raise InputError(f"`y` must be a Series indexed by place, or a name in `X`, got {type(y).__name__}.")
    if isinstance(predictors, Dataset):
        raise InputError("With a Dataset as `X`, give `y` as the name of one of its variables.")
    response = numeric_frame(y.rename("(y)"))
    return Dataset.of(pd.concat([response, aligned(dataset.values, response.index, "`X`")], axis=1))
