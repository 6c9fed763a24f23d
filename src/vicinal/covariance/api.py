"""Cleaned covariance and correlation matrices."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from vicinal.covariance.autoregression import Whitening, whiten
from vicinal.covariance.estimate import check_method, estimate
from vicinal.covariance.ranks import rank_correlation
from vicinal.covariance.rows import HEAVY_SCREEN, Rows, choose_rows, left_out
from vicinal.covariance.size_effects import without_size_effects
from vicinal.covariance.structure import component_table, covariance_in_units, eigenvalue_table
from vicinal.data.codes import Reason
from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.errors import InputError, some
from vicinal.frames import Floats, aligned
from vicinal.robust.blas import one_blas_thread
from vicinal.weights.adjacency import Adjacency

if TYPE_CHECKING:
    from geopandas import GeoSeries


@dataclass(frozen=True)
class CleanCovariance:
    """Matrices are labelled by variable on both axes."""

    covariance: pd.DataFrame
    correlation: pd.DataFrame
    partial_correlation: pd.DataFrame
    eigenvalues: pd.DataFrame
    """rank, sample, cleaned, share; with a graph also each component's rho."""
    components: pd.DataFrame
    """variable, order, component_1 ... component_5."""
    left_out: pd.DataFrame
    """id, reason (screened or incomplete), distance, cutoff."""
    n: int
    """The rows used."""
    estimator: str
    """The method, or for cross-validation its folds: `blocked` or `random_folds`."""
    _data: pd.DataFrame = field(kw_only=True, repr=False)
    innovation_correlation: pd.DataFrame | None = None
    """With a graph: the correlation of what is left once neighbours are filtered out."""
    rho: float | None = None
    effective_n: float | None = None

    @cached_property
    def rank_correlation(self) -> pd.DataFrame:
        """Neither screened nor cleaned: `data.corr(method="spearman")`."""
        names = self._data.columns
        return pd.DataFrame(rank_correlation(self._data.to_numpy(dtype=float)), names, names)


@one_blas_thread()
def clean_covariance(
    data: pd.DataFrame | Dataset,
    geometry: "GeoSeries | None" = None,
    method: str = "rie",
    *,
    screen: bool = True,
    standardise: bool = True,
    graph: Any = None,
    crs: Any = None,
) -> CleanCovariance:
    """Estimate the covariance of `data` (units x variables), with less sampling noise in its eigenvalues.

    `method` is `rie` (Ledoit & Péché 2011), `blocked` (cross-validation over eight blocks of `geometry`, or
    ten folds without it), or for comparison `linear`, `clipping` or `sample`. Incomplete rows are left out,
    and with `screen` so are outlying ones. Frames are taken as they are; a Dataset's variables are chosen and
    transformed as in a run, and it brings its geometry.

    The correlation matrix is cleaned and the variances kept, so units of measurement do not matter. With
    `standardise=False` the covariance itself is cleaned, as in the literature on variables with one unit.
    A libpysal `graph` adds the innovation correlation and the effective sample size.

    `crs` replaces the geometry's.

    Returns a `CleanCovariance`: `.covariance`, `.correlation` and `.partial_correlation` by variable,
    `.eigenvalues`, `.components`, and the rows that were `.left_out`.

    >>> import numpy as np
    >>> data = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 60)))
    >>> bool(clean_covariance(data).eigenvalues["cleaned"].min() > 0.5)
    True
    """
    check_method(method)
    dataset = Dataset.of(data)
    data = _transformed(dataset) if isinstance(data, Dataset) else dataset.values
    geometry = dataset.geometry if geometry is None else geometry
    rows = choose_rows(data, screen, standardise)
    _warn_about_screen(rows)
    ids = data.index[rows.kept]
    points = None if geometry is None else _points(geometry, ids, crs)
    fit = estimate(rows.sample, method, ids, points)

    def labelled(matrix: Floats) -> pd.DataFrame:
        return pd.DataFrame(matrix, index=data.columns, columns=data.columns)

    eigenvalues = eigenvalue_table(fit, 1.0 if standardise else fit.sample.scales[0] ** 2)
    spatial: dict[str, Any] = {}
    if graph is not None:
        whitening = _whitening(rows, graph, ids)
        eigenvalues["rho"] = whitening.component_rhos
        spatial = {
            "innovation_correlation": labelled(whitening.correlation),
            "rho": whitening.rho,
            "effective_n": whitening.effective_n,
        }
    return CleanCovariance(
        covariance=labelled(covariance_in_units(fit, standardise)),
        correlation=labelled(fit.correlation),
        partial_correlation=labelled(fit.partial_correlation),
        eigenvalues=eigenvalues,
        components=component_table(fit, data.columns),
        left_out=left_out(data, rows),
        n=len(ids),
        estimator=fit.estimator,
        _data=dataset.select(data.columns).values,
        **spatial,
    )


def _transformed(dataset: Dataset) -> pd.DataFrame:
    joint = joint_variables(dataset)
    if joint.values.columns.empty:
        reasons = some(f"{name}: {reason}" for name, reason in joint.variables["reason"].items())
        raise InputError(f"No variable can be used ({reasons}). Add others, or pass the dataset's `values`.")
    return without_size_effects(dataset, joint)


def _points(geometry: "GeoSeries", ids: pd.Index, crs: Any) -> Floats:
    from vicinal.weights.geometry import checked_geometry
    from vicinal.weights.ground import ground_points

    # Blocks need only be compact, which they are in degrees too.
    shapes = checked_geometry(aligned(geometry, ids, "the geometry"), crs, needs_lengths=False)
    return ground_points(shapes).to_numpy()


def _whitening(rows: Rows, graph: Any, ids: pd.Index) -> Whitening:
    whitening = whiten(rows.sample, Adjacency.from_graph(graph, ids))
    if whitening is None:
        raise InputError(
            "No two of the rows used are neighbours in the graph. Use another rule, or no graph."
        )
    return whitening


def _warn_about_screen(rows: Rows) -> None:
    share = rows.screened.sum() / rows.complete.sum()
    if share > HEAVY_SCREEN:
        warnings.warn(
            f"The screen dropped {share:.0%} of the complete rows; `left_out` lists them. "
            "Transform skewed variables, or compare with screen=False.",
            stacklevel=3,
        )
    if rows.screen_reason == Reason.SCREEN_DEGENERATE:
        warnings.warn(
            "No row was screened, since without the outlying rows some columns are constant or follow "
            "exactly from each other. Leave such columns out.",
            stacklevel=3,
        )
