"""The covariance stage's published tables."""

from typing import Any

import numpy as np
import pandas as pd

from vicinal.covariance.autoregression import whiten
from vicinal.covariance.chance import chance, components_without_screen, signal_components
from vicinal.covariance.estimate import Estimate, check_method, estimate, sample_of
from vicinal.covariance.patterns import Patterns
from vicinal.covariance.ranks import rank_correlation
from vicinal.covariance.rows import HEAVY_SCREEN, Rows, UnusableDataError, choose_rows, left_out
from vicinal.covariance.size_effects import without_size_effects
from vicinal.covariance.spectrum import is_null, marchenko_pastur, noise_edges
from vicinal.covariance.structure import COMPONENTS, component_table, covariance_in_units, eigenvalue_table
from vicinal.data.codes import Reason
from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency

# Differences between correlations that a reader would notice.
SCREEN_EFFECT = 0.1
LITTLE_CHANGE = 0.05

MATRICES = (
    "correlation",
    "correlation_unscreened",
    "rank_correlation",
    "covariance",
    "partial_correlation",
    "innovation_correlation",
)
COLUMNS: dict[str, dict[str, type]] = {
    **{name: {"variable": str} for name in MATRICES},
    "eigenvalues": {"rank": int}
    | dict.fromkeys(["sample", "cleaned", "share", "rho"], float)
    | {"signal": bool},
    "components": {"variable": str, "order": int} | dict.fromkeys(COMPONENTS, float),
    "screen": {"id": str, "reason": str} | dict.fromkeys(["distance", "cutoff", "population"], float),
    "screen_effects": {"variable": str, "other": str}
    | dict.fromkeys(["screened", "unscreened", "change"], float),
    "marchenko_pastur": {"x": float, "density": float},
}
BLANK_SUMMARY: dict[str, Any] = {
    "method": "",
    "estimator": "",
    "n": 0,
    "p": 0,
    "ratio": np.nan,
    "incomplete_units": 0,
    "screened_units": 0,
    "screened_share": np.nan,
    "screened_population_share": np.nan,
    "heavy_screen": False,
    "screen_reason": "",
    "mp_lower": np.nan,
    "mp_upper": np.nan,
    "noise_edge": np.nan,
    "signal_components": 0,
    "chance_correlation": np.nan,
    "largest_change": np.nan,
    "largest_eigenvalue_change": np.nan,
    "changes_little": False,
    "rho": np.nan,
    "effective_n": np.nan,
    "innovation_reason": "",
    "reason": "",
    "detail": "",
}


def covariance_tables(
    dataset: Dataset,
    joint: Joint,
    points: pd.DataFrame,
    adjacency: Adjacency,
    method: str = "rie",
    screen: bool = True,
) -> dict[str, pd.DataFrame]:
    """The tables of `COLUMNS` and a one-row `covariance_summary`. All inputs share one sorted index.

    Rank correlations are those of the variables before their transforms.
    If no covariance can be estimated, the tables have no rows and the summary gives the reason.
    """
    check_method(method)
    transformed, population = without_size_effects(dataset, joint), dataset.population
    complete = int(transformed.notna().all(axis=1).sum())
    summary = BLANK_SUMMARY | {"method": method, "n": complete, "p": transformed.shape[1]}
    summary["incomplete_units"] = len(transformed) - complete
    tables = {name: pd.DataFrame(columns=list(kinds)).astype(kinds) for name, kinds in COLUMNS.items()}
    try:
        if transformed.shape[1] < 2:
            raise UnusableDataError("Correlations need two variables.", Reason.TOO_FEW_VARIABLES)
        rows = choose_rows(transformed, screen)
    except UnusableDataError as error:
        summary |= {"reason": error.reason.value, "detail": error.columns}
        return tables | {"covariance_summary": pd.DataFrame([summary])}

    variables, ids, located = transformed.columns, transformed.index[rows.kept], points.to_numpy()
    people = np.full(len(transformed), np.nan) if population is None else population.to_numpy(dtype=float)
    fit = estimate(rows.sample, method, ids, located[rows.kept])
    unscreened = _unscreened(transformed, located, rows, method) if rows.screened.any() else fit.correlation
    tables |= {
        "correlation": _square(fit.correlation, variables),
        "correlation_unscreened": _square(unscreened, variables),
        "rank_correlation": _square(
            rank_correlation(dataset.values[variables].to_numpy(dtype=float)), variables
        ),
        "covariance": _square(covariance_in_units(fit), variables),
        "partial_correlation": _square(fit.partial_correlation, variables),
        "eigenvalues": eigenvalue_table(fit).assign(rho=np.nan),
        "components": component_table(fit, variables),
        "screen": left_out(transformed, rows).assign(population=people[~rows.kept]),
        "screen_effects": _screen_effects(fit.correlation, unscreened, variables),
        "marchenko_pastur": pd.DataFrame(
            np.transpose(marchenko_pastur(fit.sample.ratio)), columns=["x", "density"]
        ),
    }
    neighbours = Adjacency.from_graph(adjacency, ids)
    whitening, patterns = whiten(rows.sample, neighbours), Patterns.on(located[rows.kept], neighbours)
    edges = chance(rows.sample.rows, patterns)
    signals = signal_components(rows.sample, edges.eigenvalue, whitening, patterns, neighbours)[::-1]
    if signals.any() and rows.screened.any():
        cells = transformed.to_numpy(dtype=float)
        signals &= signals.cumsum() <= components_without_screen(cells[rows.complete], cells[rows.kept])
    tables["eigenvalues"]["signal"] = signals
    summary |= _screen_summary(rows, people) | _cleaning_summary(fit)
    summary |= {
        "noise_edge": edges.eigenvalue,
        "signal_components": signals.sum(),
        "chance_correlation": edges.correlation,
    }
    if whitening is None:
        summary["innovation_reason"] = Reason.NO_NEIGHBOURS.value
    else:
        tables["innovation_correlation"] = _square(whitening.correlation, variables)
        tables["eigenvalues"]["rho"] = whitening.component_rhos
        summary |= {"rho": whitening.rho, "effective_n": whitening.effective_n}
    return tables | {"covariance_summary": pd.DataFrame([summary])}


def _unscreened(data: pd.DataFrame, points: Floats, rows: Rows, method: str) -> Floats:
    sample = sample_of(np.ascontiguousarray(data.to_numpy(dtype=np.float64)[rows.complete]))
    return estimate(sample, method, data.index[rows.complete], points[rows.complete]).correlation


def _square(matrix: Floats, variables: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(
        matrix, index=variables.rename("variable"), columns=variables.rename(None)
    ).reset_index()


def _screen_effects(screened: Floats, unscreened: Floats, variables: pd.Index) -> pd.DataFrame:
    pairs = np.nonzero(np.triu(np.abs(screened - unscreened) >= SCREEN_EFFECT))
    return pd.DataFrame(
        {
            "variable": variables[pairs[0]],
            "other": variables[pairs[1]],
            "screened": screened[pairs],
            "unscreened": unscreened[pairs],
            "change": screened[pairs] - unscreened[pairs],
        }
    )


def _screen_summary(rows: Rows, population: Floats) -> dict[str, Any]:
    units = rows.screened.sum() / rows.complete.sum()
    people = np.nansum(population[rows.screened]) / (np.nansum(population[rows.complete]) or np.nan)
    return {
        "n": rows.kept.sum(),
        "screened_units": rows.screened.sum(),
        "screened_share": units,
        "screened_population_share": people,
        "heavy_screen": units > HEAVY_SCREEN or people > HEAVY_SCREEN,
        "screen_reason": rows.screen_reason,
    }


def _cleaning_summary(fit: Estimate) -> dict[str, Any]:
    sample = fit.sample
    lower, upper = noise_edges(sample.ratio)
    change = np.abs(fit.correlation - Estimate(sample, sample.eigenvalues, "sample").correlation).max()
    positive = ~is_null(sample.eigenvalues)
    return {
        "estimator": fit.estimator,
        "ratio": sample.ratio,
        "mp_lower": lower,
        "mp_upper": upper,
        "largest_change": change,
        "largest_eigenvalue_change": np.abs(
            fit.eigenvalues[positive] / sample.eigenvalues[positive] - 1
        ).max(),
        "changes_little": change < LITTLE_CHANGE,
    }
