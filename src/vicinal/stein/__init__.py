"""Stein's method for scipy.stats laws. Each name is imported on first use, so the pipeline stays light."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vicinal.stein.conditions import ConditionError
    from vicinal.stein.distance_bounds import distance_bound
    from vicinal.stein.distances import distance
    from vicinal.stein.normal import normal_gap
    from vicinal.stein.null import null_check
    from vicinal.stein.operators import Stein
    from vicinal.stein.places import count_noise

__all__ = ["ConditionError", "Stein", "count_noise", "distance", "distance_bound", "normal_gap", "null_check"]

_HOMES = {
    "ConditionError": "conditions",
    "Stein": "operators",
    "count_noise": "places",
    "distance": "distances",
    "distance_bound": "distance_bounds",
    "normal_gap": "normal",
    "null_check": "null",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"vicinal.stein.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'vicinal.stein' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
