"""Robust spatial census analysis. Each name is imported on first use, so `import vicinal` is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vicinal import plot, stein
    from vicinal.covariance.api import clean_covariance
    from vicinal.data.dataset import Dataset
    from vicinal.dependence.api import autocorrelation, local_moran
    from vicinal.driver.previews import load
    from vicinal.editing.api import suspects
    from vicinal.errors import InputError
    from vicinal.events.api import local_changes
    from vicinal.fragility.api import influence, resistance
    from vicinal.modelling.api import regression
    from vicinal.outliers.api import local_outliers
    from vicinal.regional.api import regional_figures
    from vicinal.release.opened import open_release
    from vicinal.scoring.api import composite_index
    from vicinal.similarity.api import similar_places
    from vicinal.trajectories.api import change_clusters, convergence, trends
    from vicinal.weights.api import neighbours
    from vicinal.zoning.api import zones

__all__ = [
    "Dataset",
    "InputError",
    "autocorrelation",
    "change_clusters",
    "clean_covariance",
    "composite_index",
    "convergence",
    "influence",
    "load",
    "local_changes",
    "local_moran",
    "local_outliers",
    "neighbours",
    "open_release",
    "plot",
    "regional_figures",
    "regression",
    "resistance",
    "similar_places",
    "stein",
    "suspects",
    "trends",
    "zones",
]

_HOMES = {
    "Dataset": "data.dataset",
    "InputError": "errors",
    "autocorrelation": "dependence.api",
    "change_clusters": "trajectories.api",
    "clean_covariance": "covariance.api",
    "composite_index": "scoring.api",
    "convergence": "trajectories.api",
    "influence": "fragility.api",
    "load": "driver.previews",
    "local_changes": "events.api",
    "local_moran": "dependence.api",
    "local_outliers": "outliers.api",
    "neighbours": "weights.api",
    "open_release": "release.opened",
    "regional_figures": "regional.api",
    "regression": "modelling.api",
    "resistance": "fragility.api",
    "similar_places": "similarity.api",
    "suspects": "editing.api",
    "trends": "trajectories.api",
    "zones": "zoning.api",
}


def __getattr__(name: str) -> Any:
    if name in ("plot", "stein"):
        return import_module(f"vicinal.{name}")
    if name in _HOMES:
        return getattr(import_module(f"vicinal.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'vicinal' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
