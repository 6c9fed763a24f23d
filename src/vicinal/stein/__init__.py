"""Stein's method for scipy.stats laws. Each name is imported on first use, so the pipeline stays light."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vicinal.noise.null import null_check
    from vicinal.noise.places import count_noise
    from vicinal.stein.distance_bounds import distance_bound
    from vicinal.stein.distances import distance
    from vicinal.stein.law import ConditionError
    from vicinal.stein.normal import normal_gap
    from vicinal.stein.operators import Stein

__all__ = ["ConditionError", "Stein", "count_noise", "distance", "distance_bound", "normal_gap", "null_check"]

_HOMES = {
    "ConditionError": "stein.law",
    "Stein": "stein.operators",
    "count_noise": "noise.places",
    "distance": "stein.distances",
    "distance_bound": "stein.distance_bounds",
    "normal_gap": "stein.normal",
    "null_check": "noise.null",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"vicinal.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'vicinal.stein' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
